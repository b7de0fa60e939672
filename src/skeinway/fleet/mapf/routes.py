"""Each drone's quickest path, were it alone."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import NoFlightError, NoRouteError
from skeinway.core.jit import allocating_kernel
from skeinway.core.polylines import path_length
from skeinway.core.progress import Progress
from skeinway.core.vectors import row
from skeinway.fleet.mapf.mutations import adopt, quicken, simplify
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.s_curves import MOST_POINTS, Changes
from skeinway.routing.any_angle import any_angle_route, rough_route
from skeinway.world.free_space import obstruction
from skeinway.world.geometry.distance import NOTHING

_THOROUGH = 32
"""How many routes, the longest first, get a thorough search. The others have time to spare."""
_TRIES = 60, 12
"""Of hill climbing, for each corner: of such a route, and of the others."""
_NEIGHBOURHOOD = 0.2
"""A route is shared by drones whose ends are within this share of its chord."""
_MANY_POINTS = 100
_MOST_SHARING = 256
_SHARED_EXCESS = 1.02
"""A shared route may be so many times as long, for its chord, as the one that was found."""


class Paths(NamedTuple):
    """A polyline for each drone."""

    points: Floats
    """(drone, MOST_POINTS, 3)."""
    counts: Ints

    @classmethod
    def empty(cls, drones: int) -> "Paths":
        return cls(np.empty((drones, MOST_POINTS, 3)), np.zeros(drones, np.int64))

    def of(self, drone: int) -> Floats:
        path: Floats = self.points[drone, : self.counts[drone]]
        return path


def route_alone(problem: Problem, progress: Progress) -> tuple[Paths, Floats]:
    """Each drone's path, and the seconds that it takes. Neighbours share one search."""
    ends = problem.ends + np.multiply.outer(problem.columns, (0.0, 0.0, 1.0))[:, None]
    drones, pairs = ends.shape[1], np.hstack(list(ends))
    first, last = (int(column > 0) for column in problem.columns)
    paths, seconds = Paths.empty(drones), np.zeros(drones)
    stops = np.stack([*problem.ends[:first], *ends, *problem.ends[2 - last :]], axis=1)
    paths.points[:, : stops.shape[1]] = stops
    chords = np.linalg.norm(np.diff(stops, axis=1), axis=2).sum(axis=1)
    is_blocked = find_blocked(problem, ends)
    trial, changes = np.empty((MOST_POINTS, 3)), Changes.empty()

    def finish(drone: int, count: int, tries: int) -> None:
        path = paths.points[drone]
        paths.counts[drone], seconds[drone] = quicken(problem, path, count, trial, changes, tries)
        is_blocked[drone] = False

    for drone in np.flatnonzero(~is_blocked).tolist():
        finish(drone, stops.shape[1], _TRIES[1])
    order = np.argsort(-problem.pace.seconds_at_top_speed(ends[GOAL] - ends[START]), kind="stable")
    tree, searches = KDTree(pairs), 0
    for done, drone in enumerate(order.tolist()):
        if not is_blocked[drone]:
            continue
        progress("Routing the drones", done / drones)
        is_thorough, searches = searches < _THOROUGH, searches + 1
        route = _search(problem, ends[:, drone], drone, is_thorough=is_thorough)
        paths.points[drone, first : first + len(route)] = route
        paths.points[drone, first + len(route)] = problem.ends[GOAL, drone]
        finish(drone, first + len(route) + last, _TRIES[not is_thorough])
        radius, detour = (
            _NEIGHBOURHOOD * chords[drone],
            path_length(paths.of(drone)) / chords[drone],
        )
        near = np.asarray(tree.query(pairs[drone], _MOST_SHARING, distance_upper_bound=radius)[1])
        near = near[near < drones]
        for other in near[is_blocked[near]].tolist():
            trial[: stops.shape[1]] = stops[other]
            count = adopt(problem, trial, stops.shape[1], paths.of(drone), False)
            if count and path_length(trial[:count]) < _SHARED_EXCESS * detour * chords[other]:
                paths.points[other, :count] = trial[:count]
                finish(other, count, _TRIES[1])
    progress("Routing the drones", 1.0)
    return paths, seconds


def _search(problem: Problem, ends: Floats, drone: int, *, is_thorough: bool) -> Floats:
    try:
        route = (any_angle_route if is_thorough else rough_route)(problem.space, *ends)
    except NoRouteError as error:
        error.args = (f"Drone {drone + 1} cannot reach its goal even alone. {error}",)
        raise
    if len(route) > _MANY_POINTS:
        route = route[: simplify(problem._replace(columns=(0.0, 0.0)), route)]
    if len(route) > MOST_POINTS - 2:
        raise NoFlightError(f"The route of drone {drone + 1} has too many bends. Split the step.")
    return route


@allocating_kernel
def find_blocked(problem: Problem, ends: Floats) -> Flags:
    """Whether an obstacle blocks each straight line between starts and goals, (2, drone, 3)."""
    is_blocked = np.empty(ends.shape[1], np.bool_)
    for drone in range(len(is_blocked)):
        a, b = row(ends[START], drone), row(ends[GOAL], drone)
        is_blocked[drone] = (
            obstruction(problem.space, a, b, problem.space.clearance, NOTHING) != NOTHING
        )
    return is_blocked
