"""The artificial potential field (Khatib 1986): the formation paper's baseline for its leader."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoRouteError, place
from skeinway.core.polylines import without_repeats
from skeinway.core.vectors import Vec, along, as_vec, clamp, distance, unit
from skeinway.fields.total_force import CLASSICAL, resultant
from skeinway.world.free_space import Space, sees

_PATIENCE = 1000
"""Steps without headway that count as a local minimum. Creeping round an obstacle takes many."""
_HEADWAY = 0.01
"""The least approach to the goal that counts, in steps."""
_HALVINGS = 20


def descend(space: Space, start: Floats, goal: Floats, metre: float) -> Floats:
    """The route, (n, 3), of steps of l_0 along the force. The paper's metre is `metre` metres.

    Departure: a step that would break the clearance is halved until it does not. Raises
    NoRouteError in a local minimum.
    """
    points, target, step = [as_vec(start)], as_vec(goal), CLASSICAL.base_step * metre
    nearest, stalled = distance(points[0], target), 0
    while distance(points[-1], target) > step or not sees(space, points[-1], target):
        force = resultant(space, CLASSICAL, points[-1], target, metre)
        points.append(_clear_step(space, points[-1], unit(force), step))
        stalled += 1
        if distance(points[-1], target) < nearest - _HEADWAY * step:
            nearest, stalled = distance(points[-1], target), 0
        if stalled > _PATIENCE:
            raise NoRouteError(
                f"The potential field is caught in a local minimum at {place(points[-1])}, on the "
                f"way to {place(goal)}. A route may exist: use the planner 'search'."
            )
    return without_repeats(np.array([*points, target]))


def _clear_step(space: Space, point: Vec, direction: Vec, step: float) -> Vec:
    for halvings in range(_HALVINGS):
        moved = clamp(along(point, direction, step / 2**halvings), space.lower, space.upper)
        if sees(space, point, moved):
            return moved
    return point
