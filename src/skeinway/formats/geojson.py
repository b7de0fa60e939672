"""Buildings, no-fly zones and keep-in fences in GeoJSON (RFC 7946)."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import shapely

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.cityjson import MAX_SURFACES, read_city
from skeinway.formats.files import MEGABYTE, read_bytes, refuse_many
from skeinway.formats.heights import building_base, building_height, values
from skeinway.formats.json import parse_json
from skeinway.formats.layers import DEGREES, Layer, MapFile, Zone

MAX_BYTES = 256 * MEGABYTE
BUILDINGS, NO_FLY, KEEP_IN = "buildings", "no-fly", "keep-in"

Ring: TypeAlias = list[Any]

_KINDS = {
    "nofly": NO_FLY,
    "noflyzone": NO_FLY,
    "keepout": NO_FLY,
    "keepin": KEEP_IN,
    "geofence": KEEP_IN,
}
_KIND_KEYS = ("kind", "type", "zone")
_WORD_KEYS = (*_KIND_KEYS, "name", "id", "@id", "osm_id", "tags")
_FLOOR_KEYS = ("floor", "bottom", "min_height")
_TOP_KEYS = ("top", "ceiling", "height")
_LONGEST_EDGE = 0.005
"""Degrees. An edge that is straight in degrees bends in metres, by under 1 cm on this length."""
_BAD_RING = "has a ring that is not a list of [longitude, latitude] in finite numbers."
_GEOMETRIES = (
    "Point",
    "MultiPoint",
    "LineString",
    "MultiLineString",
    "Polygon",
    "MultiPolygon",
    "GeometryCollection",
)


class _Part(NamedTuple):
    """A polygon or a circle of a feature."""

    rings: list[Ring]
    """The outline, then the holes. A circle has its centre as its outline."""
    kind: str
    floor: float
    top: float
    name: str
    clearance: float | None
    radius: float


def read_json_map(file: MapFile) -> Layer:
    """GeoJSON, or CityJSON, which has the same suffix."""
    document = _document(file)
    if isinstance(document, dict) and document.get("type") == "CityJSON":
        if file.kind is not None:
            raise InputError(f"{file.subject} is CityJSON, which takes no 'kind'.")
        return read_city(document, file)
    features, assumptions = _features(document, file.subject), Counter[str]()
    parts = _parts(features, file, assumptions)
    crs = file.crs or _crs(document.get("crs"), file.subject)
    zones: dict[str, list[Zone]] = {BUILDINGS: [], NO_FLY: [], KEEP_IN: []}
    for shape, part in zip(_shapes(parts, file.subject), parts, strict=True):
        if part.radius:
            shape = shapely.Point(shape.exterior.coords[0])
        elif part.kind != BUILDINGS and crs == DEGREES and _is_long(shape := _unwrapped(shape)):
            shape = shapely.segmentize(shape, _LONGEST_EDGE)
        zones[part.kind].append(Zone(shape, *part[2:]))
    names = {BUILDINGS: "footprints", NO_FLY: "no-fly zones", KEEP_IN: "keep-in zones"}
    return Layer(
        kind=", ".join(kind for kind in zones if zones[kind]),
        counts={"features": len(features)} | {names[k]: len(zones[k]) for k in zones if zones[k]},
        crs=crs,
        buildings=zones[BUILDINGS],
        no_fly=zones[NO_FLY],
        keep_in=[zones[KEEP_IN]] if zones[KEEP_IN] else [],
        assumptions=assumptions,
    )


def _document(file: MapFile) -> Any:
    data = read_bytes(file.path, "map", MAX_BYTES)
    refuse_many(data, b"]]", MAX_SURFACES, f"{file.subject} has too many surfaces")
    return parse_json(data, file.subject)


def _unwrapped(shape: shapely.Polygon) -> shapely.Polygon:
    """An outline across the date line, with longitudes past 180 so that its edges stay short."""
    west, _, east, _ = shape.bounds
    if not 180.0 < east - west <= 360.0:
        return shape
    outline = shapely.get_coordinates(shape.exterior)
    if np.abs(np.diff(outline[:, 0])).max() <= 180.0:
        return shape
    return shapely.transform(shape, lambda xy: np.column_stack([xy[:, 0] % 360.0, xy[:, 1]]))


def _is_long(shape: shapely.Polygon) -> bool:
    """Whether to cut its edges. A broken one would lose parts, and a vast one is not in degrees."""
    return _LONGEST_EDGE < shape.length < 720.0 and bool(shape.is_valid)


def _shapes(parts: list[_Part], subject: str) -> list[Any]:
    rings = [ring for part in parts for ring in part.rings]
    if (corners := _corners(rings)) is None:
        name = next(part.name for part in parts if _corners(part.rings) is None)
        raise InputError(f"{subject}: {name} {_BAD_RING}")
    outlines = shapely.linearrings(corners, indices=_owners(list(map(len, rings))))
    owners = _owners([len(part.rings) for part in parts])
    return list(np.asarray(shapely.polygons(np.asarray(outlines), indices=owners)))


def _corners(rings: list[Ring]) -> Floats | None:
    """(corner, 2), if all are pairs of finite numbers."""
    try:
        corners = np.array([position[:2] for ring in rings for position in ring], np.float64)
    except (TypeError, ValueError, KeyError, OverflowError):
        return None
    return corners if corners.shape[1:] == (2,) and np.isfinite(corners).all() else None


def _owners(counts: list[int]) -> Ints:
    return np.repeat(np.arange(len(counts)), counts)


def _features(document: Any, subject: str) -> list[Any]:
    match document:
        case {"type": "FeatureCollection", "features": list(features)}:
            return features
        case {"type": "Feature"}:
            return [document]
        case {"type": kind} if kind in _GEOMETRIES:
            return [{"geometry": document}]
    raise InputError(
        f"{subject} is not GeoJSON: it should hold a FeatureCollection with a list of 'features', "
        "a Feature or a geometry. Nor has it the 'type' CityJSON."
    )


def _parts(features: list[Any], file: MapFile, assumptions: Counter[str]) -> list[_Part]:
    parts: list[_Part] = []
    for number, feature in enumerate(features, start=1):
        if not isinstance(feature, dict) or "geometry" not in feature:
            raise InputError(
                f"{file.subject}: feature {number} is not an object with a 'geometry'."
            )
        tags = _tags(feature.get("properties"))
        kind = _kind(tags, file.kind, feature["geometry"])
        name = _name(feature, tags, number, kind)
        try:
            parts += _parts_of(feature["geometry"], tags, kind, name, file, assumptions)
        except InputError as error:
            raise InputError(f"{file.subject}: {name} {error}") from error
    if not parts:
        raise InputError(
            f"{file.subject} has no polygons among its {len(features)} features. "
            "Export the buildings as Polygon or MultiPolygon footprints."
        )
    return parts


def _parts_of(
    geometry: Any, tags: dict[str, Any], kind: str, name: str, file: MapFile, assumed: Counter[str]
) -> list[_Part]:
    """Messages continue a sentence about the feature."""
    radius = 0.0
    if kind != BUILDINGS and _is_point(geometry) and (radius := _length(tags, "radius") or 0.0):
        members = [[_ring([geometry.get("coordinates")])]]
    else:
        is_area = kind != BUILDINGS or "building" in tags or "building:part" in tags
        members = list(_polygons(geometry, is_area))
    polygons = [rings for rings in members if rings]
    if not polygons or len(polygons) < len(members):
        if kind != BUILDINGS:
            raise InputError("has no area. It needs a polygon, or a point with a 'radius'.")
        assumed["skipped_non_polygons"] += 1
    if not polygons:
        return []
    if kind == BUILDINGS:
        top, of_top = building_height(tags, file.default_height)
        floor, of_floor = building_base(tags, top)
        for assumption in of_top + of_floor:
            assumed[assumption] += 1
    else:
        lower, upper = (max, min) if kind == KEEP_IN else (min, max)
        floor = lower(values(tags, _FLOOR_KEYS), default=0.0)
        top = upper(filter(None, values(tags, _TOP_KEYS)), default=math.inf)
        for key in _FLOOR_KEYS + _TOP_KEYS:  # A limit that cannot be read is refused.
            _length(tags, key)
        if floor >= top:
            raise InputError(f"has its floor at {floor:g} m, which is not below its top.")
    clearance = _length(tags, "clearance")
    return [_Part(rings, kind, floor, top, name, clearance, radius) for rings in polygons]


def _is_point(geometry: Any) -> bool:
    return isinstance(geometry, dict) and geometry.get("type") == "Point"


def _kind(tags: dict[str, Any], default: str | None, geometry: Any) -> str:
    for key in _KIND_KEYS:
        if key in tags and (word := re.sub("[-_ ]", "", str(tags[key]).lower())) in _KINDS:
            # A "geofence" may keep drones in or out, so there the map's own kind decides.
            return NO_FLY if word == "geofence" and default == NO_FLY else _KINDS[word]
    kind = default or BUILDINGS
    return NO_FLY if kind == BUILDINGS and "radius" in tags and _is_point(geometry) else kind


def _length(tags: dict[str, Any], key: str) -> float | None:
    if tags.get(key, "") == "":
        return None
    if not (lengths := values(tags, (key,))) or not math.isfinite(max(lengths)):
        raise InputError(
            f"has the {key} {tags[key]!r:.40}. Write it in metres or feet, such as 30 or '100 ft'."
        )
    return max(lengths)


def _tags(properties: Any) -> dict[str, Any]:
    """A feature's properties and those nested under `tags`, with keys in lower case.

    A length that is given twice becomes a list, so that neither value is dropped unseen.
    """
    tags: dict[str, Any] = {}
    while isinstance(properties, dict):
        for written, value in properties.items():
            key = written.strip().lower()
            if key in tags and key not in _WORD_KEYS and tags[key] != "":
                value = tags[key] if value in (None, "", tags[key]) else f"{tags[key]};{value}"
            if value is not None:
                tags[key] = value
        properties = tags.pop("tags", None)
    return tags


def _name(feature: dict[str, Any], tags: dict[str, Any], number: int, kind: str) -> str:
    identifier = feature.get("id", tags.get("@id", tags.get("id", tags.get("osm_id"))))
    reference = f"feature {number}" if identifier is None else f"id {identifier}"
    noun = "building" if kind == BUILDINGS else f"{kind} zone"
    return f"{noun} '{tags['name']}' ({reference})" if tags.get("name") else f"{noun} {reference}"


def _polygons(geometry: Any, is_area: bool) -> Iterator[list[Ring]]:
    """The rings of each part of a geometry. A point or a line has none."""
    match geometry:
        case {"type": "Polygon", "coordinates": list(rings)}:
            yield [_ring(ring) for ring in rings]
        case {"type": "MultiPolygon", "coordinates": list(polygons)}:
            for rings in polygons:
                yield from _polygons({"type": "Polygon", "coordinates": rings}, is_area)
        case {"type": "GeometryCollection", "geometries": list(members)}:
            for member in members:
                yield from _polygons(member, is_area)
        # Some converters leave a building's closed way as a line.
        case {"type": "LineString", "coordinates": [start, *_, end] as ring} if (
            is_area and start == end
        ):
            yield [_ring(ring)]
        case None | {"type": "Point" | "MultiPoint" | "LineString" | "MultiLineString"}:
            yield []
        case _:
            raise InputError(
                f"has a malformed geometry. It needs a 'type' ({', '.join(_GEOMETRIES)}) "
                "and a list of 'coordinates'."
            )


def _ring(positions: Any) -> Ring:
    """With at least the four corners that Shapely asks for."""
    if not isinstance(positions, list) or not positions:
        raise InputError(_BAD_RING)
    return positions if len(positions) >= 4 else (positions * 4)[:4]


def _crs(member: Any, subject: str) -> str:
    """The system in a `crs` member of the 2008 format."""
    match member:
        case None:
            return DEGREES
        case {"properties": {"name": str(name)}} | str(name):
            if name.upper().endswith("CRS84"):
                return DEGREES
            if found := re.search(r"EPSG[:/][\d.:/]{0,12}?(\d{4,6})$", name, re.IGNORECASE):
                return f"EPSG:{found[1]}"
    raise InputError(f"{subject} has a 'crs' with no EPSG code. Give the map the option 'crs'.")
