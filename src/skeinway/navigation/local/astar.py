"""A* (Hart, Nilsson and Raphael 1968) on the local map, which takes what is unknown to be open.

It is the search of `search.best_first`, with a cell's place in the map for its index.
"""

import math
from functools import partial

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.navigation.mapping.local_map import (
    LAST_MOVE,
    SHUT,
    Known,
    LocalMap,
    cell_of_place,
    is_allowed,
    is_inside,
    joins,
    place_to_read,
    place_to_write,
    with_room,
)
from skeinway.search import best_first as search
from skeinway.search.best_first import DONE, MOST_REACHED, TIE_BREAK, SearchTree
from skeinway.search.heap import Heap
from skeinway.world.lattice import EMPTY, MOVES, Cell, moved

FOUND, NONE, TOO_LONG = range(3)
_EFFORTS = MOST_REACHED // 64, MOST_REACHED // 8, MOST_REACHED
_BARRED = 2 * SHUT - 1


def shortest_route(
    local_map: LocalMap, known: Known | None, start: Cell, goal: Cell
) -> tuple[LocalMap, int, Ints]:
    """The map, which may be larger; FOUND, NONE or TOO_LONG; and a shortest route's moves.

    A long search is also tried from the goal, which ends soon if that is walled in.
    """

    def expand(target: Cell, backwards: bool, tree: SearchTree, heap: Heap) -> bool:
        nonlocal local_map
        local_map = with_room(local_map, 64)
        return _expand(local_map, known, target, backwards, places, tree, heap)

    places = np.empty(len(MOVES), np.int64)
    for most in _EFFORTS:
        for backwards, source, target in (False, start, goal), (True, goal, start):
            local_map = with_room(local_map, 64)
            sources = [place_to_write(local_map, source)]
            tree, is_whole = search.run_search(sources, partial(expand, target, backwards), most)
            if is_whole:
                back = _moves_back(local_map, tree, target)
                outcome = FOUND if len(back) or start == goal else NONE
                return local_map, outcome, back if backwards else LAST_MOVE - back[::-1]
    return local_map, TOO_LONG, np.zeros(0, np.int64)


@kernel
def _open_moves(local_map: LocalMap, place: int, backwards: bool, places: Ints) -> int:
    """As the lattice's `legal_moves`, by what is sensed. `places` receives where each move ends."""
    cell, word, legal = cell_of_place(local_map, place), local_map.words[place], 0
    nearby = word
    for move in range(len(MOVES)):
        there = moved(cell, move)
        if is_inside(local_map, there):
            in_brick = (there[0] ^ cell[0]) | (there[1] ^ cell[1]) | (there[2] ^ cell[2]) < 8
            hop = 64 * MOVES[move, 0] + 8 * MOVES[move, 1] + MOVES[move, 2]
            places[move] = place + hop if in_brick else place_to_write(local_map, there)
            other = local_map.words[places[move]]
            is_open = (
                joins(other, word, LAST_MOVE - move) if backwards else joins(word, other, move)
            )
            legal, nearby = legal | is_open << move, nearby | other
    return legal if nearby & _BARRED else legal | EMPTY


@kernel
def _expand(
    local_map: LocalMap,
    known: Known | None,
    goal: Cell,
    backwards: bool,
    places: Ints,
    tree: SearchTree,
    heap: Heap,
) -> bool:
    """Go on with a search. False if it must first have a larger map, tree or heap."""
    end = place_to_write(local_map, goal)
    while search.has_room(tree, heap) and local_map.used[0] + 8 <= len(local_map.corners):
        place, here = search.settle_next(tree, heap, end, math.inf)
        if place == DONE:
            return True
        cell, moves = (
            cell_of_place(local_map, place),
            _open_moves(local_map, place, backwards, places),
        )
        if known is None:
            moves = search.canonical_moves(tree, here, moves)
        for move in range(len(MOVES)):
            if moves >> move & 1:
                there = search.meet(tree, places[move])
                cost = search.better_cost(tree, here, move, there)
                if cost < math.inf and is_allowed(known, cell, move):
                    to_go = TIE_BREAK * search.octile_distance(moved(cell, move), goal)
                    search.relax(tree, heap, there, move, cost, to_go)
    return False


@allocating_kernel
def _moves_back(local_map: LocalMap, tree: SearchTree, cell: Cell) -> Ints:
    """The moves from a cell to the search's source. There are none if it was not reached."""
    moves = [0][:0]
    place = place_to_read(local_map, cell)
    while search.is_reached(tree, place) and search.move_back(tree, place) >= 0:
        moves.append(search.move_back(tree, place))
        cell = moved(cell, moves[-1])
        place = place_to_read(local_map, cell)
    return np.array(moves)
