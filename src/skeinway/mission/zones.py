"""Footprints between two heights above the ground, as obstacles; and keep-in fences."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.layers import Zone
from skeinway.mission.frames import Frame
from skeinway.world.obstacles import Cylinder, Obstacle, Prism
from skeinway.world.standing import ground_under_outlines
from skeinway.world.terrain import Terrain

_WALL_HALF_WIDTH = 0.01
_SURROUND = 5.0
"""How far the solid round an area reaches beyond the bounds."""
_ARC_EDGES = 32


def placed_zones(frame: Frame, zones: Sequence[Zone]) -> list[Zone]:
    """A map's zones in the world, with valid outlines and the map's clearance."""
    if not zones:
        return []
    shapes = shapely.transform(np.array([zone.shape for zone in zones], object), frame.placed)
    for index in np.flatnonzero(~shapely.is_valid(shapes)):
        shapes[index] = _repaired(shapes[index])
        frame.assumptions["repaired_outlines"] += 1
    usual = frame.file.clearance
    return [
        Zone(shape, floor, top, name, usual if clearance is None else clearance, radius)
        for shape, (_, floor, top, name, clearance, radius) in zip(shapes, zones, strict=True)
    ]


def _repaired(polygon: BaseGeometry) -> BaseGeometry:
    """A valid footprint that covers all that the outline encloses, less its holes.

    Where rings overlap, what either of Shapely's two readings calls built is kept. Spikes, and
    outlines with no area, become thin walls.
    """
    areas = shapely.union(
        shapely.make_valid(polygon, method="structure", keep_collapsed=False),
        shapely.buffer(shapely.make_valid(polygon, method="linework"), 0.0),
    )
    outlines = shapely.multilinestrings(shapely.get_exterior_ring(shapely.get_parts(polygon)))
    bare = shapely.difference(shapely.make_valid(outlines), shapely.buffer(areas, 1e-6))
    walls = shapely.buffer(bare, _WALL_HALF_WIDTH, cap_style="square", join_style="mitre")
    return cast(BaseGeometry, shapely.union(areas, walls))


def area_of(zone: Zone) -> BaseGeometry:
    """For a circle, a polygon just within it."""
    return zone.shape.buffer(zone.radius, quad_segs=_ARC_EDGES) if zone.radius else zone.shape


def _ground_under(zones: Sequence[Zone], terrain: Terrain) -> list[list[float]]:
    """The lowest and the highest ground under each."""
    if terrain.is_flat or not zones:
        return [[0.0, 0.0]] * len(zones)
    areas = [area_of(zone) for zone in zones]
    corners, counts = (
        shapely.get_coordinates(areas),
        shapely.get_num_coordinates(areas).astype(np.int64),
    )
    ranges: list[list[float]] = ground_under_outlines(terrain, corners, counts).tolist()
    return ranges


def standing(zones: Sequence[Zone], terrain: Terrain) -> list[Obstacle]:
    """Each from its floor over the lowest ground under it, to its top over the highest."""
    return [
        _solid(zone, lowest + zone.floor, highest + zone.top)
        for zone, (lowest, highest) in zip(zones, _ground_under(zones, terrain), strict=True)
    ]


def _solid(zone: Zone, bottom: float, top: float) -> Obstacle:
    shape = zone.shape
    if isinstance(shape, shapely.Point):
        base = shape.x, shape.y, bottom
        return Cylinder(base, zone.radius, top - bottom, zone.name, clearance=zone.clearance)
    assert isinstance(shape, shapely.Polygon | shapely.MultiPolygon)
    return Prism(shape, bottom, top, zone.name, clearance=zone.clearance)


def fenced_area(fences: Sequence[Sequence[Zone]]) -> BaseGeometry:
    """What lies within a zone of every fence."""
    inside = shapely.intersection_all(
        [shapely.union_all([area_of(zone) for zone in fence]) for fence in fences]
    )
    if not inside.area:
        raise InputError("The keep-in fences have no area in common.")
    return inside


def fence_solids(fence: Sequence[Zone], bounds: Floats, terrain: Terrain) -> list[Obstacle]:
    """What lies round a keep-in fence, and over its tops and under its floors."""
    own = [zone.clearance for zone in fence if zone.clearance is not None]
    name, ground = "the keep-in fence", terrain.ground.lowest
    solids = surround(fenced_area([fence]), bounds, ground, name, max(own, default=None))
    for zone, (lowest, highest) in zip(fence, _ground_under(fence, terrain), strict=True):
        if zone.top < math.inf:
            solids.append(
                _solid(zone._replace(name=f"the top of {name}"), lowest + zone.top, np.inf)
            )
        if zone.floor:
            floor = zone._replace(name=f"the floor of {name}")
            solids.append(_solid(floor, lowest, highest + zone.floor))
    return solids


def surround(
    inside: BaseGeometry, bounds: Floats, bottom: float, name: str, clearance: float | None
) -> list[Obstacle]:
    """An endlessly tall solid on all of the bounds that is not inside an area."""
    lower = np.minimum(bounds[0, :2], inside.bounds[:2]) - _SURROUND
    upper = np.maximum(bounds[1, :2], inside.bounds[2:]) + _SURROUND
    outside = shapely.box(*lower, *upper).difference(inside)
    return [
        _solid(Zone(outside, 0.0, math.inf, name, clearance), min(bottom, bounds[0, 2]), np.inf)
    ]
