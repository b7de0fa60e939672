"""The distance from drones to obstacles, negated as the ledger wants it."""

import math

from skeinway.core.boxtree import END, START, item_at, next_overlap
from skeinway.core.cubics import Cubic, bow, box_gaps, hull, section
from skeinway.core.jit import kernel
from skeinway.core.tracks import Tracks, curve_of
from skeinway.core.vectors import (
    Vec,
    add,
    distance,
    highest,
    lowest,
    norm,
    row,
    sub,
)
from skeinway.verify.ledger import NOBODY, Ledger, Reading, bar, next_section
from skeinway.world.distance import FAR, closest_approach
from skeinway.world.nearest import nearest_point
from skeinway.world.solids import Solids

_BATCH = 8
"""How many pieces share one first look at the index."""


@kernel
def _next_within(solids: Solids, after: int, lower: Vec, upper: Vec, reach: float) -> int:
    """The next leaf of the index that may lie within `reach` of a box."""
    margin = reach, reach, reach
    return next_overlap(solids.tree, after, sub(lower, margin), add(upper, margin))


@kernel
def _gap(solids: Solids, solid: int, point: Vec) -> float:
    return distance(point, nearest_point(solids, solid, point))


@kernel
def _read(solids: Solids, curve: Cubic, reach: float) -> Reading:
    """Bound the distance to the solids that come within `reach`.

    The curve lies within its bow of its chord, and within its hull's box; the box is the tighter
    over a flat roof. The distance to a convex solid is convex, so no point of the curve is
    further from one than the furthest control point.
    """
    a, b, c, d = curve
    lower, upper = hull(curve)
    slack = bow(curve)
    most = least = at_begin = at_end = math.inf
    leaf = _next_within(solids, int(START), lower, upper, reach)
    while leaf != END:
        solid = item_at(solids.tree, leaf)
        gaps = box_gaps(lower, upper, row(solids.tree.lower, leaf), row(solids.tree.upper, leaf))
        near = norm(gaps)
        if near < reach:
            near = max(near, closest_approach(solids, solid, a, d, 1e-12, reach + slack)[1] - slack)
        if near < reach:
            from_a, from_d = _gap(solids, solid, a), _gap(solids, solid, d)
            furthest = max(from_a, _gap(solids, solid, b), _gap(solids, solid, c), from_d)
            most, least = min(most, furthest), min(least, near)
            at_begin, at_end = min(at_begin, from_a), min(at_end, from_d)
        leaf = _next_within(solids, leaf, lower, upper, reach)
    return -most, -least, -at_begin, -at_end


@kernel
def _is_far(tracks: Tracks, solids: Solids, start: int, stop: int, reach: float) -> bool:
    """Whether the pieces from `start` up to `stop` are plainly beyond `reach` of every solid."""
    lower, upper = hull(curve_of(tracks.controls, start))
    for piece in range(start + 1, stop):
        low, high = hull(curve_of(tracks.controls, piece))
        lower, upper = lowest(lower, low), highest(upper, high)
    return bool(_next_within(solids, int(START), lower, upper, reach) == END)


@kernel
def scan_clearance(tracks: Tracks, solids: Solids, ledger: Ledger, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for batch in range(tracks.first[drone], tracks.first[drone + 1], _BATCH):
            after = min(batch + _BATCH, tracks.first[drone + 1])
            if _is_far(tracks, solids, batch, after, min(-bar(ledger), FAR)):
                continue
            for piece in range(batch, after):
                span = tracks.spans[piece, 0], tracks.spans[piece, 1]
                curve = curve_of(tracks.controls, piece)
                begin, end = 0.0, 1.0
                while begin < 1.0:
                    reading = _read(solids, section(curve, begin, end), min(-bar(ledger), FAR))
                    begin, end = next_section(ledger, (drone, NOBODY), span, begin, end, reading)
