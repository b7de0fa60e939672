"""Limits on one drone's own position, velocity and acceleration."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.bezier import (
    Cubic,
    derivative,
    hull,
    is_vertical,
    length_range,
    projection,
    section,
)
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel
from skeinway.core.vectors import ZERO, Vec, dot, highest, lowest, norm, row, scale, set_row, sub
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord, Bounds, cutoff, next_section

POSITION, VELOCITY, ACCELERATION = 0, 1, 2

BATCH = 16
"""How many pieces share one row of extents."""
_LOWER, _UPPER, _LENGTHS = 0, 1, 2
_Extent: TypeAlias = tuple[Vec, Vec, Vec]
_UNBOUNDED: Vec = (math.inf,) * 3
_EMPTY: _Extent = (_UNBOUNDED, (-math.inf,) * 3, ZERO)


class KinematicQuantity(NamedTuple):
    """A quantity of a drone's position or of a derivative of it.

    It is the vector's length on `axes`: the level two, the upright one or all three.
    With no axes, it is how far the vector lies past the
    nearest face of the box from `lower` to `upper`, which is negative inside.
    """

    order: int
    axes: Vec = ZERO
    lower: Vec = (-math.inf, -math.inf, -math.inf)
    upper: Vec = (math.inf, math.inf, math.inf)
    skips_vertical: bool = False
    """Whether pieces that move only vertically are free of it."""


@kernel
def _overshoot(gauge: KinematicQuantity, against_lower: Vec, against_upper: Vec) -> float:
    return max(max(sub(gauge.lower, against_lower)), max(sub(against_upper, gauge.upper)))


@kernel
def _read(gauge: KinematicQuantity, curve: Cubic) -> Bounds:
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
def _stays_below(gauge: KinematicQuantity, curve: Cubic, value: float) -> bool:
    """A quick look, which clears most pieces: a convex quantity peaks at a control point."""
    if gauge.axes != ZERO:
        a, b, c, d = projection(curve, gauge.axes)
        return value >= 0.0 and max(dot(a, a), dot(b, b), dot(c, c), dot(d, d)) <= value * value
    lower, upper = hull(curve)
    return _overshoot(gauge, lower, upper) <= value


def extents_of(tracks: FlightArrays) -> Floats:
    """For each batch of pieces and each order, a box and the greatest lengths: (batch, 3, 3, 3).

    One pass makes them, and they spare every gauge most of its own.
    """
    extents = np.empty((-(-len(tracks.spans) // BATCH), 3, 3, 3))
    _fill_extents(tracks, extents)
    return extents


@kernel
def _widened(extent: _Extent, point: Vec) -> _Extent:
    """A box and the greatest squared lengths (level, upright, whole), with one point more."""
    level, upright = point[0] * point[0] + point[1] * point[1], point[2] * point[2]
    squares = highest(extent[_LENGTHS], (level, upright, level + upright))
    return lowest(extent[_LOWER], point), highest(extent[_UPPER], point), squares


@kernel
def _fill_extents(tracks: FlightArrays, extents: Floats) -> None:
    for batch in range(len(extents)):
        places = velocities = pushes = _EMPTY
        for piece in range(batch * BATCH, min((batch + 1) * BATCH, len(tracks.spans))):
            a, b, c, d = curve_of(tracks.controls, piece)
            rate = 1.0 / (tracks.spans[piece, 1] - tracks.spans[piece, 0])
            u, v, w = (
                scale(sub(b, a), 3 * rate),
                scale(sub(c, b), 3 * rate),
                scale(sub(d, c), 3 * rate),
            )
            low, high = hull((a, b, c, d))
            places = lowest(places[_LOWER], low), highest(places[_UPPER], high), _UNBOUNDED
            velocities = _widened(_widened(_widened(velocities, u), v), w)
            pushes = _widened(pushes, scale(sub(v, u), 2 * rate))
            pushes = _widened(pushes, scale(sub(w, v), 2 * rate))
        for order, extent in enumerate((places, velocities, pushes)):
            for part in range(3):
                set_row(extents[batch, order], part, extent[part])


@kernel
def _batch_bound(gauge: KinematicQuantity, extent: Floats) -> float:
    if gauge.axes == ZERO:
        return _overshoot(gauge, row(extent, _LOWER), row(extent, _UPPER))
    level, upright, whole = row(extent, _LENGTHS)
    return math.sqrt(level if not gauge.axes[2] else whole if gauge.axes[0] else upright)


@kernel
def _scan_piece(
    tracks: FlightArrays, gauge: KinematicQuantity, ledger: BoundRecord, drone: int, piece: int
) -> None:
    span = tracks.spans[piece, 0], tracks.spans[piece, 1]
    curve = curve_of(tracks.controls, piece)
    for _ in range(gauge.order):
        curve = derivative(curve, span[1] - span[0])
    if _stays_below(gauge, curve, cutoff(ledger)) or (gauge.skips_vertical and is_vertical(curve)):
        return
    begin, end = 0.0, 1.0
    while begin < 1.0:
        reading = _read(gauge, section(curve, begin, end))
        begin, end = next_section(ledger, (drone, NOBODY), span, begin, end, reading)


@kernel
def scan_quantity(
    tracks: FlightArrays,
    extents: Floats,
    gauge: KinematicQuantity,
    ledger: BoundRecord,
    start: int,
    stop: int,
) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        first, after = tracks.first[drone], tracks.first[drone + 1]
        for batch in range(first // BATCH, (after - 1) // BATCH + 1):
            if _batch_bound(gauge, extents[batch, gauge.order]) > cutoff(ledger):
                for piece in range(max(batch * BATCH, first), min((batch + 1) * BATCH, after)):
                    _scan_piece(tracks, gauge, ledger, drone, piece)
