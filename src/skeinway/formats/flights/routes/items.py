"""Waypoints as MAVLink mission items."""

import math
from collections.abc import Sequence

import numpy as np

from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import (
    ABOVE_HOME,
    CLIMB_SPEED,
    DESCENT_SPEED,
    GROUND_SPEED,
    NO_POSITION,
    Command,
    Item,
    Place,
    WaypointMission,
)
from skeinway.formats.flights.routes.simplify import Waypoint, is_grounded
from skeinway.world.geodesy import to_geographic
from skeinway.world.world import World

CAPACITY = 500
"""Items that PX4 holds by default."""
_UNCHANGED = -1.0


def build_mission(
    route: Sequence[Waypoint], speeds: tuple[float, float, float], origin: Location, world: World
) -> WaypointMission:
    """The items that fly a route at a horizontal speed, and at an upward and a downward one.

    A vertical speed of NaN is left to the autopilot. Heights count from home, which is on the
    ground under the first waypoint.
    """
    points = np.array([waypoint.position for waypoint in route])
    ground = float(world.terrain.pad_heights(points[0]))
    lon, lat = to_geographic(origin, points[:, 0], points[:, 1])
    heights = np.round(points[:, 2] - ground, 6)
    # To ArduCopter, a height of less than a centimetre means the present one.
    heights = np.where(np.abs(heights) < 0.01, 0.011, heights)
    places = np.column_stack([np.round(lat, 9), np.round(lon, 9), heights])
    if not np.round(places[:, :2], 7).any(axis=1).all():
        raise InputError(
            "An autopilot takes latitude 0, longitude 0 to mean its present position, and the "
            "route has a waypoint there. Give the flight its real origin."
        )
    rows = [
        (Command.WAYPOINT, ABOVE_HOME, [each.hold, each.acceptance_radius, 0.0, math.nan, *place])
        for each, place in zip(route, places.tolist(), strict=True)
    ]
    if is_grounded(route[-1], world.terrain):
        height = round(points[-1, 2] - ground, 6)
        rows[-1] = Command.LAND, ABOVE_HOME, [0.0, 0.0, 0.0, math.nan, *rows[-1][2][4:6], height]
    takes_off = is_grounded(route[0], world.terrain)
    if takes_off:
        # A take-off cannot wait, so a hold at its top keeps its waypoint.
        take_off = Command.TAKEOFF, ABOVE_HOME, [0.0, 0.0, 0.0, math.nan, *rows[1][2][4:]]
        rows[: 1 if route[1].hold else 2] = [take_off]
    level, up, down = (
        [(Command.CHANGE_SPEED, NO_POSITION, [kind, speed, _UNCHANGED, 0.0, 0.0, 0.0, 0.0])]
        * (not math.isnan(speed))
        for kind, speed in zip((GROUND_SPEED, CLIMB_SPEED, DESCENT_SPEED), speeds, strict=True)
    )
    # PX4 takes each kind for its horizontal speed, so that one comes last.
    rows = [*up, *down, *rows[:takes_off], *level, *rows[takes_off:]]
    # Both formats need a number, and no item counts from it.
    elevation = 0.0 if world.elevation is None else round(world.elevation + ground, 2)
    return WaypointMission(
        Place(float(places[0, 0]), float(places[0, 1]), elevation),
        [Item(number, *row) for number, row in enumerate(rows, start=1)],
    )


def fits(mission: WaypointMission) -> bool:
    return len(mission.items) < CAPACITY  # The home position may take one.


def too_many_items(mission: WaypointMission) -> NoFlightError:
    return NoFlightError(
        f"The route needs {len(mission.items) + 1:,} mission items to keep its limits, and an "
        f"autopilot holds {CAPACITY}. Split the flight, or plan it with more clearance."
    )
