"""Finding the pairs of a fleet that may come close, without looking at every pair.

Time is cut into windows. In each, every drone's curve gets a box, and a tree of the boxes yields
the pairs that are near enough to scan. The boxes are taken in a frame that drifts horizontally
with the fleet, so those of a travelling formation stay small.
"""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import BoxTree, build_tree, item_at, refit
from skeinway.core.jit import kernel
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    dot,
    highest,
    horizontal_norm,
    lerp,
    lowest,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.verify.cubics import box_gaps, difference, hull
from skeinway.verify.ledger import Ledger, Span, bar
from skeinway.verify.pairs import PadRule, scan_pair
from skeinway.verify.tracks import Tracks, curve_between, leg_at

_STALE = 1.5
"""The tree is built anew once its boxes have grown by this factor."""
_STACK = 256
"""A walk keeps at most three pairs of nodes waiting for each level of the tree."""


def survey_separation(tracks: Tracks, rule: PadRule, ledger: Ledger, whole: Span) -> None:
    """Scan every pair that could matter to the ledger, over the span `whole`."""
    drones = len(tracks.first) - 1
    pieces, ahead = tracks.first[:-1].copy(), np.empty(drones, np.int64)
    lower, upper = np.empty((drones, 3)), np.empty((drones, 3))
    stack = np.empty((_STACK, 2), np.int64)
    # However wild the flight, the number of windows stays in proportion to its pieces.
    shortest = max((whole[1] - whole[0]) / (4 * len(tracks.spans) / drones + 256), 1e-6)
    time, length = whole[0], 1.0
    tree, built_size = None, 0.0
    while time < whole[1]:
        window = time, min(time + max(length, shortest), whole[1])
        travel = _fill_boxes(tracks, window, pieces, ahead, lower, upper)
        # Boxes about as wide as the distance of interest balance pairs against windows.
        wanted = -bar(ledger) if np.isfinite(bar(ledger)) else -ledger.limit
        if wanted <= 0.0:
            return
        length = (window[1] - time) * min(max(wanted / max(travel, 1e-9), 0.25), 2.0)
        if travel > 2 * wanted and length > shortest:
            continue
        if tree is not None:
            refit(tree, lower, upper)
        if tree is None or _size(tree) > _STALE * built_size:
            tree = build_tree(lower, upper)
            built_size = _size(tree) + drones * wanted / 8
        _scan_near_pairs(tracks, rule, ledger, tree, pieces, window, stack)
        time, pieces, ahead = window[1], ahead, pieces


def _size(tree: BoxTree) -> float:
    """The summed sides of the boxes that hold eight drones or more."""
    nodes = slice(1, len(tree.items) // 4)
    return float(np.maximum(tree.upper[nodes] - tree.lower[nodes], 0.0).sum())


@kernel
def _drift(tracks: Tracks, window: Span, pieces: Ints, ahead: Ints) -> Vec:
    """The fleet's mean horizontal velocity. `ahead` receives the pieces at the window's end."""
    moved = ZERO
    for drone in range(len(pieces)):
        ahead[drone] = leg_at(tracks, drone, pieces[drone], window[1])[0]
        start = curve_between(tracks, pieces[drone], window[0], window[0])[0]
        moved = add(moved, sub(curve_between(tracks, ahead[drone], window[1], window[1])[0], start))
    return scale((moved[0], moved[1], 0.0), 1.0 / (len(pieces) * (window[1] - window[0])))


@kernel
def _fill_boxes(
    tracks: Tracks, window: Span, pieces: Ints, ahead: Ints, lower: Floats, upper: Floats
) -> float:
    """Box each drone's curve in a window. Return the root mean square of the boxes' diagonals."""
    drift = _drift(tracks, window, pieces, ahead)
    squares = 0.0
    for drone in range(len(pieces)):
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        piece, time = pieces[drone], window[0]
        while time < window[1]:
            piece, until = leg_at(tracks, drone, piece, time)
            until = min(until, window[1])
            a, d = scale(drift, time - window[0]), scale(drift, until - window[0])
            frame = a, lerp(a, d, 1 / 3), lerp(a, d, 2 / 3), d
            box = hull(difference(curve_between(tracks, piece, time, until), frame))
            low, high, time = lowest(low, box[0]), highest(high, box[1]), until
        set_row(lower, drone, low)
        set_row(upper, drone, high)
        squares += dot(sub(high, low), sub(high, low))
    return float(np.sqrt(squares / len(pieces)))


@kernel
def _may_matter(tree: BoxTree, rule: PadRule, a: int, b: int, reach: float) -> bool:
    """Whether two nodes may hold a pair within `reach` that the pad rule does not free."""
    gaps = box_gaps(row(tree.lower, a), row(tree.upper, a), row(tree.lower, b), row(tree.upper, b))
    if reach <= 0.0 or dot(gaps, gaps) >= reach * reach:  # The gaps of an empty node are infinite.
        return False
    is_low: bool = min(tree.upper[a, 2], tree.upper[b, 2]) < rule.height
    return not (is_low and horizontal_norm(gaps) >= rule.apart)


@kernel
def _scan_near_pairs(
    tracks: Tracks,
    rule: PadRule,
    ledger: Ledger,
    tree: BoxTree,
    pieces: Ints,
    window: Span,
    stack: Ints,
) -> None:
    """Walk the tree against itself, a pair of nodes of one level at a time."""
    stack[0, 0] = stack[0, 1] = waiting = 1
    while waiting:
        waiting -= 1
        a, b = stack[waiting, 0], stack[waiting, 1]
        if a < len(tree.items):
            for left in range(2 * a, 2 * a + 2):
                for right in range(max(2 * b, left), 2 * b + 2):
                    if _may_matter(tree, rule, left, right, -bar(ledger)):
                        stack[waiting, 0], stack[waiting, 1] = left, right
                        waiting += 1
        elif a != b:
            one, other = item_at(tree, a), item_at(tree, b)
            pair = min(one, other), max(one, other)
            scan_pair(tracks, rule, ledger, pair, (pieces[pair[0]], pieces[pair[1]]), window)
