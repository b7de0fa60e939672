"""The distance from drones to obstacles and to steep ground, negated as the record wants it."""

import math
from typing import NamedTuple

from skeinway.core.arrays import Flags, Floats
from skeinway.core.bezier import Cubic, bow, hull, is_vertical, section
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import END, START, gaps_to, item_at, next_within
from skeinway.core.vectors import highest, lowest, norm
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord, Bounds, cutoff, next_section
from skeinway.world.geometry.convex_pieces import TOP, Solids
from skeinway.world.geometry.curve_distance import NO_GAPS, Gaps, add_piece
from skeinway.world.geometry.distance import FAR
from skeinway.world.ground.steep_ground import SteepGround, curve_gaps

_BATCH = 8
"""How many pieces share one first look at the index."""


class Bearing(NamedTuple):
    """What drones need keep no clearance from, since their raised pad lies on it."""

    tops: Floats
    """(piece of the flight,): the z up to which that holds, or NaN. Empty with no raised pad."""
    can_bear: Flags
    """(obstacle,)."""


@kernel
def _negated(gaps: Gaps) -> Bounds:
    return -gaps[0], -gaps[1], -gaps[2], -gaps[3]


@kernel
def _bound(solids: Solids, can_bear: Flags, top: float, curve: Cubic, reach: float) -> Bounds:
    """Bound the distance to the solids that come within `reach`."""
    (lower, upper), slack, gaps = hull(curve), bow(curve), NO_GAPS
    leaf = next_within(solids.tree, START, lower, upper, reach)
    while leaf != END:
        solid = item_at(solids.tree, leaf)
        if not (solids.sizes[solid, TOP] <= top and can_bear[solids.owner[solid]]):
            boxed = norm(gaps_to(solids.tree, leaf, lower, upper))
            gaps = add_piece(gaps, solids, solid, curve, slack, boxed, reach)
        leaf = next_within(solids.tree, leaf, lower, upper, reach)
    return _negated(gaps)


@kernel
def _is_far(arrays: FlightArrays, solids: Solids, start: int, stop: int, reach: float) -> bool:
    """Whether the pieces from `start` up to `stop` are plainly beyond `reach` of every solid."""
    lower, upper = hull(curve_of(arrays.controls, start))
    for piece in range(start + 1, stop):
        low, high = hull(curve_of(arrays.controls, piece))
        lower, upper = lowest(lower, low), highest(upper, high)
    return next_within(solids.tree, START, lower, upper, reach) == END


@kernel
def scan_clearance(
    arrays: FlightArrays,
    solids: Solids,
    bearing: Bearing,
    record: BoundRecord,
    start: int,
    stop: int,
) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for batch in range(arrays.first[drone], arrays.first[drone + 1], _BATCH):
            after = min(batch + _BATCH, arrays.first[drone + 1])
            if _is_far(arrays, solids, batch, after, min(-cutoff(record), FAR)):
                continue
            for piece in range(batch, after):
                span = arrays.spans[piece, 0], arrays.spans[piece, 1]
                curve = curve_of(arrays.controls, piece)
                top = bearing.tops[piece] if len(bearing.tops) else math.nan
                begin, end = 0.0, 1.0
                while begin < 1.0:
                    part, reach = section(curve, begin, end), min(-cutoff(record), FAR)
                    bounds = _bound(solids, bearing.can_bear, top, part, reach)
                    begin, end = next_section(record, (drone, NOBODY), span, begin, end, bounds)


@kernel
def scan_steep_ground(
    arrays: FlightArrays,
    steep: tuple[SteepGround, SteepGround],
    scratch: Solids,
    record: BoundRecord,
    start: int,
    stop: int,
) -> None:
    """`steep` is what counts for a piece that moves sideways, and for one that does not."""
    for drone in range(start, stop):
        for piece in range(arrays.first[drone], arrays.first[drone + 1]):
            span = arrays.spans[piece, 0], arrays.spans[piece, 1]
            curve = curve_of(arrays.controls, piece)
            ground = steep[1] if is_vertical(curve) else steep[0]
            begin, end = 0.0, 1.0
            while begin < 1.0:
                part, reach = section(curve, begin, end), min(-cutoff(record), FAR)
                bounds = _negated(curve_gaps(ground, scratch, part, reach))
                begin, end = next_section(record, (drone, NOBODY), span, begin, end, bounds)
