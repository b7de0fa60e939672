"""QGroundControl's `.plan`: one vehicle's mission items and its geofence."""

import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, FiniteFloat

from skeinway.core.errors import InputError
from skeinway.formats.json import BOUNDED, validated
from skeinway.formats.waypoints import ABOVE_HOME, Home, Item, Itinerary

_GENERIC_AUTOPILOT, _QUADROTOR, _RELATIVE_HEIGHTS = 0, 2, 1

_Place: TypeAlias = tuple[
    Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]
]
"""Latitude and longitude."""


class FencePolygon(BaseModel):
    version: int = 1
    inclusion: bool
    polygon: Annotated[list[_Place], Field(min_length=3), BOUNDED]


class Circle(BaseModel):
    center: _Place
    radius: Annotated[float, Field(gt=0, le=1e5)]


class FenceCircle(BaseModel):
    version: int = 1
    inclusion: bool
    circle: Circle


class Fence(BaseModel, extra="forbid"):
    version: Literal[2] = 2
    circles: Annotated[list[FenceCircle], BOUNDED] = []
    polygons: Annotated[list[FencePolygon], BOUNDED] = []


class _SimpleItem(BaseModel):
    command: int
    frame: int
    params: Annotated[list[FiniteFloat | None], Field(min_length=7, max_length=7)]
    number: int = Field(0, alias="doJumpId")


class _Mission(BaseModel):
    items: Annotated[list[dict[str, Any]], BOUNDED]
    home: tuple[FiniteFloat | None, FiniteFloat | None, FiniteFloat | None] = Field(
        (None, None, None), alias="plannedHomePosition"
    )


def is_plan(document: Any) -> bool:
    return isinstance(document, dict) and document.get("fileType") == "Plan"


def encode_plan(itinerary: Itinerary, speed: float, fence: Fence) -> bytes:
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "skeinway",
        "mission": {
            "version": 2,
            "firmwareType": _GENERIC_AUTOPILOT,
            "vehicleType": _QUADROTOR,
            "cruiseSpeed": speed,
            "hoverSpeed": speed,
            "globalPlanAltitudeMode": _RELATIVE_HEIGHTS,
            "plannedHomePosition": itinerary.home,
            "items": [_entry(item) for item in itinerary.items],
        },
        "geoFence": fence.model_dump(),
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=1).encode()


def _entry(item: Item) -> dict[str, Any]:
    entry = {
        "type": "SimpleItem",
        "autoContinue": True,
        "command": item.command,
        "doJumpId": item.number,
        "frame": item.frame,
        "params": [None if math.isnan(value) else value for value in item.params],
    }
    if item.frame != ABOVE_HOME:
        return entry
    height = {"Altitude": item.params[6], "AltitudeMode": _RELATIVE_HEIGHTS}
    return entry | height | {"AMSLAltAboveTerrain": None}


def decode_plan(document: dict[str, Any]) -> Itinerary:
    """Messages continue a sentence whose subject is the file."""
    mission = validated(document.get("mission"), _Mission, "mission")
    items = [
        Item(item.number, item.command, item.frame, [_or_nan(value) for value in item.params])
        for item in _simple_items(mission.items)
    ]
    return Itinerary(Home(*map(_or_nan, mission.home)), items)


def decode_fence(document: dict[str, Any]) -> Fence:
    """Messages continue a sentence whose subject is the file."""
    return validated(document.get("geoFence") or {}, Fence, "geoFence")


def _simple_items(entries: list[dict[str, Any]]) -> Iterator[_SimpleItem]:
    """Surveys and corridor scans list the items that they stand for."""
    for at, entry in enumerate(entries):
        where = f"mission.items.{at}"
        match entry:
            case {"TransectStyleComplexItem": {"Items": [_, *_] as items}}:
                for number, item in enumerate(items):
                    yield validated(item, _SimpleItem, f"{where}.Items.{number}")
            case {"type": "ComplexItem"}:
                raise InputError(
                    f"'{where}' is a {entry.get('complexItemType', 'pattern')} that does not list "
                    "its waypoints. Save the mission as waypoints, and check those."
                )
            case _:
                yield validated(entry, _SimpleItem, where)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
