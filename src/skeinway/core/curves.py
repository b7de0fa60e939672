"""Piecewise cubic Bezier curves in time."""

from typing import NamedTuple

from skeinway.core.arrays import Floats


class Curve(NamedTuple):
    """One drone's path. Within a piece the Bezier parameter is linear in time."""

    knots: Floats
    """(piece + 1,), seconds, rising."""
    controls: Floats
    """(piece, 4, 3), metres."""


def bezier_points(controls: Floats, shares: Floats) -> Floats:
    """One point of each Bezier piece: (n, degree + 1, 3) and (n,) give (n, 3)."""
    while controls.shape[1] > 1:
        controls = controls[:, :-1] + shares[:, None, None] * (controls[:, 1:] - controls[:, :-1])
    return controls[:, 0]


def derivative_controls(controls: Floats, durations: Floats) -> Floats:
    """The time derivative of Bezier pieces: (n, degree + 1, 3) and (n,) give (n, degree, 3)."""
    degree = controls.shape[1] - 1
    return (controls[:, 1:] - controls[:, :-1]) * (degree / durations)[:, None, None]
