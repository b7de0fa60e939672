"""ArduCopter's splines and circles as points, in metres."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import bezier_points

_SAG = 0.02
"""How far a chord may lie from its curve."""
_LONGEST_TANGENTS = 4.0
"""The most that a spline's two tangents add up to, in lengths of its leg."""
_TURN_RATE = math.radians(20.0)
"""CIRCLE_RATE."""
_SHAPING_ACCELERATION, _SHAPING_GAIN = 1.25, 1.0
"""Of the filter that follows a circle's target: half of WPNAV_ACCEL, and a gain in 1/s."""
_CAUGHT_UP = 0.7
"""The drone overruns that filter. In the simulator it keeps about 0.4 of the filter's lag."""


def spline_points(start: Floats, end: Floats, leaving: Floats, arriving: Floats) -> Floats:
    """Points after `start` on the cubic Hermite spline with two tangents, (n, 3)."""
    tangents = math.hypot(*leaving) + math.hypot(*arriving)
    third = min(1.0, _LONGEST_TANGENTS * math.dist(start, end) / max(tangents, 1e-9)) / 3
    controls = np.array([start, start + leaving * third, end - arriving * third, end])
    bend = 6 * np.linalg.norm(np.diff(controls, 2, axis=0), axis=1).max()
    shares = np.linspace(0.0, 1.0, math.ceil(math.sqrt(bend / (8 * _SAG))) + 2)[1:]
    return bezier_points(np.broadcast_to(controls, (len(shares), 4, 3)), shares)


def circle_lag(radius: float) -> float:
    """The most that the drone trails a target on a circle, as an angle seen from the centre.

    The target comes with no velocity, so the drone heads for it at the speed that a square-root
    controller gives for their distance. It settles on a smaller circle, radius * cos(lag).
    """
    speed = min(_TURN_RATE * radius, math.sqrt(_SHAPING_ACCELERATION * radius))
    gap = speed**2 / (2 * _SHAPING_ACCELERATION) + _SHAPING_ACCELERATION / (2 * _SHAPING_GAIN**2)
    return _CAUGHT_UP * math.asin(min(gap / radius, 1.0))


def circle_points(
    centre: Floats, radius: float, outward: Floats, turns: float, lag: float
) -> Floats:
    """Points on a level circle from the side `outward`, (n, 3). Positive turns are clockwise.

    The drone trails its target by `lag`, 0 to 1, of the most that it may.
    """
    sweep = 2 * math.pi * abs(turns)
    angles = np.linspace(0.0, sweep, math.ceil(sweep * math.sqrt(radius / (8 * _SAG))) + 1)
    lags = np.zeros_like(angles)
    if most := lag * circle_lag(radius):
        lags = most * np.tanh(angles / most)
    bearings = math.atan2(outward[1], outward[0]) - math.copysign(1.0, turns) * (angles - lags)
    offsets = np.column_stack([np.cos(bearings), np.sin(bearings), np.zeros_like(angles)])
    points: Floats = centre + offsets * (radius * np.cos(lags))[:, None]
    return points
