"""Best-first search over the lattice: the one loop behind A* and the cost-to-go field."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import allocating_kernel, kernel, plain_int
from skeinway.world.lattice import MOVE_LENGTHS, MOVES, Cell, Grid, cell_of, legal_moves, neighbour

NO_GOAL = plain_int(-1)

_SOURCE = len(MOVES) + 1
_SETTLED = 1 << 7


class Tree(NamedTuple):
    """The cheapest ways from the sources. Both arrays start as zeros, which cost no memory."""

    cost: Floats
    """(point,), in steps. Valid where the point is reached."""
    arrival: NDArray[np.uint8]
    """(point,): 0 if unreached, else 1 + the move that led here or _SOURCE, and _SETTLED."""


def empty_tree(grid: Grid) -> Tree:
    return Tree(np.zeros(len(grid.moves)), np.zeros(len(grid.moves), np.uint8))


@kernel
def is_reached(tree: Tree, index: int) -> bool:
    return bool(tree.arrival[index] & _SETTLED)


@kernel
def parent(grid: Grid, tree: Tree, index: int) -> int:
    """The point before a reached one. A source is its own parent."""
    arrival = int(tree.arrival[index]) & ~_SETTLED
    return index if arrival == _SOURCE else neighbour(grid, index, len(MOVES) - arrival)


@kernel
def open_distance(a: Cell, b: Cell) -> float:
    """The length of the shortest lattice route where nothing is in the way, in steps."""
    x, y, z = abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2])
    most, least = max(x, y, z), min(x, y, z)
    middle = x + y + z - most - least
    return most + (math.sqrt(2) - 1) * middle + (math.sqrt(3) - math.sqrt(2)) * least


@allocating_kernel
def grow(
    grid: Grid, tree: Tree, sources: Ints, goal: int, tolls: NDArray[np.uint8], longest: float
) -> None:
    """Settle points in order of cost until `goal` is settled or, with NO_GOAL, until all are.

    `tolls` is empty, or gives for each point a factor on the length of moves into it; 0 bars it.
    The search gives up on ways that cost more than `longest`.
    """
    goal_cell = cell_of(grid, max(goal, 0))
    # The slight weight breaks the many ties of open space in favour of points near the goal.
    weight = 1.0 + 1e-9 if goal != NO_GOAL else 0.0
    frontier = [(0.0, source) for source in sources]
    for source in sources:
        tree.arrival[source] = _SOURCE
    while frontier:
        estimate, index = heapq.heappop(frontier)
        if estimate > longest:
            return
        if is_reached(tree, index):
            continue
        tree.arrival[index] |= _SETTLED
        if index == goal:
            return
        legal, (x, y, z) = legal_moves(grid, index), cell_of(grid, index)
        for move in range(len(MOVES)):
            ahead = neighbour(grid, index, move)
            if not legal >> move & 1 or is_reached(tree, ahead):
                continue
            toll = tolls[ahead] if len(tolls) else 1
            cost = tree.cost[index] + toll * MOVE_LENGTHS[move]
            if toll and (not tree.arrival[ahead] or cost < tree.cost[ahead] - 1e-11):
                tree.cost[ahead], tree.arrival[ahead] = cost, move + 1
                cell = x + MOVES[move, 0], y + MOVES[move, 1], z + MOVES[move, 2]
                heapq.heappush(frontier, (cost + weight * open_distance(cell, goal_cell), ahead))
