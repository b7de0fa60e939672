"""A lower bound on the time of each step, from where its drones begin to where they end.

It holds for any flight within the limits and the vehicle's figures. It leaves out the jerk,
obstacles, the other drones, and any time that the step asks for.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import Pace
from skeinway.fleet.assignment.bottleneck import bottleneck_bound
from skeinway.fleet.assignment.reach import least_seconds, rest_to_rest_seconds
from skeinway.mission.model import Form, Land, Mission
from skeinway.planning.script.segments import CompiledStep, Rest, Rotation, Script, Travel
from skeinway.planning.script.vehicle_pace import briskest_pace

_AT_REST = 1e-3
"""m/s."""
_AT_ONCE = 1e9
"""m/s^2. A drone that enters or leaves a step at speed may need no time to speed up."""


def with_bounds(
    mission: Mission, script: Script, flight: Flight, entries: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The summary's entries of the steps, each with `bound_s` after its times."""
    pace, bounded = briskest_pace(mission.limits, mission.vehicle, shares=(1.0, 1.0)), []
    times = [entry[key] for entry in entries for key in ("start_s", "end_s")]
    shape = len(entries), 2, flight.drones, 3
    places, velocities = (
        each(times).reshape(shape) for each in (flight.positions, flight.velocities)
    )
    for number, (compiled, entry) in enumerate(zip(script.steps, entries, strict=True)):
        stops = bool(np.abs(velocities[number]).max() < _AT_REST)
        seconds = _bound(compiled, places[number], pace, stops=stops)
        first = {key: entry[key] for key in ("name", "start_s", "end_s")}
        bounded.append(first | {"bound_s": math.floor(1000 * seconds + 0.01) / 1000} | entry)
    return bounded


def _bound(compiled: CompiledStep, ends: Floats, pace: Pace, *, stops: bool) -> float:
    """`ends`, (2, drone, 3), are where the step begins and ends, at rest if it `stops`."""
    step, segment = compiled.step, compiled.segments[0]
    if all(isinstance(each, Rest) for each in compiled.segments):
        return 0.0
    if not stops:
        pace = Pace(pace.speed, pace.climb, _AT_ONCE, ascent=pace.ascent)
    elif isinstance(segment, Rotation):
        return _spin_seconds(segment, pace)
    is_leg = isinstance(segment, Travel) and segment.is_leg
    if is_leg or isinstance(step, Form) or (isinstance(step, Land) and step.pads == "any"):
        seconds = bottleneck_bound(ends[0], ends[1], pace)
    else:
        seconds = float(least_seconds(ends[1] - ends[0], pace).max())
    if stops and isinstance(segment, Travel) and len(segment.via.points):
        way = np.vstack([segment.start.at, segment.via.points, segment.end.at])
        return max(seconds, _via_seconds(way, pace))
    return seconds


def _spin_seconds(segment: Rotation, pace: Pace) -> float:
    """For the outermost drone, whose speed v is also limited by v^2 / r."""
    radius, acceleration = np.hypot(*segment.start.offsets.T[:2]).max(), pace.level_acceleration
    if not radius:
        return 0.0
    speed = min(pace.speed, math.sqrt(acceleration * radius))
    return float(rest_to_rest_seconds(radius * abs(segment.angle), speed, acceleration))


def _via_seconds(points: Floats, pace: Pace) -> float:
    """Through some points, (n, 3): each part at top speed, or the level way as if straight."""
    parts = np.diff(points, axis=0)
    level = np.hypot(parts[:, 0], parts[:, 1]).sum()
    straightened = rest_to_rest_seconds(level, pace.speed, pace.level_acceleration)
    return float(max(straightened, pace.seconds_at_top_speed(parts).sum()))
