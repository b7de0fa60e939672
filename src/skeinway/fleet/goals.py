"""Any fleet to any goals: a quick planner first, then a complete one, and then shortening."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoFlightError, NoRouteError
from skeinway.core.progress import Progress, silent
from skeinway.fleet.mapf.neighbourhood_search import shorten_plan
from skeinway.fleet.mapf.prioritised import front_first, plan_by_priority
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.replanning import NO_TRAFFIC, Traffic
from skeinway.fleet.mapf.routes import route_alone
from skeinway.fleet.roadmap.planner import plan_on_roadmap
from skeinway.world.airspace import Airspace

METHODS = PRIORITISED, ROADMAP = "prioritised", "roadmap"

_FEW = 32
"""A fleet of up to so many gains more from neighbourhood search than from long repair."""


class FleetPlan(NamedTuple):
    tracks: list[Floats]
    """Each drone's, from tick 0 to its arrival."""
    goals: Ints
    """(drone,): the goal that each takes."""
    method: str


def plan_fleet(
    problem: Problem,
    drift: float,
    *,
    order: Ints | None = None,
    in_step: Floats | None = None,
    traffic: Traffic = NO_TRAFFIC,
    must_keep_jerk: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> FleetPlan:
    """Tracks whose splines stay within `drift` metres of safe polylines.

    A crowd has an `order`, and a change of shape the shares `in_step`, (tick,), of its straight
    motion. In both, the roadmap search may give a drone any goal. That search knows neither pads
    nor moving obstacles.
    """
    drones, any_goal = problem.ends.shape[1], order is not None or in_step is not None
    has_fallback, routes = traffic.hazards is None and not any(problem.columns), None
    is_few = drones <= _FEW and not any_goal
    try:
        routes, seconds = route_alone(problem, progress)
        tracks = plan_by_priority(
            problem,
            routes,
            seconds,
            front_first(problem) if order is None else order,
            traffic=traffic,
            in_step=in_step,
            is_brief=is_few and has_fallback,
            seed=seed,
            progress=progress,
        )
        plan = FleetPlan(tracks, np.arange(drones), PRIORITISED)
    except NoFlightError as error:
        if isinstance(error, NoRouteError) or not has_fallback:
            raise
        tracks, goals = plan_on_roadmap(
            Airspace(problem.space),
            problem.ends[START],
            problem.ends[GOAL],
            any_goal=any_goal,
            pace=problem.pace,
            separation=problem.separation,
            downwash=problem.downwash,
            drift=drift,
            must_keep_jerk=must_keep_jerk,
            seed=seed,
        )
        plan = FleetPlan(tracks, goals, ROADMAP)
    if is_few and routes is not None and not any(problem.columns):
        return plan._replace(tracks=shorten_plan(problem, routes, seconds, tracks, traffic, seed))
    return plan
