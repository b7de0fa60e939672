"""No-fly zones, keep-in fences and water to draw. They are seen through, unlike obstacles."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.world.fences import FENCE, FENCE_FLOOR, FENCE_TOP
from skeinway.world.geometry.convex_pieces import Solids, indexed, pieces_of
from skeinway.world.ground.buried_obstacles import z_range
from skeinway.world.ground.terrain import Terrain
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism
from skeinway.world.world import World

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

NO_FLY, KEEP_IN, WATER = "No-fly zone", "Keep-in fence", "Water"
COLOURS = {NO_FLY: "#f2545b", KEEP_IN: "#2fbf84", WATER: "#3d8be0"}

_SURROUND = 400.0
"""The least that is drawn round a flight, in metres."""
_EDGES_ACROSS = 100
_LIFT = 0.1
"""Metres above the ground at which what lies on it is drawn."""


class ZoneRegion(NamedTuple):
    """A footprint between two heights."""

    kind: str
    name: str
    area: "BaseGeometry"
    bottom: float
    top: float


class ZoneShape(NamedTuple):
    """All regions of one kind."""

    kind: str
    faces: Floats
    """(triangle, 3, 3)."""
    edges: Floats
    """(edge, 2, 3)."""

    @property
    def colour(self) -> str:
        return COLOURS[self.kind]

    @property
    def opacity(self) -> float:
        """Of its faces. The flight is seen through a fence, so that is the faintest."""
        return {NO_FLY: 0.16, KEEP_IN: 0.07, WATER: 0.35}[self.kind]


def is_region(obstacle: Obstacle) -> bool:
    is_upright = isinstance(obstacle, Box | Cylinder | Prism)
    return obstacle.is_zone and not obstacle.is_unknown and is_upright


def solid_things(world: World) -> Solids:
    """The world's solids without its regions."""
    is_kept = ~np.array(list(map(is_region, world.obstacles)), np.bool_)[world.solids.owner]
    return world.solids if is_kept.all() else indexed(pieces_of(world.solids).only(is_kept))


def regions_of(world: World) -> list[ZoneRegion]:
    """A fence is the area within it. What is over its top or under its floor is a no-fly zone."""
    regions = [ZoneRegion(WATER, each.name, each.area, -np.inf, -np.inf) for each in world.water]
    for each in filter(is_region, world.obstacles):
        assert isinstance(each, Box | Cylinder | Prism)
        area = _footprint(each)
        if each.name == FENCE:
            regions.append(ZoneRegion(KEEP_IN, each.name, area.envelope - area, *z_range(each)))
        else:
            regions.append(ZoneRegion(NO_FLY, each.name, area, *z_range(each)))
    return regions


def is_fence_limit(region: ZoneRegion) -> bool:
    return region.name in (FENCE_TOP, FENCE_FLOOR)


def _footprint(obstacle: Box | Cylinder | Prism) -> "BaseGeometry":
    import shapely  # It is slow to import.

    if isinstance(obstacle, Cylinder):
        return shapely.Point(obstacle.base[0], obstacle.base[1]).buffer(obstacle.radius, 32)
    if isinstance(obstacle, Box):
        return shapely.box(obstacle.lower[0], obstacle.lower[1], *obstacle.upper[:2])
    return obstacle.footprint


def zone_shapes(world: World, points: Floats, sky: float) -> list[ZoneShape]:
    """Those round a flight that visits some points, (n, 3). An endless one is cut at z = `sky`."""
    lower, upper = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    room = max(_SURROUND, float((upper - lower).max()))
    window = np.array([lower - room, upper + room])
    found: dict[str, list[tuple[Floats, Floats]]] = {kind: [] for kind in COLOURS}
    regions = regions_of(world)
    fence_top = max((each.bottom for each in regions if each.name == FENCE_TOP), default=sky)
    for region in regions:
        kind = KEEP_IN if is_fence_limit(region) else region.kind
        highest = fence_top if kind == KEEP_IN else sky
        found[kind].append(_faces_and_edges(region, window, world.terrain, highest))
    shapes = [
        ZoneShape(kind, *map(np.concatenate, zip(*parts, strict=True)))
        for kind, parts in found.items()
        if parts
    ]
    return [shape for shape in shapes if len(shape.faces)]


def _faces_and_edges(
    region: ZoneRegion, window: Floats, terrain: Terrain, sky: float
) -> tuple[Floats, Floats]:
    """Its walls, and its floor unless it is a fence. Of a fence's limit, only the limiting face."""
    import shapely

    frame, step = shapely.box(*window.ravel()), np.ptp(window, axis=0).max() / _EDGES_ACROSS
    area, outline = region.area.intersection(frame), region.area.boundary.intersection(frame)
    if not terrain.is_flat:
        area, outline = shapely.segmentize([area, outline], step)
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    cap = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    corners, line = shapely.get_coordinates(shapely.get_parts(outline), return_index=True)
    sides = np.stack([corners[:-1], corners[1:]], axis=1)[line[:-1] == line[1:]]

    def at(places: Floats, z: float) -> Floats:
        return np.dstack([places, np.maximum(terrain.under(places) + _LIFT, z)])

    if region.kind == WATER or is_fence_limit(region):
        level = region.top if region.name == FENCE_FLOOR else region.bottom
        return at(cap, level), at(sides, level)
    foot, head = at(sides, region.bottom), at(sides, min(region.top, max(sky, region.bottom)))
    quads = np.concatenate([foot, head[:, ::-1]], axis=1)
    faces = [quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]]
    faces += [at(cap, region.bottom)] if region.kind == NO_FLY else []
    return np.concatenate(faces), np.concatenate([foot, head] if region.top < sky else [foot])
