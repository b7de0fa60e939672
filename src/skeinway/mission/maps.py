"""Building a world from map files."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.formats.box_lists import read_colliders, read_course_world
from skeinway.formats.voxel_maps import read_occupancy, read_voxel_list
from skeinway.world.obstacles import Obstacle
from skeinway.world.world import World

if TYPE_CHECKING:
    from skeinway.formats.fences import Zones
    from skeinway.formats.geojson import Buildings

_PLAN_SUFFIX = ".plan"
_GEOJSON_SUFFIXES = (".geojson", ".json")
_BOX_READERS = {
    ".3dmap": read_voxel_list,
    ".npy": read_occupancy,
    ".npz": read_occupancy,
    ".csv": read_colliders,
    ".txt": read_course_world,
}


class MapFile(NamedTuple):
    path: Path
    default_height: float | None = None


def load_world(
    *paths: str | os.PathLike[str],
    origin: Location | None = None,
    default_height: float | None = None,
) -> World:
    """A world of the buildings in GeoJSON files, bounded by their horizontal extent.

    A QGroundControl `.plan` adds its geofence, whose keep-in shapes also cut the bounds.

    x = y = 0 is at `origin`, by default the first map's centre. A building with neither a height
    nor a floor count is `default_height` metres tall, or infinitely.
    """
    return world_of_maps([MapFile(Path(path), default_height) for path in paths], origin)


def with_maps(world: World | None, paths: Sequence[Path], origin: Location) -> World:
    """A world with the obstacles of further maps. Its own bounds stand, if it has any."""
    mapped, world = load_world(*paths, origin=origin), world or World()
    return World(
        [*world.obstacles, *mapped.obstacles],
        mapped.bounds if world.bounds is None else world.bounds,
        origin,
        Counter(world.assumptions) + Counter(mapped.assumptions),
        moving=world.moving,
    )


def world_of_maps(maps: Sequence[MapFile], origin: Location | None) -> World:
    if len(maps) == 1 and (read := _BOX_READERS.get(maps[0].path.suffix.lower())):
        layer = read(maps[0].path)
        if origin is None or layer.origin in (None, origin):
            return World(layer.boxes, layer.extent, origin or layer.origin, layer.assumptions)
    obstacles: list[Obstacle] = []
    assumptions: Counter[str] = Counter()
    mapped, fenced = [], []
    for path, default_height in maps:
        if path.suffix.lower() == _PLAN_SUFFIX:
            zones = _read_fence(path, origin)
            origin = zones.origin
            obstacles += zones.obstacles
            fenced += [] if zones.extent is None else [zones.extent]
        else:
            buildings = _read_buildings(path, origin, default_height)
            origin = buildings.origin
            obstacles += buildings.obstacles
            assumptions.update(buildings.assumptions)
            mapped += list(buildings.extent)
    return World(obstacles, _bounds(mapped, fenced), origin, assumptions)


def _read_buildings(
    path: Path, origin: Location | None, default_height: float | None
) -> "Buildings":
    from skeinway.formats.geojson import read_buildings  # Shapely and pyproj are slow to import.

    if path.suffix.lower() not in _GEOJSON_SUFFIXES and path.is_file():
        raise InputError(
            f"The map '{path}' is not a GeoJSON file (.geojson or .json) or a geofence (.plan)."
        )
    return read_buildings(path, origin, default_height)


def _read_fence(path: Path, origin: Location | None) -> "Zones":
    from skeinway.formats.fences import read_zones

    return read_zones(path, origin)


def _bounds(corners: list[Floats], fences: list[Floats]) -> list[list[float]] | None:
    """The box round the corners of the maps, cut to the extent of each keep-in fence."""
    boxes = list(fences)
    if corners:
        boxes.append(np.array([np.min(corners, axis=0), np.max(corners, axis=0)]))
    if not boxes:
        return None
    lower, upper = np.floor(np.max(boxes, axis=0)[0]), np.ceil(np.min(boxes, axis=0)[1])
    if (lower > upper).any():
        raise InputError("The maps and the keep-in fences have no area in common.")
    return [[*lower, 0.0], [*upper, np.inf]]
