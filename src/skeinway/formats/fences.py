"""A `.plan`'s geofence as obstacles, and a world's obstacles as a geofence. It has no height."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.formats.files import MEGABYTE, parse_json, read_bytes
from skeinway.formats.legs import local_points
from skeinway.formats.qgc_plan import (
    Circle,
    Fence,
    FenceCircle,
    FencePolygon,
    decode_fence,
    is_plan,
)
from skeinway.world.geodesy import centre_of, to_geographic
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism
from skeinway.world.world import World

MAX_BYTES = 64 * MEGABYTE
CAPACITY = 64
"""Fence points that PX4 holds. A circle is one."""

_SURROUND = 100.0
"""How far the solid round a keep-in zone reaches beyond its extent."""
_ROOM = 10.0
"""What the fence leaves round a route in a world with no bounds."""
_NEAR = 50.0
"""An obstacle further from the route is not worth a fence point."""
_PLAY = 0.05
_MOST_CORNERS = 8


class Zones(NamedTuple):
    obstacles: list[Obstacle]
    origin: Location
    extent: Floats | None
    """(2, 2): the lower and the upper corner of where drones must stay, if they must."""


def read_zones(path: Path, origin: Location | None) -> Zones:
    """The geofence of a `.plan`, in metres round `origin`, by default the fence's centre."""
    document = parse_json(read_bytes(path, "map", MAX_BYTES), f"The map '{path}'")
    try:
        if not is_plan(document):
            raise InputError("it is not a QGroundControl plan.")
        return _zones(decode_fence(document), origin)
    except InputError as error:
        raise InputError(f"Cannot read '{path}' as a map: {error}") from error


def _zones(fence: Fence, origin: Location | None) -> Zones:
    """Keep-out shapes as infinitely tall obstacles, and keep-in shapes as the solid round them.

    A drone must be within every keep-in shape. Messages continue a sentence about the file.
    """
    places = [place for each in fence.polygons for place in each.polygon]
    places += [each.circle.center for each in fence.circles]
    if not places:
        raise InputError("its geofence has no polygon and no circle.")
    origin = origin or centre_of(*np.transpose(places)[::-1])
    obstacles: list[Obstacle] = []
    allowed: list[shapely.Geometry] = []
    for number, polygon in enumerate(fence.polygons, start=1):
        outline = shapely.Polygon(_local(polygon.polygon, origin))
        if not outline.is_valid:
            raise InputError(f"fence polygon {number} crosses itself, or has no area.")
        if polygon.inclusion:
            allowed.append(outline)
        else:
            obstacles.append(Prism(outline, 0.0, math.inf, f"keep-out polygon {number}"))
    for number, circle in enumerate(fence.circles, start=1):
        (x, y), radius = _local([circle.circle.center], origin)[0], circle.circle.radius
        if circle.inclusion:
            allowed.append(shapely.Point(x, y).buffer(radius, quad_segs=32))
        else:
            obstacles.append(Cylinder((x, y, 0.0), radius, math.inf, f"keep-out circle {number}"))
    if not allowed:
        return Zones(obstacles, origin, None)
    inside = shapely.intersection_all(allowed)
    if not inside.area:
        raise InputError("its keep-in shapes have no area in common.")
    extent = np.reshape(inside.bounds, (2, 2))
    outside = shapely.box(*(extent[0] - _SURROUND), *(extent[1] + _SURROUND)).difference(inside)
    return Zones([*obstacles, Prism(outside, 0.0, math.inf, "the keep-in fence")], origin, extent)


def _local(places: Sequence[tuple[float, float]], origin: Location) -> Floats:
    return local_points(np.array([(lon, lat, 0.0) for lat, lon in places]), origin)[:, :2]


def fence_round(route: Floats, world: World, clearance: float, origin: Location) -> Fence:
    """A fence that a route, (n, 3), keeps a clearance from.

    It keeps the drone within the world's bounds, and out of the nearest obstacles that the route
    goes round, as many as an autopilot holds. Meshes, scans and voxels have no outline to give.
    """
    gap = clearance + _PLAY
    lower, upper = route.min(axis=0)[:2] - _ROOM, route.max(axis=0)[:2] + _ROOM
    if world.bounds is not None:
        lower, upper = world.bounds[:, :2]
    limit = shapely.box(*(lower - gap), *(upper + gap))
    fence = Fence(polygons=[_polygon(limit, origin, inclusion=True)])
    obstacles = [each for each in world.obstacles if isinstance(each, Box | Cylinder | Prism)]
    track = shapely.LineString(np.vstack([route, route[-1]])[:, :2])
    footprints = [_footprint(obstacle) for obstacle in obstacles]
    gaps = shapely.distance(track, footprints) - [_radius(obstacle) for obstacle in obstacles]
    spare = CAPACITY - len(fence.polygons[0].polygon)
    for index in np.argsort(gaps, kind="stable"):
        if gaps[index] > _NEAR or not spare:
            break
        if radius := _radius(obstacles[index]):
            if gaps[index] >= clearance:
                circle = Circle(center=_places(footprints[index], origin)[0], radius=radius)
                fence.circles.append(FenceCircle(inclusion=False, circle=circle))
                spare -= 1
        elif outline := _cover(footprints[index], track, clearance, spare):
            fence.polygons.append(_polygon(outline, origin, inclusion=False))
            spare -= len(fence.polygons[-1].polygon)
    return fence


def _radius(obstacle: Obstacle) -> float:
    return obstacle.radius if isinstance(obstacle, Cylinder) else 0.0


def _footprint(obstacle: Box | Cylinder | Prism) -> shapely.Geometry:
    """For a cylinder, its axis."""
    if isinstance(obstacle, Cylinder):
        return shapely.Point(obstacle.base[0], obstacle.base[1])
    if isinstance(obstacle, Box):
        return shapely.box(obstacle.lower[0], obstacle.lower[1], *obstacle.upper[:2])
    return obstacle.footprint


def _cover(
    footprint: shapely.Geometry, track: shapely.LineString, clearance: float, spare: int
) -> shapely.Polygon | None:
    """An outline of few corners round a footprint that a track keeps its clearance from."""
    covers = [shapely.oriented_envelope(footprint), shapely.convex_hull(footprint)]
    if isinstance(footprint, shapely.Polygon):
        own = shapely.Polygon(footprint.exterior)
        covers.insert(0 if len(own.exterior.coords) <= _MOST_CORNERS + 1 else 2, own)
    for cover in covers:
        fits = cover.area > _PLAY**2 and shapely.get_num_coordinates(cover) <= spare + 1
        if fits and isinstance(cover, shapely.Polygon) and track.distance(cover) >= clearance:
            return cover
    return None


def _polygon(outline: shapely.Polygon, origin: Location, *, inclusion: bool) -> FencePolygon:
    clockwise = shapely.orient_polygons(outline, exterior_cw=True)
    return FencePolygon(inclusion=inclusion, polygon=_places(clockwise, origin)[:-1])


def _places(shape: shapely.Geometry, origin: Location) -> list[tuple[float, float]]:
    lon, lat = np.round(to_geographic(origin, *shapely.get_coordinates(shape).T), 9).tolist()
    return list(zip(lat, lon, strict=True))
