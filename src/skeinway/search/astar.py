"""A* (Hart, Nilsson and Raphael 1968): the exact shortest route on the lattice."""

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Ints
from skeinway.core.errors import NoRouteError
from skeinway.core.jit import kernel
from skeinway.search.best_first import (
    MOST_REACHED,
    SearchTree,
    best_first_search,
    is_reached,
    parent,
)
from skeinway.world.lattice import Grid, Lattice


def astar(
    lattice: Lattice, start: ArrayLike, goal: ArrayLike, longest: float = np.inf
) -> Ints | None:
    """The cells of a shortest route between two cells, (n, 3), or None if the lattice has none.

    Routes of more than `longest` metres are not looked for. Raises NoRouteError if the search
    outgrows its memory.
    """
    grid, origin = lattice.grid, lattice.index(start)
    # Searching from the goal ends at once where the goal is shut in, which is the usual failure.
    tree, is_whole = best_first_search(
        grid, [lattice.index(goal)], origin, longest=longest / lattice.step
    )
    if not is_whole:
        raise NoRouteError(
            f"A* found no route among {MOST_REACHED:,} points of the lattice of {lattice.step:g} "
            "m, and gave up. Use a larger cell, or the planner 'search'."
        )
    if not is_reached(tree, origin):
        return None
    way = np.empty(tree.used[0], np.int64)
    return lattice.cells(way[: _trace(grid, tree, origin, way)])


@kernel
def _trace(grid: Grid, tree: SearchTree, index: int, way: Ints) -> int:
    """Write the points from a reached one to its source, and return their number."""
    way[0], count = index, 1
    while parent(grid, tree, index) != index:
        way[count] = index = parent(grid, tree, index)
        count += 1
    return count
