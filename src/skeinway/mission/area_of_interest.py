"""The area of interest of a mission file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import BaseModel

from skeinway.formats.maps.area import AreaOfInterest
from skeinway.mission.schema.positions import Origin, Place
from skeinway.mission.schema.root import MissionFile

_POSITION_KEYS = ("at", "to", "via", "goals")


def mission_area(mission: MissionFile) -> AreaOfInterest | None:
    """The bounds, or else the positions of the fleet and the steps. None if there are neither."""
    world, visited = mission.world, list(_positions([mission.fleet, mission.steps]))
    if not (places := world.bounds or visited):
        return None
    metres = [place[:2] for place in places if not isinstance(place, Origin)]
    degrees = [(place.lon, place.lat) for place in places if isinstance(place, Origin)]
    is_in_degrees = all(isinstance(place, Origin) for place in [*visited, *places])
    has_own = world.obstacles or world.moving or world.keep_in
    return AreaOfInterest(
        np.array(metres, np.float64).reshape(-1, 2),
        np.array(degrees, np.float64).reshape(-1, 2),
        is_bounded=world.bounds is not None,
        is_origin_free=is_in_degrees and not has_own,
        clearance=(mission.limits or {}).get("clearance", 0.0),
    )


def _positions(value: Any, *, is_position: bool = False) -> Iterator[Place]:
    """All that stand under one of the keys for a position, at any depth."""
    if is_position and isinstance(value, Origin | tuple):
        yield value  # type: ignore[misc]
    elif isinstance(value, BaseModel):
        for key, member in value:
            yield from _positions(member, is_position=key in _POSITION_KEYS)
    elif isinstance(value, list):
        for member in value:
            yield from _positions(member, is_position=is_position)
