"""A world's bounds and obstacles as the geofence of a `.plan`. It has no height."""

from collections.abc import Sequence

import numpy as np
import shapely

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.routes.qgc_plan import Circle, Fence, FenceCircle, FencePolygon
from skeinway.world.geodesy import to_geographic
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism
from skeinway.world.world import World

CAPACITY = 64
"""Fence points that PX4 holds. A circle is one."""

_ROOM = 10.0
"""What the fence leaves round a route in a world with no bounds."""
_NEAR = 50.0
"""An obstacle further from the route is not worth a fence point."""
_SLACK = 0.05
_MOST_CORNERS = 8


def fence_round(paths: Sequence[Floats], world: World, clearance: float, origin: Location) -> Fence:
    """A fence that the paths of a route, each (n, 2), keep a clearance from.

    It keeps the drone within the world's bounds, and out of the nearest obstacles that the route
    goes round, as many as an autopilot holds. Meshes, scans and voxels have no outline to give.
    """
    gap, route = clearance + _SLACK, np.vstack(paths)
    lower, upper = route.min(axis=0) - _ROOM, route.max(axis=0) + _ROOM
    if world.bounds is not None:
        lower, upper = world.bounds[:, :2]
    limit = shapely.box(*(lower - gap), *(upper + gap))
    fence = Fence(polygons=[_polygon(limit, origin, inclusion=True)])
    obstacles = [each for each in world.obstacles if isinstance(each, Box | Cylinder | Prism)]
    track = shapely.MultiLineString([np.vstack([path, path[-1]]) for path in paths])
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
    footprint: shapely.Geometry, track: shapely.Geometry, clearance: float, spare: int
) -> shapely.Polygon | None:
    """An outline of few corners round a footprint that a track keeps its clearance from."""
    covers = [shapely.oriented_envelope(footprint), shapely.convex_hull(footprint)]
    if isinstance(footprint, shapely.Polygon):
        own = shapely.Polygon(footprint.exterior)
        covers.insert(0 if len(own.exterior.coords) <= _MOST_CORNERS + 1 else 2, own)
    for cover in covers:
        fits = cover.area > _SLACK**2 and shapely.get_num_coordinates(cover) <= spare + 1
        if (
            fits
            and isinstance(cover, shapely.Polygon)
            and shapely.distance(track, cover) >= clearance
        ):
            return cover
    return None


def _polygon(outline: shapely.Polygon, origin: Location, *, inclusion: bool) -> FencePolygon:
    clockwise = shapely.orient_polygons(outline, exterior_cw=True)
    return FencePolygon(inclusion=inclusion, polygon=_places(clockwise, origin)[:-1])


def _places(shape: shapely.Geometry, origin: Location) -> list[tuple[float, float]]:
    lon, lat = np.round(to_geographic(origin, *shapely.get_coordinates(shape).T), 9).tolist()
    return list(zip(lat, lon, strict=True))
