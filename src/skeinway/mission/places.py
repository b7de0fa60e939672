"""Positions in a mission file: metres, or latitude, longitude and height."""

from typing import Annotated

import numpy as np
from pydantic import Discriminator, Field, Tag

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.mission.sections import UNION_TAGS, Corner, Number, Section, Triple
from skeinway.world.geodesy import to_local
from skeinway.world.world import World


class Origin(Section):
    lat: Annotated[Number, Field(ge=-90, le=90)]
    lon: Annotated[Number, Field(ge=-180, le=180)]


class Geographic(Origin):
    alt: Number


Place = Annotated[
    Annotated[Triple, Tag(UNION_TAGS[0])] | Annotated[Geographic, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]
Site = Annotated[
    Annotated[Corner, Tag(UNION_TAGS[0])] | Annotated[Origin, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]


def site(place: Site, world: World) -> Floats:
    """Its x and y in metres."""
    if not isinstance(place, Origin):
        return np.array(place, np.float64)
    if world.origin is None:
        raise InputError(
            "A position is given by latitude and longitude, but the world has no place on Earth. "
            "Add 'origin: {lat: ..., lon: ...}' under 'world', or give a map its 'crs'."
        )
    return np.array(to_local(world.origin, place.lon, place.lat))


def position(place: Place, world: World) -> Floats:
    """In metres. A geographic `alt` counts from the ground at that place."""
    if not isinstance(place, Geographic):
        return np.array(place, np.float64)
    x, y = site(place, world)
    return np.array([x, y, world.terrain.under([x, y]) + place.alt])
