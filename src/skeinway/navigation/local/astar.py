"""A* on the chart, which takes what is unknown to be open. It costs only what it looks at."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import allocating_kernel
from skeinway.navigation.mapping.local_map import (
    LAST_MOVE,
    Chart,
    Known,
    cell_of_place,
    is_allowed,
    is_inside,
    joins,
    moved,
    place_to_read,
    place_to_write,
    with_room,
)
from skeinway.search.best_first import octile_distance
from skeinway.world.lattice import MOVE_LENGTHS, MOVES, Cell

MOST_SETTLED = 12_800_000
"""A search that has settled so many cells from each end is given up."""

FOUND, NONE, TOO_LONG, _FULL = range(4)

_FIRST_SETTLED = 200_000
_SETTLED, _ROUND = 32, 64
_TIE_BREAK = 1 + 1e-9
_NO_MOVES = np.zeros(0, np.int64)


class Tree(NamedTuple):
    """Both arrays are indexed like the chart's words."""

    cost: Floats
    arrival: NDArray[np.int64]
    """The number of the search that last reached a cell times _ROUND, _SETTLED and the move."""


@allocating_kernel
def _grow(
    chart: Chart,
    known: Known | None,
    tree: Tree,
    mark: int,
    ends: tuple[Cell, Cell],
    backwards: bool,
    most: int,
) -> int:
    """Settle up to `most` cells from the first of two ends. Those reached have at least `mark`."""
    source, goal = place_to_write(chart, ends[0]), place_to_write(chart, ends[1])
    tree.cost[source], tree.arrival[source] = 0.0, mark
    frontier = [(0.0, source)]
    while frontier:
        place = heapq.heappop(frontier)[1]
        if place == goal:
            return FOUND
        if tree.arrival[place] & _SETTLED:
            continue
        tree.arrival[place] |= _SETTLED
        most -= 1
        if most < 0 or chart.used[0] + 8 > len(chart.corners):
            return TOO_LONG if most < 0 else _FULL
        cell, word = cell_of_place(chart, place), chart.words[place]
        for move in range(len(MOVES)):
            there = moved(cell, move)
            if not is_inside(chart, there):
                continue
            is_near = (there[0] ^ cell[0]) | (there[1] ^ cell[1]) | (there[2] ^ cell[2]) < 8
            hop = 64 * MOVES[move, 0] + 8 * MOVES[move, 1] + MOVES[move, 2]
            ahead = place + hop if is_near else place_to_write(chart, there)
            cost = tree.cost[place] + MOVE_LENGTHS[move]
            if tree.arrival[ahead] >= mark and cost >= tree.cost[ahead] - 1e-11:
                continue
            if backwards:
                is_joined = joins(chart.words[ahead], word, LAST_MOVE - move)
            else:
                is_joined = joins(word, chart.words[ahead], move)
            if is_joined and is_allowed(known, cell, move):
                is_settled = tree.arrival[ahead] >= mark + _SETTLED
                if not is_settled:
                    tree.cost[ahead], tree.arrival[ahead] = cost, mark + move
                    estimate = cost + _TIE_BREAK * octile_distance(there, ends[1])
                    heapq.heappush(frontier, (estimate, ahead))
    return NONE


@allocating_kernel
def _moves_back(chart: Chart, tree: Tree, ends: tuple[Cell, Cell]) -> Ints:
    """The moves from the second end to the first."""
    cell, moves = ends[1], [0][:0]
    while cell != ends[0]:
        moves.append(LAST_MOVE - tree.arrival[place_to_read(chart, cell)] % _SETTLED)
        cell = moved(cell, moves[-1])
    return np.array(moves)


class Searcher:
    """Keeps its arrays from one search to the next."""

    def __init__(self) -> None:
        self._tree = Tree(np.zeros(0), np.zeros(0, np.int64))
        self._mark = 0

    def route(
        self, chart: Chart, known: Known | None, start: Cell, goal: Cell
    ) -> tuple[Chart, int, Ints]:
        """The chart, which may have grown; FOUND, NONE or TOO_LONG; and a shortest route's moves.

        A long search is also tried from the goal, which ends soon if that is walled in.
        """
        most = _FIRST_SETTLED
        while most <= MOST_SETTLED:
            for backwards, ends in (False, (start, goal)), (True, (goal, start)):
                chart, outcome = self._search(chart, known, ends, backwards, most)
                if outcome == NONE:
                    return chart, NONE, _NO_MOVES
                if outcome == FOUND:
                    back = _moves_back(chart, self._tree, ends)
                    return chart, FOUND, back if backwards else LAST_MOVE - back[::-1]
            most *= 8
        return chart, TOO_LONG, _NO_MOVES

    def _search(
        self, chart: Chart, known: Known | None, ends: tuple[Cell, Cell], backwards: bool, most: int
    ) -> tuple[Chart, int]:
        outcome = _FULL
        while outcome == _FULL:
            chart = with_room(chart, 64)
            if len(self._tree.cost) != len(chart.words):
                self._tree = Tree(np.zeros(len(chart.words)), np.zeros(len(chart.words), np.int64))
            self._mark += _ROUND
            outcome = _grow(chart, known, self._tree, self._mark, ends, backwards, most)
        return chart, outcome
