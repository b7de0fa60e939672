"""Shapefiles, alone or zipped, and GeoPackages."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath

import numpy as np
import shapely

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, error_context, read_bytes, require_file
from skeinway.formats.io.zip import Zip
from skeinway.formats.maps.area import span_of
from skeinway.formats.maps.coordinate_systems import parse_system
from skeinway.formats.maps.gis.ogr import (
    OgrTable,
    distinct_values,
    gdal_session,
    plain_path,
    read_features,
    tables_in,
)
from skeinway.formats.maps.layer import Layer, MapFile
from skeinway.formats.maps.vector import vocabulary as words
from skeinway.formats.maps.vector.features import VectorMap
from skeinway.formats.maps.vector.large_maps import LARGE, REACHES, vector_part
from skeinway.formats.maps.vector.lengths import squeezed
from skeinway.formats.maps.vector.to_layer import build_layer

MAX_ZIP_BYTES = 512 * MEGABYTE

_SHAPEFILE = b"\x00\x00\x27\x0a"
_SQLITE = b"SQLite format 3\x00"
_NEEDED, _OPTIONAL = (".shp", ".shx", ".dbf"), (".prj", ".cpg")
_PLAIN_STATEMENT = re.compile(
    r"CREATE (TABLE|VIEW|TRIGGER|(UNIQUE )?INDEX"
    r'|VIRTUAL TABLE ("[^"]+"|\w+) USING (rtree|fts\d))\b',
    re.IGNORECASE,
)
_NO_SYSTEM = re.compile(r"undefined (geographic|cartesian|srs)", re.IGNORECASE)


def read_shapefile(file: MapFile) -> Layer:
    """With the files of the same name beside it, which are part of the format."""
    require_file(file.path, "map")
    beside = {p.suffix.lower(): p for p in file.path.parent.iterdir() if p.stem == file.path.stem}
    with gdal_session(file, "a Shapefile") as folder:
        source = _read_tables(_shapefile_tables(beside, file, folder), "Shapefile", file)
    return build_layer(source, file)


def read_zipped_shapefiles(file: MapFile) -> Layer:
    """Every Shapefile in the archive is a layer."""
    data = read_bytes(file.path, "map", MAX_ZIP_BYTES)
    with gdal_session(file, "a zipped Shapefile") as folder:
        tables = []
        for name, parts in _unpack(data, folder, file).items():
            tables += [each._replace(name=name) for each in _shapefile_tables(parts, file, folder)]
        source = _read_tables(tables, "Shapefile", file)
    return build_layer(source, file)


def read_geopackage(file: MapFile) -> Layer:
    require_file(file.path, "map")
    with gdal_session(file, "a GeoPackage") as folder:
        path = plain_path([file.path], folder)
        _require_plain_geopackage(path, file)
        source = _read_tables(tables_in(path, "GPKG"), "GeoPackage", file)
    return build_layer(source, file)


def _header(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(100)


def _shapefile_tables(parts: dict[str, Path], file: MapFile, folder: Path) -> list[OgrTable]:
    if missing := [suffix for suffix in _NEEDED if suffix not in parts]:
        raise InputError(
            f"{file.subject} lacks its {missing[0]} file. A Shapefile needs its .shp, .shx, .dbf "
            "and .prj files together."
        )
    sizes = {suffix: parts[suffix].stat().st_size for suffix in _NEEDED}
    for suffix in (".shp", ".shx"):
        header = _header(parts[suffix])
        if header[:4] != _SHAPEFILE or 2 * int.from_bytes(header[24:28]) > sizes[suffix]:
            raise ValueError(f"its {suffix} file has another header, or is cut short")
    if int.from_bytes(_header(parts[".dbf"])[4:8], "little") != (sizes[".shx"] - 100) // 8:
        raise ValueError("its .dbf file has not a row for each shape")
    paths = [parts[suffix] for suffix in _NEEDED + _OPTIONAL if suffix in parts]
    return tables_in(plain_path(paths, folder), "ESRI Shapefile")


def _unpack(data: bytes, folder: Path, file: MapFile) -> dict[str, dict[str, Path]]:
    """The parts of each Shapefile by its name, under file names of our own."""
    found = {}
    with error_context(f"Cannot read '{file.path}' as a map: "):
        archive = Zip(data)
        members = {name.lower(): name for name in archive.names if "__MACOSX" not in name}
        for number, name in enumerate(each for each in members if each.endswith(".shp")):
            parts = {}
            for suffix in _NEEDED + _OPTIONAL:
                if member := members.get(name.removesuffix(".shp") + suffix):
                    parts[suffix] = folder / f"{number}{suffix}"
                    parts[suffix].write_bytes(archive.read(member))
            stem = PurePosixPath(members[name]).stem
            found[members[name] if stem in found else stem] = parts
        if not found:
            raise InputError("it holds no Shapefile. Unpack it, and name the map within.")
    return found


def _require_plain_geopackage(path: Path, file: MapFile) -> None:
    """A virtual table can open any other file."""
    if not _header(path).startswith(_SQLITE):
        raise ValueError("it is no SQLite database")
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        for name, statement in database.execute("SELECT name, sql FROM sqlite_master"):
            if statement and not _PLAIN_STATEMENT.match(statement):
                raise InputError(
                    f"{file.subject} has the virtual table '{name:.60}', which is not read. "
                    "Save its layers as a new GeoPackage."
                )
        query = "SELECT table_name FROM gpkg_contents WHERE data_type = '2d-gridded-coverage'"
        for (name,) in database.execute(query):
            if name.lower() not in file.ignored:
                raise InputError(
                    f"{file.subject} has the raster '{name:.60}', which is not read. "
                    "Export that as GeoTIFF, and name it under 'ignore'."
                )


def _read_tables(tables: list[OgrTable], format_name: str, file: MapFile) -> VectorMap:
    """Of a large table, only the part near the mission."""
    is_named = len(tables) > 1
    tables = [table for table in tables if table.name.lower() not in file.ignored]
    crs = _common_system(tables, file)
    source = VectorMap(format_name, [], crs)
    is_cut = [table.length > LARGE and _may_be_cut(table) for table in tables]
    if any(is_cut):
        extent = span_of(
            np.vstack([t.extent for t, cut in zip(tables, is_cut, strict=True) if cut])
        )
        if part := vector_part(file, crs, extent):
            source.part, source.extent = part, extent
    for table, cut in zip(tables, is_cut, strict=True):
        window = source.part.window if cut and source.part else None
        for feature in read_features(table, file, window, table.name if is_named else ""):
            feature.parts[:] = shapely.force_2d(feature.parts)
            source.features.append(feature)
    return source


def _common_system(tables: list[OgrTable], file: MapFile) -> str | None:
    if file.crs or not tables:
        return file.crs
    for table in tables:
        if table.crs is None or _NO_SYSTEM.search(table.crs):
            raise InputError(
                f"{file.subject} names no coordinate system. Put a Shapefile's .prj file beside "
                "it, or give the map its 'crs', such as EPSG:4326."
            )
        if parse_system(table.crs, file.subject)[0] != parse_system(tables[0].crs, file.subject)[0]:
            raise InputError(
                f"{file.subject} has the layers '{tables[0].name:.60}' and '{table.name:.60}' in "
                "different coordinate systems. List it twice, each time with one under 'ignore'."
            )
    return tables[0].crs


def _may_be_cut(table: OgrTable) -> bool:
    """Not if a feature may bind from afar: by its own radius or clearance, or as a fence."""
    if REACHES.among(dict.fromkeys(table.fields)):
        return False
    fields = [field for field in table.fields if field.lower() in words.ZONE_KEYS]
    values = distinct_values(table, fields) if fields else set()
    zones = {words.ZONES.get(squeezed(str(value))) for value in values}
    return not zones & {words.KEEP_IN, words.GEOFENCE}
