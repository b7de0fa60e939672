"""The height of a building, from the tags that map makers give it."""

import math
import re
from collections.abc import Mapping
from typing import Any

FLOOR_HEIGHT = 4.0
ROOF_HEIGHT = 3.0

_HEIGHT_KEYS = ("height", "building:height", "height_m", "render_height", "est_height")
_FLOOR_KEYS = ("building:levels", "building_levels", "levels", "floors", "num_floors")
_ROOF_FLOOR_KEYS = ("roof:levels", "roof_levels", "rooflevels")

_FOOT, _INCH = 0.3048, 0.0254
# Three digits after a comma may be thousands or thousandths, so they do not match.
_LENGTH = re.compile(
    r"(?P<number>\d+,\d\d?|\d*\.?\d+(?:e[+-]?\d+)?) ?"
    r"(?:m|meters?|metres?|(?P<feet>ft|feet|foot|')(?: ?(?P<inches>\d+) ?(?:\"|in))?)?"
)
_LONGEST_TEXT = 100


def building_height(tags: Mapping[str, Any], default: float | None) -> tuple[float, list[str]]:
    """A height in metres, and the assumptions behind it. The keys of `tags` are in lower case."""
    if height := _greatest(tags, _HEIGHT_KEYS):
        return height, []
    stated = any(tags.get(key) not in (None, "") for key in _HEIGHT_KEYS)
    assumptions = ["unreadable_heights"] if stated else []
    if floors := _greatest(tags, _FLOOR_KEYS):
        # The roof's own allowance covers its first floor.
        floors += max(_greatest(tags, _ROOF_FLOOR_KEYS) - 1.0, 0.0)
        return floors * FLOOR_HEIGHT + ROOF_HEIGHT, [*assumptions, "heights_from_floors"]
    if default is not None:
        return default, [*assumptions, "default_heights"]
    return math.inf, [*assumptions, "infinite_heights"]


def _greatest(tags: Mapping[str, Any], keys: tuple[str, ...]) -> float:
    """The greatest value under any of the keys; 0 where none is readable."""
    return max((_read(str(tags[key])) for key in keys if key in tags), default=0.0)


def _read(text: str) -> float:
    """A length in metres or a count, the greatest of a list or a range; 0 if unreadable."""
    if len(text) > _LONGEST_TEXT:
        return 0.0
    parts = re.split(r";|(?<=\d) ?- ?", " ".join(text.lower().split()))
    greatest = 0.0
    for part in parts:
        match = _LENGTH.fullmatch(part.strip())
        if match is None:
            return 0.0
        value = float(match["number"].replace(",", "."))
        if match["feet"]:
            value = value * _FOOT + float(match["inches"] or 0) * _INCH
        greatest = max(greatest, value)
    return greatest
