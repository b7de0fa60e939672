"""The runs that need no training: the papers' baselines, and the optima that bound every route."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoRouteError
from skeinway.core.polylines import path_length
from skeinway.routing.planners import baseline_route, training_problem
from skeinway.routing.shortening import shorten
from skeinway.studies.scenes import PaperScene
from skeinway.world.airspace import Airspace
from skeinway.world.inflation import space_for_footprint

LATTICE = "Lattice optimum"
ANY_ANGLE = "Any-angle optimum"

_TREES = 32
_FINEST_SPACING = 0.25
"""In lattice steps."""


def baseline_run(scene: PaperScene, planner: str, seed: int) -> dict[str, Any]:
    """The raw route of `rrt` or `apf`, or None, and the CPU seconds that it takes."""
    query = scene.query()
    try:
        baseline_route(query, planner, seed)  # So that loading kernels is not timed.
    except NoRouteError:
        return {"route": None}
    began = time.process_time()
    route = baseline_route(query, planner, seed)
    return {"route_seconds": time.process_time() - began, "route": route.points.tolist()}


def lattice_run(scene: PaperScene) -> dict[str, Any]:
    """The shortest route on the lattice that the agents fly."""
    query = scene.query()
    found = query.search(training_problem(query)[0].step)
    return {"route": found.points(query.start, query.goal).tolist()}


def any_angle_run(scene: PaperScene, offsets: Floats | None = None) -> dict[str, Any]:
    """The shortest of many routes pulled taut: an upper bound on the true optimum.

    They are the default lattice's optimum and random trees' routes, which pass obstacles on
    different sides. With `offsets`, (drone, 3), the route leaves room for that whole formation.
    """
    query = scene.query()
    if offsets is not None:
        grown = space_for_footprint(query.airspace.space, np.vstack([np.zeros(3), offsets]))
        query = replace(query, airspace=Airspace(grown))
    space, step = query.airspace.space, query.airspace.default_step()
    routes = [query.search(step).points(query.start, query.goal)]
    routes += [baseline_route(query, "rrt", seed).points for seed in range(_TREES)]
    best = min((shorten(space, route, step) for route in routes), key=path_length)
    return {"route": shorten(space, best, _FINEST_SPACING * step).tolist()}
