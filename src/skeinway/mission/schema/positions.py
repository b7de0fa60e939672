"""Positions in a mission file: metres, or latitude, longitude and height."""

import math
from typing import Annotated

import numpy as np
from pydantic import Discriminator, Field, Tag

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.mission.schema.base import UNION_TAGS, Corner, Number, Section, Triple
from skeinway.world.geodesy import MAX_REACH, to_local
from skeinway.world.world import World

_NEAR = 0.05
"""Degrees from the origin within which two numbers are taken to name a place on the site."""


class Origin(Section):
    lat: Annotated[Number, Field(ge=-90, le=90)]
    lon: Annotated[Number, Field(ge=-180, le=180)]


class Geographic(Origin):
    alt: Number


Place = Annotated[
    Annotated[Triple, Tag(UNION_TAGS[0])] | Annotated[Geographic, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]
GroundPlace = Annotated[
    Annotated[Corner, Tag(UNION_TAGS[0])] | Annotated[Origin, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]


def site(place: GroundPlace, world: World) -> Floats:
    """Its x and y in metres."""
    if not isinstance(place, Origin):
        _refuse_degrees(place, world)
        return np.array(place, np.float64)
    if world.origin is None:
        raise InputError(
            "A position is given by latitude and longitude, but the world has no place on Earth. "
            "Add 'origin: {lat: ..., lon: ...}' under 'world', or give a map its 'crs'."
        )
    point = np.array(to_local(world.origin, place.lon, place.lat))
    if np.hypot(*point) > MAX_REACH and _is_near(place.lon, place.lat, world):
        raise InputError(
            f"{{lat: {place.lat}, lon: {place.lon}}} is {np.hypot(*point) / 1000:,.0f} km from "
            "the world's origin. Its 'lat' and 'lon' are swapped."
        )
    return point


def position(place: Place, world: World) -> Floats:
    """In metres. A geographic `alt` counts from the ground at that place."""
    if not isinstance(place, Geographic):
        return np.append(site(place[:2], world), place[2])
    x, y = site(place, world)
    return np.array([x, y, world.terrain.under([x, y]) + place.alt])


def _is_near(lat: float, lon: float, world: World) -> bool:
    origin = world.origin
    return origin is not None and max(abs(lat - origin.lat), abs(lon - origin.lon)) < _NEAR


def _refuse_degrees(corner: tuple[float, float], world: World) -> None:
    """Taken as metres, they would put a goal or a no-fly zone elsewhere, and all would verify."""
    for lat, lon in (corner, corner[::-1]):
        is_fine = round(lat, 2) != lat or round(lon, 2) != lon
        if is_fine and _is_near(lat, lon, world) and math.hypot(lat, lon) > 1:
            raise InputError(
                f"A position in [ ] is in metres, but {corner[0]}, {corner[1]} look like degrees. "
                f"Write {{lat: {lat}, lon: {lon}}}, or round metres to two decimals."
            )
