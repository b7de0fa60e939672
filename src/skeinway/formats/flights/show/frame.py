"""How a Skybrush show's axes lie in the world: its `location`, and our note of an offset."""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from skeinway.core.arrays import Floats, Position
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.show.sphere import (
    Plane,
    PlaneMap,
    curvature,
    geographic_to_sphere,
    piece_widths,
    sphere_to_geographic,
)
from skeinway.world.geodesy import MAX_REACH, to_geographic, to_local

EAST = 90.0
"""The orientation of a show whose x axis points east."""
NEGLIGIBLE = 0.001
"""Metres. The firmware itself holds a position only to 1e-7 degrees, which is 11 mm."""
_NEAR_ORIGIN = 1000.0
_UNITS_PER_DEGREE = 10**7

Metres: TypeAlias = Annotated[float, Field(ge=-1e7, le=1e7)]


class ShowLocation(BaseModel):
    """`environment.location` of a show."""

    origin: Annotated[list[FiniteFloat], Field(min_length=2, max_length=3)]
    orientation: FiniteFloat = 0.0
    """The compass bearing of the show's x axis."""

    @property
    def anchor(self) -> Location:
        return Location(*(units / _UNITS_PER_DEGREE for units in self.origin[:2]))

    def as_written(self) -> dict[str, Any]:
        return {"origin": [round(units) for units in self.origin], "orientation": self.orientation}

    def geographic(self, x: Floats, y: Floats, *, indoor: bool = False) -> Plane:
        """The longitude and latitude of positions in the file."""
        sin, cos = self._bearing()
        place = to_geographic if indoor else sphere_to_geographic
        return place(self.anchor, sin * x - cos * y, cos * x + sin * y)

    def coordinates(self, lon: Floats, lat: Floats, *, indoor: bool = False) -> Plane:
        """The inverse of `geographic`."""
        sin, cos = self._bearing()
        east, north = (to_local if indoor else geographic_to_sphere)(self.anchor, lon, lat)
        return sin * east + cos * north, sin * north - cos * east

    def _bearing(self) -> tuple[float, float]:
        return math.sin(math.radians(self.orientation)), math.cos(math.radians(self.orientation))


class ShowFrame(NamedTuple):
    """A show was planned in a world round `origin`, and has its zero at `offset` in that."""

    origin: Location | None
    offset: tuple[Metres, Metres, Metres]

    @classmethod
    def starting_at(
        cls, start: Position, origin: Location | None, pad_height: float
    ) -> "ShowFrame":
        """The world's own frame, unless the flight starts far away or its pads are off z = 0."""
        if math.hypot(start[0], start[1]) <= _NEAR_ORIGIN and pad_height == 0.0:
            return cls(origin, (0.0, 0.0, 0.0))
        return cls(origin, (float(round(start[0])), float(round(start[1])), float(pad_height)))

    def location(self, *, along_axes: bool = False) -> ShowLocation | None:
        """Where the file's zero is, with x due east, or else along the world's own x axis."""
        if self.origin is None:
            return None
        anchor, orientation = self.origin, EAST
        x, y, _ = self.offset
        if x or y:
            lon, lat = to_geographic(self.origin, [x, x + 100.0], y)
            anchor = Location(lat=float(lat[0]), lon=float(lon[0]))
            if along_axes:  # Meridians converge, so away from the origin that is not due east.
                orientation = round(math.degrees(math.atan2(*to_local(anchor, lon[1], lat[1]))), 5)
        units: list[float] = [
            round(degrees * _UNITS_PER_DEGREE) for degrees in (anchor.lat, anchor.lon)
        ]
        return ShowLocation(origin=units, orientation=orientation)


class Placement(NamedTuple):
    """What takes x and y in a show's file to x and y in a world, and back."""

    frame: ShowFrame
    location: ShowLocation | None
    """Where it is given, it alone decides that, as it does for the firmware."""
    indoor: bool = False
    """Indoor drones know no latitude, so their metres are true ones."""

    @classmethod
    def read(
        cls,
        location: ShowLocation | None,
        note: ShowFrame | None,
        noted: ShowLocation | None,
        indoor: bool,
    ) -> "Placement":
        """Our note of the frame counts only while the location is still the one `noted` with it."""
        if note is not None:
            require_on_earth(note.origin)
            written = noted or note.location(along_axes=True)
            if _agree(location, written) and bool(location) == bool(note.origin):
                return cls(note, location, indoor)
        origin = location.anchor if location else None
        require_on_earth(origin)
        return cls(ShowFrame(origin, (0.0, 0.0, 0.0)), location, indoor)

    @property
    def widest_piece(self) -> float:
        """The metres up to which the sphere bends a piece by a negligible amount."""
        return math.sqrt(NEGLIGIBLE / self._curvature) if self._curvature else math.inf

    @property
    def _curvature(self) -> float:
        return 0.0 if self.location is None or self.indoor else curvature(self.location.anchor)

    def move_to_world(self, controls: Floats) -> float:
        """Move a file's control points, (piece, 4, 3), in place.

        Returns how far the curves that are flown may lie from theirs, in metres.
        """
        origin, location = self.frame.origin, self.location
        if origin is None or location is None:
            controls[..., :2] += self.frame.offset[:2]
            return 0.0
        if max(controls.max(), -controls.min()) > MAX_REACH:
            raise InputError(f"it goes over {MAX_REACH / 1000:g} km from its location.")
        bend = self._curvature * float(piece_widths(controls).max()) ** 2
        change = PlaneMap.fitted(
            lambda x, y: to_local(origin, *location.geographic(x, y, indoor=self.indoor)), controls
        )
        change.apply(controls)
        return sum((error for error in (bend, change.error) if error > NEGLIGIBLE), 0.0)

    def to_file(self, points: Floats) -> PlaneMap:
        """What moves points to the file's x and y, within the box round these, (..., 3)."""
        origin, location = self.frame.origin, self.location
        if origin is None or location is None:
            terms = np.zeros((2, 4, 4))
            terms[0, 1, 0] = terms[1, 0, 1] = 1.0
            return PlaneMap(terms, np.array(self.frame.offset[:2]), 0.0)
        return PlaneMap.fitted(
            lambda x, y: location.coordinates(*to_geographic(origin, x, y), indoor=self.indoor),
            points,
        )


def require_on_earth(origin: Location | None) -> None:
    if origin is not None and not (abs(origin.lat) <= 90.0 and abs(origin.lon) <= 180.0):
        raise InputError(f"its location, lat {origin.lat:g}, lon {origin.lon:g}, is not on Earth.")


def _agree(location: ShowLocation | None, written: ShowLocation | None) -> bool:
    if location is None or written is None:
        return location is None and written is None
    same_place = np.allclose(location.origin[:2], written.origin[:2], rtol=0.0, atol=1.0)
    return same_place and abs(location.orientation - written.orientation) < 1e-4
