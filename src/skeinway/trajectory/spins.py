"""Spins: a formation turns as one body about the vertical through its leader."""

import math
from functools import partial

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.motion import TICK, Pace
from skeinway.trajectory.jerk_limiting import (
    least_window,
    moving_average,
    peak_jerk,
    quickest,
)
from skeinway.trajectory.time_parameterisation import run_along

_ARC_STEP = math.radians(0.25)
_CIRCLING_JERK = 0.7
"""The share of the jerk that steady circling may use, which is v^3 / r^2."""


def circling(radius: float, angle: float, pace: Pace, drift: float) -> Floats:
    """The track from (radius, 0, 0) anticlockwise round the origin, through `angle` radians.

    Its spline stays within `drift` metres of the circle, since it is the angle that is averaged.
    """
    return quickest(pace, partial(_circling, radius, angle, drift), len)


def _circling(radius: float, angle: float, drift: float, pace: Pace) -> Floats:
    def on_circle(angles: Floats) -> Floats:
        return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), 0 * angles])

    speed = min(
        pace.speed,
        math.sqrt(8 * drift * radius) / TICK,
        (_CIRCLING_JERK * pace.jerk * radius**2) ** (1 / 3),
    )
    polygon = on_circle(np.linspace(0.0, angle, math.ceil(abs(angle) / _ARC_STEP) + 1))
    distances = run_along(polygon, pace._replace(speed=speed, jerk=math.inf)).distances
    angles = angle * distances / distances[-1]
    window = least_window(radius * angles[:, None], pace.jerk)
    while True:
        track = on_circle(moving_average(angles, window))
        if peak_jerk(track) <= pace.jerk * (1 + 1e-9):
            return track
        window += 1


def rotate_about_leader(centre: Floats, offsets: Floats, circle: Curve) -> list[Curve]:
    """Each slot's curve in a spin: that of a point on the x axis, turned and scaled to the slot."""
    turns = (circle.controls[..., 0] + 1j * circle.controls[..., 1]) / circle.controls[0, 0, 0]
    flat = (offsets[:, 0] + 1j * offsets[:, 1])[:, None, None] * turns
    heights = np.broadcast_to(offsets[:, 2, None, None], flat.shape)
    return [
        Curve(circle.knots, each) for each in centre + np.stack([flat.real, flat.imag, heights], -1)
    ]
