"""The floor, the top and the radius of a zone, with their units and vertical references.

Messages continue a sentence about the zone.
"""

import math
import re
from typing import NamedTuple

from skeinway.core.errors import InputError
from skeinway.formats.maps.vector.features import Tags
from skeinway.formats.maps.vector.heights import HEIGHT_UNITS, NO_KEY, Settings, VerticalLimits
from skeinway.formats.maps.vector.lengths import (
    ELLIPSOID,
    FOOT,
    GROUND,
    REFERENCES,
    SEA,
    UNITS,
    Keys,
    Stated,
    Units,
    read_length,
    squeezed,
    unit_under,
)

RADII = Keys("radius")
AIRSPACE_LIMITS = Keys("ceiling upper lower maxalt(?:itude)? minalt(?:itude)?")
"""Keys that only a zone has."""

_FLOORS = Keys("floor bottom lower minheight minalt(?:itude)? altmin altitudemin")
_TOPS = Keys("top ceiling upper height maxheight maxalt(?:itude)? altmax altitudemax heightlimit")
_BUFFERS = Keys("buffer")
_CLEARANCES = Keys("clearance")
_ANY_UNITS = Keys("units? uom")
_RADIUS_UNITS = Keys("radiusunits? radiusuom")
_OF_A_REFERENCE = "(?:vertical|limit)?(?:reference|ref|datum|code)"
_OF_A_UNIT = "(?:limit)?(?:units?|uom)"
_ANY_REFERENCES = Keys("(?:vertical|height|altitude|alt)(?:reference|ref|datum)")
_BARE_REFERENCE_KEYS = ("reference", "datum")
_SEA_WORDS = ("amsl", "msl")
_UNLIMITED = ("unl", "unltd", "unlimited")
_LIMIT_WORD = re.compile(r"alt|heigh|ceil|floor|upper|lower|limit|elev|agl|msl|^top|^max|^z_?max")
_GEOID = (-107.0, 86.0)
"""The least and the greatest height of the sea above the WGS 84 ellipsoid, in metres."""
_FACILITY_KEYS = ("map_eff", "apt1_faaid", "apt1_laanc", "apt1_name")


class _Side(NamedTuple):
    limits: Keys
    units: Keys
    references: Keys


_LOWER, _UPPER = (
    _Side(keys, Keys(f"(?:{stems}){_OF_A_UNIT}"), Keys(f"(?:{stems}){_OF_A_REFERENCE}"))
    for keys, stems in ((_FLOORS, "floor|bottom|lower"), (_TOPS, "top|ceiling|upper"))
)


def is_facility_cell(tags: Tags) -> bool:
    """Whether it has a field that only the FAA's UAS Facility Maps have."""
    return "ceiling" in tags and any(key in tags for key in _FACILITY_KEYS)


def may_be_facility_cell(tags: Tags) -> bool:
    """Whether it has a ceiling and a unit as the FAA writes them, and no floor."""
    return "ceiling" in tags and tags.get("unit") == "Feet" and not _FLOORS.among(tags)


def facility_limits(tags: Tags, *, is_keep_in: bool) -> VerticalLimits:
    """The cell's ceiling is the most that may be flown, in feet above the ground."""
    ceiling = read_length("ceiling", tags["ceiling"], unit_under(tags, _ANY_UNITS) or (FOOT,))
    most = max(min(_readable(ceiling, tags)), 0.0)
    return VerticalLimits(0.0, most) if is_keep_in else VerticalLimits(most, math.inf)


def zone_limits(tags: Tags, settings: Settings, *, is_keep_in: bool) -> VerticalLimits:
    """Of several floors or tops, the strictest."""
    floors, tops = (_heights(tags, settings, side) for side in (_LOWER, _UPPER))
    if is_keep_in:
        _refuse_unread(tags, settings)
    elif 0.0 in tops[GROUND]:  # It may mean no data, or no flight above 0. Both block all.
        tops[GROUND].append(math.inf)
    lower, upper = (max, min) if is_keep_in else (min, max)
    floor, floor_amsl = (lower(floors[each], default=math.nan) for each in (GROUND, SEA))
    top, top_amsl = (upper(tops[each], default=math.nan) for each in (GROUND, SEA))
    for low, high in ((floor, top), (floor_amsl, top_amsl)):
        if low > high or low == high != 0:
            raise InputError(f"has its floor at {low:g} m, which is not below its top.")
    floor = max(floor, 0.0) if floors[GROUND] else floor if floors[SEA] else 0.0
    return VerticalLimits(
        floor, top if tops[GROUND] or tops[SEA] else math.inf, floor_amsl, top_amsl
    )


def _heights(tags: Tags, settings: Settings, side: _Side) -> dict[str, list[float]]:
    """Every reading of one side's limits, above the GROUND and above the SEA."""
    units = unit_under(tags, side.units) or unit_under(tags, HEIGHT_UNITS)
    units = units or unit_under(tags, _ANY_UNITS) or settings.units + _named_units(tags, FOOT)
    stated = side.limits.read(tags, units)
    stated += settings.chosen_key(tags, units) if side is _UPPER else []
    found: dict[str, list[float]] = {GROUND: [], SEA: []}
    for each in stated:
        if side is _UPPER and squeezed(str(tags[each.key])) in _UNLIMITED:
            found[GROUND].append(math.inf)
            continue
        metres = _readable(each, tags)
        if max(units) > 1.0 and any(metres) and each not in side.limits.read(tags, (1.0,)):
            raise InputError(
                f"has the {each.key} {tags[each.key]!r:.40} in a unit for distances. "
                f"Write the unit with the height, such as '120 m' or '400 ft'."
            )
        reference = each.reference or _reference(tags, side)
        if reference is None:
            is_unsure = any(squeezed(str(value)) in _SEA_WORDS for value in tags.values())
            found[SEA] += metres if is_unsure and any(metres) else ()
            reference = GROUND
        if reference == ELLIPSOID:
            settings.assumptions["ellipsoidal_limits"] += 1
            found[SEA] += [height - geoid for height in metres for geoid in _GEOID]
        elif reference == GROUND and side is _UPPER and min(metres) < 0:
            raise InputError(f"has the {each.key} {tags[each.key]!r:.40}, below the ground.")
        else:
            found[reference] += metres
    return found


def _reference(tags: Tags, side: _Side) -> str | None:
    bare = [key for key in _BARE_REFERENCE_KEYS if squeezed(str(tags.get(key))) in REFERENCES]
    bare = [key for key in bare if REFERENCES[squeezed(str(tags[key]))] != ELLIPSOID]
    for key in side.references.among(tags) or _ANY_REFERENCES.among(tags) or bare:
        if (word := squeezed(str(tags[key]))) not in REFERENCES:
            raise InputError(
                f"has the {key} {tags[key]!r:.40}, which cannot be used. "
                "Give its limits above the ground (AGL) or the sea (AMSL)."
            )
        return REFERENCES[word]
    return None


def _named_units(tags: Tags, most: float = math.inf) -> Units:
    """Those that stand alone under any key. Each may be the unit of a bare number."""
    words = (value.strip().lower() for value in tags.values() if isinstance(value, str))
    return tuple(UNITS[word] for word in words if word in UNITS and UNITS[word] <= most)


def _readable(stated: Stated, tags: Tags) -> tuple[float, ...]:
    if not stated.metres or not all(map(math.isfinite, stated.metres)):
        raise InputError(
            f"has the {stated.key} {tags[stated.key]!r:.40}. "
            "Write it in metres or with its unit, such as 30, '100 ft' or '1500 ft AMSL'."
        )
    return stated.metres


def _refuse_unread(tags: Tags, settings: Settings) -> None:
    """A limit that is not read only makes a no-fly zone larger, but it would open a fence."""
    if settings.file.height_key is not None:
        return
    read = _FLOORS.among(tags) + _TOPS.among(tags)
    for key in tags:
        is_suspect = key not in read and _LIMIT_WORD.search(key)
        if is_suspect and re.match(r"\s*(fl ?)?\d", str(tags[key]).lower()):
            raise InputError(
                f"has the {key:.60} {tags[key]!r:.40}, which is not read. If that is its top, give "
                f"the map 'height_key: {key:.60}'. If not, give 'height_key: {NO_KEY}'."
            )


def radius_of(tags: Tags, settings: Settings, *, is_keep_in: bool = False) -> float:
    """Metres round its shape that belong to it; 0 if none are stated."""
    keys = [RADII] if is_keep_in else [RADII, _BUFFERS]
    if not any(each.among(tags) for each in keys):
        return 0.0
    units = unit_under(tags, _RADIUS_UNITS) or unit_under(tags, _ANY_UNITS)
    # The unit of heights need not be that of distances.
    units = units or (1.0, *settings.units, *_named_units(tags))
    stated = [found for each in keys for found in each.read(tags, units)]
    return (min if is_keep_in else max)(m for each in stated for m in _not_negative(each, tags))


def clearance_of(tags: Tags) -> float | None:
    """In metres, unless the value names another unit."""
    stated = _CLEARANCES.read(tags, (1.0,))
    return max((m for each in stated for m in _not_negative(each, tags)), default=None)


def _not_negative(stated: Stated, tags: Tags) -> tuple[float, ...]:
    if min(metres := _readable(stated, tags)) < 0:
        raise InputError(f"has the {stated.key} {tags[stated.key]!r:.40}, which is below 0.")
    return metres
