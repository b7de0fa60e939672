"""Lists of boxes: Udacity's `colliders.csv`, and the worlds of motion-planning courses."""

import math
import re

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, suggestion
from skeinway.core.flights.flight import Location
from skeinway.formats.io.csv_text import Row, is_number, read_rows
from skeinway.formats.io.files import MEGABYTE, decode_text, read_bytes
from skeinway.formats.maps.layer import Layer, MapFile, require_sensible
from skeinway.world.obstacles import Box

MAX_BYTES = 32 * MEGABYTE

_COLUMNS = ("posX", "posY", "posZ", "halfSizeX", "halfSizeY", "halfSizeZ")
_ORIGIN = re.compile(r"lat0\s+([+-]?\d+[.,]?\d*)\s+lon0\s+([+-]?\d+[.,]?\d*)", re.IGNORECASE)
_EAST_NORTH_UP = [1, 0, 2]
_KEYWORDS = ("boundary", "block")


def read_colliders(file: MapFile) -> Layer:
    """Centres and half sizes along north, east and up, after a line with the origin."""
    path, subject = file.path, file.subject
    table = read_rows(read_bytes(path, "map", MAX_BYTES), subject)
    rows, origin, titles = table.rows, None, []
    for index, row in enumerate(table.rows):
        if "posx" in (titles := [cell.lower() for cell in row.cells]):
            rows = rows[index:]
            break
        if any(cell.startswith("lat0") for cell in titles):
            origin = _origin(row, subject)
    if not all(name.lower() in titles for name in _COLUMNS) or len(rows) < 2:
        raise InputError(
            f"{subject} is not a list of boxes. It needs a line with the titles "
            f"{', '.join(_COLUMNS)}, and then a line for each box."
        )
    for row in (row for row in rows[1:] if len(row.cells) > len(titles)):
        raise InputError(f"{subject}, line {row.line}, has more cells than there are titles.")
    values = table.numbers(rows[1:], [titles.index(name.lower()) for name in _COLUMNS])
    require_sensible(values, subject)
    centres, halves = values[:, _EAST_NORTH_UP], values[:, 3:][:, _EAST_NORTH_UP]
    lower, upper = centres - halves, centres + halves
    boxes = [
        Box(tuple(low), tuple(high), f"the box on line {row.line} of {path.name}")
        for low, high, row in zip(lower.tolist(), upper.tolist(), rows[1:], strict=True)
    ]
    extent = np.array([[*lower.min(axis=0)[:2], 0.0], [*upper.max(axis=0)[:2], math.inf]])
    return Layer("boxes", {"boxes": len(boxes)}, extent=extent, origin=origin, boxes=list(boxes))


def _origin(row: Row, subject: str) -> Location:
    if match := _ORIGIN.fullmatch(re.sub(r",\s+", " ", " ".join(row.cells).strip())):
        lat, lon = (float(degrees.replace(",", ".")) for degrees in match.groups())
        if abs(lat) <= 90.0 and abs(lon) <= 180.0:
            return Location(lat, lon)
    raise InputError(
        f"{subject}, line {row.line}, should give the origin as 'lat0 37.79248, lon0 -122.39745'."
    )


def read_course_world(file: MapFile) -> Layer:
    """A `boundary` line and `block` lines, each with two corners and perhaps a colour."""
    path, subject = file.path, file.subject
    text = decode_text(read_bytes(path, "map", MAX_BYTES), subject)
    boundaries, boxes = [], []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (words := line.partition("#")[0].split()):
            continue
        where, keyword = f"{subject}, line {number},", words[0].lower()
        if keyword not in _KEYWORDS:
            raise InputError(
                f"{where} starts with '{words[0][:40]}'. {suggestion(keyword[:40], _KEYWORDS)}"
            )
        corners = _corners(words[1:], where)
        if keyword == "boundary":
            boundaries.append(corners)
        else:
            lower, upper = map(tuple, corners.tolist())
            boxes.append(Box(lower, upper, f"the block on line {number} of {path.name}"))
    if len(boundaries) != 1:
        raise InputError(f"{subject} needs one 'boundary' line, and has {len(boundaries)}.")
    return Layer("boxes", {"boxes": len(boxes)}, extent=boundaries[0], boxes=list(boxes))


def _corners(words: list[str], where: str) -> Floats:
    if len(words) in (6, 9) and all(map(is_number, words)):
        corners = np.reshape([float(word.replace(",", ".")) for word in words[:6]], (2, 3))
        if np.isfinite(corners).all() and (corners[0] <= corners[1]).all():
            return corners
    raise InputError(
        f"{where} needs the numbers xmin ymin zmin xmax ymax zmax, each minimum no greater than "
        "its maximum, and then perhaps r g b."
    )
