"""Best-first search over the lattice: the one loop behind A* and the cost-to-go field.

It keeps only the points that it meets, in a hash table. In the open it makes only the moves of a
canonical route, which goes diagonally first (Harabor and Grastien 2011, without their jumps).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int
from skeinway.core.spatial.bvh import BVH, END, START, next_overlap
from skeinway.search.heap import Heap, empty_heap, enlarge, pop, push
from skeinway.world.lattice import (
    EMPTY,
    MOVE_LENGTHS,
    MOVES,
    Cell,
    Grid,
    cell_of,
    is_open,
    legal_moves,
    neighbour,
    point_of,
)

NO_GOAL = plain_int(-1)
MOST_REACHED = 1 << 24

_FIRST_SLOTS = 1 << 12
_GROWTH = 4
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SOURCE = plain_int(len(MOVES))
_MOVE, _BY_WALL, _BARRED, _SETTLED = 31, 1 << 5, 1 << 6, 1 << 7
_WALL_TOLL = 2
"""The cost of flying beside an obstacle. It keeps crowds off corners and out of narrow gaps."""
_NOWHERE = BVH(np.empty((0, 3)), np.empty((0, 3)), np.empty(0, np.int64))
_IS_PART = ((MOVES[:, None] == MOVES) | (MOVES == 0)).all(axis=-1)
_ONWARD = np.append(_IS_PART @ (1 << np.arange(len(MOVES))), -1)
"""By the move that led to a point, the bits of the moves that keep to some of its axes."""


class SearchTree(NamedTuple):
    """The cheapest ways from the sources. At most half of its slots are in use."""

    points: Ints
    """(slot,): 1 + the index of a point, or 0."""
    costs: Floats
    """(slot,), in steps."""
    marks: NDArray[np.uint8]
    """(slot,): the move that led here or _SOURCE, with _BY_WALL, _BARRED and _SETTLED."""
    used: Ints
    """(1,)."""


def empty_tree(slots: int = 1) -> SearchTree:
    marks = np.zeros(slots, np.uint8)
    return SearchTree(np.zeros(slots, np.int64), np.empty(slots), marks, np.zeros(1, np.int64))


def best_first_search(
    grid: Grid,
    sources: Sequence[int],
    goal: int = NO_GOAL,
    corridor: BVH = _NOWHERE,
    longest: float = math.inf,
) -> tuple[SearchTree, bool]:
    """Settle points in order of cost until `goal` is settled or, with NO_GOAL, until all are.

    Without a goal, ways keep within the boxes of `corridor` and pay a toll beside obstacles. Those
    that cost more than `longest` are not followed. The flag is False if the search met MOST_REACHED
    points and stopped short.
    """
    tree = empty_tree(max(_FIRST_SLOTS, 4 << len(sources).bit_length()))
    heap = empty_heap(len(tree.points))
    _seed(tree, heap, np.array(sources, np.int64))
    while not _expand(grid, tree, heap, goal, corridor, float(longest)):
        if heap.size[0] + len(MOVES) > len(heap.keys):
            heap = enlarge(heap, _GROWTH)
        elif len(tree.points) >= 2 * MOST_REACHED:
            return tree, False
        else:
            full, tree = tree, empty_tree(min(_GROWTH * len(tree.points), 2 * MOST_REACHED))
            _rehash(full, tree)
    return tree, True


@kernel
def _slot(tree: SearchTree, index: int) -> int:
    """The slot that holds a point, or else the vacant one that would."""
    mask = len(tree.points) - 1
    slot = np.int64(np.uint64(index) * _GOLDEN >> np.uint64(36)) & mask
    while tree.points[slot] and tree.points[slot] != index + 1:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def _occupy(tree: SearchTree, slot: int, index: int, cost: float, marks: int) -> None:
    tree.points[slot], tree.costs[slot], tree.marks[slot] = index + 1, cost, marks
    tree.used[0] += 1


@kernel
def _seed(tree: SearchTree, heap: Heap, sources: Ints) -> None:
    for source in sources:
        _occupy(tree, _slot(tree, source), source, 0.0, _SOURCE)
        push(heap, 0.0, source)


@kernel
def _rehash(full: SearchTree, tree: SearchTree) -> None:
    for old in range(len(full.points)):
        index = full.points[old] - 1
        if index >= 0:
            _occupy(tree, _slot(tree, index), index, full.costs[old], int(full.marks[old]))


@kernel
def is_reached(tree: SearchTree, index: int) -> bool:
    return bool(tree.marks[_slot(tree, index)] & _SETTLED)


@kernel
def cost_of(tree: SearchTree, index: int) -> float:
    """The cost of a reached point, in steps."""
    cost: float = tree.costs[_slot(tree, index)]
    return cost


@kernel
def parent(grid: Grid, tree: SearchTree, index: int) -> int:
    """The point before a reached one. A source is its own parent."""
    move = int(tree.marks[_slot(tree, index)]) & _MOVE
    return index if move == _SOURCE else neighbour(grid, index, len(MOVES) - 1 - move)


@kernel
def octile_distance(a: Cell, b: Cell) -> float:
    """The length of the shortest lattice route where nothing is in the way, in steps."""
    x, y, z = abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2])
    most, least = max(x, y, z), min(x, y, z)
    middle = x + y + z - most - least
    return most + (math.sqrt(2) - 1) * middle + (math.sqrt(3) - math.sqrt(2)) * least


@kernel
def _toll_marks(grid: Grid, corridor: BVH, index: int) -> int:
    point = point_of(grid, index)
    if next_overlap(corridor, START, point, point) == END:
        return _BARRED
    return 0 if is_open(grid, index) else _BY_WALL


@kernel
def _expand(
    grid: Grid, tree: SearchTree, heap: Heap, goal: int, corridor: BVH, longest: float
) -> bool:
    """Go on with a search. False if it must first have a larger tree or heap."""
    goal_cell, is_field = cell_of(grid, max(goal, 0)), goal == NO_GOAL
    # The slight weight breaks the many ties of open space in favour of points near the goal.
    weight = 0.0 if is_field else 1.0 + 1e-9
    while heap.size[0]:
        is_crowded = 2 * (tree.used[0] + len(MOVES)) > len(tree.points)
        if is_crowded or heap.size[0] + len(MOVES) > len(heap.keys):
            return False
        estimate, index = pop(heap)
        here = _slot(tree, index)
        if estimate > longest:
            break
        if tree.marks[here] & _SETTLED:
            continue
        tree.marks[here] |= _SETTLED
        if index == goal:
            break
        legal, (x, y, z) = legal_moves(grid, index), cell_of(grid, index)
        if legal & EMPTY and not is_field:
            legal &= _ONWARD[tree.marks[here] & _MOVE]
        for move in range(len(MOVES)):
            if not legal >> move & 1:
                continue
            ahead = neighbour(grid, index, move)
            slot = _slot(tree, ahead)
            if not tree.points[slot]:
                marks = _toll_marks(grid, corridor, ahead) if is_field else 0
                _occupy(tree, slot, ahead, math.inf, marks)
            marks = int(tree.marks[slot])
            cost = tree.costs[here] + MOVE_LENGTHS[move] * (_WALL_TOLL if marks & _BY_WALL else 1)
            if not marks & (_BARRED | _SETTLED) and cost < tree.costs[slot] - 1e-11:
                tree.costs[slot], tree.marks[slot] = cost, marks & _BY_WALL | move
                cell = x + MOVES[move, 0], y + MOVES[move, 1], z + MOVES[move, 2]
                push(heap, cost + weight * octile_distance(cell, goal_cell), ahead)
    return True
