"""A mission's own geofence as obstacles that a drone must not touch."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import FenceShape
from skeinway.world.geodesy import to_local
from skeinway.world.obstacles import Cylinder, Obstacle, Prism
from skeinway.world.world import World

_ARC_EDGES = 64
_SURROUND = 100.0


def fenced_world(fence: Sequence[FenceShape], origin: Location, controls: Floats) -> World:
    """Endlessly tall solids on each keep-out shape, and round each keep-in one.

    `controls`, (piece, 4, 3), are those of the flight.
    """
    obstacles: list[Obstacle] = []
    reach = np.array([controls.min(axis=(0, 1)), controls.max(axis=(0, 1))])
    bottom = float(reach[0, 2]) - _SURROUND
    for number, shape in enumerate(fence, start=1):
        lat, lon = np.transpose(shape.points)
        points = np.column_stack(to_local(origin, lon, lat))
        kind = (
            f"keep-{'in' if shape.inclusion else 'out'} {'circle' if shape.radius else 'polygon'}"
        )
        name = f"its own geofence (shape {number}, a {kind})"
        if shape.radius and not shape.inclusion:
            obstacles.append(Cylinder((*points[0], bottom), shape.radius, math.inf, name))
            continue
        area = (
            shapely.Point(points[0]).buffer(shape.radius, quad_segs=_ARC_EDGES)
            if shape.radius
            else shapely.make_valid(shapely.Polygon(points), method="structure")
        )
        if shape.inclusion:
            box = shapely.box(*(reach[0, :2] - _SURROUND), *(reach[1, :2] + _SURROUND))
            area = box.difference(area)
        if isinstance(area, shapely.Polygon | shapely.MultiPolygon) and area.area:
            obstacles.append(Prism(area, bottom, math.inf, name))
    return World(obstacles)
