"""The height of a building, from the tags that map makers give it."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

FLOOR_HEIGHT = 4.0
ROOF_HEIGHT = 3.0
LOWEST_FLOOR = 2.5
"""What a floor counts beneath a raised part, where too much would open a way that is not there."""

_HEIGHT_KEYS = (
    "height",
    "building:height",
    "height_m",
    "render_height",
    "est_height",
    "measuredheight",
)
_FEET_KEYS = ("height_ft", "height_feet")
_BASE_KEYS = ("min_height", "minheight", "building:min_height", "render_min_height")
_BASE_FLOOR_KEYS = ("building:min_level", "min_level", "minlevel", "min_floor")
_ROOF_KEYS = ("roof:height", "roof_height", "roofheight")
_FLOOR_KEYS = (
    "building:levels",
    "building_levels",
    "levels",
    "floors",
    "num_floors",
    "storeysaboveground",
)
_ROOF_FLOOR_KEYS = ("roof:levels", "roof_levels", "rooflevels")

_FOOT, _INCH = 0.3048, 0.0254
# Three digits after a comma may be thousands or thousandths, so they do not match.
_LENGTH = re.compile(
    r"(?P<number>\d+,\d\d?|\d*\.?\d+(?:e[+-]?\d+)?) ?"
    r"(?:(?P<metres>m|meters?|metres?)|(?P<feet>ft|feet|foot|')(?: ?(?P<inches>\d+) ?(?:\"|in))?)?"
)
_LONGEST_TEXT = 100


def building_height(tags: Mapping[str, Any], default: float | None) -> tuple[float, list[str]]:
    """A height in metres, and the assumptions behind it. The keys of `tags` are in lower case."""
    if height := max(greatest(tags, _HEIGHT_KEYS), greatest(tags, _FEET_KEYS, _FOOT)):
        return height, []
    stated = any(tags.get(key) not in (None, "") for key in _HEIGHT_KEYS)
    assumptions = ["unreadable_heights"] if stated else []
    if floors := greatest(tags, _FLOOR_KEYS):
        # The roof's own allowance covers its first floor.
        floors += max(greatest(tags, _ROOF_FLOOR_KEYS) - 1.0, 0.0)
        roof = max(greatest(tags, _ROOF_KEYS), ROOF_HEIGHT)
        return floors * FLOOR_HEIGHT + roof, [*assumptions, "heights_from_floors"]
    if default is not None:
        return default, [*assumptions, "default_heights"]
    return math.inf, [*assumptions, "infinite_heights"]


def building_base(tags: Mapping[str, Any], top: float) -> tuple[float, list[str]]:
    """The height in metres at which a raised part begins, and the assumptions behind it."""
    if base := least(tags, _BASE_KEYS):
        return (base, []) if base < top else (0.0, ["unreadable_heights"])
    base = least(tags, _BASE_FLOOR_KEYS) * LOWEST_FLOOR
    return (base, ["bases_from_floors"]) if 0 < base < top else (0.0, [])


def greatest(tags: Mapping[str, Any], keys: tuple[str, ...], unit: float = 1.0) -> float:
    """The greatest value under any of the keys; 0 where none is readable."""
    return max(values(tags, keys, unit), default=0.0)


def least(tags: Mapping[str, Any], keys: tuple[str, ...]) -> float:
    return min(values(tags, keys), default=0.0)


def values(tags: Mapping[str, Any], keys: tuple[str, ...], unit: float = 1.0) -> list[float]:
    """What is readable under the keys. A number with no unit of its own has `unit` metres."""
    return [value for key in keys if key in tags for value in _read(str(tags[key]), unit)]


@lru_cache(maxsize=4096)
def _read(text: str, unit: float) -> tuple[float, ...]:
    """The lengths in metres or the counts in a list or a range; none if any is unreadable."""
    if len(text) > _LONGEST_TEXT:
        return ()
    found = []
    for part in re.split(r";|(?<=\d) ?- ?", " ".join(text.lower().split())):
        if (match := _LENGTH.fullmatch(part.strip())) is None:
            return ()
        value = float(match["number"].replace(",", "."))
        if match["feet"]:
            value = value * _FOOT + float(match["inches"] or 0) * _INCH
        found.append(value if match["feet"] or match["metres"] else value * unit)
    return tuple(found)
