"""Any-angle search over cells, after Lazy Theta* (Nash, Koenig and Tovey 2010).

Each cell's vertex is its representative point: a free point in or near it. An expanded cell offers
its neighbours two candidate paths, from its parent's vertex and from its own. A line of sight is
tested only when its offer is the best.

Departures: cells differ in size, a vertex moves out of the clearance of an obstacle, and a cell
whose offer fails is queued again with its next best.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int
from skeinway.core.vectors import Vec, along, clamp, distance, row, set_row, sub
from skeinway.search.adaptive_cells import (
    FULL,
    CellSizes,
    CellTree,
    away_from,
    leaves_touching,
    uncut_cells,
)
from skeinway.search.heap import Heap, empty_heap, pop, push
from skeinway.world.free_space import Space, obstruction
from skeinway.world.geometry.distance import NOTHING, least_distance, point_distance

_ARRIVED, _SHUT_IN = plain_int(1), plain_int(0)
_NEW, _OPEN, _CLOSED = 0, 1, 2
_STATE, _PARENT, _LAST_OFFER, _BLOCKER = range(4)
_SOURCE, _FALLBACK, _EARLIER = range(3)
_NONE = -1
_OFFERS_A_CELL = 12
_TRIES = np.array(
    [(0.5, 0.5, 0.5), (0.15, 0.15, 0.95), (0.85, 0.85, 0.7), (0.15, 0.85, 0.05), (0.85, 0.15, 0.3)]
)
"""Where in a cell a vertex is looked for, as shares of its sides."""
_NUDGES = 3
_STANDOFF = 0.2
"""How far beyond the clearance a vertex is, in cells. Nearer ones would not see round corners."""
_TALL = 3.0
"""A cell that is so many times as high as wide is measured by its width."""


class SearchResult(NamedTuple):
    points: Floats | None
    """(n, 3), or None if no route was found."""
    is_complete: bool
    """False if the search ran out of cells."""
    cells: int
    """How many it made."""


class _ThetaSearch(NamedTuple):
    """The last two rows stand for the start and the goal."""

    vertices: Floats
    """(cell, 3)."""
    costs: Floats
    """(cell,): metres from the start; by the best offer, until a cell is closed."""
    links: Ints
    """(cell, 4): _STATE, _PARENT, _LAST_OFFER and _BLOCKER, the piece that last hid it."""
    offers: Ints
    """(offer, 3): _SOURCE, the _FALLBACK if that is hidden, and the cell's _EARLIER offer."""
    heap: Heap
    weight: float
    longest: float


def lazy_theta_star(
    space: Space,
    start: Vec,
    goal: Vec,
    cell_sizes: CellSizes,
    most: int,
    weight: float,
    longest: float,
) -> SearchResult:
    """Look for a route of at most `longest` metres among at most `most` cells.

    `weight` multiplies the heuristic, as in weighted A*: above 1 is quicker, and less exact.
    """
    cells, offers = uncut_cells(space, cell_sizes, start, goal, most), _OFFERS_A_CELL * most
    search = _ThetaSearch(
        np.empty((most + 2, 3)),
        np.empty(most + 2),
        np.zeros((most + 2, 4), np.int64),
        np.empty((offers, 3), np.int64),
        empty_heap(offers + 1),
        float(weight),
        float(longest),
    )
    ending = _run(space, cells, search)
    if ending != _ARRIVED:
        return SearchResult(None, ending == _SHUT_IN, int(cells.used[0]))
    way = [most + 1]
    while way[-1] != most:
        way.append(search.links[way[-1], _PARENT])
    return SearchResult(search.vertices[way[::-1]], True, int(cells.used[0]))


@kernel
def _representative_point(space: Space, lower: Vec, upper: Vec) -> tuple[bool, Vec]:
    """Whether a cell has one, and where: off the obstacles, by less where it is narrow."""
    least, (x, y, z) = least_distance(space.clearance), sub(upper, lower)
    size = max(x, y) if z > _TALL * max(x, y) else max(x, y, z)
    point = lower
    for attempt in range(len(_TRIES)):
        a, b, c = row(_TRIES, attempt)
        point = lower[0] + a * x, lower[1] + b * y, lower[2] + c * z
        spare, reach = _STANDOFF * size, least + _STANDOFF * size
        for _ in range(_NUDGES):
            gap, piece = point_distance(space.solids, point, reach)
            if gap >= reach:
                return True, point
            if gap < 1e-9:
                break
            point = along(point, away_from(space, piece, point), (least + spare) / gap - 1.0)
            point = clamp(point, space.lower, space.upper)
            spare, reach = spare / 3, least
    return False, point


@kernel
def _cost_from(search: _ThetaSearch, source: int, cell: int) -> float:
    cost: float = search.costs[source] + distance(
        row(search.vertices, source), row(search.vertices, cell)
    )
    return cost


@kernel
def _enqueue(search: _ThetaSearch, cell: int) -> None:
    to_go = distance(row(search.vertices, cell), row(search.vertices, len(search.vertices) - 1))
    if search.costs[cell] + to_go < search.longest:
        push(search.heap, search.costs[cell] + search.weight * to_go, cell)


@kernel
def _open(search: _ThetaSearch, cell: int, vertex: Vec) -> None:
    set_row(search.vertices, cell, vertex)
    search.costs[cell], search.links[cell, _STATE] = math.inf, _OPEN
    search.links[cell, _LAST_OFFER], search.links[cell, _BLOCKER] = _NONE, NOTHING


@kernel
def _offer(search: _ThetaSearch, offer: int, settled: int, cell: int) -> None:
    links, source = search.links, search.links[settled, _PARENT]
    search.offers[offer, _SOURCE], search.offers[offer, _FALLBACK] = source, settled
    search.offers[offer, _EARLIER], links[cell, _LAST_OFFER] = links[cell, _LAST_OFFER], offer
    cost = _cost_from(search, source, cell)
    if cost < search.costs[cell]:
        search.costs[cell], links[cell, _PARENT] = cost, source
        _enqueue(search, cell)


@kernel
def _take_next_offer(search: _ThetaSearch, cell: int) -> None:
    """Strike out the offers from a cell's would-be parent, and queue it with the best left."""
    offers, hidden = search.offers, search.links[cell, _PARENT]
    search.costs[cell], offer = math.inf, search.links[cell, _LAST_OFFER]
    while offer != _NONE:
        if offers[offer, _SOURCE] == hidden:
            fallback = offers[offer, _FALLBACK]
            offers[offer, _SOURCE] = _NONE if fallback == hidden else fallback
        source = offers[offer, _SOURCE]
        if source != _NONE and _cost_from(search, source, cell) < search.costs[cell]:
            search.costs[cell] = _cost_from(search, source, cell)
            search.links[cell, _PARENT] = source
        offer = offers[offer, _EARLIER]
    _enqueue(search, cell)


@kernel
def _settle_next(space: Space, search: _ThetaSearch) -> int:
    """Close the best cell whose offer holds, and return it; _NONE if there is none."""
    links, goal = search.links, row(search.vertices, len(search.vertices) - 1)
    while search.heap.size[0]:
        key, cell = pop(search.heap)
        vertex = row(search.vertices, cell)
        is_stale = key < search.costs[cell] + search.weight * distance(vertex, goal)
        if is_stale or links[cell, _STATE] == _CLOSED:
            continue
        source = row(search.vertices, links[cell, _PARENT])
        links[cell, _BLOCKER] = obstruction(
            space, vertex, source, space.clearance, links[cell, _BLOCKER]
        )
        if links[cell, _BLOCKER] == NOTHING:
            links[cell, _STATE] = _CLOSED
            return cell
        _take_next_offer(search, cell)
    return _NONE


@kernel
def _run(space: Space, cells: CellTree, search: _ThetaSearch) -> int:
    """Search until it has _ARRIVED, is _SHUT_IN or is FULL."""
    links, start, goal = search.links, len(search.vertices) - 2, len(search.vertices) - 1
    _open(search, start, cells.start)
    _open(search, goal, cells.goal)
    search.costs[start], links[start, _PARENT] = 0.0, start
    reach = cells.cell_sizes.intricate / 2
    settled, offers = start, 0
    while settled != goal:
        if settled == _NONE:
            return _SHUT_IN
        if settled == start:
            lower = along(cells.start, (1.0, 1.0, 1.0), -reach)
            upper = along(cells.start, (1.0, 1.0, 1.0), reach)
        else:
            lower, upper = row(cells.lower, settled), row(cells.upper, settled)
        count = leaves_touching(space, cells, lower, upper)
        if count == FULL or offers + count + 1 > len(search.offers):
            return FULL
        if distance(cells.goal, clamp(cells.goal, lower, upper)) <= max(sub(upper, lower)) + reach:
            cells.found[count] = goal
            count += 1
        for index in range(count):
            cell = cells.found[index]
            if links[cell, _STATE] == _NEW:
                exists, vertex = _representative_point(
                    space, row(cells.lower, cell), row(cells.upper, cell)
                )
                _open(search, cell, vertex)
                links[cell, _STATE] = _OPEN if exists else _CLOSED
            if links[cell, _STATE] == _OPEN:
                _offer(search, offers, settled, cell)
                offers += 1
        settled = _settle_next(space, search)
    return _ARRIVED
