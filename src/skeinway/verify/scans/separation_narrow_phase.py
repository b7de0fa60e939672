"""The distance between two drones, negated as the record wants it."""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats
from skeinway.core.bezier import Cubic, difference, hull, length_range, projection, section
from skeinway.core.flights.arrays import FlightArrays, curve_between, leg_at
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, horizontal_norm, norm, sub
from skeinway.verify.scans.altitude import altitude_range
from skeinway.verify.scans.branch_and_bound import (
    BoundRecord,
    Bounds,
    Span,
    Subject,
    cutoff,
    next_section,
)
from skeinway.world.ground.terrain import Ground, Pair, altitude


class PadRule(NamedTuple):
    """A pair is free of the separation while either is under `height` up and they are `apart`."""

    height: float
    apart: float
    """Horizontally."""
    ground: Ground
    rises: Floats
    """(piece,): how far above the ground the raised pad under each is. Empty if there is none."""


@kernel
def _value(rule: PadRule, heights: Pair, a: Vec, b: Vec) -> float:
    offset = sub(a, b)
    is_low = altitude(rule.ground, a) < heights[0] or altitude(rule.ground, b) < heights[1]
    return -math.inf if is_low and horizontal_norm(offset) >= rule.apart else -norm(offset)


@kernel
def _bound(rule: PadRule, heights: Pair, a: Cubic, b: Cubic) -> Bounds:
    """`heights` are the altitudes under which each drone is near its pad."""
    offset = difference(a, b)
    least, most = length_range(offset)
    if min(hull(a)[0][2], hull(b)[0][2]) >= max(heights) + rule.ground.highest:
        return -most, -least, -norm(offset[0]), -norm(offset[3])
    low_a, high_a = altitude_range(rule.ground, a)
    low_b, high_b = altitude_range(rule.ground, b)
    if low_a < heights[0] or low_b < heights[1]:
        narrowest, widest = length_range(projection(offset, (1.0, 1.0, 0.0)))
        if widest >= rule.apart:
            most = math.inf
        if narrowest >= rule.apart and (high_a < heights[0] or high_b < heights[1]):
            least = math.inf
    return -most, -least, _value(rule, heights, a[0], b[0]), _value(rule, heights, a[3], b[3])


@kernel
def shared_leg(
    arrays: FlightArrays, pair: Subject, pieces: Subject, time: float, end: float
) -> tuple[Subject, float]:
    """As `leg_at`, for two drones and no further than `end`.

    Between one knot of either drone and the next, the offset between them is a single cubic.
    """
    piece_a, until_a = leg_at(arrays, pair[0], pieces[0], time)
    piece_b, until_b = leg_at(arrays, pair[1], pieces[1], time)
    return (piece_a, piece_b), min(until_a, until_b, end)


@kernel
def scan_pair(
    arrays: FlightArrays,
    rule: PadRule,
    record: BoundRecord,
    pair: Subject,
    pieces: Subject,
    window: Span,
) -> None:
    """Scan a pair over a window of time. `pieces` are the drones' at its start, or earlier ones."""
    until = window[0]
    while until < window[1]:
        time = until
        pieces, until = shared_leg(arrays, pair, pieces, time, window[1])
        a = curve_between(arrays, pieces[0], time, until)
        b = curve_between(arrays, pieces[1], time, until)
        if -length_range(difference(a, b))[0] <= cutoff(record):
            continue
        heights = rule.height, rule.height
        if len(rule.rises):
            heights = rule.height + rule.rises[pieces[0]], rule.height + rule.rises[pieces[1]]
        begin, end = 0.0, 1.0
        while begin < 1.0:
            bounds = _bound(rule, heights, section(a, begin, end), section(b, begin, end))
            begin, end = next_section(record, pair, (time, until), begin, end, bounds)
