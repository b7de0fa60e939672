"""Finding one route in a world, with no mission."""

import math
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Position
from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.core.polylines import without_repeats
from skeinway.core.progress import Progress, silent
from skeinway.mission.model import as_points
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.nearest_free import Room, suggesting
from skeinway.planning.script.preconditions import require_clear, require_inside
from skeinway.planning.segments.altitude_shifts import shift_into
from skeinway.planning.segments.leg_heights import leg_floors, plan_highest
from skeinway.policies.store import Weights, planner_and_policies
from skeinway.routing.planners import Query, Route, plan_route
from skeinway.world.world import World

_ROOM = 4.0
"""Metres beyond the clearance round the obstacles, where the world's bounds are open."""


def find_route(
    world: World,
    start: Position,
    goal: Position,
    *,
    clearance: float = Limits.clearance,
    planner: str | None = None,
    weights: Weights | None = None,
    cell: float | None = None,
    ceiling: float | None = None,
    min_altitude: float | None = None,
    refine: bool = True,
    seed: int = 0,
    progress: Progress = silent,
) -> Route:
    """A route within the world's bounds that keeps the clearance; 0 means touching nothing.

    The planner defaults to `auto` or, with `weights` from `train`, to the one that flies those.
    `cell` fixes the lattice step in metres, or the finest cell of `search`. With `refine` the
    route is pulled taut; without, it is as the planner found it. `seed` is for `rrt` and the
    agents that train here. The world keeps its lattices for the next query. Raises
    NoRouteError if no route is found.
    """
    for name, value in {"ceiling": ceiling, "min_altitude": min_altitude}.items():
        if value is not None and not math.isfinite(value):
            raise InputError(f"'{name}' must be a finite number, not {value}.")
    if cell is not None and not 0 < cell < math.inf:
        raise InputError(f"'cell' must be a number above 0, not {cell}.")
    clearance = Limits(clearance=clearance).clearance
    first, last = as_points(start, "start"), as_points(goal, "goal")
    ground = 0.0 if world.bounds is None or not world.terrain.is_flat else -math.inf
    lowest = ground if min_altitude is None else min_altitude
    room = Room(world, clearance, 0.0, lowest, math.inf if ceiling is None else ceiling)
    for what, point in (("the start", first), ("the goal", last)):
        with suggesting(room, point, np.zeros((1, 3))):
            require_inside(world, point[None], what, lowest, room.highest)
            require_clear(world, point[None], what, clearance, Margins(0.0, 0.0))
    planner, policies = planner_and_policies(planner, "auto", weights, seed, progress)

    def route_above(floor: float) -> Route:
        box = world.box([first, last], clearance + _ROOM, floor)
        airspace = world.airspace(clearance, min_altitude, ceiling, box, floor=floor)
        ends = [end + shift_into(airspace, end[None]) for end in (first, last)]
        query = Query(airspace, ends[0], ends[1], cell)
        return plan_route(query, planner, policies, refine=refine, seed=seed)

    floors = leg_floors(world, (first[None], last[None]), min_altitude or 0.0, room.highest)
    route = plan_highest(world, floors, route_above)
    return replace(route, points=without_repeats(np.vstack([first, route.points, last])))
