"""Prioritised planning with repair, against a deadline that rises only as it must.

Drones are planned one at a time, each among those before it. One that finds no free flight within
the deadline takes the flight that evicts the fewest others, and those are planned again: the rip-up
and reroute of MAPF-LNS2 (Li and others, AAAI 2022), with the history costs of PathFinder (McMurchie
and Ebeling, FPGA 1995). The deadline begins as the slowest lone flight. Each rise has to be earned
by evictions, so effort is counted in those and never in seconds.
"""

import math
from collections import deque

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoFlightError, place
from skeinway.core.motion import ticks_for
from skeinway.core.progress import Progress, silent
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.replanning import (
    NO_TRAFFIC,
    Search,
    Traffic,
    Workspace,
    commit,
    find_evicting,
    find_free,
)
from skeinway.fleet.mapf.reservations import NEVER
from skeinway.fleet.mapf.routes import Paths

_TRIES = 100, 300
"""The fewest and the most candidates for one drone."""
_EFFORT = 240_000
"""Candidates for all drones."""
_EVICTING_TRIES = 40
_PRICE = 20.0, 2.0
"""The evictions that earn a rise of 1% in the deadline: at first, and at the least."""
_CHEAPENING = 20.0
"""The price halves once the deadline is one part in so many past the bound."""
_DRONES_A_PRICE = 500
"""A larger fleet has more conflicts to settle, so the price grows with it."""
_MOST_CREDIT = 60
_STREAM_LEEWAY = 80
"""Ticks by which a stream's deadline rises for nothing, since evictions seldom help a queue."""
_PATIENCE = 3, 1000
"""The most evictions: for each drone, and besides."""
_BRIEF_PATIENCE, _BRIEF_TRIES = 100, 30
"""For a few drones that have a fallback. Among moving obstacles the patience is as brief."""
_ONE_WAY = 0.6
"""Drones go one way if their mean move is over this share of the mean length of their moves."""
_LONGEST_DETOUR = 2.0, 160
"""No drone flies for over so many times the slowest lone flight, and so many ticks."""
_MOST_DRONE_TICKS = 60_000_000
"""Their tracks take 1.4 GB."""


class _Deadline:
    """The tick by which every drone is to arrive. Evictions are the credit that raises it."""

    def __init__(self, bound: int, drones: int) -> None:
        self._worth = max(drones / _DRONES_A_PRICE, 1.0)
        self.tick, self._bound, self._credit = bound, bound, 0.0

    @property
    def _price(self) -> float:
        """Of one tick. It falls as the bound proves to be far out of reach."""
        price = _PRICE[0] / (1 + _CHEAPENING * (self.tick / self._bound - 1))
        return max(price, _PRICE[1]) * 100 / self.tick

    @property
    def affordable(self) -> int:
        return self.tick + int(self._credit / self._price)

    def raise_to(self, tick: int) -> None:
        self._credit = max(self._credit - max(tick - self.tick, 0) * self._price, 0.0)
        self.tick = max(self.tick, tick)

    def note_eviction(self) -> None:
        """Credit that finds no use raises the deadline a little, which gives every drone slack."""
        self._credit += 1 / self._worth
        if self._credit > _MOST_CREDIT:
            self.tick, self._credit = math.ceil(1.01 * self.tick), self._credit - _PRICE[0]


def front_first(problem: Problem) -> Ints | None:
    """The drones from the front to the back, if on the whole they go one way."""
    ends = problem.ends / (problem.pace.speed, problem.pace.speed, problem.pace.climb)
    moves = ends[GOAL] - ends[START]
    heading = moves.mean(axis=0)
    if np.linalg.norm(heading) <= _ONE_WAY * np.linalg.norm(moves, axis=1).mean():
        return None
    return np.argsort(-(ends.sum(axis=0) @ heading), kind="stable")


def plan_by_priority(
    problem: Problem,
    routes: Paths,
    seconds: Floats,
    order: Ints | None,
    *,
    traffic: Traffic = NO_TRAFFIC,
    in_step: Floats | None = None,
    is_brief: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> list[Floats]:
    """Each drone's track, from tick 0 to its arrival. Raises NoFlightError if none are found.

    `routes` take `seconds` alone. A stream has an `order`, and otherwise the slowest go first.
    With `in_step`, (tick,), drones try first to fly straight by those shares of their ways.
    """
    is_stream = order is not None and in_step is None
    order = np.argsort(-seconds, kind="stable") if order is None else order
    drones, in_step = len(order), np.empty(0) if in_step is None else in_step
    deadline = _Deadline(max(ticks_for(seconds.max()), len(in_step) - 1, 1), drones)
    longest = math.ceil(_LONGEST_DETOUR[0] * deadline.tick) + _LONGEST_DETOUR[1]
    search = Search.empty(problem, routes, longest, traffic.begin)
    search = search._replace(in_step=in_step, is_stream=is_stream)
    work, weights, hazards = Workspace.empty(drones, longest), search.weights, traffic.hazards
    patience = _PATIENCE[0] * drones + (_BRIEF_PATIENCE if is_brief or hazards else _PATIENCE[1])
    waiting, evictions, turn = deque(order.tolist()), 0, seed << 20
    for _ in range(drones if len(in_step) else 0):  # All that can keep step are planned first.
        drone = waiting.popleft()
        if find_free(search, hazards, work, drone, (deadline.tick,) * 2, 1, 0) == NEVER:
            waiting.append(drone)
        else:
            commit(search, work.best, drone)
    tries = _BRIEF_TRIES if is_brief else min(max(_EFFORT // drones, _TRIES[0]), _TRIES[1])
    while waiting:
        drone, turn = waiting.popleft(), turn + 1
        due = deadline.tick, deadline.affordable + _STREAM_LEEWAY * is_stream
        progress("Planning the drones", 1 - len(waiting) / drones)
        arrival = find_free(search, hazards, work, drone, due, tries, turn % 2**32)
        if arrival == NEVER:
            evictions, weights[drone] = evictions + 1, weights[drone] + 1
            deadline.note_eviction()
            if evictions > patience or deadline.tick * drones > _MOST_DRONE_TICKS:
                raise _gave_up(problem, int(weights.argmax()))
            if not find_evicting(search, hazards, work, drone, deadline.tick, _EVICTING_TRIES):
                waiting.appendleft(drone)
                continue
        else:
            deadline.raise_to(arrival)
        waiting.extendleft(work.best.evicted[: commit(search, work.best, drone)].tolist())
    return [search.table.track_of(drone) for drone in range(drones)]


def _gave_up(problem: Problem, drone: int) -> NoFlightError:
    start, goal = map(place, problem.ends[:, drone])
    return NoFlightError(
        f"No flight was found for the drone from {start} to {goal} that keeps clear of the rest. "
        "One may exist. Widen the spacing, or split the step."
    )
