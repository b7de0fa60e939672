"""Geofences as maps: QGroundControl's `.plan`, and Mission Planner's and MAVProxy's files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.errors import InputError
from skeinway.formats.flights.routes.qgc_plan import decode_fence, is_plan
from skeinway.formats.flights.routes.wpl import decode_wpl
from skeinway.formats.io.files import MEGABYTE, decode_text, error_context, read_bytes
from skeinway.formats.io.json import parse_json
from skeinway.formats.maps.layer import DEGREES, Layer, MapFile
from skeinway.formats.maps.unread_formats import refuse_text
from skeinway.formats.maps.vector.features import VectorMap, make_feature
from skeinway.formats.maps.vector.to_layer import build_layer
from skeinway.formats.maps.vector.vocabulary import KEEP_IN, NO_FLY

MAX_BYTES = 32 * MEGABYTE

_RETURN_POINT = 5000
_POLYGONS = {5001: KEEP_IN, 5002: NO_FLY}
_CIRCLES = {5003: KEEP_IN, 5004: NO_FLY}
"""MAVLink's MAV_CMD_NAV_FENCE commands."""
_NUMBER = r"([+-]?\d+(?:[.,]\d+)?)"
_PLACE = re.compile(rf"{_NUMBER}(?:\s*[;,]?\s+|;){_NUMBER}|([+-]?\d+\.\d+),([+-]?\d+\.\d+)")

Place = tuple[float, float]
"""Latitude and longitude."""


class _FencePart(NamedTuple):
    kind: str
    places: Sequence[Place]
    """The corners, or the centre of a circle."""
    radius: float | None = None


def read_plan_fence(file: MapFile) -> Layer:
    document = parse_json(read_bytes(file.path, "map", MAX_BYTES), file.subject)
    return _layer(_plan_shapes(document), "QGroundControl geofence", file)


def read_text_map(file: MapFile) -> Layer:
    """A fence as waypoints or as a list of corners; or else a course's world of boxes."""
    from skeinway.formats.maps.box_lists import read_course_world

    data = read_bytes(file.path, "map", MAX_BYTES)
    refuse_text(text := decode_text(data, file.subject), file)
    lines = [(n, line.partition("#")[0].strip()) for n, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line]
    first, suffix = lines[0][1] if lines else "", file.path.suffix.lower()
    is_waypoints = first.upper().startswith("QGC") or suffix == ".waypoints"
    if suffix == ".txt" and not is_waypoints and not _PLACE.fullmatch(first):
        _refuse_options(file, ("kind",), "a world of boxes")
        return read_course_world(file)
    _refuse_options(file, ("scale", "z_scale", "offset"), "a fence")
    if is_waypoints:
        _refuse_options(file, ("kind",), "a fence that says which side of it is free")
        return _layer(_waypoint_shapes(data), "Mission Planner fence", file)
    layer = _layer(_outline(lines, suffix, file.kind or KEEP_IN), "Mission Planner fence", file)
    layer.assumptions += Counter(polygons_as_fences=suffix == ".poly" and file.kind is None)
    return layer


def _refuse_options(file: MapFile, options: tuple[str, ...], what: str) -> None:
    for option in (each for each in options if getattr(file, each) is not None):
        raise InputError(f"{file.subject} is {what}, and takes no '{option}'.")


def _layer(shapes: Iterator[_FencePart], format_name: str, file: MapFile) -> Layer:
    """A drone must be within every keep-in shape. The shapes' messages continue this one's."""
    with error_context(f"Cannot read '{file.path}' as a map: "):
        features = [
            make_feature(
                [_geometry(each, number)], {"kind": each.kind, "radius": each.radius}, number
            )
            for number, each in enumerate(shapes, start=1)
        ]
        if not features:
            raise InputError("its geofence has no polygon and no circle.")
    return build_layer(VectorMap(format_name, features, DEGREES, has_separate_fences=True), file)


def _geometry(shape: _FencePart, number: int) -> BaseGeometry:
    if not all(abs(lat) <= 90.0 and abs(lon) <= 180.0 for lat, lon in shape.places):
        raise InputError(
            f"fence shape {number} has a place that is not a latitude and a longitude."
        )
    corners = [(lon, lat) for lat, lon in shape.places]
    if shape.radius is not None:
        return shapely.Point(corners[0])
    if len(set(corners)) < 3 or not (outline := shapely.Polygon(corners)).is_valid:
        raise InputError(f"fence polygon {number} crosses itself, or has no area.")
    return outline


def _plan_shapes(document: Any) -> Iterator[_FencePart]:
    if not is_plan(document):
        raise InputError("it is not a QGroundControl plan.")
    fence = decode_fence(document)
    for polygon in fence.polygons:
        yield _FencePart(KEEP_IN if polygon.inclusion else NO_FLY, polygon.polygon)
    for each in fence.circles:
        yield _FencePart(
            KEEP_IN if each.inclusion else NO_FLY, [each.circle.center], each.circle.radius
        )


def _waypoint_shapes(data: bytes) -> Iterator[_FencePart]:
    """Each corner of a polygon gives the number of its corners, and a circle its radius."""
    items, index = decode_wpl(data).items, 0
    while index < len(items):
        item, count = items[index], 1
        if item.command in _POLYGONS:
            count = int(item.params[0]) if 3 <= item.params[0] <= len(items) - index else 0
            corners = items[index : index + count]
            if {(each.command, each.params[0]) for each in corners} != {(item.command, count)}:
                raise InputError(
                    f"item {item.number} begins a polygon of {item.params[0]:g} corners, "
                    "but they do not follow."
                )
            yield _FencePart(_POLYGONS[item.command], [(c.params[4], c.params[5]) for c in corners])
        elif item.command in _CIRCLES:
            yield _FencePart(
                _CIRCLES[item.command], [(item.params[4], item.params[5])], item.params[0]
            )
        elif item.command != _RETURN_POINT:
            raise InputError(
                f"item {item.number} has the command {item.command}, which is no part of a fence. "
                "Save the fence, and not the mission."
            )
        index += count


def _outline(lines: list[tuple[int, str]], suffix: str, kind: str) -> Iterator[_FencePart]:
    """All but a `.poly` begin with a return point, unless the last line closes on the first."""
    places = []
    for number, line in lines:
        if not (match := _PLACE.fullmatch(line)):
            raise InputError(
                f"line {number} should be a latitude and a longitude, not '{line:.40}'."
            )
        lat, lon = (float(each.replace(",", ".")) for each in match.groups() if each)
        places.append((lat, lon))
    if len(places) > 1 and places[1] == places[-1]:
        places = places[1:]
    elif places and places[0] != places[-1] and suffix != ".poly":
        raise InputError(
            "its last line repeats neither the first nor the second, so its first may be a corner "
            "or the return point. End it with its first corner."
        )
    yield _FencePart(kind, places)
