"""Finding the pairs of a fleet that may come close, without looking at every pair.

Time is cut into windows. In each, every drone's curve gets a box, and a tree of the boxes yields
the pairs that are near enough to scan. The boxes are taken relative to a typical drone, so those of
a travelling formation shrink to points.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import difference, hull, projection
from skeinway.core.flights.arrays import FlightArrays, curve_between, leg_at, position_at
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import BVH, build_tree, gaps_to, item_at, refit
from skeinway.core.vectors import (
    ZERO,
    Vec,
    along,
    dot,
    highest,
    horizontal_norm,
    lowest,
    row,
    set_row,
    sub,
)
from skeinway.verify.scans.branch_and_bound import BoundRecord, Span, cutoff
from skeinway.verify.scans.curve_bounds import UNFITTED, CurveBounds, least_distance
from skeinway.verify.scans.separation_narrow_phase import PadRule, scan_pair, shared_leg

_BOX_SHARE = 0.7
"""Boxes about this share of the distance of interest balance pairs against windows."""
_LEGS_A_DRONE = 12.0
"""In a sparse fleet boxes may be larger: until the near pairs have this many legs to scan."""
_STALE = 1.5
"""The tree is built anew once its boxes have grown by this factor."""
_FEW_KNOTS = 4
"""A pair with no more in a window is as quick to scan as to fit."""
_STACK = 256
"""A walk keeps at most three pairs of nodes waiting for each level of the tree."""


class _Instant(NamedTuple):
    """Each drone's piece and position at one time."""

    pieces: Ints
    places: Floats


def scan_separation(arrays: FlightArrays, rule: PadRule, record: BoundRecord, whole: Span) -> None:
    """Scan every pair that could matter to the record, over the span `whole`."""
    drones = len(arrays.first) - 1
    now, then = (_Instant(arrays.first[:-1].copy(), np.empty((drones, 3))) for _ in range(2))
    _advance(arrays, now, whole[0], now)
    lower, upper = np.empty((drones, 3)), np.empty((drones, 3))
    fits = CurveBounds(np.empty((drones, 4, 3)), np.empty(drones))
    stack = np.empty((_STACK, 2), np.int64)
    # However wild the flight, the number of windows stays in proportion to its pieces.
    shortest = max((whole[1] - whole[0]) / (2 * len(arrays.spans) / drones + 256), 1e-6)
    time, length = whole[0], 1.0
    tree, built_size, affordable = None, 0.0, 0.0
    while time < whole[1] and (reach := -cutoff(record)) > 0.0:
        window = time, min(time + max(length, shortest), whole[1])
        typical = _advance(arrays, now, window[1], then)
        # The pad rule can clear whole boxes only while they keep their true heights.
        pad_height = rule.height + rule.ground.lowest
        near_pads = now.places[:, 2].min() < pad_height
        axes = 1.0, 1.0, 0.0 if near_pads else 1.0
        travel = _fill_boxes(arrays, window, now.pieces, typical, axes, lower, upper)
        wanted = max(_BOX_SHARE * (reach if reach < np.inf else -record.limit), affordable)
        length = (window[1] - time) * min(max(wanted / max(travel, 1e-9), 0.25), 2.0)
        if travel > 2 * wanted and length > shortest:
            continue
        if tree is not None:
            refit(tree, lower, upper)
        if tree is None or _size(tree) > _STALE * built_size:
            tree = build_tree(lower, upper)
            built_size = _size(tree) + drones * wanted / 8
        rules = rule, rule._replace(height=pad_height if near_pads else -np.inf)
        fits.errors.fill(UNFITTED)
        legs = _scan_near_pairs(
            arrays, rules, record, tree, fits, now.pieces, then.pieces, window, stack
        )
        affordable = travel * min((_LEGS_A_DRONE * drones / (legs + 1)) ** 0.25, 1.5)
        time, now, then = window[1], then, now


def _size(tree: BVH) -> float:
    """The summed sides of the boxes that hold eight drones or more."""
    nodes = slice(1, len(tree.items) // 4)
    return float(np.maximum(tree.upper[nodes] - tree.lower[nodes], 0.0).sum())


@kernel
def _advance(arrays: FlightArrays, now: _Instant, time: float, then: _Instant) -> int:
    """Fill in a later instant. Return the drone whose move is nearest to the fleet's mean."""
    mean = ZERO
    for drone in range(len(now.pieces)):
        piece = then.pieces[drone] = leg_at(arrays, drone, now.pieces[drone], time)[0]
        set_row(then.places, drone, position_at(arrays, drone, piece, time))
        move = sub(row(then.places, drone), row(now.places, drone))
        mean = along(mean, move, 1.0 / len(now.pieces))
    typical, least = 0, np.inf
    for drone in range(len(now.pieces)):
        excess = sub(sub(row(then.places, drone), row(now.places, drone)), mean)
        if dot(excess, excess) < least:
            typical, least = drone, dot(excess, excess)
    return typical


@kernel
def _fill_boxes(
    arrays: FlightArrays,
    window: Span,
    pieces: Ints,
    centre: int,
    axes: Vec,
    lower: Floats,
    upper: Floats,
) -> float:
    """Box each drone's curve in a window, less that of the drone `centre` on some axes.

    Return the root mean square of the boxes' diagonals.
    """
    squares = 0.0
    for drone in range(len(pieces)):
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        both, time = (pieces[drone], pieces[centre]), window[0]
        while time < window[1]:
            both, until = shared_leg(arrays, (drone, centre), both, time, window[1])
            frame = projection(curve_between(arrays, both[1], time, until), axes)
            box = hull(difference(curve_between(arrays, both[0], time, until), frame))
            low, high, time = lowest(low, box[0]), highest(high, box[1]), until
        set_row(lower, drone, low)
        set_row(upper, drone, high)
        squares += dot(sub(high, low), sub(high, low))
    return float(np.sqrt(squares / len(pieces)))


@kernel
def _may_matter(tree: BVH, rule: PadRule, a: int, b: int, reach: float) -> bool:
    """Whether two nodes may hold a pair within `reach` that the pad rule does not free."""
    gaps = gaps_to(tree, b, row(tree.lower, a), row(tree.upper, a))
    if reach <= 0.0 or dot(gaps, gaps) >= reach * reach:  # The gaps of an empty node are infinite.
        return False
    is_low: bool = min(tree.upper[a, 2], tree.upper[b, 2]) < rule.height
    return not (is_low and horizontal_norm(gaps) >= rule.apart)


@kernel
def _scan_near_pairs(
    arrays: FlightArrays,
    rules: tuple[PadRule, PadRule],
    record: BoundRecord,
    tree: BVH,
    fits: CurveBounds,
    pieces: Ints,
    last_pieces: Ints,
    window: Span,
    stack: Ints,
) -> int:
    """Walk the tree against itself, a pair of nodes of one level at a time.

    `rules` are the pad rule for drones and the one for their boxes, whose height is a z. Return how
    many legs the near pairs have, which measures the work.
    """
    (rule, box_rule), legs = rules, 0
    stack[0, 0] = stack[0, 1] = waiting = 1
    while waiting:
        waiting -= 1
        a, b = stack[waiting, 0], stack[waiting, 1]
        if a < len(tree.items):
            for left in range(2 * a, 2 * a + 2):
                for right in range(max(2 * b, left), 2 * b + 2):
                    if _may_matter(tree, box_rule, left, right, -cutoff(record)):
                        stack[waiting, 0], stack[waiting, 1] = left, right
                        waiting += 1
        elif a != b:
            one, other = item_at(tree, a), item_at(tree, b)
            pair = min(one, other), max(one, other)
            knots = last_pieces[one] - pieces[one] + last_pieces[other] - pieces[other]
            legs += knots + 1
            if knots > _FEW_KNOTS and least_distance(arrays, fits, pieces, pair, window) >= -cutoff(
                record
            ):
                continue
            scan_pair(arrays, rule, record, pair, (pieces[pair[0]], pieces[pair[1]]), window)
    return legs
