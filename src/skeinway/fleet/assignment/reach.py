"""How far a drone gets from rest to rest, with the horizontal and vertical limits taken apart.

No flight within a pace is quicker than these times, whatever its path. They leave out the jerk.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import Pace
from skeinway.core.vectors import Vec


class Reach(NamedTuple):
    """An upright cylinder round a drone, in metres."""

    radius: float
    up: float
    down: float

    @classmethod
    def within(cls, seconds: float, pace: Pace) -> "Reach":
        return cls(
            rest_to_rest_distance(seconds, pace.speed, pace.level_acceleration),
            rest_to_rest_distance(seconds, pace.upward, pace.vertical_acceleration),
            rest_to_rest_distance(seconds, pace.climb, pace.vertical_acceleration),
        )

    def reversed(self) -> "Reach":
        """Round a slot: where the drones are that reach it."""
        return Reach(self.radius, self.down, self.up)

    def squashed(self, downwash: float) -> "Reach":
        return Reach(self.radius, self.up / downwash, self.down / downwash)


UNLIMITED = Reach(math.inf, math.inf, math.inf)


def rest_to_rest_distance(seconds: float, speed: float, acceleration: float) -> float:
    """The most metres along a line: v (T - v / a), where v = min(speed, a T / 2)."""
    top = min(speed, acceleration * seconds / 2)
    return float(top * (seconds - top / acceleration))


def rest_to_rest_seconds(distances: Floats, speed: float, acceleration: float) -> Floats:
    """The least times along a line: d / v + v / a, where v = min(speed, sqrt(a d))."""
    is_short = distances * acceleration < speed**2
    return np.where(
        is_short, 2 * np.sqrt(distances / acceleration), distances / speed + speed / acceleration
    )


def least_seconds(moves: Floats, pace: Pace) -> Floats:
    """(n,): the least time for each move, (n, 3)."""
    level, rise = np.hypot(moves[:, 0], moves[:, 1]), moves[:, 2]
    times = (
        rest_to_rest_seconds(level, pace.speed, pace.level_acceleration),
        rest_to_rest_seconds(np.maximum(rise, 0.0), pace.upward, pace.vertical_acceleration),
        rest_to_rest_seconds(np.maximum(-rise, 0.0), pace.climb, pace.vertical_acceleration),
    )
    slowest: Floats = np.max(times, axis=0)
    return slowest


@kernel
def meets_box(reach: Reach, start: Vec, lower: Vec, upper: Vec) -> bool:
    """Whether any point of a box is within reach. It has no branch, so that loops vectorise."""
    east = max(lower[0] - start[0], start[0] - upper[0], 0.0)
    north = max(lower[1] - start[1], start[1] - upper[1], 0.0)
    is_near = east * east + north * north <= reach.radius * reach.radius
    return is_near & (lower[2] - start[2] <= reach.up) & (start[2] - upper[2] <= reach.down)


@kernel
def reaches(reach: Reach, start: Vec, goal: Vec) -> bool:
    return meets_box(reach, start, goal, goal)
