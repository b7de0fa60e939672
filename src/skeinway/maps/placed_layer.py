"""One map in the world: where it lies, and the obstacles that it stands on the ground."""

import math
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import shapely

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.formats.maps.area import span_of
from skeinway.formats.maps.layer import FaceRole, Faces, Zone
from skeinway.maps.georeference import Georeference, lattice_over
from skeinway.maps.zones import extrude_zones, level_zones, place_zones
from skeinway.world.geodesy import MAX_REACH
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.terrain import Terrain
from skeinway.world.ground.water import Water
from skeinway.world.obstacles import Box, Boxes, Mesh, Obstacle, as_zones

if TYPE_CHECKING:
    from skeinway.maps.elevation import ElevationGrid

_FLUSH = 0.05
"""Metres within which a face, or a point of a shell, lies in flat ground."""


class PlacedLayer:
    """One map, placed in x and y. Its heights still count from its own zero."""

    def __init__(self, georef: Georeference) -> None:
        self.georef, self.file, self.layer = georef, georef.file, georef.layer
        layer = self.layer
        self.buildings = place_zones(georef, layer.buildings)
        self.structures = _within_reach(place_zones(georef, layer.obstacles))
        self.no_fly = _within_reach(place_zones(georef, layer.no_fly))
        self.keep_in = [place_zones(georef, fence) for fence in layer.keep_in]
        self.water = [Water(zone.shape, zone.name) for zone in place_zones(georef, layer.water)]
        self.faces = layer.faces and layer.faces._replace(
            triangles=georef.points(layer.faces.triangles),
            floors=georef.heights(layer.faces.floors),
        )
        self.shell: Floats | None = None
        """(n, 3): the points of a scan that blocks only where they are."""
        self.grid = self._grid() if layer.raster or layer.points or self._has_soil else None
        if self.grid is not None and self.grid.water is not None:
            self.water.append(Water(self.grid.water, f"the water of {georef.file.path.name}"))
        self.extent = self._extent()
        """(2, 3), or None for a map of zones that says nothing of the land between them."""

    def level_zones(self, elevation: float | None) -> None:
        """Turn heights above the sea into z, by the elevation of z = 0 if that is known."""
        georef = self.georef
        self.buildings = level_zones(self.buildings, georef, elevation)
        self.structures = level_zones(self.structures, georef, elevation)
        self.no_fly = level_zones(self.no_fly, georef, elevation)
        self.keep_in = [
            level_zones(each, georef, elevation, is_fence=True) for each in self.keep_in
        ]

    @property
    def _has_soil(self) -> bool:
        return self.faces is not None and bool((self.faces.roles == FaceRole.GROUND).any())

    def _grid(self) -> "ElevationGrid | None":
        from skeinway.maps import elevation, scans  # SciPy's image filters are slow to import.

        georef, layer = self.georef, self.layer
        if layer.raster is not None:
            return elevation.grid_from_raster(georef, layer.raster)
        if layer.points is not None and layer.kind == "shell":
            self.shell = georef.points(layer.points.positions)
            return None
        if layer.points is not None:
            return scans.grid_from_scan(georef, layer.points)
        assert self.faces is not None
        triangles, is_soil = self.faces.triangles, self.faces.roles == FaceRole.GROUND
        return elevation.grid_from_faces(georef, triangles[is_soil], span_of(triangles[..., :2]))

    def _extent(self) -> Floats | None:
        if (own := self.layer.extent) is not None:
            places = self.georef.placed(lattice_over(own[0, :2], own[1, :2]))
            return np.column_stack([span_of(places), self.georef.heights(own[:, 2])])
        if self.faces is not None and len(self.faces.triangles):
            span = span_of(self.faces.triangles[..., :2])
        elif self.grid is not None:
            span = np.reshape(self.grid.area.bounds, (2, 2))
        elif self.shell is not None:
            span = span_of(self.shell[:, :2])
        elif (covered := self.layer.covered) is not None:
            span = span_of(self.georef.placed(covered))
        else:
            return None
        return np.column_stack([outwards(span), (0.0, self.file.height or math.inf)])

    @property
    def has_levels(self) -> bool:
        """Whether its heights count from the sea or the like, and not from the world's z = 0."""
        if self.grid is not None:
            return not self.grid.is_above_ground
        has_heights = self.faces is not None or self.shell is not None
        return has_heights and (self.georef.is_on_earth or self.layer.kind == "city")

    @property
    def is_surveyed(self) -> bool:
        """Whether it is in a system for the Earth, named or not, and not in a scanner's own."""
        return self.georef.is_on_earth or "unnamed_systems" in self.georef.assumptions

    def lowest_level(self) -> float:
        if self.faces is not None:
            return float(self.faces.triangles[..., 2].min(initial=np.inf))
        if self.shell is not None:
            return float(self.shell[:, 2].min())
        assert self.grid is not None
        return self.grid.lowest_level()

    def obstacles(self, terrain: Terrain, elevation: float, low: float) -> list[Obstacle]:
        georef = self.georef
        zero = elevation if self.has_levels else georef.file.ground or 0.0
        own: list[Obstacle] = self._boxes(terrain)
        if self.faces is not None:
            own += _meshes(self.faces, terrain, zero, georef.assumptions)
        if self.shell is not None:
            from skeinway.maps.scans import shell_of_points

            points = self.shell - (0.0, 0.0, zero)
            is_floor = terrain.altitudes(points) <= (_FLUSH if terrain.is_flat else LOW)
            assert georef.layer.points is not None
            own += shell_of_points(georef, points, is_floor, georef.layer.points.is_wire)
        _require_in_the_open(own, terrain, georef.file.subject)
        if self.grid is not None and self.grid.tops is not None:
            from skeinway.maps.elevation import standing_columns

            own += standing_columns(georef, self.grid, terrain, zero, low)
        if georef.file.clearance is not None:
            own = [replace(each, clearance=georef.file.clearance) for each in own]
        built = extrude_zones(self.buildings + self.structures, terrain)
        return own + built + as_zones(extrude_zones(self.no_fly, terrain, is_airspace=True))

    def _boxes(self, terrain: Terrain) -> list[Obstacle]:
        """Those of a map on Earth stand on the ground. Others are where the file has them."""
        georef, boxes = self.georef, self.layer.boxes
        if not boxes or (georef.is_plain and (terrain.is_flat or not georef.is_on_earth)):
            if georef.scale == georef.z_scale == 1.0 and not georef.shift.any():
                return list(boxes)
            return [_moved(box, georef) for box in boxes]
        lower, upper = np.array([(box.lower, box.upper) for box in boxes]).swapaxes(0, 1)
        outlines = shapely.box(lower[:, 0], lower[:, 1], upper[:, 0], upper[:, 1])
        floors, tops = georef.heights(lower[:, 2]).tolist(), georef.heights(upper[:, 2]).tolist()
        zones = list(map(Zone, outlines, floors, tops, (box.name for box in boxes)))
        return extrude_zones(place_zones(georef, zones), terrain)


def _require_in_the_open(obstacles: list[Obstacle], terrain: Terrain, subject: str) -> None:
    """A mesh or a map of voxels that lies wholly under a terrain counts from another zero."""
    tops = [each.triangles.reshape(-1, 3) for each in obstacles if isinstance(each, Mesh)]
    tops += [each.upper for each in obstacles if isinstance(each, Boxes)]
    if tops and not terrain.is_flat and (depth := -terrain.altitudes(np.vstack(tops)).max()) > 0:
        raise InputError(
            f"{subject} lies wholly beneath the terrain, by {depth:.1f} m or more. Give it an "
            "'offset' that stands it on the ground, or check its 'up'."
        )


def _moved(box: Box | Boxes, georef: Georeference) -> Box | Boxes:
    lower, upper = georef.points(np.array([box.lower, box.upper], np.float64))
    if isinstance(box, Box):
        return Box(tuple(lower.tolist()), tuple(upper.tolist()), box.name)
    return Boxes(lower, upper, box.name)


def outwards(span: Floats) -> Floats:
    """A rectangle, (2, 2), grown to whole metres."""
    return np.array([np.floor(span[0] + 1e-6), np.ceil(span[1] - 1e-6)])


def _within_reach(zones: list[Zone]) -> list[Zone]:
    centre = shapely.Point(0.0, 0.0)
    return [zone for zone in zones if zone.shape.distance(centre) - zone.radius <= MAX_REACH]


def _meshes(faces: Faces, terrain: Terrain, zero: float, assumptions: Counter[str]) -> list[Mesh]:
    """One for each owner, without the faces that are the ground."""
    triangles = faces.triangles - (0.0, 0.0, zero)
    floors = np.where(faces.floors == -np.inf, terrain.ground.lowest, faces.floors - zero)
    is_kept = ~_lie_in_ground(triangles, faces.roles != FaceRole.BUILT, terrain)
    if terrain.is_flat:
        assumptions["faces_below_ground"] += int((triangles[..., 2].max(axis=1) < -LOW).sum())
    triangles, floors, owners = triangles[is_kept], floors[is_kept], faces.owners[is_kept]
    starts = np.flatnonzero(np.diff(owners, prepend=-1)).tolist()
    return [
        Mesh(triangles[start:end], faces.names[owners[start]], floors[start:end])
        for start, end in zip(starts, [*starts[1:], len(owners)], strict=False)
    ]


def _lie_in_ground(triangles: Floats, is_cover: Flags, terrain: Terrain) -> Flags:
    """Cover is tried at its corners, at the middles of its edges and at its centre."""
    is_flush: Flags = (np.abs(triangles[..., 2]).max(axis=1) <= _FLUSH) & terrain.is_flat
    weights = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, np.full(3, 1 / 3)])
    is_flush[is_cover] = (terrain.altitudes(weights @ triangles[is_cover]) <= LOW).all(axis=1)
    return is_flush
