"""Fitting a waypoint mission to a flight, so that it keeps the limits as autopilots fly it.

An autopilot slows down for every short leg, and cuts the corners of long ones. So the route has as
few waypoints as keep the flight's pace, and they are mended until every predicted path is clear.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.mavlink import WaypointMission
from skeinway.core.limits import Limits
from skeinway.core.polylines import path_length, segment_lengths, subdivided
from skeinway.core.vehicle import Vehicle
from skeinway.formats.flights.routes.items import build_mission, fits, too_many_items
from skeinway.formats.flights.routes.mending import Mender
from skeinway.formats.flights.routes.shortfalls import Shortfall, find_shortfalls
from skeinway.formats.flights.routes.simplify import Waypoint, simplify_flight
from skeinway.verify.waypoints.prediction import Path, predict_mission
from skeinway.world.world import World

_TOLERANCES = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Metres from the planned path. The first is taken that keeps the flight's pace."""
_FURTHEST = 6.0
"""Metres from the planned path that leaving out further waypoints may take a route."""
_PACE = 1.05
"""The time that a route may take, over that of the flight."""
_LAST_RESORTS = ((0.1, 1.0), (0.25, 0.5), (0.1, 0.25), (0.02, 0.25))
"""Tolerances, and shares of the speed."""
_ROUNDS, _MERGING_ROUNDS = 24, 10
_MERGING_WORK = 1000
"""The most waypoints that are fitted, over all tries at merging two."""
_SLOWEST = 0.1
_MOST_POINTS = 50_000


class RouteContext(NamedTuple):
    limits: Limits
    world: World
    origin: Location
    vehicle: Vehicle


class _FittedRoute(NamedTuple):
    route: list[Waypoint]
    mission: WaypointMission
    seconds: float
    is_clear: bool


def fit_missions(flight: Flight, speed: float, context: RouteContext) -> Iterator[WaypointMission]:
    """Missions for a flight, the best first. If none seems clear, the last that was tried."""
    fitter = _Fitter(flight, context)
    slow: list[_FittedRoute] = []
    for tolerance in _TOLERANCES:
        if fit := fitter.fit_within(tolerance, speed):
            if fitter.keeps_pace(fit):
                yield fit.mission
            else:
                slow.append(fit)
    if slow := sorted(slow, key=lambda fit: fit.seconds):
        yield from (fit.mission for fit in (fitter.merge_waypoints(slow[0], speed), *slow))
    for tolerance, share in _LAST_RESORTS:
        if fit := fitter.fit_within(tolerance, max(speed * share, _SLOWEST)):
            yield fit.mission
    if fitter.unclear:
        yield fitter.unclear
    elif fitter.oversized:
        raise too_many_items(min(fitter.oversized, key=lambda mission: len(mission.items)))


class _Fitter:
    def __init__(self, flight: Flight, context: RouteContext) -> None:
        self._flight, self._context = flight, context
        self._planned = _along(self._simplify(_TOLERANCES[0]))
        self.unclear: WaypointMission | None = None
        self.oversized: list[WaypointMission] = []

    def _simplify(self, tolerance: float) -> list[Waypoint]:
        return simplify_flight(
            self._flight, tolerance, self._context.limits, self._context.world.terrain
        )

    def keeps_pace(self, fit: _FittedRoute) -> bool:
        is_timed = self._flight.timed and not self._context.vehicle.is_ideal
        return not is_timed or fit.seconds <= _PACE * self._flight.duration

    def fit_within(self, tolerance: float, speed: float) -> _FittedRoute | None:
        """A clear route that an autopilot can hold, if one is found."""
        route = self._simplify(tolerance)
        mission = _build(route, speed, self._context)
        if fits(mission):
            fit = self._mend(route, speed, _ROUNDS)
            if fits(mission := fit.mission):
                self.unclear = self.unclear if fit.is_clear else mission
                return fit if fit.is_clear else None
        self.oversized.append(mission)
        return None

    def merge_waypoints(self, fit: _FittedRoute, speed: float) -> _FittedRoute:
        """The route with the ends of short legs made one, for as long as that saves time."""
        failed: set[bytes] = set()
        for _ in range(_MERGING_WORK // len(fit.route)):
            merged = next(_with_one_fewer(fit.route, failed), None)
            if merged is None or self.keeps_pace(fit):
                break
            tried = self._mend(merged, speed, _MERGING_ROUNDS)
            is_better = tried.is_clear and tried.seconds < fit.seconds and fits(tried.mission)
            if is_better and self._distance_from_plan(tried.route) <= _FURTHEST:
                fit = tried
        return fit

    def _distance_from_plan(self, route: list[Waypoint]) -> float:
        from scipy.spatial import KDTree  # It is slow to import.

        ends = _along(route), self._planned
        return max(float(np.max(KDTree(a).query(b)[0])) for a, b in (ends, ends[::-1]))

    def _mend(self, route: list[Waypoint], speed: float, rounds: int) -> _FittedRoute:
        limits, world, origin, vehicle = self._context
        for done in range(rounds):
            mission = _build(route, speed, self._context)
            prediction = predict_mission(mission, origin, world.terrain, vehicle, limits.clearance)
            # A leg's own shortfall is mended first, then that of its corners, then overshoot.
            worst: dict[int, tuple[Path, Shortfall]] = {}
            for path in reversed(prediction.paths):
                if len(path.route.legs) == len(route):
                    found = find_shortfalls(path, limits, world, self._planned)
                    worst |= {leg: (path, shortfall) for leg, shortfall in found.items()}
            if not worst:
                return _FittedRoute(route, mission, prediction.seconds, is_clear=True)
            mender = Mender(route, limits, world, done)
            for leg in sorted(worst, reverse=True):
                mender.mend(leg, *worst[leg])
            if not mender.has_changed:
                break
            route = mender.route
        return _FittedRoute(route, mission, prediction.seconds, is_clear=False)


def _along(route: list[Waypoint]) -> Floats:
    """Points along a route, a metre apart unless it is very long."""
    points = np.array([waypoint.position for waypoint in route])
    return subdivided(points, max(1.0, path_length(points) / _MOST_POINTS))


def _with_one_fewer(route: list[Waypoint], tried: set[bytes]) -> Iterator[list[Waypoint]]:
    """The route with the ends of a leg made one, the shortest first. Each leg is tried once."""
    points = np.array([waypoint.position for waypoint in route])
    for at in np.argsort(segment_lengths(points), kind="stable"):
        ends, key = route[at : at + 2], points[at : at + 2].round().tobytes()
        kept = [end for end in ends if end.is_fixed or end.hold]
        if len(kept) < 2 and key not in tried:
            tried.add(key)
            one = kept or [Waypoint(points[at : at + 2].mean(axis=0))]
            yield [*route[:at], *one, *route[at + 2 :]]


def _build(route: list[Waypoint], speed: float, context: RouteContext) -> WaypointMission:
    """The mission, with a vertical speed wherever ArduCopter's own would break the limit."""
    limits, vehicle = context.limits, context.vehicle
    ways = np.diff([waypoint.position for waypoint in route], axis=0)
    slopes = np.abs(ways[:, 2]) / np.hypot(*ways.T[:2]).clip(1e-9)
    rates = np.minimum(slopes * speed, np.sqrt(vehicle.acceleration_z * np.abs(ways[:, 2])))
    up, down = (
        limit if min(rates[sign * ways[:, 2] > 0].max(initial=0.0), own) > limit else math.nan
        for sign, limit, own in (
            (1, limits.ascent or limits.climb, vehicle.ascent),
            (-1, limits.climb, vehicle.descent),
        )
    )
    return build_mission(route, (speed, up, down), context.origin, context.world)
