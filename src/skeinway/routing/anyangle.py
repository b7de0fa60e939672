"""The planner `search`: a first route on cells as fine as it needs, and then better ones.

Each search is on cells of another size, cut in other places, so its route may pass obstacles on
other sides. Each is pulled taut and the shortest is kept: for the whole route, then for its halves,
and so on while the parts have many bends. Effort is counted in cells, never in seconds, and nothing
is kept between queries, so a query always has the same answer.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.paths import (
    arc_lengths,
    path_length,
    points_at,
    segment_lengths,
    without_repeats,
)
from skeinway.core.vectors import Vec, as_vec
from skeinway.routing.shortening import shorten
from skeinway.search.cells import Grain
from skeinway.search.cutoff import is_cut_off, no_route
from skeinway.search.sightlines import sightline_route
from skeinway.world.space import Space, sees

_CELLS_ALONG = 12
"""How many cells of a first search lie along the way."""
_FIRST_GREED = 1.5
_FEWEST_CELLS, _BRIEF_CELLS, _MOST_CELLS = 1 << 12, 1 << 17, 1 << 20
_FINEST_CELL = 1e-3
_PLAIN_RATIO = 64
"""While it looks for a passage, a cell on a plain wall is at most so many of the finest wide."""

_GREED = 1.05
_WHOLE_CELLS, _PART_CELLS = 6000, 1500
"""The effort spent on bettering a whole route, and a part of one."""
_SEARCHES = 8
_FINER = 1.6
_EMPTY_RATIO = 2.0
_ROUGHNESS = 0.75
"""How much longer than the best a route may be before it is taut, in cells."""
_ROUGH_CUSHION = 0.005
"""In cells. Routes are compared on a cushion this thick."""
_STRAIGHT = 1.0005
"""A route within this ratio of its chord is left alone."""
_DETOUR = 1.3
"""Past this ratio to the chord, a narrow passage is looked for."""
_SHORTCUT = 0.9
_WIDENING = 3
_PASSAGE_CELLS = 1 << 14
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
    points, size, is_proven = _first_route(space, *ends, finest, _MOST_CELLS)
    if points is None:
        doubt = f"A passage too narrow for cells of {size:.2g} m may exist."
        raise no_route(space, start, goal, None if is_proven else doubt)
    points = _bettered(space, shorten(space, points, size, _ROUGH_CUSHION * size), _WHOLE_CELLS)
    points = _through_passages(space, points, finest)
    parts = 1
    while parts == 1 or _bends(points, parts) > _FEW_BENDS * parts:
        parts *= 2
        for half in range(2 * parts - 1):
            points = _with_part_bettered(
                space, points, half / (2 * parts), (half + 2) / (2 * parts)
            )
    return shorten(space, points, path_length(points) / (_CELLS_ALONG**2 * parts))


def has_route_within(
    space: Space, start: Floats, goal: Floats, longest: float, finest: float
) -> bool:
    """Whether a brief search finds a route of at most `longest` metres. An end may be blocked."""
    a, b = as_vec(start), as_vec(goal)
    if not sees(space, a, a) or not sees(space, b, b):
        return False
    return (
        sees(space, a, b) or _first_route(space, a, b, finest, _BRIEF_CELLS, longest)[0] is not None
    )


def _first_route(
    space: Space, start: Vec, goal: Vec, finest: float, most: int, longest: float = math.inf
) -> tuple[Floats | None, float, bool]:
    """Any route, the size of its finest cells, and whether there is proved to be none.

    A search ends soonest from an end that is shut in, so the ends take turns as the effort doubles.
    """
    coarse = size = max(math.dist(start, goal) / _CELLS_ALONG, finest)
    cells, order = _FEWEST_CELLS, 1
    greed = _FIRST_GREED if longest == math.inf else _GREED
    while True:
        source, target = (start, goal)[::order]
        grain = Grain(_EMPTY_RATIO * coarse, min(coarse, _PLAIN_RATIO * size), size)
        outcome = sightline_route(space, source, target, grain, cells, greed, longest)
        if outcome.points is not None:
            return outcome.points[::order], size, False
        if longest == math.inf and is_cut_off(space, source, target, size, cells):
            return None, size, True
        if size <= finest if outcome.is_complete else cells >= most:
            return None, size, False
        if outcome.is_complete:
            size = max(size / 2, finest)
        else:
            cells, order = 2 * cells, -order


def _bettered(space: Space, points: Floats, cells: int) -> Floats:
    """The shortest of a route and of those that some searches find within so many cells in all."""
    length, ends = path_length(points), (as_vec(points[0]), as_vec(points[-1]))
    for search in range(_SEARCHES):
        if length <= _STRAIGHT * math.dist(*ends):
            break
        size, order = length / _CELLS_ALONG / _FINER**search, 1 if search % 2 else -1
        grain = Grain(_EMPTY_RATIO * size, size, size, share=0.4 + 0.2 * (0.618 * search % 1))
        source, target = ends[::order]
        longest = length + _ROUGHNESS * size
        outcome = sightline_route(space, source, target, grain, cells, _GREED, longest)
        if outcome.points is not None:
            taut = shorten(space, outcome.points[::order], size, _ROUGH_CUSHION * size)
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
        way, size, _ = _first_route(space, start, goal, finest, _PASSAGE_CELLS, longest)
        if way is not None:
            return _bettered(space, shorten(space, way, size, _ROUGH_CUSHION * size), _WHOLE_CELLS)
    return points


def _with_part_bettered(space: Space, points: Floats, first: float, last: float) -> Floats:
    """The route with the part between two shares of its length bettered."""
    arc = arc_lengths(points)
    begin, end = first * arc[-1], last * arc[-1]
    ends = points_at(points, np.array([begin, end]))
    part = np.vstack([ends[0], points[(begin < arc) & (arc < end)], ends[1]])
    better = _bettered(space, part, _PART_CELLS)
    if better is part:
        return points
    whole = without_repeats(np.vstack([points[arc < begin], better, points[arc > end]]))
    whole[[0, -1]] = points[[0, -1]]
    return whole


def _bends(points: Floats, parts: int) -> int:
    lengths = segment_lengths(points)
    return int((lengths > _BEND_SPACING * lengths.sum() / parts).sum()) - 1
