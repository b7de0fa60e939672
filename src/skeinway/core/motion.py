"""Motion as the planners make it: tracks of control points, one a tick.

A drone flies the quadratic B-spline of its track. The spline stays in the hull of each three
points in a row, and its velocity and acceleration are the track's first and second differences.
A track begins with its first point twice and ends with its last point twice, so it is at rest.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.limits import Limits

TICK = 0.125
"""Seconds. Skybrush keeps multiples of this exactly."""
LONGEST = 86_400.0
"""Seconds: no flight may be longer."""
CALM_JERK = 12.0
"""m/s^3. Planners hold to this where no limit is set, unless `_CALM_RAMP` asks for more."""
_CALM_RAMP = 1 / 3
"""Seconds in which the whole acceleration may then build up."""


class Pace(NamedTuple):
    """Limits on motion, as kernels see them. Each binds only its own direction."""

    speed: float
    """Horizontal, m/s."""
    climb: float
    """Downward, m/s."""
    acceleration: float
    """Magnitude, m/s^2."""
    acceleration_z: float = math.inf
    """A further limit on the vertical part."""
    ascent: float = 0.0
    """Upward speed, or 0 where that is `climb` too."""
    acceleration_xy: float = math.inf
    """A further limit on the horizontal part."""
    jerk: float = math.inf
    """The change of acceleration over a tick, divided by the tick: m/s^3."""

    @classmethod
    def of(cls, limits: Limits) -> "Pace":
        """The briskest pace that keeps every one of the limits, and is calm where they allow."""
        level, vertical = limits.acceleration_xy or math.inf, limits.acceleration_z or math.inf
        magnitude = min(limits.acceleration or math.inf, math.hypot(level, vertical))
        jerk = limits.jerk or max(CALM_JERK, magnitude / _CALM_RAMP)
        ascent = limits.ascent or limits.climb
        return cls(limits.speed, limits.climb, magnitude, vertical, ascent, level, jerk)

    @property
    def upward(self) -> float:
        """The top speed of a climb."""
        return self.ascent or self.climb

    @property
    def level_acceleration(self) -> float:
        """The greatest acceleration of a level move."""
        return min(self.acceleration, self.acceleration_xy)

    @property
    def vertical_acceleration(self) -> float:
        """The greatest acceleration of a vertical move."""
        return min(self.acceleration, self.acceleration_z)

    def share(self, of_speed: float, of_acceleration: float) -> "Pace":
        """The jerk falls with the acceleration, which then takes as long to build up."""
        return Pace(
            self.speed * of_speed,
            self.climb * of_speed,
            self.acceleration * of_acceleration,
            self.acceleration_z * of_acceleration,
            self.ascent * of_speed,
            self.acceleration_xy * of_acceleration,
            self.jerk * of_acceleration,
        )

    def isotropic(self) -> "Pace":
        """The briskest pace with one limit on acceleration and one on vertical speed."""
        acceleration = min(self.level_acceleration, self.acceleration_z)
        return Pace(self.speed, min(self.climb, self.upward), acceleration, jerk=self.jerk)

    def seconds_at_top_speed(self, moves: Floats) -> Floats:
        """How long each straight move, (n, 3), takes with no speeding up or slowing down."""
        vertical = np.maximum(moves[:, 2] / self.upward, -moves[:, 2] / self.climb)
        return np.maximum(np.hypot(moves[:, 0], moves[:, 1]) / self.speed, vertical)

    def shares_of_acceleration(self, accelerations: Floats) -> Floats:
        """How much of what is allowed each acceleration, (n, 3), uses."""
        level = np.hypot(accelerations[:, 0], accelerations[:, 1])
        vertical = np.abs(accelerations[:, 2])
        parts = np.maximum(level / self.acceleration_xy, vertical / self.acceleration_z)
        return np.maximum(np.hypot(level, vertical) / self.acceleration, parts)


def ticks_for(seconds: float) -> int:
    """The ticks that cover a move of so many seconds."""
    if seconds > LONGEST:
        raise InputError("A move would last over a day. Raise the speeds or the acceleration.")
    return math.ceil(seconds / TICK)


def duration_in_ticks(track: Floats) -> int:
    return len(track) - 2


def time_scale(track: Floats, ticks: int) -> Floats:
    """A track, (tick, ...), that flies the same way evenly slowed to last so many ticks, or more.

    Its control points lie on the first track's spline, so it keeps whatever pace that keeps.
    """
    now = duration_in_ticks(track)
    if ticks <= now:
        return track
    return resample(track, np.linspace(0, now, ticks))


def resample(track: Floats, times: Floats) -> Floats:
    """The track through a track's spline at some times, in ticks, from its start to its end."""
    piece = np.minimum(times.astype(np.int64), duration_in_ticks(track) - 1)
    share = (times - piece).reshape(-1, *[1] * (track.ndim - 1))
    slower = track[piece + 1]
    slower += (1 - share) ** 2 / 2 * (track[piece] - slower) + share**2 / 2 * (
        track[piece + 2] - slower
    )
    return np.concatenate([track[:2], slower[1:-1], track[-2:]])
