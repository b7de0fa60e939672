"""Tables of features through GDAL.

pyogrio cannot limit GDAL to one driver. So each caller first makes sure that the file begins as its
format must, which no other driver takes for its own.
"""

import shutil
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import MapFile, damage_reported, maps_extra, require_sensible
from skeinway.formats.maps.vector.features import Feature, make_feature

MAX_FEATURES = 1_000_000
"""That are read from one map."""

_MULTIPOINT = 4
"""Shapely's first type of geometry that has parts."""


class OgrTable(NamedTuple):
    path: Path
    position: int
    """Among the layers of its file."""
    name: str
    crs: str | None
    length: int
    extent: Floats
    """(2, 2)."""
    fields: list[str]


@contextmanager
def gdal_session(file: MapFile, format_name: str) -> Iterator[Path]:
    """A folder for copies. Within it, GDAL's faults are errors that name the map."""
    with maps_extra(file):
        import pyogrio  # noqa: F401
    with (
        tempfile.TemporaryDirectory() as folder,
        damage_reported(file.subject, format_name),
        warnings.catch_warnings(action="ignore"),
    ):
        yield Path(folder)


def plain_path(paths: Sequence[Path], folder: Path) -> Path:
    """The first of some files, or its copy where pyogrio would read its name as an address."""
    from pyogrio.util import vsi_path

    if vsi_path(whole := paths[0].absolute()) == str(whole) and not str(whole).startswith("/vsi"):
        return whole
    for path in paths:
        shutil.copyfile(path, folder / f"map{path.suffix}")
    return folder / f"map{paths[0].suffix}"


def tables_in(path: Path, driver: str) -> list[OgrTable]:
    """Those that have geometry and are not empty."""
    import pyogrio

    tables = []
    for position, (name, geometry) in enumerate(pyogrio.list_layers(path)):
        if geometry is None:
            continue
        info = pyogrio.read_info(path, position, force_feature_count=True, force_total_bounds=True)
        if info["driver"] != driver:
            raise ValueError(f"GDAL takes it for {info['driver']}")
        if info["features"]:
            extent = np.reshape(info["total_bounds"] or [np.nan] * 4, (2, 2))
            fields = list(info["fields"])
            tables.append(
                OgrTable(path, position, name, info["crs"], info["features"], extent, fields)
            )
    return tables


def distinct_values(table: OgrTable, fields: list[str]) -> set[Any]:
    from pyogrio.raw import read

    columns = read(table.path, table.position, columns=fields, read_geometry=False)[3]
    return {value for column in columns for value in set(column.tolist())}


def read_features(
    table: OgrTable, file: MapFile, window: Floats | None = None, layer: str = ""
) -> list[Feature]:
    """Those that touch a window, (2, 2), or all. Their shapes keep their z."""
    from pyogrio.raw import read

    box = None if window is None else tuple(window.ravel())
    if window is None and table.length > MAX_FEATURES:
        raise _too_many(file)
    meta, ids, blobs, columns = read(
        table.path,
        table.position,
        bbox=box,
        max_features=MAX_FEATURES + 1,
        return_fids=True,
        datetime_as_string=True,
    )
    if len(blobs) > MAX_FEATURES:
        raise _too_many(file)
    shapes = shapely.from_wkb(blobs, on_invalid="fix")
    if (is_lost := shapely.is_missing(shapes) & blobs.astype(np.bool_)).any():
        raise ValueError(f"feature {ids[is_lost.argmax()]} has a broken geometry")
    require_sensible(shapely.get_coordinates(shapes), file.subject)
    rows = zip(ids.tolist(), _simple_parts(shapes), *(c.tolist() for c in columns), strict=True)
    return [
        make_feature(parts, dict(zip(meta["fields"], map(_plain, row), strict=True)), number, layer)
        for number, parts, *row in rows
    ]


def _plain(value: Any) -> Any:
    return ";".join(map(str, value)) if isinstance(value, np.ndarray) else value


def _too_many(file: MapFile) -> InputError:
    return InputError(
        f"{file.subject} has over {MAX_FEATURES:,} features to read. Give the mission smaller "
        "'bounds', or cut out the site."
    )


def _simple_parts(shapes: Any) -> list[list[BaseGeometry]]:
    """The points, lines and polygons of each shape."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    while (shapely.get_type_id(parts) >= _MULTIPOINT).any():
        parts, within = shapely.get_parts(parts, return_index=True)
        owners = owners[within]
    found: list[list[BaseGeometry]] = [[] for _ in shapes]
    is_kept = ~shapely.is_empty(parts)
    for part, owner in zip(parts[is_kept], owners[is_kept].tolist(), strict=True):
        found[owner].append(part)
    return found
