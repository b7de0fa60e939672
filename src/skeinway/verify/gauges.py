"""Limits on one drone's own position, velocity and acceleration."""

import math
from typing import NamedTuple

from skeinway.core.jit import kernel
from skeinway.core.vectors import ZERO, Vec, dot, horizontal_norm, norm, sub
from skeinway.verify.cubics import Cubic, derivative, hull, length_range, projection, section
from skeinway.verify.ledger import NOBODY, Ledger, Reading, bar, next_section
from skeinway.verify.tracks import Tracks, curve_of

POSITION, VELOCITY, ACCELERATION = 0, 1, 2

_PLUMB = 2e-6
"""A piece that strays no further sideways, in metres, is vertical to six decimals."""


class Gauge(NamedTuple):
    """A quantity of a drone's position or of a derivative of it.

    It is the vector's length on `axes`. With no axes, it is how far the vector lies past the
    nearest face of the box from `lower` to `upper`, which is negative inside.
    """

    order: int
    axes: Vec = ZERO
    lower: Vec = (-math.inf, -math.inf, -math.inf)
    upper: Vec = (math.inf, math.inf, math.inf)
    skips_vertical: bool = False
    """Whether pieces that move only vertically are free of it."""


@kernel
def _overshoot(gauge: Gauge, against_lower: Vec, against_upper: Vec) -> float:
    return max(max(sub(gauge.lower, against_lower)), max(sub(against_upper, gauge.upper)))


@kernel
def _read(gauge: Gauge, curve: Cubic) -> Reading:
    if gauge.axes != ZERO:
        curve = projection(curve, gauge.axes)
        low, high = length_range(curve)
        return low, high, norm(curve[0]), norm(curve[3])
    lower, upper = hull(curve)
    return (
        _overshoot(gauge, upper, lower),
        _overshoot(gauge, lower, upper),
        _overshoot(gauge, curve[0], curve[0]),
        _overshoot(gauge, curve[3], curve[3]),
    )


@kernel
def _stays_below(gauge: Gauge, curve: Cubic, value: float) -> bool:
    """A quick look, which clears most pieces: a convex quantity peaks at a control point."""
    if gauge.axes != ZERO:
        a, b, c, d = projection(curve, gauge.axes)
        return value >= 0.0 and max(dot(a, a), dot(b, b), dot(c, c), dot(d, d)) <= value * value
    lower, upper = hull(curve)
    return _overshoot(gauge, lower, upper) <= value


@kernel
def _is_vertical(curve: Cubic) -> bool:
    lower, upper = hull(curve)
    return horizontal_norm(sub(upper, lower)) <= _PLUMB


@kernel
def scan_gauge(tracks: Tracks, gauge: Gauge, ledger: Ledger, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for piece in range(tracks.first[drone], tracks.first[drone + 1]):
            span = tracks.spans[piece, 0], tracks.spans[piece, 1]
            curve = curve_of(tracks.controls, piece)
            for _ in range(gauge.order):
                curve = derivative(curve, span[1] - span[0])
            if _stays_below(gauge, curve, bar(ledger)):
                continue
            if gauge.skips_vertical and _is_vertical(curve):
                continue
            begin, end = 0.0, 1.0
            while begin < 1.0:
                reading = _read(gauge, section(curve, begin, end))
                begin, end = next_section(ledger, (drone, NOBODY), span, begin, end, reading)
