"""A proof that no route joins two points, at any resolution.

Where two cells touch, the way between them is surely shut if all that they share is within the
clearance of one convex piece. Every route passes only ways that are not, so if those do not lead
from one point to the other, nothing does.
"""

import numpy as np

from skeinway.core.arrays import Flags, Position
from skeinway.core.errors import NoRouteError, place
from skeinway.core.jit import kernel
from skeinway.core.vectors import as_vec, clamp, distance, highest, lowest, row
from skeinway.search.adaptive_cells import (
    FULL,
    CellSizes,
    CellTree,
    is_solid,
    leaves_touching,
    uncut_cells,
)
from skeinway.search.heap import Heap, empty_heap, pop, push
from skeinway.world.free_space import Space

_PLAIN_RATIOS = 64, 1
"""The cells on a plain wall, in the finest. A wall that is askew needs them as thin as itself."""


def no_route(space: Space, start: Position, goal: Position, doubt: str | None) -> NoRouteError:
    """The error for a failed search. `doubt` says why a route may exist; None, that none does."""
    route = (
        f"from {place(start)} to {place(goal)} that keeps {space.clearance:.4g} m from obstacles, "
        f"within the bounds and between z = {space.lower[2]:g} and {space.upper[2]:g}"
    )
    remedy = "Move the start or the goal, lower the clearance, or raise the ceiling or the bounds."
    if doubt is None:
        return NoRouteError(f"No route exists {route}: one end is walled in. {remedy}", proven=True)
    return NoRouteError(f"No route was found {route}. {doubt} {remedy}")


def is_cut_off(space: Space, start: Position, goal: Position, size: float, most: int) -> bool:
    """Whether `most` cells, cut down to `size` metres, prove that `start` is shut off from `goal`.

    False proves nothing.
    """
    whole = distance(space.lower, space.upper)
    for ratio in _PLAIN_RATIOS:
        cell_sizes = CellSizes(whole, float(ratio * size), float(size), snaps=True)
        cells = uncut_cells(space, cell_sizes, as_vec(start), as_vec(goal), most)
        if _flood_dries_up(space, cells, empty_heap(most), np.zeros(most, np.bool_)):
            return True
    return False


@kernel
def _flood_dries_up(space: Space, cells: CellTree, heap: Heap, reached: Flags) -> bool:
    """The flood heads for the goal, so that it soon ends where there is nothing to prove."""
    lower = upper = clamp(cells.start, space.lower, space.upper)
    goal = clamp(cells.goal, space.lower, space.upper)
    while True:
        count = leaves_touching(space, cells, lower, upper)
        if count == FULL:
            return False
        for index in range(count):
            cell = cells.found[index]
            low, high = row(cells.lower, cell), row(cells.upper, cell)
            if not reached[cell] and not is_solid(space, highest(lower, low), lowest(upper, high)):
                reached[cell] = True
                push(heap, distance(goal, clamp(goal, low, high)), cell)
        if not heap.size[0]:
            return True
        to_go, cell = pop(heap)
        if to_go == 0.0:
            return False
        lower, upper = row(cells.lower, cell), row(cells.upper, cell)
