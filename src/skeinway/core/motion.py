"""Motion as the planners make it: tracks of control points, one a tick.

A drone flies the quadratic B-spline of its track. The spline stays in the hull of each three
points in a row, and its velocity and acceleration are the track's first and second differences.
A track begins with its first point twice and ends with its last point twice, so it is at rest.
"""

import math
from typing import NamedTuple

from skeinway.core.limits import Limits

TICK = 0.125
"""Seconds. Skybrush keeps multiples of this exactly."""


class Pace(NamedTuple):
    """Limits on motion, as kernels see them."""

    speed: float
    """Horizontal, m/s."""
    climb: float
    """Vertical, m/s."""
    acceleration: float
    """Magnitude, m/s^2."""

    @classmethod
    def of(cls, limits: Limits) -> "Pace":
        """The briskest pace that keeps every one of the limits."""
        accelerations = limits.acceleration, limits.acceleration_xy, limits.acceleration_z
        climb = min(limits.climb, limits.ascent or math.inf)
        return cls(limits.speed, climb, min(a for a in accelerations if a is not None))

    def share(self, of_speed: float, of_acceleration: float) -> "Pace":
        return Pace(
            self.speed * of_speed, self.climb * of_speed, self.acceleration * of_acceleration
        )
