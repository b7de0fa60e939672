"""Piecewise cubic Bezier curves in time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats


class Curve(NamedTuple):
    """One drone's path. Within a piece the Bezier parameter is linear in time."""

    knots: Floats
    """(piece + 1,), seconds, rising."""
    controls: Floats
    """(piece, 4, 3), metres."""

    def moved(self, offset: Floats) -> "Curve":
        return Curve(self.knots, self.controls + offset)


def concatenate(curves: Sequence[Curve]) -> Curve:
    """One curve that flies several in turn. Each must begin at time 0, where the last one ended."""
    starts = np.cumsum([0.0, *(curve.knots[-1] for curve in curves[:-1])])
    knots = [start + curve.knots[1:] for start, curve in zip(starts, curves, strict=True)]
    return Curve(np.concatenate([[0.0], *knots]), np.concatenate([c.controls for c in curves]))


def bezier_points(controls: Floats, shares: Floats) -> Floats:
    """One point of each Bezier piece: (n, degree + 1, 3) and (n,) give (n, 3)."""
    while controls.shape[1] > 1:
        controls = controls[:, :-1] + shares[:, None, None] * (controls[:, 1:] - controls[:, :-1])
    return controls[:, 0]


def derivative_controls(controls: Floats, durations: Floats) -> Floats:
    """The time derivative of Bezier pieces: (n, degree + 1, 3) and (n,) give (n, degree, 3)."""
    degree = controls.shape[1] - 1
    slopes: Floats = np.diff(controls, axis=1) * (degree / durations)[:, None, None]
    return slopes


def hermite_curve(knots: Floats, points: Floats, velocities: Floats) -> Curve:
    """The cubics that have these positions and velocities, each (knot, 3), at their knots."""
    thirds = np.diff(knots)[:, None] / 3
    leaving, arriving = points[:-1] + thirds * velocities[:-1], points[1:] - thirds * velocities[1:]
    return Curve(knots, np.stack([points[:-1], leaving, arriving, points[1:]], axis=1))
