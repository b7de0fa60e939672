"""Vector maps in JSON: GeoJSON (RFC 7946) and the formats that share its suffix."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes, refuse_many
from skeinway.formats.io.json import parse_json
from skeinway.formats.maps.gis.cityjson import MAX_SURFACES, read_city
from skeinway.formats.maps.gis.geozones import ed269_features, ed318_features, is_ed318
from skeinway.formats.maps.layer import DEGREES, Layer, MapFile
from skeinway.formats.maps.unread_formats import refuse_json
from skeinway.formats.maps.vector.features import Feature, VectorMap, make_feature
from skeinway.formats.maps.vector.to_layer import build_layer

MAX_BYTES = 256 * MEGABYTE

Positions: TypeAlias = list[Any]
Part: TypeAlias = tuple[str, list[Positions]]
"""Point, LineString or Polygon; and its positions, or those of its outline and its holes."""

_BAD_RING = "has a ring that is not a list of [longitude, latitude] in finite numbers."
_SIMPLE = ("Point", "LineString", "Polygon")
_GEOMETRIES = (*_SIMPLE, *(f"Multi{name}" for name in _SIMPLE), "GeometryCollection")


def read_json_map(file: MapFile) -> Layer:
    """GeoJSON, ED-269, ED-318 or CityJSON, by its content."""
    data = read_bytes(file.path, "map", MAX_BYTES)
    refuse_many(data, b"]]", MAX_SURFACES, f"{file.subject} has too many surfaces")
    document = parse_json(data, file.subject)
    if isinstance(document, dict) and document.get("type") == "CityJSON":
        if file.kind is not None:
            raise InputError(f"{file.subject} is CityJSON, which takes no 'kind'.")
        return read_city(document, file)
    refuse_json(document, file)
    if file.z_scale is not None:
        raise InputError(f"{file.subject} takes no 'z_scale'. Give it a 'height_unit', such as ft.")
    name, crs = "ED-269", file.crs or DEGREES
    if (members := ed269_features(document, file.subject)) is None:
        name, members = "GeoJSON", _members(document, file.subject)
        crs = file.crs or _crs(document.get("crs"), file.subject)
    numbered = list(enumerate(members, start=1))
    if any(map(is_ed318, members)):
        name = "ED-318"
        numbered = [(n, volume) for n, each in numbered for volume in ed318_features(each)]
    return build_layer(VectorMap(name, _features(numbered, file.subject), crs), file)


def _members(document: Any, subject: str) -> list[Any]:
    match document:
        case {"type": "FeatureCollection", "features": list(features)}:
            return features
        case {"type": "Feature"}:
            return [document]
        case {"type": kind} if kind in _GEOMETRIES:
            return [{"geometry": document}]
    raise InputError(
        f"{subject} is not GeoJSON: it should hold a FeatureCollection with a list of 'features', "
        "a Feature or a geometry. Nor is it ED-269 or CityJSON."
    )


def _features(members: list[tuple[int, Any]], subject: str) -> list[Feature]:
    features, parts, owners = [], [], []
    for number, member in members:
        if not isinstance(member, dict) or "geometry" not in member:
            raise InputError(f"{subject}: feature {number} is not an object with a 'geometry'.")
        properties = member.get("properties")
        if "id" in member:
            properties = (properties if isinstance(properties, dict) else {}) | {"id": member["id"]}
        features.append(feature := make_feature([], properties, number))
        try:
            own = list(_parts(member["geometry"]))
        except InputError as error:
            raise InputError(f"{subject}: {feature.label('')} {error}") from error
        parts += own
        owners += [feature] * len(own)
    for kind in _SIMPLE:
        chosen = [index for index, part in enumerate(parts) if part[0] == kind]
        if (shapes := _shapes(kind, [parts[index][1] for index in chosen])) is None:
            bad = next(owners[i] for i in chosen if _corners(parts[i][1]) is None)
            raise InputError(f"{subject}: {bad.label('')} {_BAD_RING}")
        for index, shape in zip(chosen, shapes, strict=True):
            owners[index].parts.append(shape)
    return features


def _parts(geometry: Any) -> Iterator[Part]:
    """Messages continue a sentence about the feature."""
    match geometry:
        case {"type": "Polygon", "coordinates": list(rings)}:
            yield from [("Polygon", [_padded(ring, 4) for ring in rings])] if rings else []
        case {"type": "LineString", "coordinates": list(line)}:
            yield from [("LineString", [_padded(line, 2)])] if line else []
        case {"type": "Point", "coordinates": list(position)}:
            yield from [("Point", [[position]])] if position else []
        case {"type": "MultiPolygon" | "MultiLineString" | "MultiPoint", "coordinates": list(each)}:
            for member in each:
                yield from _parts({"type": geometry["type"][len("Multi") :], "coordinates": member})
        case {"type": "GeometryCollection", "geometries": list(members)}:
            for member in members:
                yield from _parts(member)
        case None:
            return
        case _:
            raise InputError(
                f"has a malformed geometry. It needs a 'type' ({', '.join(_GEOMETRIES)}) "
                "and a list of 'coordinates'."
            )


def _padded(positions: Any, least: int) -> Positions:
    """With at least the corners that Shapely asks for."""
    if not isinstance(positions, list) or not positions:
        raise InputError(_BAD_RING)
    return positions if len(positions) >= least else (positions * least)[:least]


def _shapes(kind: str, parts: list[list[Positions]]) -> list[BaseGeometry] | None:
    """All parts of one kind at once, if their positions are sound."""
    if not (rings := [ring for part in parts for ring in part]):
        return []
    if (corners := _corners(rings)) is None:
        return None
    if kind == "Point":
        return list(np.asarray(shapely.points(corners)))
    if kind == "LineString":
        return list(np.asarray(shapely.linestrings(corners, indices=_owners(rings))))
    outlines = np.asarray(shapely.linearrings(corners, indices=_owners(rings)))
    return list(np.asarray(shapely.polygons(outlines, indices=_owners(parts))))


def _corners(rings: list[Positions]) -> Floats | None:
    """(corner, 2), if all are pairs of finite numbers."""
    try:
        corners = np.array([position[:2] for ring in rings for position in ring], np.float64)
    except (TypeError, ValueError, KeyError, OverflowError):
        return None
    return corners if corners.shape[1:] == (2,) and np.isfinite(corners).all() else None


def _owners(lists: list[Any]) -> Ints:
    """For each member of some lists, the index of its list."""
    return np.repeat(np.arange(len(lists)), list(map(len, lists)))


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
