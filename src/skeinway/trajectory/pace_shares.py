"""How much of a pace a velocity or an acceleration uses, for kernels."""

import math

from skeinway.core.jit import kernel
from skeinway.core.motion import Pace
from skeinway.core.vectors import Vec, add, dot, horizontal_norm, norm


@kernel
def top_ascent(pace: Pace) -> float:
    return pace.ascent or pace.climb


@kernel
def speed_share(pace: Pace, velocity: Vec) -> float:
    """1 for a velocity at the limit of its direction."""
    vertical = max(velocity[2] / top_ascent(pace), -velocity[2] / pace.climb)
    return max(horizontal_norm(velocity) / pace.speed, vertical)


@kernel
def acceleration_share(pace: Pace, acceleration: Vec) -> float:
    """1 for an acceleration at the limit of its direction."""
    return max(
        norm(acceleration) / pace.acceleration,
        horizontal_norm(acceleration) / pace.acceleration_xy,
        abs(acceleration[2]) / pace.acceleration_z,
    )


@kernel
def share_within_ball(start: Vec, change: Vec, radius: float) -> float:
    """The largest share of `change`, up to 1, that keeps `start` plus it within a ball."""
    if norm(add(start, change)) <= radius or dot(change, change) == 0.0:
        return 1.0
    a, b, c = dot(change, change), dot(start, change), min(dot(start, start) - radius**2, 0.0)
    return min((math.sqrt(b * b - a * c) - b) / a, 1.0)


@kernel
def share_within_acceleration(pace: Pace, start: Vec, change: Vec, seconds: float) -> float:
    """The largest share of `change`, up to 1, that a drone can add to `start` in so many seconds.

    Both are changes of velocity.
    """
    (x, y, z), (east, north, up) = start, change
    return min(
        share_within_ball(start, change, pace.acceleration * seconds),
        share_within_ball((x, y, 0.0), (east, north, 0.0), pace.acceleration_xy * seconds),
        share_within_ball((0.0, 0.0, z), (0.0, 0.0, up), pace.acceleration_z * seconds),
    )
