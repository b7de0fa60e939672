"""How a Skybrush show's axes lie in the world: its `location`, and our note of an offset."""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from skeinway.core.arrays import Floats, Position
from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.world.geodesy import to_geographic, to_local

_EAST = 90.0
_NEAR_ORIGIN = 1000.0
_UNITS_PER_DEGREE = 10**7

_Metres: TypeAlias = Annotated[float, Field(ge=-1e7, le=1e7)]


class ShowLocation(BaseModel):
    """`environment.location` of a show."""

    origin: Annotated[list[FiniteFloat], Field(min_length=2, max_length=3)]
    orientation: FiniteFloat = 0.0
    """The compass bearing of the show's x axis."""


class Frame(NamedTuple):
    """A position in the file, plus `offset`, is one in the world round `origin`."""

    origin: Location | None
    offset: tuple[_Metres, _Metres, _Metres]

    @classmethod
    def starting_at(cls, start: Position, origin: Location | None, pad_height: float) -> "Frame":
        """The world's own frame, unless the flight starts far away or its pads are off z = 0."""
        if math.hypot(start[0], start[1]) <= _NEAR_ORIGIN and pad_height == 0.0:
            return cls(origin, (0.0, 0.0, 0.0))
        return cls(origin, (float(round(start[0])), float(round(start[1])), float(pad_height)))

    def location(self) -> dict[str, Any] | None:
        """What Skybrush needs to put the file's axes where this frame has them."""
        if self.origin is None:
            return None
        anchor, orientation = self.origin, _EAST
        x, y, _ = self.offset
        if x or y:
            lon, lat = to_geographic(self.origin, [x, x + 100.0], y)
            anchor = Location(lat=float(lat[0]), lon=float(lon[0]))
            # Meridians converge, so away from the origin the x axis no longer points due east.
            orientation = round(math.degrees(math.atan2(*to_local(anchor, lon[1], lat[1]))), 5)
        units = [round(degrees * _UNITS_PER_DEGREE) for degrees in (anchor.lat, anchor.lon)]
        return {"origin": units, "orientation": orientation}


def to_world(
    controls: Floats, location: ShowLocation | None, note: Frame | None
) -> Location | None:
    """Turn a show's control points to east, north and up, in place, and return their origin.

    Our note of the frame counts only while the show's location is still the one written with it.
    """
    if note is not None and _agrees(location, note):
        controls += note.offset
        return note.origin
    if location is None:
        return None
    origin = Location(*(units / _UNITS_PER_DEGREE for units in location.origin[:2]))
    require_on_earth(origin)
    if location.orientation != _EAST:
        bearing = math.radians(location.orientation)
        # Rounded so that quarter turns are exact.
        sin, cos = round(math.sin(bearing), 15), round(math.cos(bearing), 15)
        controls[..., :2] = controls[..., :2] @ np.array([[sin, cos], [-cos, sin]])
    return origin


def require_on_earth(origin: Location | None) -> None:
    if origin is not None and not (abs(origin.lat) <= 90.0 and abs(origin.lon) <= 180.0):
        raise InputError(f"its location, lat {origin.lat:g}, lon {origin.lon:g}, is not on Earth.")


def _agrees(location: ShowLocation | None, note: Frame) -> bool:
    require_on_earth(note.origin)
    written = note.location()
    if location is None or written is None:
        return location is None and written is None
    same_place = np.allclose(location.origin[:2], written["origin"], rtol=0.0, atol=1.0)
    return same_place and abs(location.orientation - written["orientation"]) < 1e-4
