"""A MAVLink waypoint mission as a ground station saves it: items, home, geofence, rally points."""

import math
from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

MAX_ITEMS = 65_535
"""MAVLink counts items in 16 bits."""

ABOVE_SEA, NO_POSITION, ABOVE_HOME = 0, 2, 3
SEA_FRAMES, HOME_FRAMES, TERRAIN_FRAMES = (ABOVE_SEA, 5), (ABOVE_HOME, 6), (10, 11)

GROUND_SPEED, CLIMB_SPEED, DESCENT_SPEED = 1.0, 2.0, 3.0
"""The first parameter of a change of speed."""


class Command(IntEnum):
    """The values of MAV_CMD that decide where a multirotor goes."""

    WAYPOINT = 16
    LOITER_UNLIMITED = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN_TO_LAUNCH = 20
    LAND = 21
    TAKEOFF = 22
    LOITER_TO_ALT = 31
    SPLINE_WAYPOINT = 82
    VTOL_TAKEOFF = 84
    VTOL_LAND = 85
    DELAY = 93
    PAYLOAD_PLACE = 94
    JUMP = 177
    CHANGE_SPEED = 178
    TAG = 600
    JUMP_TO_TAG = 601


class Autopilot(StrEnum):
    ARDUCOPTER = "ArduCopter"
    PX4 = "PX4"


class Item(NamedTuple):
    number: int
    """What a jump calls it."""
    command: int
    frame: int
    params: Sequence[float]
    """Four that depend on the command, then latitude, longitude and height. NaN is unset."""
    autocontinue: bool = True


class Place(NamedTuple):
    lat: float
    lon: float
    height: float
    """Above the sea for home, and above home for a rally point. NaN if unknown."""


class FenceShape(NamedTuple):
    """A polygon, or with a radius in metres, a circle round its one point."""

    inclusion: bool
    points: Sequence[tuple[float, float]]
    """Latitudes and longitudes."""
    radius: float = 0.0


class WaypointMission(NamedTuple):
    home: Place | None
    items: Sequence[Item]
    autopilot: Autopilot | None = None
    """None where the file does not say."""
    fence: Sequence[FenceShape] = ()
    rally_points: Sequence[Place] = ()
    plan: dict[str, Any] | None = None
    """The document of a `.plan`, which also holds what only its editor needs."""


def is_position(lat: float, lon: float) -> bool:
    """Whether an item names a place. Zeros and NaN stand for wherever the drone is."""
    return not (math.isnan(lat) or math.isnan(lon) or lat == lon == 0.0)
