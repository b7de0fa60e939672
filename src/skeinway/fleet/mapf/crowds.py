"""A crowd: drones that may take any of the goals, and whose ways lead past one place."""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.polylines import path_length
from skeinway.core.progress import silent
from skeinway.fleet.assignment.matching import match
from skeinway.fleet.mapf.problem import Problem
from skeinway.fleet.mapf.routes import route_alone

_BANDS = 24


def queue_up(problem: Problem, portal: Floats) -> tuple[Ints, Ints]:
    """The goal of each drone, and the order in which to plan them.

    The drones nearest to the portal, (3,), go first and take the goals farthest from it. So none
    passes a drone that waits or one that has arrived, and all fly about as far. Within a band of
    that order, the goals are matched by least squares.
    """
    starts, goals = problem.ends
    to, beyond = (_distances(problem, points, portal) for points in (starts, goals))
    order, farthest = np.argsort(to, kind="stable"), np.argsort(-beyond, kind="stable")
    taken = np.empty_like(order)
    for band in np.array_split(np.arange(len(order)), min(_BANDS, len(order))):
        drones, slots = order[band], farthest[band]
        taken[drones] = slots[match(starts[drones], goals[slots])]
    return taken, order


def _distances(problem: Problem, points: Floats, portal: Floats) -> Floats:
    """The length of a route from each point to the portal."""
    ends = np.array([points, np.broadcast_to(portal, points.shape)])
    paths = route_alone(problem._replace(ends=ends), silent)[0]
    return np.array([path_length(paths.of(index)) for index in range(len(points))])
