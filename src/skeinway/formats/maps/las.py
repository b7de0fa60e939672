"""Airborne scans in LAS and LAZ."""

import io
from collections import Counter
from typing import Any

import numpy as np

from skeinway.core.errors import InputError
from skeinway.formats.io.files import read_bytes
from skeinway.formats.maps.layer import Layer, MapFile, damage_reported, maps_extra
from skeinway.formats.maps.pcd import MAX_BYTES, cloud_layer, require_few_points

_NOISE_CLASSES = (7, 18)
_CHUNK = 1_000_000
_RECORD_HEADER = 54
_UNITS = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
_LINEAR_UNITS, _VERTICAL_SYSTEM, _VERTICAL_UNITS = 3076, 4096, 4099
"""GeoTIFF keys."""


def read_las(file: MapFile) -> Layer:
    with maps_extra(file):
        import laspy
        import lazrs  # noqa: F401
    data = read_bytes(file.path, "map", MAX_BYTES)
    _require_room_for_records(data, file)
    with damage_reported(file.subject, "LAS"), laspy.open(io.BytesIO(data)) as reader:
        header = reader.header
        require_few_points(header.point_count, file)
        positions, kept_classes, count = [np.empty((0, 3))], [np.empty(0, np.uint8)], 0
        for chunk in reader.chunk_iterator(_CHUNK):
            classes, count = np.asarray(chunk.classification), count + len(chunk)
            is_kept = ~np.isin(classes, _NOISE_CLASSES) & ~np.asarray(chunk.withheld, np.bool_)
            positions.append(np.column_stack([chunk.x, chunk.y, chunk.z])[is_kept])
            kept_classes.append(classes[is_kept])
        if count != header.point_count:
            raise InputError(
                f"{file.subject} is cut short: it has {count:,} of {header.point_count:,} points."
            )
        crs, keys = None if file.crs else header.parse_crs(), _geotiff_keys(header)
        height_unit = _height_unit(keys)
    if not (crs or file.crs or file.scale) and _UNITS.get(keys.get(_LINEAR_UNITS, 0), 1.0) != 1.0:
        raise InputError(
            f"{file.subject} is in feet, in a coordinate system with no code. "
            "Give its 'crs', such as EPSG:2992, or 'scale: 0.3048'."
        )
    layer = cloud_layer(
        file, np.vstack(positions), "z", np.concatenate(kept_classes, dtype=np.int64)
    )
    layer.crs, layer.height_unit = crs.to_wkt() if crs else None, height_unit
    layer.assumptions += Counter(noise_points=count - sum(map(len, positions)))
    return layer


def _require_room_for_records(data: bytes, file: MapFile) -> None:
    """laspy reads as many variable-length records as the header says, though the file has ended."""
    records = int.from_bytes(data[100:104], "little")
    extended = int.from_bytes(data[243:247], "little") if data[24:26] >= b"\1\4" else 0
    if data.startswith(b"LASF") and _RECORD_HEADER * (records + extended) > len(data):
        raise InputError(f"{file.subject} is damaged: its header lists more than the file holds.")


def _geotiff_keys(header: Any) -> dict[int, int]:
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    return {key.id: key.value_offset for each in directories for key in each.geo_keys}


def _height_unit(keys: dict[int, int]) -> float | None:
    """laspy takes only the horizontal system from the keys."""
    from pyproj.crs import CRS
    from pyproj.database import get_codes

    if unit := _UNITS.get(keys.get(_VERTICAL_UNITS, 0)):
        return unit
    if (code := keys.get(_VERTICAL_SYSTEM)) and str(code) in get_codes("EPSG", "VERTICAL_CRS"):
        return CRS.from_epsg(code).axis_info[0].unit_conversion_factor
    return None
