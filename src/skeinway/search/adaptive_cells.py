"""Adaptive cell decomposition: a k-d tree that is split lazily, only where a search looks.

A cell that one convex piece touches hides no passage. So only cells that several pieces touch, or
that lie between a piece and a side of the box, are cut down to the finest size. Along upright
walls they stay tall, so their number grows with a wall's length and not with its area.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int, rare_kernel
from skeinway.core.spatial.bvh import END, START, item_at, next_within
from skeinway.core.vectors import Vec, distance, dot, lerp, norm, row, set_row, sub
from skeinway.world.free_space import Space
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import BOTTOM, FORM, TOP, UPRIGHT
from skeinway.world.geometry.distance import least_distance, next_near

FULL = plain_int(-1)

_UNSEEN, _LEAF, _SOLID = 0, -1, -2
_DEEPEST = 1024
_PLANES_TRIED = 32
_GRADE = 0.5
"""Far from the ends, an empty cell may be this share of its distance, and the others grow alike."""


class CellSizes(NamedTuple):
    """The longest side that a cell may have, in metres, by what touches it."""

    empty: float
    plain: float
    intricate: float
    share: float = 0.5
    """Where along its longest side a cell is cut. Another share gives other cells."""
    snaps: bool = False
    """Whether a cut moves to the nearest side of a piece."""


class CellTree(NamedTuple):
    """Cell 0 is the box."""

    cell_sizes: CellSizes
    start: Vec
    goal: Vec
    lower: Floats
    """(cell, 3)."""
    upper: Floats
    halves: Ints
    """(cell,): the first of a cell's two halves, or else _UNSEEN, _LEAF or _SOLID."""
    axis: Ints
    """(cell,): the axis along which the halves follow one another."""
    used: Ints
    """(1,)."""
    pending: Ints
    found: Ints
    """The answer of `leaves_touching`."""


def uncut_cells(
    space: Space, cell_sizes: CellSizes, start: Vec, goal: Vec, capacity: int
) -> CellTree:
    lower, upper = np.empty((2, capacity, 3))
    lower[0], upper[0] = space.lower, space.upper
    halves, (axis, found) = np.zeros(capacity, np.int64), np.empty((2, capacity), np.int64)
    count, pending = np.ones(1, np.int64), np.empty(_DEEPEST, np.int64)
    return CellTree(cell_sizes, start, goal, lower, upper, halves, axis, count, pending, found)


@rare_kernel
def away_from(space: Space, piece: int, point: Vec) -> Vec:
    """The vector to a point from the nearest point of a piece."""
    return sub(point, nearest_point(space.solids, piece, point))


@rare_kernel
def is_solid(space: Space, lower: Vec, upper: Vec) -> bool:
    """Whether a box is all within the clearance of one piece, as it is if its corners are."""
    least, centre = least_distance(space.clearance), lerp(lower, upper, 0.5)
    leaf = next_near(space.solids, START, centre, least)
    while leaf != END:
        piece = item_at(space.solids.tree, leaf)
        for corner in range(8):
            x = upper[0] if corner & 1 else lower[0]
            y = upper[1] if corner & 2 else lower[1]
            z = upper[2] if corner & 4 else lower[2]
            if norm(away_from(space, piece, (x, y, z))) >= least:
                break
        else:
            return True
        leaf = next_near(space.solids, leaf, centre, least)
    return False


@rare_kernel
def _next_beside(space: Space, after: int, lower: Vec, upper: Vec) -> int:
    """The next leaf of the index whose piece may be within the clearance of a box."""
    return next_within(space.solids.tree, after, lower, upper, least_distance(space.clearance))


@kernel
def _leaves_gap(space: Space, leaf: int, lower: Vec, upper: Vec) -> bool:
    """Whether a cell lies on a side of the box that a piece's own box stops short of."""
    tree, leaves_gap = space.solids.tree, False
    for axis in range(3):
        floor, roof = space.lower[axis], space.upper[axis]
        leaves_gap |= lower[axis] == floor and tree.lower[leaf, axis] - space.clearance > floor
        leaves_gap |= upper[axis] == roof and tree.upper[leaf, axis] + space.clearance < roof
    return leaves_gap


@kernel
def _is_touched(space: Space, lower: Vec, upper: Vec, times: int) -> bool:
    """Whether at least so many things may touch a cell. A piece lies behind its tangent plane."""
    centre = lerp(lower, upper, 0.5)
    leaf = _next_beside(space, START, lower, upper)
    while leaf != END:
        x, y, z = away = away_from(space, item_at(space.solids.tree, leaf), centre)
        bulge = dot((abs(x), abs(y), abs(z)), sub(upper, centre))
        if norm(away) * (norm(away) - least_distance(space.clearance)) <= bulge:
            times -= 1 + _leaves_gap(space, leaf, lower, upper)
            if times <= 0:
                return True
        leaf = _next_beside(space, leaf, lower, upper)
    return False


@kernel
def _is_extruded(space: Space, lower: Vec, upper: Vec) -> bool:
    """Whether a cell is the same at every height, since only upright sides pass it."""
    sizes = space.solids.sizes
    leaf = _next_beside(space, START, lower, upper)
    while leaf != END:
        piece = item_at(space.solids.tree, leaf)
        spans = sizes[piece, BOTTOM] <= lower[2] and upper[2] <= sizes[piece, TOP]
        if not (spans and sizes[piece, FORM] == UPRIGHT):
            return False
        leaf = _next_beside(space, leaf, lower, upper)
    return True


@kernel
def _telling_sides(space: Space, cell_sizes: CellSizes, lower: Vec, upper: Vec) -> Vec:
    """A cell's sides, with 0 for a height that a cut would tell nothing about."""
    x, y, z = sub(upper, lower)
    is_tall = max(x, y, cell_sizes.intricate) < z <= cell_sizes.empty / 2
    return x, y, 0.0 if is_tall and _is_extruded(space, lower, upper) else z


@kernel
def _is_too_large(space: Space, cells: CellTree, lower: Vec, upper: Vec, size: float) -> bool:
    centre, cell_sizes = lerp(lower, upper, 0.5), cells.cell_sizes
    beyond = distance(centre, cells.start) + distance(centre, cells.goal)
    size /= max(_GRADE * (beyond / 2 - distance(cells.start, cells.goal)) / cell_sizes.empty, 1.0)
    if size <= cell_sizes.intricate:
        return False
    return size > cell_sizes.empty or _is_touched(
        space, lower, upper, 1 if size > cell_sizes.plain else 2
    )


@kernel
def _snapped(space: Space, lower: Vec, upper: Vec, axis: int, plane: float) -> float:
    """The side of a piece's box that cuts a cell nearest to a plane, or else the plane."""
    tree, best, least = space.solids.tree, plane, math.inf
    leaf = START
    for _ in range(_PLANES_TRIED):
        leaf = _next_beside(space, leaf, lower, upper)
        if leaf == END:
            break
        for side in (tree.lower[leaf, axis], tree.upper[leaf, axis]):
            if lower[axis] + 1e-6 < side < upper[axis] - 1e-6 and abs(side - plane) < least:
                best, least = side, abs(side - plane)
    return best


@rare_kernel
def _examine(space: Space, cells: CellTree, cell: int) -> None:
    """Settle whether a cell is solid, a leaf or cut in two."""
    lower, upper = row(cells.lower, cell), row(cells.upper, cell)
    if is_solid(space, lower, upper):
        cells.halves[cell] = _SOLID
        return
    x, y, z = _telling_sides(space, cells.cell_sizes, lower, upper)
    if not _is_too_large(space, cells, lower, upper, max(x, y, z)):
        cells.halves[cell] = _LEAF
    else:
        axis = 0 if x >= max(y, z) else 1 if y >= z else 2
        plane = lerp(lower, upper, cells.cell_sizes.share)[axis]
        if cells.cell_sizes.snaps:
            plane = _snapped(space, lower, upper, axis, plane)
        first = cells.used[0]
        for half in (first, first + 1):
            set_row(cells.lower, half, lower)
            set_row(cells.upper, half, upper)
        cells.upper[first, axis] = cells.lower[first + 1, axis] = plane
        cells.halves[cell], cells.axis[cell], cells.used[0] = first, axis, first + 2


@rare_kernel
def leaves_touching(space: Space, cells: CellTree, lower: Vec, upper: Vec) -> int:
    """Put the leaves that touch a box in `found`, but for solid ones. Their number, or FULL."""
    cells.pending[0], waiting, count = 0, 1, 0
    while waiting:
        waiting -= 1
        cell = cells.pending[waiting]
        if cells.halves[cell] == _UNSEEN:
            if cells.used[0] + 2 > len(cells.halves) or waiting + 2 > _DEEPEST:
                return FULL
            _examine(space, cells, cell)
        first, axis = cells.halves[cell], cells.axis[cell]
        if first == _LEAF:
            cells.found[count] = cell
            count += 1
        elif first != _SOLID:
            plane = cells.upper[first, axis]
            cells.pending[waiting] = first
            waiting += lower[axis] <= plane
            cells.pending[waiting] = first + 1
            waiting += upper[axis] >= plane
    return count
