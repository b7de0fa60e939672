"""The paths between which a drone flies a waypoint mission, under each possible autopilot."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import Autopilot, Command, WaypointMission
from skeinway.core.polylines import path_length, subdivided
from skeinway.core.vehicle import ARDUCOPTER, Vehicle
from skeinway.verify.waypoints import px4
from skeinway.verify.waypoints.arducopter import LONGEST_CHORD, SETTLED, Tuning, fly_legs
from skeinway.verify.waypoints.legs import MissionLeg, MissionRoute, trace_route
from skeinway.verify.waypoints.sequence import find_autopilots
from skeinway.world.geodesy import to_geographic, to_local
from skeinway.world.ground.terrain import Terrain

_STOCK_ERROR, _SATURATION_DELAY = 0.25, 0.045
_CURVE_ERROR, _CURVE_DELAY = 0.5, 0.25
"""Further margin where only the set point is predicted: metres, and seconds at the set speed."""
_METRES_PER_DEGREE = 111_318.845
"""On ArduPilot's spherical Earth."""
_FASTEST_MEASURED, _FASTEST = 12.0, 50.0
_PX4_SPEED = 5.0
"""MPC_XY_CRUISE."""
_SLOW_LANDING_HEIGHT = 10.0
"""LAND_ALT_LOW."""
_STEPS_IN_A_CELL, _MOST_TERRAIN_STEPS = 8, 50_000
_TOUCHDOWN = 0.05
_MOST_DEPTHS = 8
_LAGS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SPOOL_UP = 3.5
"""Seconds from arming until the drone lifts off."""


class Role(Enum):
    LEGS = auto()
    """Straight from waypoint to waypoint, as at a crawl."""
    SET_POINT = auto()
    """What ArduCopter aims for."""
    TRACKED = auto()
    """Where its controller takes the drone."""
    CUT = auto()
    """PX4's deepest cut of each corner."""


_COLUMNS = {Role.SET_POINT: [0, 1, 2, 5], Role.TRACKED: [3, 4, 2, 5]}
"""Of the result of `fly_legs`."""


class Path(NamedTuple):
    autopilot: Autopilot
    role: Role
    rows: Floats
    """(n, 4): x, y and z, and how many of the route's legs lie behind."""
    route: MissionRoute
    error: float
    """Metres that the drone may lie further out."""

    @property
    def is_set_point(self) -> bool:
        """Whether the autopilot aims for this path, whose take-offs and landings are vertical."""
        return self.role in (Role.LEGS, Role.SET_POINT)


class MissionPrediction(NamedTuple):
    paths: list[Path]
    seconds: float
    """About how long the first autopilot takes over the straight legs."""
    notes: list[str]
    """What is left open, as a verdict lists it."""


def model_error(vehicle: Vehicle, route: MissionRoute) -> float:
    """Metres by which the drone may lie outside its predicted paths, along straight legs.

    A harder tuning than stock saturates the motors in fast corners. The form is an assumption,
    which joins what was measured for stock ArduCopter and for a show drone.
    """
    harder = max(
        vehicle.acceleration_xy / ARDUCOPTER.acceleration_xy,
        math.sqrt(vehicle.waypoint_jerk / ARDUCOPTER.waypoint_jerk),
        1.0,
    )
    speeds = (
        leg.speeds[0] for before, leg in pairwise(route.legs) if any(leg.end[:2] != before.end[:2])
    )
    speed = min(np.nan_to_num([0.0, *speeds], nan=vehicle.speed).max(), _FASTEST_MEASURED)
    return float(_STOCK_ERROR + _SATURATION_DELAY * (harder - 1) * speed + vehicle.error)


def predict_mission(
    mission: WaypointMission, origin: Location, terrain: Terrain, vehicle: Vehicle, clearance: float
) -> MissionPrediction:
    """The legs themselves, the deepest cuts of their corners, and the overshoot at stops.

    Where a corner may be cut by much, further paths lie between, so close together that no
    obstacle there can keep the clearance from all.
    """
    paths: list[Path] = []
    notes: list[str] = []
    durations: list[float] = []
    simulated = np.empty((0, 3))
    autopilots = find_autopilots(mission)
    has_loiter = any(
        item.command in (Command.LOITER_TURNS, Command.LOITER_TO_ALT) for item in mission.items
    )
    for autopilot in autopilots:
        for lag in _LAGS if has_loiter else _LAGS[:1]:
            route = trace_route(mission, autopilot, origin, terrain, vehicle, lag=lag)
            notes += route.notes
            legs = np.column_stack([route.points, np.arange(len(route.legs))])
            if vehicle.is_ideal:
                paths.append(Path(autopilot, Role.LEGS, legs, route, 0.0))
                continue
            error = model_error(vehicle, route)
            if autopilot is Autopilot.PX4:
                paths.append(Path(autopilot, Role.LEGS, legs, route, error))
                cuts = _cuts(route, 2 * (clearance + error))
                paths += (Path(autopilot, Role.CUT, rows, route, error) for rows in cuts)
                if np.array_equal(route.points, simulated):
                    continue
            simulated = route.points
            flown, seconds = _fly(route, autopilot, origin, vehicle)
            paths += flown
            durations.append(seconds)
            if any(leg.speeds[0] > _FASTEST_MEASURED for leg in route.legs):
                notes.append(f"tracking above {_FASTEST_MEASURED:g} m/s: the model is not measured")
    if vehicle.is_ideal:
        notes.append("tracking: an ideal vehicle flies straight legs, and an autopilot does not")
    elif Autopilot.PX4 in autopilots:
        notes.append("tracking on PX4: its overshoot is taken to be that of ArduCopter")
    paths = [path._replace(rows=_over_terrain(path, terrain)) for path in paths]
    return MissionPrediction(paths, durations[0] if durations else 0.0, list(dict.fromkeys(notes)))


def _cuts(route: MissionRoute, spacing: float) -> Iterator[Floats]:
    radii, holds = np.array([(leg.acceptance_radius, leg.hold) for leg in route.legs]).T
    depths = min(math.ceil(radii.max() / spacing), _MOST_DEPTHS)
    for depth in range(1, depths + 1):
        yield px4.cut_corners(route.points, radii, holds, depth / depths)


def _fly(
    route: MissionRoute, autopilot: Autopilot, origin: Location, vehicle: Vehicle
) -> tuple[list[Path], float]:
    """The paths of ArduCopter's model, and its time. For PX4, only the overshoot is of use."""
    is_px4, points = autopilot is Autopilot.PX4, route.points
    radius = min(leg.acceptance_radius for leg in route.legs) if is_px4 else vehicle.waypoint_radius
    tuning = Tuning(vehicle.acceleration_xy, vehicle.acceleration_z, vehicle.waypoint_jerk, radius)
    frame = _AutopilotFrame(origin, route.home, is_spherical=not is_px4)
    flat, error = frame.from_world(points), model_error(vehicle, route)
    legs = np.column_stack([flat, np.arange(len(flat))])
    paths, seconds = [], _SPOOL_UP
    if not is_px4:
        rows = frame.to_world(subdivided(legs, LONGEST_CHORD) if len(legs) > 1 else legs)
        paths.append(Path(autopilot, Role.LEGS, rows, route, error))
    for at in (at for at, leg in enumerate(route.legs) if at and leg.drift):
        rows = frame.to_world(subdivided(legs[at - 1 : at + 1], LONGEST_CHORD))
        paths.append(Path(autopilot, Role.SET_POINT, rows, route, error + route.legs[at].drift))
    for is_curve, run in groupby(range(1, len(points)), lambda at: route.legs[at].is_approximate):
        indices = list(run)
        first, last = indices[0], indices[-1]
        span = slice(first - 1, last + 1)
        speeds = _speeds(route.legs[span], vehicle, is_px4=is_px4)
        if is_curve:
            # The drone is still off its set point as the curve ends, so the next leg is included.
            rows = frame.to_world(subdivided(legs[first - 1 : last + 2], LONGEST_CHORD))
            further = _CURVE_ERROR + _CURVE_DELAY * float(speeds[1:, 0].max())
            paths.append(Path(autopilot, Role.SET_POINT, rows, route, error + further))
            continue
        holds = np.array([leg.hold // 1 if leg.stops else -1.0 for leg in route.legs[span]])
        early, late = (
            fly_legs(flat[span], speeds, holds, tuning._replace(tie=tie)) for tie in (1.0, -1.0)
        )
        seconds += late[-1, 6] - SETTLED
        for states in [early] if np.array_equal(early, late) else [early, late]:
            states[:, 5] = np.maximum.accumulate((states[:, 5] + first - 1).clip(max=last))
            for role, columns in list(_COLUMNS.items())[is_px4:]:
                paths.append(
                    Path(autopilot, role, frame.to_world(states[:, columns]), route, error)
                )
    return paths, seconds


def _speeds(legs: list[MissionLeg], vehicle: Vehicle, *, is_px4: bool) -> Floats:
    """(leg, 3): each leg's limits. That of a landing is the mean of its fast and its slow part."""
    usual = _PX4_SPEED if is_px4 else vehicle.speed, vehicle.ascent, vehicle.descent
    speeds = np.array([leg.speeds for leg in legs])
    speeds = np.where(np.isnan(speeds), usual, speeds).clip(max=_FASTEST)
    for at in range(1, len(legs)):
        if legs[at].lands and (height := legs[at - 1].end[2] - legs[at].end[2]) > 0:
            slow = min(height, _SLOW_LANDING_HEIGHT)
            speeds[at, 2] = height / (
                slow / vehicle.landing_speed + (height - slow) / speeds[at, 2]
            )
    return speeds


class _AutopilotFrame:
    """The plane in which an autopilot's legs are straight. PX4's is all but the world's own.

    ArduPilot's is a grid of latitude and longitude round home, so a leg of 5 km to the east bows
    by half a metre at 47 degrees north.
    """

    def __init__(self, origin: Location, home: Floats, *, is_spherical: bool) -> None:
        self._origin, self._is_spherical = origin, is_spherical
        self._lon, self._lat = to_geographic(origin, home[0], home[1])

    def from_world(self, points: Floats) -> Floats:
        if not self._is_spherical:
            return points
        lon, lat = to_geographic(self._origin, points[:, 0], points[:, 1])
        east = ((lon - self._lon + 180.0) % 360.0 - 180.0) * self._eastward_scale(lat)
        return np.column_stack([east, (lat - self._lat) * _METRES_PER_DEGREE, points[:, 2:]])

    def to_world(self, rows: Floats) -> Floats:
        if not self._is_spherical:
            return rows
        lat = self._lat + rows[:, 1] / _METRES_PER_DEGREE
        lon = self._lon + rows[:, 0] / self._eastward_scale(lat)
        return np.column_stack([*to_local(self._origin, lon, lat.clip(-90.0, 90.0)), rows[:, 2:]])

    def _eastward_scale(self, lat: Floats) -> Floats:
        scale: Floats = _METRES_PER_DEGREE * np.cos(np.radians((lat + self._lat) / 2)).clip(0.01)
        return scale


def _over_terrain(path: Path, terrain: Terrain) -> Floats:
    """A path's rows, which follow the ground where its legs do, and touch down on it."""
    rows, legs = path.rows, path.route.legs
    if terrain.is_flat:
        return rows
    follows = np.array([leg.follows_terrain for leg in legs])
    if follows.any() and len(rows) > 1:
        step = max(np.hypot(*terrain.placement[:, :2]).min() / _STEPS_IN_A_CELL, 0.5)
        rows = subdivided(rows, max(step, path_length(rows) / _MOST_TERRAIN_STEPS))
        between = np.interp(rows[:, 3], np.arange(len(legs)), terrain.under(path.route.points))
        rows[:, 2] += (terrain.under(rows) - between) * follows[np.ceil(rows[:, 3]).astype(int)]
    if not path.is_set_point:
        pads = terrain.pad_heights(rows)
        rows[:, 2] = np.where(rows[:, 2] > pads - _TOUCHDOWN, rows[:, 2].clip(pads), rows[:, 2])
    return rows
