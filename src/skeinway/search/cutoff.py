"""A proof that no route joins two points, at any resolution.

The box is cut into cells. A face between two cells is surely shut if its four corners are all
within the clearance of one convex piece. Every route crosses only faces that are not, so if those
do not lead from one point to the other, nothing does.
"""

import numpy as np

from skeinway.core.arrays import Flags, Position
from skeinway.core.boxtree import END, START, item_at
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.core.vectors import Vec, add, as_vec, distance, row, scale
from skeinway.world.distance import least_distance, next_near
from skeinway.world.lattice import Cell
from skeinway.world.nearest import nearest_point
from skeinway.world.space import Space

_AXES = np.eye(3)


def is_cut_off(space: Space, start: Position, goal: Position, step: float) -> bool:
    """True if cells of about this size prove that no route exists. False proves nothing."""
    extent = np.subtract(space.upper, space.lower)
    shape = np.maximum(np.ceil(extent / step), 1).astype(np.int64)
    size = extent / shape
    ends = (np.array([start, goal]) - space.lower) / np.maximum(size, 1e-300)
    start_cell, goal_cell = np.clip(ends.astype(np.int64), 0, shape - 1)
    reached = np.zeros(shape, np.bool_)
    return not _floods_to(space, as_vec(size), reached, tuple(goal_cell), tuple(start_cell))


@kernel
def _face_is_shut(space: Space, corner: Vec, size: Vec, axis: int) -> bool:
    """Whether a face is surely shut, given its lowest corner and the axis of its normal."""
    least = least_distance(space.clearance)
    across = scale(row(_AXES, (axis + 1) % 3), size[(axis + 1) % 3])
    up = scale(row(_AXES, (axis + 2) % 3), size[(axis + 2) % 3])
    leaf = next_near(space.solids, START, corner, least)
    while leaf != END:
        piece, covers = item_at(space.solids.tree, leaf), True
        for point in (corner, add(corner, across), add(corner, up), add(add(corner, across), up)):
            covers = covers and distance(point, nearest_point(space.solids, piece, point)) < least
        if covers:
            return True
        leaf = next_near(space.solids, leaf, corner, least)
    return False


@allocating_kernel
def _floods_to(space: Space, size: Vec, reached: Flags, source: Cell, target: Cell) -> bool:
    pending = [source]
    reached[source] = True
    while pending and not reached[target]:
        x, y, z = cell = pending.pop()
        for side in range(6):
            axis, sign = side // 2, 2 * (side % 2) - 1
            beyond = x + sign * (axis == 0), y + sign * (axis == 1), z + sign * (axis == 2)
            if not 0 <= beyond[axis] < reached.shape[axis] or reached[beyond]:
                continue
            i, j, k = beyond if sign > 0 else cell
            corner = add(space.lower, (i * size[0], j * size[1], k * size[2]))
            if not _face_is_shut(space, corner, size, axis):
                reached[beyond] = True
                pending.append(beyond)
    return bool(reached[target])
