"""Point clouds as maps: PCD, and what LAS and PLY share with it."""

import io
import re
import struct
import warnings
from collections import Counter

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, as_utf8, read_bytes
from skeinway.formats.maps.area import UNNAMED_REACH
from skeinway.formats.maps.layer import (
    LOCAL,
    Layer,
    MapFile,
    Points,
    damage_reported,
    maps_extra,
    require_few,
    require_sensible,
    upright,
)

MAX_BYTES = 1024 * MEGABYTE
MAX_POINTS = 30_000_000

_GROUND, _WATER = 2, 9
_WIRES = (13, 14, 15, 16)
"""Guard wires, conductors, the towers that hold them, and their insulators."""
_DATA_LINE = re.compile(rb"^DATA[ \t]+\w+[ \t\r]*\n", re.MULTILINE)
_LONGEST_HEADER = 1 << 16
_MOST_VALUES = 4096


def require_few_points(count: int, file: MapFile) -> None:
    remedy = "Crop it to where you fly, or split it into tiles."
    require_few(count, MAX_POINTS, "points", file.subject, remedy)


def cloud_layer(
    file: MapFile, positions: Floats, up: str | None = None, classes: Ints | None = None
) -> Layer:
    """Points, (n, 3), that are not finite are returns that a scanner missed.

    `up` is what the format says, and `classes` are those of LAS.
    """
    is_kept = np.isfinite(positions).all(axis=1)
    if not is_kept.any():
        raise InputError(f"{file.subject} has no points.")
    kept = positions[is_kept]
    require_sensible(kept, file.subject)
    classes = np.zeros(len(kept), np.int64) if classes is None else classes[is_kept]
    is_water, is_wire = classes == _WATER, np.isin(classes, _WIRES)
    is_ground = (classes == _GROUND) | is_water | ((file.kind == "terrain") & ~is_wire)
    points = Points(
        upright(kept, file.up or up or up_axis(file, kept)), is_ground, is_water, is_wire
    )
    counts = {"ground points": is_ground, "water points": is_water, "wire points": is_wire}
    return Layer(
        kind="surface" if file.kind in (None, "solid") else file.kind,
        counts={"points": len(kept)} | {name: int(flags.sum()) for name, flags in counts.items()},
        points=points,
        assumptions=+Counter(noise_points=len(positions) - len(points.positions)),
    )


def read_pcd(file: MapFile) -> Layer:
    with maps_extra(file):
        from pypcd4 import MetaData, PointCloud
    data = as_utf8(read_bytes(file.path, "map", MAX_BYTES), file.subject)
    if not (last := _DATA_LINE.search(data, endpos=_LONGEST_HEADER)):
        raise InputError(f"{file.subject} is not PCD: its header has no DATA line.")
    with damage_reported(file.subject, "PCD"), warnings.catch_warnings(action="ignore"):
        lines = data[: last.end()].decode().splitlines()
        header = MetaData.parse_header([line.strip() for line in lines])
        require_few_points(header.points, file)
        if not {"x", "y", "z"} <= set(header.fields) or sum(header.count) > _MOST_VALUES:
            raise InputError(f"{file.subject} needs the fields x, y and z, and few others.")
        body = data[last.end() :]
        if header.data.value == "ascii":  # pypcd4 takes only single spaces between values.
            starts = dict(zip(header.fields, np.cumsum([0, *header.count]).tolist(), strict=False))
            positions = np.loadtxt(io.BytesIO(body), usecols=[starts[a] for a in "xyz"], ndmin=2)
        else:
            size = header.points * header.build_dtype().itemsize
            stored = (
                len(body) if header.data.value == "binary" else struct.unpack("<4xI", body[:8])[0]
            )
            if not size <= stored <= 2 * MAX_BYTES:
                raise InputError(f"{file.subject} is cut short, or its header is wrong.")
            cloud = PointCloud.from_fileobj(io.BytesIO(header.compose_header().encode() + body))
            positions = cloud.numpy(("x", "y", "z")).astype(np.float64).reshape(-1, 3)
    if len(positions) != header.points:
        raise InputError(
            f"{file.subject} has {len(positions):,} points, but its header says {header.points:,}."
        )
    return cloud_layer(file, positions)


def up_axis(file: MapFile, points: Floats) -> str:
    """For finite points, (..., 3). In a map's system y is a northing, which no height can be."""
    if file.up is not None:
        return file.up
    is_northing = np.abs(points[..., 1]).min() * (file.scale or 1.0) > UNNAMED_REACH
    if is_northing or file.crs not in (None, LOCAL):
        return "z"
    flat = points.reshape(-1, 3)
    y, z = (f"from {axis.min():.6g} to {axis.max():.6g}" for axis in flat.T[1:])
    raise InputError(
        f"{file.subject} does not say which axis is up. Its y runs {y}, and its z {z}. "
        "Give 'up: y' or 'up: z'."
    )
