"""Flights in GeoJSON (RFC 7946): a LineString for each drone, with its times as a property."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_json

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.flights.geographic_paths import DECIMALS, Trace
from skeinway.formats.io.json import BOUNDED, validated


class _Line(BaseModel):
    type: Literal["LineString", "MultiLineString"]
    coordinates: Any


class _Properties(BaseModel, coerce_numbers_to_str=True):
    name: str | None = None
    times_s: Any = None
    over_terrain: bool | None = None
    cut_at_date_line: bool | None = None


class _Feature(BaseModel):
    geometry: _Line
    properties: _Properties | None = None


class _Collection(BaseModel):
    features: Annotated[list[_Feature], BOUNDED]


def encode_geojson(traces: Iterable[Trace], title: str) -> bytes:
    features = b",\n".join(to_json(_feature(trace)) for trace in traces)
    template = b'{"type":"FeatureCollection","name":%b,"features":[\n%b\n]}\n'
    return template % (to_json(title), features)


def _feature(trace: Trace) -> dict[str, Any]:
    rows = trace.places if trace.times is None else np.column_stack([trace.places, trace.times])
    parts = _cut_at_date_line(rows)
    places = [part[:, :3].round(DECIMALS).tolist() for part in parts]
    times = [part[:, 3:].ravel().tolist() for part in parts]
    geometry = {"type": "MultiLineString", "coordinates": places}
    more: dict[str, Any] = {"times_s": times, "cut_at_date_line": True}
    if len(parts) == 1:
        geometry, more = {"type": "LineString", "coordinates": places[0]}, {"times_s": times[0]}
    if trace.times is None:
        del more["times_s"]
    more |= {"over_terrain": True} if trace.over_terrain else {}
    return {
        "type": "Feature",
        "properties": {"name": trace.name, "stroke": f"#{trace.colour.hex()}"} | more,
        "geometry": geometry,
    }


def _cut_at_date_line(rows: Floats) -> list[Floats]:
    """Rows that open with a longitude, as parts that end in a further row on the date line."""
    crossings = np.flatnonzero(np.abs(np.diff(rows[:, 0])) > 180.0)
    parts = np.split(rows, crossings + 1)
    for index, at in enumerate(crossings):
        before, after = rows[at], rows[at + 1]
        side = np.copysign(180.0, before[0])
        share = (side - before[0]) / ((after[0] + 2 * side - before[0]) or 1.0)
        others = before[1:] + share * (after - before)[1:]
        parts[index] = np.vstack([parts[index], [side, *others]])
        parts[index + 1] = np.vstack([[-side, *others], parts[index + 1]])
    return parts


def decode_geojson(document: dict[str, Any]) -> list[Trace]:
    """Messages continue a sentence whose subject is the file."""
    traces = []
    for at, feature in enumerate(validated(document, _Collection, "").features):
        properties = feature.properties or _Properties()
        name, times = properties.name or f"drone_{at + 1}", properties.times_s
        if feature.geometry.type == "LineString":
            places = _numbers(feature.geometry.coordinates, (3,), name)
            times = None if times is None else _numbers(times, (), name)
        else:
            places, times = _joined(feature.geometry.coordinates, properties, name)
        traces.append(Trace(name, places, times, over_terrain=bool(properties.over_terrain)))
    return traces


def _joined(lines: Any, properties: _Properties, name: str) -> tuple[Floats, Floats | None]:
    """The places and times of a path that is cut at the date line."""
    parts = [_numbers(line, (3,), name) for line in _listed(lines)]
    for before, after in pairwise(parts):
        if not (
            abs(before[-1, 0]) == abs(after[0, 0]) == 180 and all(before[-1, 1:] == after[0, 1:])
        ):
            raise InputError(
                f"the path '{name}' is a MultiLineString whose lines do not meet at the date line. "
                "Give each drone one LineString."
            )
    joints = np.cumsum([len(part) for part in parts])[:-1]
    # A point that we added for the cut is no corner of the path.
    spare = np.append(joints, joints - 1) if properties.cut_at_date_line else joints
    places = np.vstack(parts)
    if properties.times_s is None:
        return np.delete(places, spare, axis=0), None
    times = np.concatenate([_numbers(part, (), name) for part in _listed(properties.times_s)])
    if len(times) != len(places):
        raise InputError(f"the path '{name}' needs one time for each point, rising.")
    return np.delete(places, spare, axis=0), np.delete(times, spare)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) and value else [value]


def _numbers(rows: Any, shape: tuple[int, ...], name: str) -> Floats:
    """A list of finite rows of a shape. pydantic would copy each, and abort if memory ran out."""
    with suppress(TypeError, ValueError, OverflowError):
        numbers = np.array(rows, np.float64)
        if len(numbers) and numbers.shape[1:] == shape and np.isfinite(numbers).all():
            return numbers
    raise InputError(
        f"the path '{name}' needs a longitude, a latitude and a height for each point, and any "
        "'times_s' as numbers."
    )
