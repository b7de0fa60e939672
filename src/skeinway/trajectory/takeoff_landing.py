"""Taking off and landing, straight above the pads."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.trajectory.layering import layers


def layer_heights(pads: Floats, least: float, apart: float) -> Floats:
    """Heights above the lowest layer that put the drones of the pads, (n, 3), `apart` metres apart.

    They are all zero where the pads are `least` apart already.
    """
    closest = closest_pair(pads)[0]
    if closest >= least:
        return np.zeros(len(pads))
    return layers(pads, apart).astype(np.float64) * math.sqrt(apart**2 - closest**2)


def ascent(heights: Floats, pace: Pace, min_altitude: float, lags: Floats | float = 0.0) -> Floats:
    """Tracks of altitude, (tick, n), from the ground up to some heights. Reversed, they land.

    All climb at one speed and arrive together, so above `min_altitude` the formation rises as one
    body. A drone with a lag flies so many metres behind its place in that body.
    """
    speed = min(pace.climb, math.sqrt(pace.acceleration * heights.min()))
    if min_altitude and (np.ptp(heights) or np.ptp(lags)):  # It is up to speed below that.
        speed = min(speed, math.sqrt(2 * pace.acceleration * min_altitude))
    ramp, starts = speed / pace.acceleration, (heights.max() - heights + lags) / speed
    times = TICK * np.arange(-1, ticks_for((starts + heights / speed).max() + ramp) + 2)
    flown = times[:, None] - starts
    altitudes: Floats = speed * (_eased(flown, ramp) - _eased(flown - heights / speed, ramp))
    altitudes[-2:] = heights
    return np.minimum(altitudes, heights)


def _eased(times: Floats, ramp: float) -> Floats:
    """The distance flown from time 0 at a speed that rises evenly to 1 in `ramp` seconds."""
    rising = np.clip(times, 0.0, ramp)
    distances: Floats = rising**2 / (2 * ramp) + np.maximum(times - ramp, 0.0)
    return distances
