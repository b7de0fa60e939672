"""Obstacles whose z was written for flat ground, in a world with a terrain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.world.ground.ground_range import ground_under_outlines
from skeinway.world.ground.terrain import Terrain
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism

Upright: TypeAlias = Box | Cylinder | Prism

_TURNS = np.linspace(0.0, 2 * np.pi, 33)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) / np.cos(np.pi / 32)


def z_range(obstacle: Upright) -> tuple[float, float]:
    """Its bottom and its top."""
    if isinstance(obstacle, Box):
        return obstacle.lower[2], obstacle.upper[2]
    if isinstance(obstacle, Cylinder):
        return obstacle.base[2], obstacle.base[2] + obstacle.height
    return obstacle.bottom, obstacle.top


def with_z_range(obstacle: Upright, bottom: float, top: float) -> Upright:
    if isinstance(obstacle, Box):
        lower, upper = (*obstacle.lower[:2], bottom), (*obstacle.upper[:2], top)
        return replace(obstacle, lower=lower, upper=upper)
    if isinstance(obstacle, Cylinder):
        return replace(obstacle, base=(*obstacle.base[:2], bottom), height=top - bottom)
    return replace(obstacle, bottom=bottom, top=top)


def _outline(obstacle: Upright) -> Floats:
    """(corner, 2), closed."""
    if isinstance(obstacle, Box):
        (west, south, _), (east, north, _) = obstacle.lower, obstacle.upper
        return np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])
    if isinstance(obstacle, Cylinder):
        return np.asarray(obstacle.base[:2] + obstacle.radius * _CIRCLE)
    import shapely  # It is slow to import.

    return shapely.get_coordinates(obstacle.footprint)


def ground_range(obstacle: Upright, terrain: Terrain) -> tuple[float, float]:
    """The lowest and the highest ground under an obstacle."""
    corners = _outline(obstacle).astype(np.float64)
    lowest, highest = ground_under_outlines(terrain, corners, np.array([len(corners)]))[0].tolist()
    return lowest, highest


def stand_on_ground(obstacle: Upright, terrain: Terrain) -> Upright:
    """A box, cylinder or prism whose z are heights above a terrain, in the world's z.

    Its bottom counts from the lowest ground under it, and its top from the highest.
    """
    (bottom, top), (lowest, highest) = z_range(obstacle), ground_range(obstacle, terrain)
    return with_z_range(obstacle, lowest + bottom, highest + top)


def require_above_ground(obstacles: Sequence[Obstacle], terrain: Terrain) -> None:
    """An obstacle that lies wholly under a terrain blocks nothing, and was meant to stand on it."""
    if terrain.is_flat:
        return
    uprights = [
        each
        for each in obstacles
        if isinstance(each, Upright)
        and not (each.is_zone or (isinstance(each, Prism) and each.footprint.is_empty))
        and z_range(each)[1] < terrain.ground.highest
    ]
    places = np.array([_some_place(each) for each in uprights]).reshape(-1, 2)
    for each, ground in zip(uprights, terrain.under(places).tolist(), strict=True):
        top = z_range(each)[1]
        if top < ground and top < (lowest := ground_range(each, terrain)[0]):
            raise InputError(
                f"The top of {each.name} is at z = {top:g}, beneath the ground, which is at "
                f"z = {lowest:.1f} or more there. To stand it on the ground, give it 'on_ground: "
                "true' in a mission, or use stand_on_ground in Python. A map takes an 'offset'."
            )


def _some_place(obstacle: Upright) -> Sequence[float] | Floats:
    if isinstance(obstacle, Prism):
        return np.asarray(_outline(obstacle)[0])
    return obstacle.lower[:2] if isinstance(obstacle, Box) else obstacle.base[:2]
