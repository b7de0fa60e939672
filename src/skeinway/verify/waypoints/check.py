"""The check of waypoint missions: every path that an autopilot may fly must keep the limits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from skeinway.core.curves import Curve
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.polylines import arc_lengths
from skeinway.core.vehicle import ARDUCOPTER
from skeinway.verify.verdict import Kind, Tracking, Verdict, Violation
from skeinway.verify.waypoints.prediction import MissionPrediction, Path, Role, predict_mission
from skeinway.world.world import World

_SAME_EPISODE = 1.0
"""Seconds. Breaches of one limit on two paths that are this close are listed once."""


class Check(Protocol):
    def __call__(
        self, flight: Flight, world: World | None, limits: Limits, *, rounding: float
    ) -> Verdict:
        """Check a flight's own curves."""


class _Checked(NamedTuple):
    verdict: Verdict
    error: float = 0.0
    are_legs: bool = True


def check_missions(
    flight: Flight, world: World | None, limits: Limits, rounding: float, check: Check
) -> Verdict:
    """The verdict on routes, some of which are waypoint missions. The others are plain lines.

    Its own extremes are those of the straight legs, and its `tracking` has those of all paths.
    """
    site, vehicle = world or World(), flight.vehicle or ARDUCOPTER
    flight = site.placed(flight)
    assert flight.source is not None
    assert flight.origin is not None
    missions, origin = flight.source.missions, flight.origin
    flight = replace(flight, source=None)
    checked: list[_Checked] = []
    found: list[Violation] = []
    predictions: list[MissionPrediction] = []
    for drone, mission in enumerate(missions):
        own = flight.only(drone)
        if mission is None:
            checked.append(_Checked(check(own, world, limits, rounding=rounding)))
            found += (replace(each, drones=(drone,)) for each in checked[-1].verdict.violations)
            continue
        predictions.append(
            predict_mission(mission, origin, site.terrain, vehicle, limits.clearance)
        )
        for paths in _alike(predictions[-1].paths):
            flown, error = _as_flight(paths, own), paths[0].error
            # A drone is still settling sideways as it lands, which is no traverse near the ground.
            held = limits if paths[0].is_set_point else replace(limits, min_altitude=0.0)
            verdict = check(flown, world, held, rounding=rounding + error)
            checked.append(_Checked(verdict, error, paths[0].role is Role.LEGS))
            breaches = list(verdict.violations)
            if mission.fence:
                from skeinway.verify.waypoints.geofence import fenced_world  # Shapely is slow.

                fenced = fenced_world(mission.fence, origin, flown.controls)
                touching = replace(held, clearance=0)
                crossings = check(flown, fenced, touching, rounding=rounding + error).violations
                breaches += (each for each in crossings if each.kind is Kind.CLEARANCE)
            found += (_as_flown(each, paths[each.drones[0]], drone) for each in breaches)
    as_written = check(flight, world, limits, rounding=rounding)
    legs = [each.verdict for each in checked if each.are_legs]
    nearest = min(legs, key=lambda each: (each.min_clearance_m is None, each.min_clearance_m))
    notes = (note for prediction in predictions for note in prediction.notes)
    return replace(
        as_written,
        min_clearance_m=nearest.min_clearance_m,
        min_clearance_limit_m=nearest.min_clearance_limit_m,
        max_altitude_m=_extreme(max, (each.max_altitude_m for each in legs)),
        min_altitude_m=_extreme(min, (each.min_altitude_m for each in legs)),
        vehicle=vehicle.name,
        tracking=None if vehicle.is_ideal else _tracking(checked, predictions),
        violations=tuple(_distinct(found)),
        truncated=tuple(dict.fromkeys(kind for each in checked for kind in each.verdict.truncated)),
        unchecked=tuple(dict.fromkeys((*as_written.unchecked, *notes))),
    )


def _extreme(pick: Callable[[list[float]], float], values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return pick(known) if known else None


def _as_flown(violation: Violation, path: Path, drone: int) -> Violation:
    """A violation on a path as one of its drone, with the model's error taken off a clearance."""
    violation = replace(violation, drones=(drone,), vehicle=path.autopilot.value)
    if violation.kind is not Kind.CLEARANCE:
        return violation
    worst, margin = max(violation.worst - path.error, 0.0), violation.margin - path.error
    return replace(violation, worst=worst, margin=margin, deviation=violation.worst - worst)


def _tracking(checked: list[_Checked], predictions: list[MissionPrediction]) -> Tracking:
    clearances = (
        max(each.verdict.min_clearance_m - each.error, 0.0)
        for each in checked
        if each.verdict.min_clearance_m is not None
    )
    paths = [path for prediction in predictions for path in prediction.paths]
    return Tracking(
        max_error_m=max(_distance_from_legs(path) + path.error for path in paths),
        model_error_m=max(path.error for path in paths),
        min_separation_m=None,
        min_clearance_m=_extreme(min, clearances),
        max_altitude_m=_extreme(max, (each.verdict.max_altitude_m for each in checked)),
        duration_s=max(prediction.seconds for prediction in predictions),
    )


def _distance_from_legs(path: Path) -> float:
    """The furthest that a path is from the nearest of its own leg and the two beside that."""
    points = path.route.points
    ends = (np.ceil(path.rows[:, 3:]).astype(int) + np.arange(-1, 2)).clip(0, len(points) - 1)
    starts = points[(ends - 1).clip(0)]
    ways, offsets = points[ends] - starts, path.rows[:, None, :3] - starts
    shares = (np.vecdot(offsets, ways) / np.vecdot(ways, ways).clip(1e-12)).clip(0.0, 1.0)
    return float(np.linalg.norm(offsets - shares[..., None] * ways, axis=2).min(axis=1).max())


def _alike(paths: list[Path]) -> list[list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[path.error, path.role].append(path)
    return list(groups.values())


def _as_flight(paths: list[Path], route: Flight) -> Flight:
    """Paths as the drones of one flight, at about the times that the route has for those places."""
    curves = []
    for path in paths:
        rows = path.rows if len(path.rows) > 1 else path.rows[[0, 0]]
        ends = arc_lengths(path.route.points)
        times = np.interp(rows[:, 3], np.arange(len(ends)), ends / (ends[-1] or 1) * route.duration)
        thirds = np.linspace(rows[:-1, :3], rows[1:, :3], 4, axis=1)
        curves.append(Curve(np.maximum.accumulate(times) + 1e-6 * np.arange(len(rows)), thirds))
    flown = Flight.from_curves(curves, route.names * len(paths), route.origin)
    return replace(flown, timed=False)


def _distinct(violations: list[Violation]) -> Iterator[Violation]:
    """By kind and the worst first, without those that a worse one on another path covers."""
    for kind in Kind:
        kept: list[Violation] = []
        sign = 1 if kind in (Kind.CLEARANCE, Kind.MIN_ALTITUDE, Kind.GROUND) else -1
        same = (each for each in violations if each.kind is kind)
        for each in sorted(same, key=lambda each: round(sign * each.worst, 4)):
            if not any(_overlap(each, other) for other in kept):
                kept.append(each)
        yield from kept


def _overlap(a: Violation, b: Violation) -> bool:
    gap = max(a.start_s - b.end_s, b.start_s - a.end_s)
    return (a.drones, a.obstacle) == (b.drones, b.obstacle) and gap < _SAME_EPISODE
