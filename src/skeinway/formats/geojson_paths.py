"""Flights in GeoJSON (RFC 7946): a LineString for each drone, with its times as a property."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat
from pydantic_core import to_json

from skeinway.formats.files import validated
from skeinway.formats.traces import DECIMALS, Trace


class _Line(BaseModel):
    type: Literal["LineString"]
    coordinates: Annotated[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]], Field(min_length=1)]


class _Properties(BaseModel, coerce_numbers_to_str=True):
    name: str | None = None
    times_s: list[FiniteFloat] | None = None


class _Feature(BaseModel):
    geometry: _Line
    properties: _Properties | None = None


def is_collection(document: Any) -> bool:
    return isinstance(document, dict) and document.get("type") == "FeatureCollection"


def encode_geojson(traces: Iterable[Trace], title: str) -> bytes:
    features = b",\n".join(to_json(_feature(trace)) for trace in traces)
    return b'{"type":"FeatureCollection","name":%b,"features":[\n%b\n]}\n' % (
        to_json(title),
        features,
    )


def _feature(trace: Trace) -> dict[str, Any]:
    times = {} if trace.times is None else {"times_s": trace.times.tolist()}
    return {
        "type": "Feature",
        "properties": {"name": trace.name, "stroke": f"#{trace.colour.hex()}"} | times,
        "geometry": {"type": "LineString", "coordinates": trace.places.round(DECIMALS).tolist()},
    }


def decode_geojson(document: dict[str, Any]) -> list[Trace]:
    """Messages continue a sentence whose subject is the file."""
    traces = []
    for at, feature in enumerate(validated(document.get("features"), list[_Feature], "features")):
        properties = feature.properties or _Properties()
        times = None if properties.times_s is None else np.array(properties.times_s)
        name = properties.name or f"drone_{at + 1}"
        traces.append(Trace(name, np.array(feature.geometry.coordinates), times))
    return traces
