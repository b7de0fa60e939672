"""The area of interest: where a mission flies, and so which part of a large map must be read.

A reader that finds its map large calls `part_to_read`, reads that part's `window`, and returns the
part as `Layer.part`. The world is then bounded by the part, and all beyond it is blocked.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Flight, Location
from skeinway.formats.maps.layer import LOCAL, MapFile
from skeinway.world.geodesy import centre_of, to_geographic, to_local

DETOUR_ROOM = 1000.0
"""The least room, in metres, round a mission's positions."""
MARGIN = 100.0
"""Metres read beyond the bounds, for obstacles there from which drones keep their clearance."""
UNNAMED_REACH = 10_000.0
"""Metres from 0 beyond which a map's coordinates belong to some system that it does not name."""


def _no_places() -> Floats:
    return np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class AreaOfInterest:
    """The places that a flight must reach. There is at least one."""

    metres: Floats = field(default_factory=_no_places)
    """(n, 2): x and y in the world."""
    degrees: Floats = field(default_factory=_no_places)
    """(n, 2): longitudes and latitudes."""
    is_bounded: bool = False
    """Whether the places are the corners of the bounds, so that no detour leaves them."""
    origin: Location | None = None
    """The world's, once it is known."""
    is_origin_free: bool = False
    """Whether nothing in the world is given in metres, so that the origin may be anywhere."""
    clearance: float = 0.0
    """That of the limits."""

    def rectangle(self, origin: Location | None) -> Floats:
        """(2, 2), in the world: round the places, with room for detours."""
        places = self.metres
        if origin is not None:
            places = np.vstack([places, np.column_stack(to_local(origin, *self.degrees.T))])
        span = span_of(places)
        if self.is_bounded:
            return span
        return _grown(span, max(DETOUR_ROOM, float(np.hypot(*(span[1] - span[0]))) / 2)).round()


def flight_area(flight: Flight, clearance: float) -> AreaOfInterest:
    """For a flight in the world's frame. Its curves lie within their control points."""
    return AreaOfInterest(span_of(flight.controls.reshape(-1, 3)[:, :2]), clearance=clearance)


class Part(NamedTuple):
    """The part of a map that is read. Each rectangle is (2, 2): its lower and its upper corner."""

    origin: Location | None
    """The world's."""
    bounds: Floats
    """In the world: where drones may fly."""
    known: Floats
    """In the world: the bounds and a margin."""
    window: Floats
    """In the file's own coordinates, round `known`. It may reach beyond the map, or miss it."""


def part_to_read(
    file: MapFile, crs: str | None, extent: Floats, *, with_origin: bool = False
) -> Part | None:
    """The part of a map that is near the mission, or None if the whole map must be read.

    `crs` is the file's own, and `extent`, (2, 2), is round the whole map in its own coordinates.
    `with_origin` adds x = y = 0 to the part, as a terrain needs for its z = 0.
    """
    from skeinway.formats.maps.coordinate_systems import parse_system  # PROJ is slow to import.

    if (area := file.area) is None:
        return None
    name, scale, shift = file.crs or crs, file.scale or 1.0, np.array(file.offset or (0, 0, 0))[:2]
    system, to_degrees = None, None
    if name is not None and name != LOCAL:
        system, to_degrees = parse_system(name, file.subject)
        scale = scale if to_degrees else system.axis_info[0].unit_conversion_factor
    whole, origin = extent * scale + shift, area.origin
    if to_degrees is None:
        is_unnamed = max(whole[0].max(), -whole[1].min()) >= UNNAMED_REACH
        if is_unnamed or (origin is None and len(area.degrees)):
            return None
    elif origin is None:
        lon, lat = area.degrees.T if area.is_origin_free else to_degrees.transform(*_edge(whole).T)
        origin = centre_of(lon, lat)
    bounds = area.rectangle(origin)
    places = np.vstack([bounds, (0.0, 0.0)]) if with_origin else bounds
    known = _grown(span_of(places), MARGIN + max(area.clearance, file.clearance or 0.0))
    window = _grown(known, 1.0)  # The edges bend a little between their samples.
    if to_degrees is not None and system is not None and origin is not None:
        x, y = to_degrees.transform(*to_geographic(origin, *_edge(window).T), direction="INVERSE")
        if system.is_geographic:  # The map's longitudes may run past 180.
            x = (x - whole[:, 0].mean() + 180.0) % 360.0 - 180.0 + whole[:, 0].mean()
        window = span_of(np.column_stack([x, y]))
    if not np.isfinite(window).all() or ((window[0] <= whole[0]) & (window[1] >= whole[1])).all():
        return None
    return Part(origin, bounds, known, (window - shift) / scale)


def span_of(points: Floats) -> Floats:
    """(2, k): the least and the greatest of each coordinate of some points, (..., k)."""
    columns = points.reshape(-1, points.shape[-1]).T
    return np.array([[column.min() for column in columns], [column.max() for column in columns]])


def _grown(rectangle: Floats, room: float) -> Floats:
    return np.array([rectangle[0] - room, rectangle[1] + room])


def _edge(rectangle: Floats) -> Floats:
    """(n, 2): places along the four sides."""
    grid = np.stack(np.meshgrid(*np.linspace(rectangle[0], rectangle[1], 33).T), axis=-1)
    return np.vstack([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
