"""The navigation study's runs: one method flies the queries of one world, and is measured."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.polylines import path_length
from skeinway.core.vectors import as_vec
from skeinway.navigation.casting import Simulator
from skeinway.navigation.lidar.range_image import level_rays
from skeinway.navigation.local.perception import Perception
from skeinway.navigation.local.pilots import Pilot, PolicyPilot, SearchPilot
from skeinway.navigation.local.waypoint_loop import Status, WaypointLoop
from skeinway.policies.store import shipped_policy
from skeinway.studies.navigation.baselines import GreedyDescent, PotentialField
from skeinway.studies.navigation.tasks import GENERATED, Arena, NavigationTask, Region, arena
from skeinway.studies.runs import Record
from skeinway.world.dynamic.arrays import moving_distances
from skeinway.world.geometry.distance import path_distance

ALONE, AIDED, SEARCH = "policy alone", "policy with fallback", "A* replanning"
GREEDY, FIELD, UNWARY = "greedy descent", "potential field", "policy, as if all stood still"
MOST_SCANS = 20_000

_PILOTS: dict[str, Callable[[], Pilot]] = {
    AIDED: lambda: PolicyPilot(shipped_policy()),
    UNWARY: lambda: PolicyPilot(shipped_policy()),
    GREEDY: GreedyDescent,
    FIELD: PotentialField,
    SEARCH: SearchPilot,
}
_HOLD = 0.5
"""A hold lasts as long as flying so many cells."""
_SAMPLE = 0.01
"""Seconds between the measures of the distance to moving obstacles."""


class Log(NamedTuple):
    """A flight, with an entry for each scan."""

    points: Floats
    times: Floats
    mapping: list[int]
    """Microseconds of CPU time."""
    deciding: list[int]
    arrived: bool
    unaided_scans: int


def flights(region: Region, is_noisy: bool, number: int, method: str, weights: str) -> Record:
    """A row for each query and method. `weights` is a hash of the shipped policy.

    The policy alone flies what it flies with its fallback, up to where that takes over.
    """
    _warm_up(region.has_movers)
    place, rows = arena(region, is_noisy, number), []
    for query, task in enumerate(place.tasks):
        log = _flown(place, task, method, np.random.default_rng([number, query]))
        logs = {method: log} | ({ALONE: _while_unaided(log)} if method == AIDED else {})
        rows += [
            {"method": name, "query": query} | _measured(place, task, each)
            for name, each in logs.items()
        ]
    return {"rows": rows}


@cache
def _warm_up(has_movers: bool) -> None:
    """Load every kernel, off the clock."""
    place = arena(GENERATED[-1 if has_movers else 0], True, 0)
    for method in _PILOTS:
        _flown(place, place.tasks[0], method, np.random.default_rng(0))
    around, start = Perception(place.config, place.tasks[0].start), as_vec(place.tasks[0].start)
    scanner = place.config.scanner
    readings = np.ones(len(scanner.directions), np.float32)
    around.take(start, level_rays(scanner), readings, is_at_cell=True)
    around.dodge()
    around.proves(start, start)


def _flown(place: Arena, task: NavigationTask, method: str, rng: np.random.Generator) -> Log:
    """The drone is put on each waypoint, and flies a metre a second."""
    config = replace(place.config, obstacle_speed=0.0) if method == UNWARY else place.config
    guide = WaypointLoop(config, _PILOTS[method](), fallback=method in (AIDED, UNWARY))
    simulator = Simulator(config.scanner, place.world.solids, rng, place.world.traffic)
    points, times, mapping, deciding, unaided = [task.start], [task.begins], [], [], 0
    while True:
        readings, began = simulator.scan(points[-1], times[-1]), time.thread_time_ns()
        guide.observe(points[-1], readings)
        observed = time.thread_time_ns()
        decision = guide.decide(task.goal)
        deciding.append((time.thread_time_ns() - observed) // 1000)
        mapping.append((observed - began) // 1000)
        unaided += decision.unaided
        if decision.status in (Status.ARRIVED, Status.NO_ROUTE) or len(points) == MOST_SCANS:
            arrived = decision.status == Status.ARRIVED
            return Log(np.array(points), np.array(times), mapping, deciding, arrived, unaided)
        length = math.dist(decision.waypoint, points[-1])
        times.append(times[-1] + max(length, _HOLD * config.cell))
        points.append(decision.waypoint)


def _while_unaided(log: Log) -> Log:
    scans = log.unaided_scans
    if scans == len(log.points):
        return log
    points, times = log.points[: scans + 1], log.times[: scans + 1]
    return Log(points, times, log.mapping[:scans], log.deciding[:scans], False, scans)


def _measured(place: Arena, task: NavigationTask, log: Log) -> Record:
    least = _least_distance(place, log)
    return {
        "arrived": log.arrived,
        "least_distance_m": least,
        "clearance_m": place.config.clearance,
        "hit": least < max(place.config.clearance - 1e-9, 1e-7),
        "length": path_length(log.points) / task.optimum,
        "roomy_optimum": task.roomy_optimum / task.optimum,
        "mapping_us": log.mapping,
        "deciding_us": log.deciding,
    }


def _least_distance(place: Arena, log: Log) -> float:
    """Exact for still obstacles. For moving ones, less what could be missed between samples."""
    world, far = place.world, place.config.scanner.range
    least = path_distance(world.solids, np.vstack([log.points, log.points[-1]]), far)
    if not world.moving:
        return least
    times = np.arange(log.times[0], log.times[-1] + _SAMPLE, _SAMPLE)
    path = np.column_stack([np.interp(times, log.times, axis) for axis in log.points.T])
    missed = (1 + place.config.obstacle_speed) * _SAMPLE / 2
    for group in world.traffic:
        gaps, _ = moving_distances(group.movers, path[:, None], times, least + missed)
        least = min(least, float(gaps.min()) - missed)
    return least
