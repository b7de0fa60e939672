"""Building a world from map files."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.world.obstacles import Obstacle
from skeinway.world.world import World

_GEOJSON_SUFFIXES = (".geojson", ".json")


class MapFile(NamedTuple):
    path: Path
    default_height: float | None = None


def load_world(
    *paths: str | os.PathLike[str],
    origin: Location | None = None,
    default_height: float | None = None,
) -> World:
    """A world of the buildings in GeoJSON files, bounded by their horizontal extent.

    x = y = 0 is at `origin`, by default the first map's centre. A building with neither a height
    nor a floor count is `default_height` metres tall, or infinitely.
    """
    return world_of_maps([MapFile(Path(path), default_height) for path in paths], origin)


def world_of_maps(maps: Sequence[MapFile], origin: Location | None) -> World:
    if not maps:
        return World(origin=origin)
    from skeinway.formats.geojson import read_buildings  # Shapely and pyproj are slow to import.

    obstacles: list[Obstacle] = []
    assumptions: Counter[str] = Counter()
    corners = []
    for path, default_height in maps:
        if path.suffix.lower() not in _GEOJSON_SUFFIXES and path.is_file():
            raise InputError(f"The map '{path}' is not a GeoJSON file (.geojson or .json).")
        buildings = read_buildings(path, origin, default_height)
        origin = buildings.origin
        obstacles += buildings.obstacles
        assumptions.update(buildings.assumptions)
        corners += list(buildings.extent)
    lower, upper = np.floor(np.min(corners, axis=0)), np.ceil(np.max(corners, axis=0))
    return World(obstacles, [[*lower, 0.0], [*upper, np.inf]], origin, assumptions)
