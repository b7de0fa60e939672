"""The planner `search`: a first route on cells as fine as it needs, and then better ones.

Each search is on cells of another size, cut in other places, so its route may pass obstacles on
other sides. Each is pulled taut and the shortest is kept: for the whole route, then for its halves,
and so on while the parts have many bends. Effort is counted in cells, never in seconds, and nothing
is kept between queries, so a query always has the same answer.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.polylines import (
    arc_lengths,
    path_length,
    points_at,
    segment_lengths,
    without_repeats,
)
from skeinway.core.vectors import Vec, as_vec, sub
from skeinway.routing.shortening import shorten
from skeinway.search.adaptive_cells import CellSizes
from skeinway.search.infeasibility import is_cut_off, no_route
from skeinway.search.lazy_theta import lazy_theta_star
from skeinway.world.free_space import Space, sees

_CELLS_ALONG = 12
"""How many cells of a first search lie along the way."""
_FIRST_WEIGHT = 1.5
"""Of the heuristic, as in weighted A*."""
_FEWEST_CELLS, _BRIEF_CELLS, _MOST_CELLS = 1 << 12, 1 << 17, 1 << 20
_FINEST_CELL = 1e-3
_PLAIN_RATIO = 64
"""While it looks for a passage, a cell on a plain wall is at most so many of the finest wide."""
_MOST_WIDENING, _CELLS_ACROSS = 8, 100
"""Between close ends, coarse cells grow to so many of the finest, while so many span the box."""

_WEIGHT = 1.05
_WHOLE_CELLS, _PART_CELLS = 6000, 1500
"""The effort spent on bettering a whole route, and a part of one."""
_SEARCHES = 8
_FINER = 1.6
_EMPTY_RATIO = 2.0
_ROUGHNESS = 0.75
"""How much longer than the best a route may be before it is taut, in cells."""
_ROUGH_MARGIN = 0.005
"""In cells. Routes are compared with this margin."""
_STRAIGHT = 1.0005
"""A route within this ratio of its chord is left alone."""
_DETOUR = 1.3
"""Past this ratio to the chord, a narrow passage is looked for."""
_SHORTCUT = 0.9
_WIDENING = 3
_PASSAGE_CELLS = 1 << 14
_LONG_ROUTE = 100
"""In plots: the side of the square that each piece has to itself, on average."""
_FAIR = 1.03
"""A long route within this ratio of its chord is not looked for anew."""
_FEW_BENDS = 3
_BEND_SPACING = 1 / 40
"""Corners nearer together than this share of a part count as one bend."""


def any_angle_route(
    space: Space, start: Floats, goal: Floats, finest: float | None = None
) -> Floats:
    """A taut route between two free points, (n, 3), found on cells no finer than `finest` metres.

    Raises NoRouteError if there is none, or if none is found.
    """
    ends, finest = (as_vec(start), as_vec(goal)), float(finest or _FINEST_CELL)
    if sees(space, *ends):
        return np.array(ends)
    points = _improve(space, rough_route(space, start, goal, finest), _WHOLE_CELLS)
    points = _polish(space, _through_passages(space, points, finest))
    return _through_streets(space, points, finest)


def rough_route(space: Space, start: Floats, goal: Floats, finest: float = _FINEST_CELL) -> Floats:
    """The first route that is found, pulled nearly taut. It may be some percent too long."""
    ends = as_vec(start), as_vec(goal)
    points, size, is_proven = _first_route(space, *ends, (math.inf, finest), _MOST_CELLS)
    if points is None:
        doubt = f"A passage too narrow for cells of {size:.2g} m may exist."
        raise no_route(space, start, goal, None if is_proven else doubt)
    return shorten(space, points, size, _ROUGH_MARGIN * size)


def is_walled_in(space: Space, start: Floats, goal: Floats) -> bool:
    """Whether it can be proved that no route joins two free points."""
    ends = as_vec(start), as_vec(goal)
    return _first_route(space, *ends, (math.inf, _FINEST_CELL), _MOST_CELLS)[2]


def has_route_within(
    space: Space, start: Floats, goal: Floats, longest: float, finest: float
) -> bool:
    """Whether a brief search finds a route of at most `longest` metres. An end may be blocked."""
    a, b, sizes = as_vec(start), as_vec(goal), (math.inf, float(finest))
    if not sees(space, a, a) or not sees(space, b, b):
        return False
    return (
        sees(space, a, b)
        or _first_route(space, a, b, sizes, _BRIEF_CELLS, longest, _WEIGHT)[0] is not None
    )


def _first_route(
    space: Space,
    start: Vec,
    goal: Vec,
    sizes: tuple[float, float],
    most: int,
    longest: float = math.inf,
    weight: float = _FIRST_WEIGHT,
) -> tuple[Floats | None, float, bool]:
    """Any route, the size of its finest cells, and whether there is proved to be none.

    `sizes` are the coarsest and the finest cell. A search ends soonest from an end that is shut in,
    so the ends take turns as the effort doubles.
    """
    coarsest, finest = sizes
    coarse = size = max(min(math.dist(start, goal) / _CELLS_ALONG, coarsest), finest)
    cells, order, widest = _FEWEST_CELLS, 1, math.dist(space.lower, space.upper) / _CELLS_ACROSS
    while True:
        source, target = (start, goal)[::order]
        cell_sizes = CellSizes(_EMPTY_RATIO * coarse, min(coarse, _PLAIN_RATIO * size), size)
        outcome = lazy_theta_star(space, source, target, cell_sizes, cells, weight, longest)
        if outcome.points is not None:
            return outcome.points[::order], size, False
        if longest == math.inf and is_cut_off(space, source, target, size, cells):
            return None, size, True
        if size <= finest if outcome.is_complete else cells >= most:
            return None, size, False
        if not outcome.is_complete:
            cells, order = 2 * cells, -order
        elif longest == math.inf and 2 * coarse <= min(_MOST_WIDENING * size, widest):
            coarse *= 2  # Far cells are graded against it, so they get finer and near ones do not.
        else:
            size = max(size / 2, finest)


def _improve(space: Space, points: Floats, cells: int) -> Floats:
    """The shortest of a route and of those that some searches find within so many cells in all."""
    length, ends = path_length(points), (as_vec(points[0]), as_vec(points[-1]))
    for search in range(_SEARCHES):
        if length <= _STRAIGHT * math.dist(*ends):
            break
        size, order = length / _CELLS_ALONG / _FINER**search, 1 if search % 2 else -1
        cell_sizes = CellSizes(
            _EMPTY_RATIO * size, size, size, share=0.4 + 0.2 * (0.618 * search % 1)
        )
        source, target = ends[::order]
        longest = length + _ROUGHNESS * size
        outcome = lazy_theta_star(space, source, target, cell_sizes, cells, _WEIGHT, longest)
        if outcome.points is not None:
            taut = shorten(space, outcome.points[::order], size, _ROUGH_MARGIN * size)
            if path_length(taut) < length:
                points, length = taut, path_length(taut)
        cells -= outcome.cells
        if cells < _FINER * outcome.cells:  # The next would need more.
            break
    return points


def _through_passages(space: Space, points: Floats, finest: float) -> Floats:
    """In the place of a long detour, a way through passages too narrow for the cells so far.

    Short ways are looked for first, since few cells lie along those.
    """
    start, goal = as_vec(points[0]), as_vec(points[-1])
    chord = reach = math.dist(start, goal)
    while (length := path_length(points)) > _DETOUR * chord and reach < _SHORTCUT * length:
        reach *= _WIDENING
        longest = min(reach, _SHORTCUT * length)
        way, size, _ = _first_route(
            space, start, goal, (math.inf, finest), _PASSAGE_CELLS, longest, _WEIGHT
        )
        if way is not None:
            return _improve(space, shorten(space, way, size, _ROUGH_MARGIN * size), _WHOLE_CELLS)
    return points


def _through_streets(space: Space, points: Floats, finest: float) -> Floats:
    """The shorter of a long route and one found on cells as small as the obstacles.

    Across a large city, cells that are a share of the distance see only avenues.
    """
    start, goal, length = as_vec(points[0]), as_vec(points[-1]), path_length(points)
    width, depth, _ = sub(space.upper, space.lower)
    plot, chord = math.sqrt(width * depth / len(space.solids.owner)), math.dist(start, goal)
    if chord < _LONG_ROUTE * plot or length < _FAIR * chord:
        return points
    way, size, _ = _first_route(space, start, goal, (plot, finest), _BRIEF_CELLS, 2 * length)
    if way is None:
        return points
    other = _polish(space, shorten(space, way, size, _ROUGH_MARGIN * size))
    return min(points, other, key=path_length)


def _polish(space: Space, points: Floats) -> Floats:
    """A route with ever smaller parts of it bettered, and then pulled fully taut."""
    parts = 1
    while parts == 1 or _bends(points, parts) > _FEW_BENDS * parts:
        parts *= 2
        for first in np.arange(2 * parts - 1) / (2 * parts):
            points = _improve_part(space, points, first, first + 1 / parts)
    return shorten(space, points, path_length(points) / (_CELLS_ALONG**2 * parts))


def _improve_part(space: Space, points: Floats, first: float, last: float) -> Floats:
    """The route with the part between two shares of its length bettered."""
    arc = arc_lengths(points)
    begin, end = first * arc[-1], last * arc[-1]
    ends = points_at(points, np.array([begin, end]))
    part = np.vstack([ends[0], points[(begin < arc) & (arc < end)], ends[1]])
    better = _improve(space, part, _PART_CELLS)
    if better is part:
        return points
    whole = without_repeats(np.vstack([points[arc < begin], better, points[arc > end]]))
    whole[[0, -1]] = points[[0, -1]]
    return whole


def _bends(points: Floats, parts: int) -> int:
    lengths = segment_lengths(points)
    return int((lengths > _BEND_SPACING * lengths.sum() / parts).sum()) - 1
