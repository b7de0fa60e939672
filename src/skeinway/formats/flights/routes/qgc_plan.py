"""QGroundControl's `.plan`: one vehicle's mission items and its geofence."""

import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from skeinway.core.errors import InputError
from skeinway.core.flights.mavlink import (
    HOME_FRAMES,
    SEA_FRAMES,
    TERRAIN_FRAMES,
    Autopilot,
    FenceShape,
    Item,
    Place,
    WaypointMission,
)
from skeinway.formats.io.json import BOUNDED, validated
from skeinway.verify.waypoints.sequence import POSITIONED

_AUTOPILOTS = {3: Autopilot.ARDUCOPTER, 12: Autopilot.PX4}
"""By MAV_AUTOPILOT."""
_GENERIC, _QUADROTOR = 0, 2
_ROTORCRAFT = (_GENERIC, _QUADROTOR, 3, 4, 13, 14, 15, 29, 35, 43)
"""Values of MAV_TYPE."""
_MIXED_HEIGHTS, _RELATIVE_HEIGHTS = 0, 1
_HEIGHT_MODES = {
    frame: mode
    for mode, frames in ((_RELATIVE_HEIGHTS, HOME_FRAMES), (2, SEA_FRAMES), (4, TERRAIN_FRAMES))
    for frame in frames
}
"""QGroundControl's own numbers for what a frame's heights count from."""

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
    autocontinue: bool = Field(True, alias="autoContinue")


class _Mission(BaseModel):
    items: Annotated[list[dict[str, Any]], BOUNDED]
    home: tuple[FiniteFloat | None, FiniteFloat | None, FiniteFloat | None] = Field(
        (None, None, None), alias="plannedHomePosition"
    )
    autopilot: int = Field(_GENERIC, alias="firmwareType")
    vehicle: int = Field(_GENERIC, alias="vehicleType")


class _FramedPoint(BaseModel):
    coordinate: tuple[FiniteFloat, FiniteFloat, FiniteFloat]
    frame: int


class _RallyPoints(BaseModel):
    points: Annotated[
        list[tuple[FiniteFloat, FiniteFloat, FiniteFloat] | _FramedPoint], BOUNDED
    ] = []


def is_plan(document: Any) -> bool:
    return isinstance(document, dict) and document.get("fileType") == "Plan"


def encode_plan(mission: WaypointMission, speed: float, fence: Fence) -> bytes:
    """A mission that was read from a plan keeps its document. `speed` is for the editor only."""
    modes = {_HEIGHT_MODES.get(item.frame) for item in mission.items if item.command in POSITIONED}
    numbers = {autopilot: number for number, autopilot in _AUTOPILOTS.items()}
    plan = mission.plan or {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "skeinway",
        "mission": {
            "version": 2,
            "firmwareType": numbers[mission.autopilot] if mission.autopilot else _GENERIC,
            "vehicleType": _QUADROTOR,
            "cruiseSpeed": speed,
            "hoverSpeed": speed,
            "globalPlanAltitudeMode": (
                _RELATIVE_HEIGHTS if modes == {_RELATIVE_HEIGHTS} else _MIXED_HEIGHTS
            ),
            "plannedHomePosition": np.nan_to_num(mission.home or (0.0, 0.0, 0.0)).tolist(),
            "items": [_entry(item) for item in mission.items],
        },
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan | {"geoFence": fence.model_dump()}, indent=1).encode()


def _entry(item: Item) -> dict[str, Any]:
    entry = {
        "type": "SimpleItem",
        "autoContinue": item.autocontinue,
        "command": item.command,
        "doJumpId": item.number,
        "frame": item.frame,
        "params": [None if math.isnan(value) else value for value in item.params],
    }
    if item.command not in POSITIONED or item.frame not in _HEIGHT_MODES:
        return entry
    height = {"Altitude": np.nan_to_num(item.params[6]), "AltitudeMode": _HEIGHT_MODES[item.frame]}
    return entry | height | {"AMSLAltAboveTerrain": None}


def decode_plan(document: dict[str, Any]) -> WaypointMission:
    """Messages continue a sentence whose subject is the file."""
    mission = validated(document.get("mission"), _Mission, "mission")
    if mission.vehicle not in _ROTORCRAFT:
        raise InputError(
            f"its 'vehicleType' is {mission.vehicle}, which is not a multirotor, and other "
            "vehicles fly other paths. If it is for one, set the vehicle in the ground station."
        )
    items = [
        Item(item.number, item.command, item.frame, [*map(_or_nan, item.params)], item.autocontinue)
        for item in _simple_items(mission.items)
    ]
    home, fence = Place(*map(_or_nan, mission.home)), decode_fence(document)
    shapes = [FenceShape(each.inclusion, each.polygon) for each in fence.polygons]
    shapes += [FenceShape(c.inclusion, [c.circle.center], c.circle.radius) for c in fence.circles]
    rally = validated(document.get("rallyPoints") or {}, _RallyPoints, "rallyPoints")
    points = [_rally_point(point, home) for point in rally.points]
    return WaypointMission(
        home, items, _AUTOPILOTS.get(mission.autopilot), shapes, points, document
    )


def _rally_point(point: tuple[float, float, float] | _FramedPoint, home: Place) -> Place:
    if isinstance(point, tuple):
        return Place(*point)
    lat, lon, height = point.coordinate
    if point.frame in SEA_FRAMES and not math.isnan(home.height):
        return Place(lat, lon, height - home.height)
    if point.frame not in HOME_FRAMES:
        raise InputError(f"a rally point is in frame {point.frame}. Give its height above home.")
    return Place(lat, lon, height)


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
