"""How far a drone gets from rest to rest, with the horizontal and vertical limits taken apart.

No flight within a pace is quicker than these times, whatever its path. They leave out the jerk.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import Pace
from skeinway.core.vectors import ZERO, Vec, row
from skeinway.trajectory.s_curve import SCurve


class Reach(NamedTuple):
    """An upright cylinder round a drone, cut by a ball, in metres."""

    radius: float
    up: float
    down: float
    length: float = math.inf
    """The radius of the ball."""

    @classmethod
    def within(cls, seconds: float, pace: Pace) -> "Reach":
        return cls(
            rest_to_rest_distance(seconds, pace.speed, pace.level_acceleration),
            rest_to_rest_distance(seconds, pace.upward, pace.vertical_acceleration),
            rest_to_rest_distance(seconds, pace.climb, pace.vertical_acceleration),
        )

    @classmethod
    def in_step(cls, profile: SCurve, pace: Pace) -> "Reach":
        """The straight moves that keep a pace when they are flown with a profile."""
        seconds, per_acceleration, per_jerk = profile.metres_per_limit()
        vertical = pace.acceleration_z * per_acceleration
        return cls(
            min(pace.speed * seconds, pace.acceleration_xy * per_acceleration),
            min(pace.upward * seconds, vertical),
            min(pace.climb * seconds, vertical),
            min(pace.acceleration * per_acceleration, pace.jerk * per_jerk),
        )

    def scaled(self, factor: float) -> "Reach":
        return Reach._make(factor * each for each in self)

    def holds(self, moves: Floats) -> Flags:
        """(n,): whether each move, (n, 3), is within it."""
        held = np.empty(len(moves), np.bool_)
        _mark_held(self, np.ascontiguousarray(moves), held)
        return held

    def reversed(self) -> "Reach":
        """Round a slot: where the drones are that reach it."""
        return self._replace(up=self.down, down=self.up)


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
    up, down, level = lower[2] - start[2], start[2] - upper[2], east * east + north * north
    in_ball = level + max(up, down, 0.0) ** 2 <= reach.length**2
    return in_ball & (level <= reach.radius**2) & (up <= reach.up) & (down <= reach.down)


@kernel
def reaches(reach: Reach, start: Vec, goal: Vec) -> bool:
    return meets_box(reach, start, goal, goal)


@kernel
def _mark_held(reach: Reach, moves: Floats, held: Flags) -> None:
    for index in range(len(moves)):
        held[index] = reaches(reach, ZERO, row(moves, index))
