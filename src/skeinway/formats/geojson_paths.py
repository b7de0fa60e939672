"""Flights in GeoJSON (RFC 7946): a LineString for each drone, with its times as a property."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_json

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.json import BOUNDED, validated
from skeinway.formats.traces import DECIMALS, Trace


class _Line(BaseModel):
    type: Literal["LineString"]
    coordinates: Any


class _Properties(BaseModel, coerce_numbers_to_str=True):
    name: str | None = None
    times_s: Any = None
    over_terrain: bool | None = None


class _Feature(BaseModel):
    geometry: _Line
    properties: _Properties | None = None


class _Collection(BaseModel):
    features: Annotated[list[_Feature], BOUNDED]


def is_collection(document: Any) -> bool:
    return isinstance(document, dict) and document.get("type") == "FeatureCollection"


def encode_geojson(traces: Iterable[Trace], title: str) -> bytes:
    features = b",\n".join(to_json(_feature(trace)) for trace in traces)
    return b'{"type":"FeatureCollection","name":%b,"features":[\n%b\n]}\n' % (
        to_json(title),
        features,
    )


def _feature(trace: Trace) -> dict[str, Any]:
    more = {} if trace.times is None else {"times_s": trace.times.tolist()}
    more |= {"over_terrain": True} if trace.over_terrain else {}
    return {
        "type": "Feature",
        "properties": {"name": trace.name, "stroke": f"#{trace.colour.hex()}"} | more,
        "geometry": {"type": "LineString", "coordinates": trace.places.round(DECIMALS).tolist()},
    }


def decode_geojson(document: dict[str, Any]) -> list[Trace]:
    """Messages continue a sentence whose subject is the file."""
    traces = []
    for at, feature in enumerate(validated(document, _Collection, "").features):
        properties = feature.properties or _Properties()
        name, times = properties.name or f"drone_{at + 1}", properties.times_s
        places = _numbers(feature.geometry.coordinates, (3,), name)
        times = None if times is None else _numbers(times, (), name)
        traces.append(Trace(name, places, times, over_terrain=bool(properties.over_terrain)))
    return traces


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
