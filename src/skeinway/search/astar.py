"""The exact shortest route on the lattice."""

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel
from skeinway.search.frontier import Tree, empty_tree, grow, is_reached, parent
from skeinway.world.lattice import Grid, Lattice

_NO_TOLLS = np.zeros(0, np.uint8)


def astar(
    lattice: Lattice, start: ArrayLike, goal: ArrayLike, longest: float = np.inf
) -> Ints | None:
    """The cells of a shortest route between two cells, (n, 3), or None if the lattice has none.

    Routes of more than `longest` metres are not looked for.
    """
    grid, origin = lattice.grid, lattice.index(start)
    tree = empty_tree(grid)
    # Searching from the goal ends at once where the goal is shut in, which is the usual failure.
    grow(grid, tree, np.array([lattice.index(goal)]), origin, _NO_TOLLS, longest / lattice.step)
    if not is_reached(tree, origin):
        return None
    return lattice.cells(_way_to_source(grid, tree, origin))


@allocating_kernel
def _way_to_source(grid: Grid, tree: Tree, index: int) -> list[int]:
    way = [index]
    while parent(grid, tree, way[-1]) != way[-1]:
        way.append(parent(grid, tree, way[-1]))
    return way
