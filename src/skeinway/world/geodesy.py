"""Longitude and latitude as metres east and north of an origin.

The plane is the azimuthal equidistant projection of WGS 84. Distance and bearing from the origin
are exact; within 10 km of it, other lengths are too long by less than one part in two million.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location

if TYPE_CHECKING:
    from pyproj import Geod

MAX_REACH = 100_000.0
"""How far from the origin, in metres, the plane is taken to stand for the Earth."""


@cache
def _ellipsoid() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")


def _broadcast(*values: ArrayLike) -> tuple[Floats, ...]:
    return np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in values))


def to_local(origin: Location, lon: ArrayLike, lat: ArrayLike) -> tuple[Floats, Floats]:
    """Metres east and north of `origin`, for degrees given as numbers or arrays."""
    lon_0, lat_0, lon, lat = _broadcast(origin.lon, origin.lat, lon, lat)
    bearing, _, length = _ellipsoid().inv(lon_0, lat_0, lon, lat)
    return length * np.sin(np.radians(bearing)), length * np.cos(np.radians(bearing))


def to_geographic(origin: Location, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """Longitude and latitude of points east and north of `origin`: the inverse of `to_local`."""
    lon_0, lat_0, x, y = _broadcast(origin.lon, origin.lat, x, y)
    lon, lat, _ = _ellipsoid().fwd(lon_0, lat_0, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return lon, lat


def centre_of(lon: Floats, lat: Floats) -> Location:
    """The middle of the extent of some points, which may lie on both sides of the date line."""
    offsets = (lon - lon[0] + 180.0) % 360.0 - 180.0
    middle = (lon[0] + (offsets.min() + offsets.max()) / 2 + 180.0) % 360.0 - 180.0
    # Seven decimals, about a centimetre, are what show files and autopilots store.
    return Location(lat=round(float(lat.min() + lat.max()) / 2, 7), lon=round(float(middle), 7))


def change_frame(points: Floats, source: Location, target: Location) -> Floats:
    """Points (..., 3) around `source`, as seen from `target`. Heights are unchanged.

    The move is rigid, so a flight keeps its speeds and its separation exactly.
    """
    x, y = to_local(target, *to_geographic(source, 0.0, [0.0, 100.0]))
    turn = np.arctan2(x[1] - x[0], y[1] - y[0])
    cos, sin = np.cos(turn), np.sin(turn)
    rotation = np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
    moved: Floats = points @ rotation + (x[0], y[0], 0.0)
    return moved
