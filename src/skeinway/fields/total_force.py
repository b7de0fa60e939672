"""The formation paper's sum of forces on a drone among obstacles, as published: with no caps."""

import numpy as np

from skeinway.core.jit import allocating_kernel
from skeinway.core.vectors import Vec, add, norm, row, scale, sub, unit
from skeinway.fields.potential import Gains, attraction, repulsion
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import TOUCH, offsets_from_obstacles

CLASSICAL = Gains(rho=0.0, xi=0.0)
"""The constant gains of the paper's baseline."""

_MOST_OBSTACLES = 64


@allocating_kernel
def resultant(space: Space, gains: Gains, point: Vec, target: Vec, metre: float) -> Vec:
    """F_att + the sum of F_rep-obs, where one of the paper's metres is `metre` metres.

    Departure: distances are to the obstacles inflated by the space's clearance, so that the force
    has no bound there. Inside an obstacle, that obstacle gives no force.
    """
    force = attraction(gains, scale(sub(target, point), 1.0 / metre))
    near, reach = np.empty((_MOST_OBSTACLES, 4)), space.clearance + gains.reach * metre
    for index in range(offsets_from_obstacles(space.solids, point, reach, near)):
        gap = max(norm(row(near, index)) - space.clearance, TOUCH) / metre
        force = add(force, repulsion(gains, scale(unit(row(near, index)), gap), gains.reach))
    return force
