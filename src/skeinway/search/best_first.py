"""Best-first search over a lattice: A* on a known or a sensed map, and the cost-to-go field.

It keeps only the points that it meets, in a hash table. In the open it makes only the moves of a
canonical route, which goes diagonally first (Harabor and Grastien 2011, without their jumps).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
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
    moved,
    neighbour,
    point_of,
)

NO_GOAL = DONE = plain_int(-1)
TIE_BREAK = 1.0 + 1e-9
"""The heuristic's weight. It breaks the many ties of open space in favour of the goal's side."""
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
    return run_search(sources, partial(_expand, grid, goal, corridor, float(longest)), MOST_REACHED)


def run_search(
    sources: Sequence[int], expand: Callable[[SearchTree, Heap], bool], most: int
) -> tuple[SearchTree, bool]:
    """Call `expand`, with room to go on, until it returns True or `most` points have been met."""
    tree = empty_tree(max(_FIRST_SLOTS, 4 << len(sources).bit_length()))
    heap = empty_heap(len(tree.points))
    _seed(tree, heap, np.array(sources, np.int64))
    while not expand(tree, heap):
        if heap.size[0] + len(MOVES) > len(heap.keys):
            heap = enlarge(heap, _GROWTH)
        elif not has_room(tree, heap):
            if len(tree.points) >= 2 * most:
                return tree, False
            full, tree = tree, empty_tree(min(_GROWTH * len(tree.points), 2 * most))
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
def move_back(tree: SearchTree, index: int) -> int:
    """The move from a reached point towards its source; -1 at the source."""
    return len(MOVES) - 1 - (int(tree.marks[_slot(tree, index)]) & _MOVE)


@kernel
def parent(grid: Grid, tree: SearchTree, index: int) -> int:
    """The point before a reached one. A source is its own parent."""
    move = move_back(tree, index)
    return index if move < 0 else neighbour(grid, index, move)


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
def has_room(tree: SearchTree, heap: Heap) -> bool:
    """Whether one more point can be expanded."""
    is_crowded = 2 * (tree.used[0] + len(MOVES)) > len(tree.points)
    return not (is_crowded or heap.size[0] + len(MOVES) > len(heap.keys))


@kernel
def settle_next(tree: SearchTree, heap: Heap, goal: int, longest: float) -> tuple[int, int]:
    """Settle the best point in the heap: its index and its slot. DONE if none is to be expanded."""
    while heap.size[0]:
        estimate, index = pop(heap)
        here = _slot(tree, index)
        if estimate > longest:
            break
        if not tree.marks[here] & _SETTLED:
            tree.marks[here] |= _SETTLED
            return DONE if index == goal else index, here
    return DONE, DONE


@kernel
def canonical_moves(tree: SearchTree, here: int, legal: int) -> int:
    """The bits of the legal moves from a slot's point that a shortest route may need."""
    return int(legal & _ONWARD[tree.marks[here] & _MOVE] if legal & EMPTY else legal)


@kernel
def meet(tree: SearchTree, index: int) -> int:
    """The slot of a point. A new one costs infinity."""
    slot = _slot(tree, index)
    if not tree.points[slot]:
        _occupy(tree, slot, index, math.inf, 0)
    return slot


@kernel
def better_cost(tree: SearchTree, here: int, move: int, there: int) -> float:
    """The cost of one slot's point by a move from another's; infinite if that is no gain."""
    marks = int(tree.marks[there])
    cost: float = tree.costs[here] + MOVE_LENGTHS[move] * (_WALL_TOLL if marks & _BY_WALL else 1)
    is_gain = not marks & (_BARRED | _SETTLED) and cost < tree.costs[there] - 1e-11
    return cost if is_gain else math.inf


@kernel
def relax(tree: SearchTree, heap: Heap, slot: int, move: int, cost: float, to_go: float) -> None:
    """Let a move lead to a slot's point, and queue that."""
    tree.costs[slot], tree.marks[slot] = cost, tree.marks[slot] & _BY_WALL | move
    push(heap, cost + to_go, tree.points[slot] - 1)


@kernel
def _expand(
    grid: Grid, goal: int, corridor: BVH, longest: float, tree: SearchTree, heap: Heap
) -> bool:
    """Go on with a search. False if it must first have a larger tree or heap."""
    goal_cell, is_field = cell_of(grid, max(goal, 0)), goal == NO_GOAL
    while has_room(tree, heap):
        index, here = settle_next(tree, heap, goal, longest)
        if index == DONE:
            return True
        legal, cell = legal_moves(grid, index), cell_of(grid, index)
        moves = legal if is_field else canonical_moves(tree, here, legal)
        for move in range(len(MOVES)):
            if moves >> move & 1:
                ahead = neighbour(grid, index, move)
                there = meet(tree, ahead)
                if is_field and not tree.marks[there] and tree.costs[there] == math.inf:
                    tree.marks[there] = _toll_marks(grid, corridor, ahead)
                cost = better_cost(tree, here, move, there)
                if cost < math.inf:
                    to_go = 0.0 if is_field else octile_distance(moved(cell, move), goal_cell)
                    relax(tree, heap, there, move, cost, TIE_BREAK * to_go)
    return False
