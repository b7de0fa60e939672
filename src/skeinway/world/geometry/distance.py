"""Exact distances from points and segments to obstacles, in metres. Inside one they are zero."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import allocating_kernel, kernel, plain_int
from skeinway.core.spatial.bvh import END, START, item_at, next_leaf, next_nearest, next_within
from skeinway.core.vectors import Vec, along, distance, dot, norm, row, sub
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import Solids

TOUCH = 1e-7
"""A distance below this is contact, whatever the clearance."""
FAR = 1e12
"""Stands for "no obstacle" where a reach must be finite."""

NOTHING = plain_int(-1)
_SLOPE_TOLERANCE = 1e-9
_MOST_ITERATIONS = 100


@kernel
def least_distance(clearance: float) -> float:
    """The smallest computed distance that counts as keeping a clearance."""
    return max(clearance - 1e-9, TOUCH)


@kernel
def _probe(solids: Solids, piece: int, a: Vec, span: Vec, t: float) -> tuple[float, float, float]:
    """t, the distance from a + t span to a piece, and that distance's derivative in t."""
    point = along(a, span, t)
    away = sub(point, nearest_point(solids, piece, point))
    gap = norm(away)
    return t, gap, dot(away, span) / gap if gap > 1e-12 else 0.0


@kernel
def closest_approach(
    solids: Solids, piece: int, a: Vec, b: Vec, too_near: float, far_enough: float
) -> tuple[float, float]:
    """Where the segment a-b comes closest to a piece, as a share of it, and how close.

    The distance is convex along the segment, so the tangents at the ends of a bracket bound it
    from below. The search stops early, on the right side of the threshold, once the distance is
    known to be below `too_near` or at least `far_enough`.
    """
    span = sub(b, a)
    low, low_gap, low_slope = _probe(solids, piece, a, span, 0.0)
    if low_slope >= 0.0 or low_gap + low_slope >= far_enough:
        return low, low_gap
    high, high_gap, high_slope = _probe(solids, piece, a, span, 1.0)
    if high_slope <= 0.0:
        return high, high_gap
    t, gap = low, low_gap
    for iteration in range(_MOST_ITERATIONS):
        t = (high_gap - low_gap + low_slope * low - high_slope * high) / (low_slope - high_slope)
        if low_gap + low_slope * (t - low) >= far_enough:
            return low, low_gap
        if iteration % 2:  # Near a straight edge gap * slope is linear in t, and this is its root.
            pull = -low_gap * low_slope
            t = low + (high - low) * pull / (pull + high_gap * high_slope)
        t, gap, slope = _probe(solids, piece, a, span, min(max(t, low), high))
        if gap < too_near or abs(slope) < _SLOPE_TOLERANCE or high - low < 1e-14:
            break
        if slope < 0.0:
            low, low_gap, low_slope = t, gap, slope
        else:
            high, high_gap, high_slope = t, gap, slope
    return t, gap


@kernel
def piece_is_clear(solids: Solids, piece: int, a: Vec, b: Vec, least: float) -> bool:
    """Whether the segment a-b stays at least `least` from a piece."""
    return closest_approach(solids, piece, a, b, least, least)[1] >= least


@kernel
def blocking_piece(solids: Solids, a: Vec, b: Vec, clearance: float, suspect: int) -> int:
    """A piece within a clearance of the segment a-b, or NOTHING. `suspect` is tried first."""
    least, leaf, piece = least_distance(clearance), START, suspect
    while piece == NOTHING or piece_is_clear(solids, piece, a, b, least):
        leaf = next_leaf(solids.tree, leaf, a, b, least)
        if leaf == END:
            return NOTHING
        piece = item_at(solids.tree, leaf)
    return piece


@kernel
def segment_is_clear(solids: Solids, a: Vec, b: Vec, clearance: float) -> bool:
    """Whether the whole segment a-b keeps the clearance and touches nothing."""
    return blocking_piece(solids, a, b, clearance, NOTHING) == NOTHING


@kernel
def segment_distance(solids: Solids, a: Vec, b: Vec, reach: float) -> tuple[float, int]:
    """The distance from the segment a-b to the nearest piece, and that piece.

    With none nearer than the finite `reach`, the answer is (reach, -1).
    """
    nearest = -1
    leaf = next_leaf(solids.tree, START, a, b, reach)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        gap = closest_approach(solids, piece, a, b, 1e-12, reach)[1]
        if gap < reach:
            reach, nearest = gap, piece
        leaf = next_leaf(solids.tree, leaf, a, b, reach)
    return reach, nearest


@kernel
def path_distance(solids: Solids, points: Floats, reach: float) -> float:
    """The distance from a polyline, (n, 3), to the nearest piece, or `reach` if that is less."""
    for index in range(len(points) - 1):
        reach = segment_distance(solids, row(points, index), row(points, index + 1), reach)[0]
    return reach


@kernel
def next_near(solids: Solids, after: int, point: Vec, reach: float) -> int:
    """The next leaf of the index whose piece may lie within `reach` of a point."""
    return next_within(solids.tree, after, point, point, reach)


@kernel
def point_distance(solids: Solids, point: Vec, reach: float) -> tuple[float, int]:
    """The distance from a point to the nearest piece, and that piece.

    With none nearer than the finite `reach`, the answer is (reach, -1).
    """
    nearest, (leaf, pending) = -1, next_nearest(solids.tree, START, START, point, reach)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        gap = distance(point, nearest_point(solids, piece, point))
        if gap < reach:
            reach, nearest = gap, piece
        leaf, pending = next_nearest(solids.tree, leaf, pending, point, reach)
    return reach, nearest


@kernel
def offsets_from_obstacles(solids: Solids, point: Vec, reach: float, found: Floats) -> int:
    """Find each obstacle within `reach` of a point, and return their number.

    A row of `found`, (n, 4), receives the vector from an obstacle's nearest point to `point`, then
    the obstacle's index. An obstacle of several pieces counts once. Those past n are left out.
    """
    count = 0
    leaf = next_near(solids, START, point, reach)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        away = sub(point, nearest_point(solids, piece, point))
        if norm(away) <= reach:
            slot = 0
            while slot < count and found[slot, 3] != solids.owner[piece]:
                slot += 1
            is_new = slot == count
            if slot < len(found) and (is_new or norm(away) < norm(row(found, slot))):
                found[slot, 0], found[slot, 1], found[slot, 2] = away
                found[slot, 3] = solids.owner[piece]
                count += is_new
        leaf = next_near(solids, leaf, point, reach)
    return count


@kernel
def _fill_distances(solids: Solids, points: Floats, reach: float, distances: Floats) -> None:
    for index in range(len(points)):
        distances[index] = point_distance(solids, row(points, index), reach)[0]


def point_distances(solids: Solids, points: Floats, reach: float = FAR) -> Floats:
    """The distance from each point, (n, 3), to the nearest obstacle, or `reach` if that is less."""
    distances = np.empty(len(points))
    _fill_distances(solids, np.ascontiguousarray(points, np.float64), float(reach), distances)
    return distances


@allocating_kernel
def obstacle_distances(solids: Solids, points: Floats, reach: float, most: int) -> Floats:
    """Distances from each point, (n, 3), to up to `most` obstacles within `reach`.

    The result is (n, most), in no order, padded with infinity.
    """
    distances = np.full((len(points), most), np.inf)
    found = np.empty((most, 4))
    for index in range(len(points)):
        for slot in range(offsets_from_obstacles(solids, row(points, index), reach, found)):
            distances[index, slot] = norm(row(found, slot))
    return distances
