"""The run that trains one agent and flies it, with no search to help."""

import time
from typing import Any

from skeinway.learning.course import query_courses
from skeinway.learning.policy import Policy, roll_out
from skeinway.learning.recipes import Recipe
from skeinway.learning.training import Round
from skeinway.mission.agents import train_agent
from skeinway.routing.planners import training_problem
from skeinway.search.refining import LatticeRoute
from skeinway.studies.scenes import Scene


def agent_run(scene: Scene, recipe: Recipe, seed: int) -> dict[str, Any]:
    """The raw routes of the kept and of the final weights, the learning curve, and CPU seconds.

    A route is None where the network does not arrive.
    """
    query = scene.query()
    lattice, start, goal = training_problem(query)
    courses = query_courses(recipe, lattice, start, goal, seed)

    def fly(policy: Policy) -> Any:
        cells, arrived = roll_out(policy, lattice, start, goal)
        points = LatticeRoute(lattice, cells).points(query.start, query.goal)
        return points.tolist() if arrived else None

    began = time.process_time()
    training = train_agent(recipe, courses, seed)
    training_seconds = time.process_time() - began
    final_route = fly(training.final)  # First, so that loading kernels is not timed.
    began = time.process_time()
    route = fly(training.policy)
    return {
        "route": route,
        "route_seconds": time.process_time() - began,
        "final_route": final_route,
        "training_seconds": training_seconds,
        "curve": dict(zip(Round._fields, zip(*training.curve, strict=True), strict=True)),
    }
