"""Footprints between two heights above the ground, as obstacles; and keep-in fences."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import Zone
from skeinway.maps.georeference import Georeference
from skeinway.world.fences import FENCE, FENCE_FLOOR, FENCE_TOP
from skeinway.world.ground.ground_range import ground_under_outlines
from skeinway.world.ground.terrain import Terrain
from skeinway.world.obstacles import Cylinder, Obstacle, Prism

_WALL_HALF_WIDTH = 0.01
_SURROUND = 5.0
"""How far the solid round an area reaches beyond the bounds."""
_ARC_EDGES = 32
_THINNEST = 0.01
"""What is left of a zone whose floor above the ground lies over its top above the sea."""


def place_zones(georef: Georeference, zones: Sequence[Zone]) -> list[Zone]:
    """A map's zones in the world, with valid outlines and the map's clearance."""
    if not zones:
        return []
    shapes = shapely.transform(np.array([zone.shape for zone in zones], object), georef.placed)
    dimensions, radii = shapely.get_dimensions(shapes), np.array([zone.radius for zone in zones])
    for index in np.flatnonzero(~shapely.is_valid(shapes) & (dimensions == 2)):
        shapes[index] = _repaired(shapes[index])
        georef.assumptions["repaired_outlines"] += 1
    is_widened = (radii > 0) & (dimensions > 0)
    shapes[is_widened] = shapely.buffer(
        shapes[is_widened],
        radii[is_widened],
        cap_style="square",
        join_style="mitre",
        mitre_limit=1.5,
    )
    radii[is_widened] = 0.0
    usual = georef.file.clearance
    return [
        zone._replace(
            shape=shape,
            radius=radius,
            clearance=usual if zone.clearance is None else zone.clearance,
        )
        for zone, shape, radius in zip(zones, shapes, radii.tolist(), strict=True)
    ]


def level_zones(
    zones: Sequence[Zone], georef: Georeference, elevation: float | None, *, is_fence: bool = False
) -> list[Zone]:
    """With each height above the sea as a z. `elevation` is that of z = 0, if the world has one.

    With none, and no `ground` for the map, an obstacle grows to all that it may be.
    """
    elevation = georef.file.ground if elevation is None else elevation
    found = []
    for zone in zones:
        has_floor, has_top = not math.isnan(zone.floor_amsl), not math.isnan(zone.top_amsl)
        if not has_floor and not has_top:
            found.append(zone)
        elif elevation is not None:
            floor, top = zone.floor_amsl - elevation, zone.top_amsl - elevation
            found.append(zone._replace(floor_amsl=floor, top_amsl=top))
        elif is_fence:
            raise InputError(
                f"{georef.file.subject}: {zone.name} has a limit above the sea, but the site's "
                "elevation is not known. Add a terrain, or give the map its 'ground' in metres."
            )
        else:
            georef.assumptions["unknown_sea_level"] += 1
            floor, top = 0.0 if has_floor else zone.floor, math.inf if has_top else zone.top
            name = (
                zone.name + has_floor * ", taken from the ground up since its map has no 'ground'"
            )
            found.append(Zone(zone.shape, floor, top, name, zone.clearance, zone.radius))
    return found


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
    corners = shapely.get_coordinates(areas)
    counts = shapely.get_num_coordinates(areas).astype(np.int64)
    ranges: list[list[float]] = ground_under_outlines(terrain, corners, counts).tolist()
    return ranges


def extrude_zones(
    zones: Sequence[Zone], terrain: Terrain, *, is_airspace: bool = False
) -> list[Obstacle]:
    """Each from its floor over the lowest ground under it, to its top over the highest.

    Airspace that ends beneath all of that ground is left out. Anything else there is refused.
    """
    solids = []
    for zone, (lowest, highest) in zip(zones, _ground_under(zones, terrain), strict=True):
        bottom = _stated(min, lowest + zone.floor, max(zone.floor_amsl, lowest))
        top = _stated(max, highest + zone.top, zone.top_amsl)
        if top > lowest or math.isnan(zone.top_amsl):
            is_mixed = not math.isnan(zone.floor_amsl) or not math.isnan(zone.top_amsl)
            solids.append(_solid(zone, min(bottom, top - _THINNEST) if is_mixed else bottom, top))
        elif not is_airspace:
            raise InputError(
                f"The top of {zone.name} is given above the sea, and lies {lowest - top:.1f} m "
                "beneath the ground. Give its height above the ground, or check the elevation."
            )
    return solids


def _stated(stricter: Callable[[float, float], float], a: float, b: float) -> float:
    """Of two heights, of which one may be NaN."""
    return b if math.isnan(a) else a if math.isnan(b) else stricter(a, b)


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
    ground = terrain.ground.lowest
    solids = surround(fenced_area([fence]), bounds, ground, FENCE, max(own, default=None))
    for zone, (lowest, highest) in zip(fence, _ground_under(fence, terrain), strict=True):
        top = max(_stated(min, lowest + zone.top, zone.top_amsl), lowest)
        if top < math.inf:
            solids.append(_solid(zone._replace(name=FENCE_TOP), top, np.inf))
        floor = _stated(max, highest + zone.floor if zone.floor else math.nan, zone.floor_amsl)
        if floor > lowest:
            solids.append(_solid(zone._replace(name=FENCE_FLOOR), lowest, floor))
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
