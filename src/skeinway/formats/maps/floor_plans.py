"""Floor plans: ROS occupancy maps, plain images and Moving AI grids, with their walls raised."""

import io
import math
import re
import warnings
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, decode_text, located, read_bytes
from skeinway.formats.io.yaml import parse_yaml
from skeinway.formats.maps.layer import FLOOR_PLAN, Layer, MapFile, damage_reported, require_few
from skeinway.world.heightmaps.heightmap import MOST_CELLS, Cells

MAX_BYTES = 128 * MEGABYTE

_FREE, _OCCUPIED = 0.196, 0.65
"""The thresholds that ROS's map_saver writes."""
_UNEXPLORED = 205
"""The grey of what ROS has not seen. A `free_thresh` of 0.25, as is common, would call it free."""
_GRID_HEADER = re.compile(r"\s*type\s+\w+\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map\s", re.I)
_TOO_LARGE = "Crop it to where you fly, or save it coarser."
_OPEN_GROUND, _BLOCKED = b".GS", b"@OTW"

_Share = Annotated[float, Field(ge=0, le=1)]
_Finite = Annotated[float, Field(ge=-1e7, le=1e7)]


class _RosMap(BaseModel):
    image: str
    resolution: Annotated[_Finite, Field(gt=0)]
    origin: tuple[_Finite, _Finite, _Finite]
    """The x and y of the lower left corner, and the map's turn about it in radians."""
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def read_ros_map(file: MapFile) -> Layer:
    """The YAML file of map_server, and the image that it names."""
    document = parse_yaml(read_bytes(file.path, "map", MEGABYTE), file.subject)
    try:
        stated = _RosMap.model_validate(document if isinstance(document, dict) else {})
    except ValidationError as error:
        fault = error.errors()[0]
        key = "".join(f"'{key}': " for key in fault["loc"][:1])
        raise InputError(
            f"{file.subject} is not a ROS map ({key}{fault['msg'].lower()}). That has the keys "
            "image, resolution, origin, negate, occupied_thresh and free_thresh."
        ) from None
    darkest, lightest, is_opaque = _pixels(located(file.path.parent, stated.image))
    if stated.mode == "raw":  # The value is the occupancy in per cent, or else unknown.
        occupancy, is_known = lightest / 100, is_opaque & (lightest <= 100)
    elif stated.negate:
        occupancy, is_known = lightest / 255, is_opaque
    else:
        occupancy, is_known = 1 - darkest / 255, is_opaque & (darkest != _UNEXPLORED)
    is_wall = is_known & (occupancy >= stated.occupied_thresh)
    is_free = is_known & (occupancy <= stated.free_thresh) & ~is_wall
    x, y, yaw = stated.origin
    cos, sin = stated.resolution * math.cos(yaw), stated.resolution * math.sin(yaw)
    return _layer(file, is_free[::-1], is_wall[::-1], np.array([[cos, -sin, x], [sin, cos, y]]))


def read_plan_image(file: MapFile) -> Layer:
    """White is free, and the lower left corner is at x = y = 0."""
    darkest, _, is_opaque = _pixels(file.path)
    occupancy = np.where(is_opaque, 1 - darkest / 255, np.nan)[::-1]
    layer = _layer(file, occupancy <= _FREE, occupancy >= _OCCUPIED, np.eye(2, 3))
    layer.assumptions.update(["pixels_as_metres"] * (file.scale is None))
    return layer


def read_grid_map(file: MapFile) -> Layer:
    """A Moving AI `.map`. As in its scenarios, x is the column and y the row of a cell's centre."""
    text = decode_text(read_bytes(file.path, "map", MAX_BYTES), file.subject)
    if not (header := _GRID_HEADER.match(text)):
        raise InputError(
            f"{file.subject} is not a Moving AI grid, which starts with the lines 'type octile', "
            "'height ...', 'width ...' and 'map'."
        )
    (depth, width), rows = map(int, header.groups()), text[header.end() :].split()
    require_few(depth * width, MOST_CELLS, "cells", file.subject, _TOO_LARGE)
    if len(rows) != depth or not rows or any(len(row) != width for row in rows):
        raise InputError(f"{file.subject} does not have {depth} rows of {width} cells, as it says.")
    cells = np.frombuffer("".join(rows).encode("ascii", "replace"), np.uint8).reshape(depth, width)
    is_free, is_wall = np.isin(cells, list(_OPEN_GROUND)), np.isin(cells, list(_BLOCKED))
    for row, column in np.argwhere(~is_free & ~is_wall)[:1].tolist():
        raise InputError(
            f"{file.subject} has {rows[row][column]!r} in row {row + 1}. Free cells are "
            f"'{_OPEN_GROUND.decode()}', and blocked ones '{_BLOCKED.decode()}'."
        )
    return _layer(file, is_free, is_wall, np.array([[1.0, 0.0, -0.5], [0.0, 1.0, -0.5]]))


def _pixels(path: Path) -> tuple[Floats, Floats, Flags]:
    """Each pixel's darkest and lightest channel, of 255, and whether it is opaque."""
    data, subject = read_bytes(path, "map", MAX_BYTES), f"The map '{path}'"
    with damage_reported(subject, "PNG, PGM or BMP"), warnings.catch_warnings(action="ignore"):
        image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "PPM", "BMP"))
        require_few(image.width * image.height, MOST_CELLS, "cells", subject, _TOO_LARGE)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        pixels = np.asarray(image.convert("RGBA"))
    darkest, lightest = pixels[..., :3].min(axis=2), pixels[..., :3].max(axis=2)
    return darkest.astype(np.float64), lightest.astype(np.float64), pixels[..., 3] == 255


def _layer(file: MapFile, is_free: Flags, is_wall: Flags, placement: Floats) -> Layer:
    """What is neither free nor a wall is unknown. Walls of no stated height are endless."""
    if not is_free.any():
        raise InputError(f"{file.subject} has no free cell. In an image those are opaque white.")
    heights = np.select([is_free, is_wall], [0.0, file.height or np.inf], np.nan)
    counts = {"columns": heights.shape[1], "rows": len(heights), "wall cells": int(is_wall.sum())}
    layer = Layer(FLOOR_PLAN, counts, height_unit=1.0, raster=Cells(heights, placement))
    layer.assumptions.update(["endless_walls"] * (file.height is None))
    return layer
