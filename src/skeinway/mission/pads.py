"""What a fleet's pads say of the ground: that it is uneven, or that they lie on a roof."""

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.world.geometry.distance import point_distances
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.pads import raised_levels, terrain_through, with_raised_pads
from skeinway.world.ground.terrain import ON_GROUND
from skeinway.world.world import World

_STAND = 2.0
"""Metres above the ground up to which a pad needs nothing in the maps beneath it."""
_CLOSEST = 0.01
"""Metres in plan. Nearer slots are one above the other, and so no pads."""


def world_with_pads(world: World, at: Floats, offsets: Floats) -> World:
    """The world in which a fleet that takes off from these slots stands on its pads.

    It is the same world if the slots are on the ground already, or cannot be pads.
    """
    terrain, slots = world.terrain, at + offsets
    altitudes, is_level = terrain.altitudes(slots), np.abs(offsets[:, 2]).max() <= 1e-9
    is_laid = is_level and (at[2] == 0 or abs(terrain.altitudes(at)) <= ON_GROUND)
    if is_laid or np.abs(altitudes).max() <= ON_GROUND:
        return world
    if (spacing := closest_pair(slots * (1.0, 1.0, 0.0))[0]) < _CLOSEST:
        return world
    is_on_roof = _is_on_roof(world, slots)
    if terrain.is_flat and not is_level and not is_on_roof.any():
        if np.abs(altitudes).min() > _STAND:
            return world
        if altitudes.min() < 0 and (world.obstacles or world.bounds is not None):
            raise InputError(
                f"Pad {altitudes.argmin() + 1} is below z = 0, where the world's obstacles and "
                "bounds begin. Count z from the lowest pad, or add a terrain."
            )
        return world.with_ground(terrain_through(slots, spacing))
    if not (is_on_roof | ((altitudes >= -LOW) & (altitudes <= _STAND))).all():
        return world
    is_new = np.isnan(raised_levels(terrain, slots)) & (altitudes > ON_GROUND)
    is_raised = is_new & (is_on_roof | (altitudes > LOW) | terrain.is_flat)
    return world.with_ground(with_raised_pads(terrain, slots[is_raised]))


def _is_on_roof(world: World, slots: Floats) -> Flags:
    """Whether each slot is at most half a metre from an obstacle, and not deeper within it."""
    lifted = slots + np.array([0.0, 0.0, LOW + 0.01])
    gaps, above = (point_distances(world.solids, points, 1.0) for points in (slots, lifted))
    return np.asarray((gaps <= LOW) & (above > gaps) & (world.terrain.altitudes(slots) > LOW))
