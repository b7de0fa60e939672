"""Building a world from map files: which reader takes which file, and with which options."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.errors import InputError, suggestion
from skeinway.core.flights.flight import Flight, Location
from skeinway.formats.io.files import collector_paused, require_file
from skeinway.formats.maps.area import AreaOfInterest, flight_area
from skeinway.formats.maps.layer import Layer, MapFile
from skeinway.formats.maps.unread_formats import refuse_suffix
from skeinway.mission.schema.base import validated
from skeinway.mission.schema.world import MapEntry
from skeinway.world.geodesy import centre_of
from skeinway.world.world import World

if TYPE_CHECKING:
    from skeinway.maps.merge import MapSet


class Reader(NamedTuple):
    function: str
    """In `skeinway.formats`. Its libraries are slow to import, so that waits for a map."""
    options: tuple[str, ...]
    kinds: tuple[str, ...] = ()

    def takes(self, option: str, value: object) -> bool:
        return value in self.kinds if option == "kind" else option in (*self.options, "clearance")


_BOXES = ("scale", "z_scale", "offset")
_LEVELS = (*_BOXES, "crs", "cell", "ground")
_FEATURES = (
    "ground",
    "default_height",
    "height_key",
    "height_unit",
    "floor_height",
    "obstacle_heights",
    "ignore",
)
_VECTOR = Reader(
    "maps.gis.geojson.read_json_map",
    ("crs", *_FEATURES),
    ("buildings", "obstacles", "no-fly", "keep-in", "water"),
)
_FENCE = Reader("maps.gis.fences.read_text_map", (), ("keep-in", "no-fly"))
_SCAN = ("surface", "terrain", "shell")
_READERS = {
    (".geojson",): _VECTOR,
    (".json", ".cityjson"): _VECTOR._replace(
        options=(*_VECTOR.options, "offset", "z_scale", "cell")
    ),
    (".kml", ".kmz"): Reader("maps.gis.kml.read_kml", _FEATURES, _VECTOR.kinds),
    (".osm",): Reader("maps.gis.osm.read_osm", _FEATURES, _VECTOR.kinds),
    (".shp",): _VECTOR._replace(function="maps.gis.tables.read_shapefile"),
    (".zip",): _VECTOR._replace(function="maps.gis.tables.read_zipped_shapefiles"),
    (".gpkg",): _VECTOR._replace(function="maps.gis.tables.read_geopackage"),
    (".plan",): Reader("maps.gis.fences.read_plan_fence", ()),
    (".fen", ".poly"): _FENCE,
    (".waypoints",): _FENCE._replace(kinds=()),
    (".tif", ".tiff", ".hgt", ".asc"): Reader(
        "maps.rasters.read_raster", (*_LEVELS, "nodata"), ("terrain", "surface", "heights")
    ),
    (".yaml", ".yml"): Reader("maps.floor_plans.read_ros_map", ("height", "offset")),
    (".png", ".pgm"): Reader("maps.floor_plans.read_plan_image", ("height", "offset", "scale")),
    (".map",): Reader("maps.floor_plans.read_grid_map", ("height", "offset", "scale")),
    (".las", ".laz"): Reader("maps.las.read_las", _LEVELS, _SCAN),
    (".pcd",): Reader("maps.pcd.read_pcd", (*_LEVELS, "up"), _SCAN),
    (".obj", ".stl", ".ply", ".glb", ".gltf"): Reader(
        "maps.mesh.read_mesh_map", (*_LEVELS, "up"), ("solid", *_SCAN)
    ),
    (".3dmap",): Reader("maps.voxels.read_voxel_list", _BOXES),
    (".npy", ".npz"): Reader("maps.voxels.read_occupancy", (*_BOXES, "up")),
    (".csv",): Reader("maps.box_lists.read_colliders", _BOXES),
    (".txt",): _FENCE._replace(options=_BOXES),
}
READERS = {suffix: reader for suffixes, reader in _READERS.items() for suffix in suffixes}


def load_world(
    *maps: str | os.PathLike[str] | Mapping[str, Any],
    origin: Location | None = None,
    bounds: ArrayLike | None = None,
    **options: Any,
) -> World:
    """A world of maps, bounded by their extent, with x = y = 0 at `origin` or the first's centre.

    A map is a path or, as in a mission, a mapping with a `file` and its options, such as `kind`
    or `crs`. An option given as a keyword goes to every map that takes it. `bounds` replaces the
    maps' extent, and of a large map only the part round them is read.
    """
    box = World(bounds=bounds).bounds
    area = None if box is None else AreaOfInterest(box[:, :2], is_bounded=True)
    return read_maps(map_files(maps, options), origin, area=area).world(box)


def with_maps(
    world: World | None,
    maps: Sequence[str | Mapping[str, Any]],
    origin: Location | None,
    flight: Flight | None = None,
    clearance: float = 0.0,
) -> World:
    """A world with further maps. Its own ground and bounds stand, if it has any.

    Of a large map, only the part round the bounds, or else round the flight, is read.
    """
    area, bounds = None, world.bounds if world else None
    if bounds is not None:
        area = AreaOfInterest(bounds[:, :2], is_bounded=True, clearance=clearance)
    elif flight is not None:
        area = flight_area(flight, clearance)
    return read_maps(map_files(maps, {}), origin, world, area).world(bounds)


def map_files(
    maps: Sequence[str | os.PathLike[str] | Mapping[str, Any]], options: Mapping[str, Any]
) -> list[MapFile]:
    """Each map with its own options, and with those of the common ones that it takes."""
    files = [_file(each if isinstance(each, Mapping) else {"file": each}) for each in maps]
    common = _file({**options, "file": "maps"})
    for option, value in _options(common).items():
        takers = [file for file in files if _reader(file).takes(option, value)]
        if files and not takers:
            raise _refusal(files[0], option, value)
        files = [
            replace(file, **{option: value})
            if file in takers and getattr(file, option) is None
            else file
            for file in files
        ]
    return files


def _file(entry: Mapping[str, Any]) -> MapFile:
    plain = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else np.asarray(value).tolist()
        for key, value in entry.items()
    }
    return validated(plain, MapEntry, "A map's entry").within(Path())


def _options(file: MapFile) -> dict[str, Any]:
    given = {key: value for key, value in vars(file).items() if value is not None}
    return {key: value for key, value in given.items() if key not in ("path", "area")}


@collector_paused()
def read_maps(
    files: Sequence[MapFile],
    origin: Location | None,
    base: World | None = None,
    area: AreaOfInterest | None = None,
) -> "MapSet":
    """Read maps in order. A later one is cut round the origin that an earlier one has set."""
    from skeinway.maps.georeference import origin_set_by
    from skeinway.maps.merge import MapSet  # Shapely is slow to import.

    maps = []
    for each in files:
        file = replace(each, area=area and replace(area, origin=origin))
        maps.append((file, layer := _read(file)))
        origin = origin or origin_set_by(file, layer)
    if origin is None and area and area.is_origin_free and any(layer.no_fly for _, layer in maps):
        origin = centre_of(*area.degrees.T)  # The centre of a country's zones may be far away.
    return MapSet(maps, origin, base)


def _reader(file: MapFile) -> Reader:
    if (suffix := file.path.suffix.lower()) not in READERS:
        require_file(file.path, "map")
        refuse_suffix(file)
        raise InputError(f"{file.subject} has an unknown suffix. Maps are {', '.join(READERS)}.")
    return READERS[suffix]


def _read(file: MapFile) -> Layer:
    reader = _reader(file)
    for option, value in _options(file).items():
        if not reader.takes(option, value):
            raise _refusal(file, option, value)
    module, function = reader.function.rsplit(".", 1)
    layer: Layer = getattr(import_module(f"skeinway.formats.{module}"), function)(file)
    return layer


def _refusal(file: MapFile, option: str, value: object) -> InputError:
    reader = _reader(file)
    if option == "kind" and reader.kinds:
        return InputError(f"{file.subject} cannot be '{value}'. {suggestion('', reader.kinds)}")
    taken = ", ".join(["kind"] * bool(reader.kinds) + [*reader.options, "clearance"])
    return InputError(f"{file.subject} takes no '{option}'. It takes {taken}.")
