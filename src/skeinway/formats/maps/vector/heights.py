"""How high a building or an obstacle is, by what its tags state. Nothing is estimated."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import MapFile
from skeinway.formats.maps.vector.features import Tags
from skeinway.formats.maps.vector.lengths import (
    ELLIPSOID,
    SEA,
    UNITS,
    Keys,
    Stated,
    Units,
    read_length,
    unit_under,
)

HEIGHTS = Keys("height buildingheight renderheight estheight measuredheight averageheight")
FLOORS = Keys("buildinglevels buildingl levels floors numfloors storeysaboveground storeys stories")
HEIGHT_UNITS = Keys("heightunits? heightuom verticalunits? altitudeunits? altunits? uomdimensions")
NO_KEY = "none"
"""As a `height_key`: the keys that are not read hold no height."""

_BASES = Keys("minheight buildingminheight renderminheight")
_ROOFS = Keys("roofheight")
_ROOF_FLOORS = Keys("rooflevels")
_ANY_UNIT_KEYS = ("unit", "units", "uom")
_LOWEST_FLOOR, _ROUNDING = 2.5, 0.5
"""Metres. A height under so much a floor, less the rounding, contradicts the floor count."""
_HEIGHT_WORD = re.compile(
    r"heigh|hg?h?t($|_)|hgt|h(oe|ö|o)he|hauteur|altura|altezza|hoogte|wysok|vyska|korkeus|h[öø]jd"
    r"|^h($|_)|agl($|_)"
)
_LEVEL_WORD = re.compile(
    r"elev|alti|^alt($|_)|^z($|_)|_z$|z_?m[ae]|max_?z|roof|^top|floor|stor[ie]"
)
_NO_TOP = re.compile(
    r"^maxheight|^(source|note|check_date|kerb|step|floor|capacity)[:_]?h|[:_](source|date|acc)"
    r"|^(source|roof|addr|seamark):|^ground|^base|min|under|below|accura|confid"
)


@dataclass(frozen=True)
class Settings:
    """What holds for all features of one map."""

    file: MapFile
    units: Units
    assumptions: Counter[str]
    tags_buildings: bool
    """Whether the map marks its buildings with the key `building`."""

    def chosen_key(self, tags: Tags, units: Units) -> list[Stated]:
        """What stands under the map's `height_key`."""
        key = (self.file.height_key or "").strip().lower()
        suffixes = re.split(r"[\W_]", key)[1:]
        return [read_length(key, tags[key], units, suffixes)] if key in tags else []


class VerticalLimits(NamedTuple):
    """Metres above the ground and above the sea, as in a `Zone`. NaN is none."""

    floor: float
    top: float
    floor_amsl: float = math.nan
    top_amsl: float = math.nan


def states_height(tags: Tags, settings: Settings, *, is_osm: bool) -> bool:
    """Whether anything says that it stands above the ground."""
    stated = HEIGHTS.read(tags, (1.0,)) + settings.chosen_key(tags, (1.0,))
    if any(max(each.metres, default=1.0) > 0 for each in stated):
        return True
    return not is_osm and bool(_unread(tags, settings, _is_height_key))


def floor_count(tags: Tags) -> float:
    """0 for none. One that cannot be read is endless."""
    counts = [max(each.metres, default=math.inf) for each in FLOORS.read(tags, (1.0,))]
    return max([0.0, *counts])


def building_heights(tags: Tags, settings: Settings) -> VerticalLimits:
    """Messages continue a sentence about the building."""
    file, stated, floors = settings.file, stated_heights(tags, settings), floor_count(tags)
    if floors and file.floor_height is not None:
        if stated is None:
            _refuse_unread(tags, settings, "floor_height")
        top = _height_of_floors(tags, floors, file.floor_height)
        if stated is not None and top <= stated.top:
            return stated
        settings.assumptions["heights_from_floors"] += 1
        return (stated or VerticalLimits(0.0, top))._replace(top=top)
    if stated is not None:
        if math.isfinite(floors) and stated.top < floors * _LOWEST_FLOOR - _ROUNDING:
            return _endless(settings, "contradicted_heights")
        return stated
    if not floors and file.default_height is not None:
        _refuse_unread(tags, settings, "default_height")
        settings.assumptions["default_heights"] += 1
        return VerticalLimits(0.0, file.default_height)
    for key in _unread(tags, settings, _is_height_key):
        settings.assumptions[f"unread_key:{key:.60}"] += 1
    return _endless(settings, "floor_counts_only" if floors else "infinite_heights")


def stated_heights(tags: Tags, settings: Settings) -> VerticalLimits | None:
    """The greatest stated height, or None. Zero and negative numbers stand for no data.

    It is endless where one that cannot be read, or an unread key, may be greater.
    """
    units = _units(tags, settings)
    stated = settings.chosen_key(tags, units)
    stated += [each for each in HEIGHTS.read(tags, units) if each.key != settings.file.height_key]
    if not all(each.metres and each.reference != ELLIPSOID for each in stated):
        return _endless(settings, "unreadable_heights")
    if not (stated := [each for each in stated if max(each.metres) > 0]):
        return None
    top, top_amsl = (
        max((max(s.metres) for s in stated if (s.reference == SEA) == amsl), default=math.nan)
        for amsl in (False, True)
    )
    for key, value in _unread(tags, settings, _is_height_key).items():
        if value > top:
            return _endless(settings, f"unread_key:{key:.60}")
    bases = [
        min(each.metres, default=0.0) if each.reference not in (SEA, ELLIPSOID) else 0.0
        for each in _BASES.read(tags, units)
    ]
    base = max(min(bases, default=0.0), 0.0)
    if "sources" in tags:  # Overture's schema measures a part from its lowest point.
        top += base
    return VerticalLimits(base if base < top else 0.0, top, top_amsl=top_amsl)


def _units(tags: Tags, settings: Settings) -> Units:
    """A plain `unit` that is no length counts flats or numbers a door."""
    named = [UNITS.get(str(tags[key]).strip().lower()) for key in _ANY_UNIT_KEYS if key in tags]
    small = tuple(unit for unit in named if unit is not None and unit <= 1.0)
    return unit_under(tags, HEIGHT_UNITS) or small or settings.units


def _height_of_floors(tags: Tags, floors: float, floor_height: float) -> float:
    """The roof counts as one more floor, or as what is stated of it if that is more."""
    roofs = _ROOFS.read(tags, (1.0,)) + _ROOF_FLOORS.read(tags, (floor_height,))
    return floors * floor_height + max([floor_height, *(m for each in roofs for m in each.metres)])


def _endless(settings: Settings, cause: str) -> VerticalLimits:
    settings.assumptions[cause] += 1
    return VerticalLimits(0.0, math.inf)


@lru_cache(maxsize=4096)
def _is_height_key(key: str) -> bool:
    is_read = any(
        keys.suffixes(key) is not None for keys in (HEIGHTS, FLOORS, _ROOFS, _ROOF_FLOORS)
    )
    return bool(_HEIGHT_WORD.search(key)) and not _NO_TOP.search(key) and not is_read


@lru_cache(maxsize=4096)
def _may_give_height(key: str) -> bool:
    """It may also be the roof's elevation, or a count of floors."""
    is_read = any(keys.suffixes(key) is not None for keys in (FLOORS, _ROOF_FLOORS))
    return _is_height_key(key) or bool(
        _LEVEL_WORD.search(key) and not _NO_TOP.search(key) and not is_read
    )


def _unread(tags: Tags, settings: Settings, is_suspect: Callable[[str], bool]) -> dict[str, float]:
    """Numbers above 0 under keys that are not read. A user who names the key has seen them."""
    if settings.file.height_key is not None:
        return {}
    found = (read_length(key, tags[key], settings.units) for key in filter(is_suspect, tags))
    return {each.key: most for each in found if (most := max(each.metres, default=0.0)) > 0}


def _refuse_unread(tags: Tags, settings: Settings, option: str) -> None:
    for key in _unread(tags, settings, _may_give_height):
        raise InputError(
            f"has the {key:.60} {tags[key]!r:.40}, which is not read, and which '{option}' would "
            f"replace. If that is its height, give the map 'height_key: {key:.60}' and, unless it "
            f"is in metres, 'height_unit: ft'. If not, give 'height_key: {NO_KEY}'."
        )
