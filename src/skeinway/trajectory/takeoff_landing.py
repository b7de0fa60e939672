"""Taking off and landing, straight above the pads. A landing is a take-off in reverse.

All drones climb at one speed and would arrive together, so that the formation rises as one body.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.motion import TICK, ticks_for

_SHORTEST_RISE = 1e-3
_SAMPLES = 257


class Climb(NamedTuple):
    """An S-curve: a climb at a constant speed, averaged over `ramp` seconds and then `rise`."""

    speed: float
    ramp: float
    rise: float

    @classmethod
    def to(cls, heights: Floats, speed: float, acceleration: float, jerk: float) -> "Climb":
        """The quickest for the greatest of some heights that keeps the limits for them all."""
        height = float(heights.max())
        acceleration = min(acceleration, math.sqrt(speed * jerk), math.cbrt(height * jerk**2 / 2))
        rise = max(acceleration / jerk, _SHORTEST_RISE)
        # The greatest speed v at which v (v / acceleration + rise) is within the height.
        half = acceleration * rise / 2
        speed = min(speed, math.sqrt(half**2 + acceleration * height) - half)
        ramp = speed / acceleration
        # Where one starts to brake before it has ceased to speed up, the two jerks add.
        overlaps = (np.abs(heights / speed - ramp) < rise - 1e-9).any()
        return cls(speed, ramp, 2 * rise if overlaps else rise)

    def distances(self, times: Floats) -> Floats:
        """The metres flown from time 0 by a drone that never brakes."""
        whole = self.ramp + self.rise
        early = np.minimum(times, whole)
        first, second, third = (
            np.maximum(early - since, 0.0) ** 3 for since in (0.0, self.ramp, self.rise)
        )
        eased = (first - second - third) / (6 * self.ramp * self.rise)
        metres: Floats = self.speed * (eased + times - early)
        return metres

    def lead(self, heights: Floats, altitude: float) -> float:
        """The lag that keeps a drone from being ahead of its place in the body, above an altitude.

        It is ahead while it speeds up, since the body is at speed already.
        """
        whole, most = self.ramp + self.rise, 0.0
        times = np.linspace(0.0, whole, _SAMPLES)
        for height in np.unique(np.minimum(heights / self.speed, whole)) * self.speed:
            braked = self.distances(times - height / self.speed)
            own, body = self.distances(times) - braked, self.speed * (times - whole / 2) - braked
            begins = max(int(np.searchsorted(own, altitude)) - 1, 0)
            most = max(most, (np.interp(own, body, times) - times)[begins:].max())
        return float(self.speed * most)


def ascent(heights: Floats, climb: Climb, lags: Floats | float = 0.0) -> Floats:
    """Tracks of altitude, (tick, n), from the ground up to some heights.

    A drone with a lag flies so many metres behind its place in the body.
    """
    starts, cruises = (heights.max() - heights + lags) / climb.speed, heights / climb.speed
    seconds = (starts + cruises).max() + climb.ramp + climb.rise
    flown = TICK * np.arange(-1, ticks_for(seconds) + 2)[:, None] - starts
    altitudes = climb.distances(flown) - climb.distances(flown - cruises)
    altitudes = np.where(flown >= cruises + climb.ramp + climb.rise, heights, altitudes)
    return np.minimum(np.maximum.accumulate(altitudes), heights)


def least_lags(count: int, upper: Ints, lower: Ints, needs: Floats) -> Floats:
    """The lags, in metres, of so many levels from the lowest up. None has more than one below it.

    For each pair of levels, (pair,), the lower lags the upper by its need or more.
    """
    lags, order = np.zeros(count + 1), np.argsort(lower, kind="stable")
    firsts = np.searchsorted(lower[order], np.arange(count + 1))
    for level in reversed(range(count)):
        pairs = order[firsts[level] : firsts[level + 1]]
        lags[level] = (lags[upper[pairs]] + needs[pairs]).max(initial=lags[level + 1])
    return lags[:-1]
