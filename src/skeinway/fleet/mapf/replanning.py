"""Planning one drone among those that are planned already.

Its candidates are mutations of its own paths and of others'. Each is flown as a whole after a
delay, at full pace or evenly slowed, and may wait at one holding point.
"""

import math
import random
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK
from skeinway.core.vectors import row, set_row
from skeinway.fleet.mapf import mutations
from skeinway.fleet.mapf.hazards import is_hit, may_be_hit
from skeinway.fleet.mapf.in_step import add_bow, fill_straight
from skeinway.fleet.mapf.mutations import copy_rows
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.reservations import (
    DELAY,
    LEAST_ARRIVAL,
    LEAST_DELAY,
    MOST_DELAY,
    NEVER,
    NOBODY,
    OTHER,
    WINDOW,
    Reservations,
    add_bound,
    aloft,
    bounds_from_passing,
    bounds_from_standing,
    box_of,
    drones_near,
    meets_at,
    release,
    reserve,
)
from skeinway.fleet.mapf.routes import Paths
from skeinway.fleet.mapf.s_curves import MOST_POINTS, Changes, sample_path, time_path
from skeinway.trajectory.velocity_tuning import Hazards

_HAZARD = -2
"""Stands for a moving obstacle where a drone's number is expected."""
_PLAIN_TRIES = 12
"""The first candidates are flown at full pace, with no stop."""
_HOLDING = 0.3
"""The share of the later ones that wait at one of their corners."""
_RETIMING = 0.25
"""The share of its last path's candidates that change only the timing."""
_SLOWEST = 1.3
_MOST_EVICTED = 64
_POINTS, _TICKS, _DELAY, _EVICTED = range(4)


class Traffic(NamedTuple):
    """Moving obstacles, and the show time at which the drones may leave."""

    hazards: Hazards | None
    begin: float


NO_TRAFFIC = Traffic(None, 0.0)


class Search(NamedTuple):
    """The state of the whole search."""

    problem: Problem
    table: Reservations
    routes: Paths
    """Each drone's quickest path alone."""
    paths: Paths
    """The path that each last had."""
    weights: Floats
    """(drone,): the cost of evicting each."""
    in_step: Floats
    """(tick,): the shares of its way that each has gone in a synchronised move, or empty."""
    begin: float
    """The show time of tick 0."""
    is_stream: bool = False
    """Whether drones are planned from the front. Each then arrives as soon as it can, and keeps
    off the starts of those behind."""

    @classmethod
    def empty(cls, problem: Problem, routes: Paths, longest: int, begin: float) -> "Search":
        drones, table = len(routes.counts), Reservations.empty(problem, longest)
        return cls(problem, table, routes, Paths.empty(drones), np.ones(drones), np.empty(0), begin)


class Candidate(NamedTuple):
    path: Floats
    track: Floats
    evicted: Ints
    """The drones that it meets."""
    sizes: Ints
    """Its _POINTS, _TICKS and _DELAY, and the number _EVICTED."""

    @classmethod
    def empty(cls, longest: int) -> "Candidate":
        arrays = np.empty((MOST_POINTS, 3)), np.empty((longest + 1, 3))
        return cls(*arrays, np.empty(_MOST_EVICTED, np.int64), np.zeros(4, np.int64))


class Workspace(NamedTuple):
    trial: Candidate
    best: Candidate
    changes: Changes
    bounds: Ints
    near: Ints

    @classmethod
    def empty(cls, drones: int, longest: int) -> "Workspace":
        rows = np.empty((8 * drones + 2, 4), np.int64), np.empty(8 * drones, np.int64)
        return cls(Candidate.empty(longest), Candidate.empty(longest), Changes.empty(), *rows)


@kernel
def _random_size(problem: Problem, attempt: int) -> float:
    """Metres, for a mutation. Later attempts go farther."""
    return problem.separation * math.exp(random.uniform(-0.7, 0.5 + math.log(attempt) / 2))


@rare_kernel
def _mutate(search: Search, drone: int, attempt: int, path: Floats) -> int:
    """Write a path for a drone, and return its number of points."""
    problem, paths = search.problem, search.paths
    source = paths if attempt % 2 and paths.counts[drone] else search.routes
    count = copy_rows(source.points[drone], source.counts[drone], path)
    if attempt < 2 or (attempt % 2 and attempt > _PLAIN_TRIES and random.random() < _RETIMING):
        return count
    other = random.randrange(len(paths.counts))
    if attempt % 4 == 2 and search.routes.counts[drone] + search.routes.counts[other] > 4:
        lane = paths.points[other, : paths.counts[other]]
        adopted = mutations.adopt(problem, path, count, lane, True) if len(lane) > 2 else 0
        if adopted and random.random() < 0.5:
            return adopted
        count = adopted or count
    if random.random() < 0.5:
        count = mutations.dogleg(problem, path, count)
    for _ in range(1 + (random.random() < 0.4) + (random.random() < 0.2)):
        size = _random_size(problem, attempt)
        kind = random.random()
        if kind < 0.5:
            count = mutations.change_lane(problem, path, count, size)
        elif kind < 0.75 or count == 2:
            count = mutations.bow(problem, path, count, size)
        elif kind < 0.9:
            count = mutations.jiggle(problem, path, count, size)
        else:
            count = mutations.straighten(problem, path, count)
    return count


@rare_kernel
def _propose(search: Search, work: Workspace, drone: int, attempt: int, most: int, due: int) -> int:
    """Make a candidate of at most so many ticks, and return those, or NOBODY.

    One with time to spare before the tick `due` may be slowed.
    """
    problem, trial = search.problem, work.trial
    ticks, is_straight = len(search.in_step) - 1, search.routes.counts[drone] == 2
    if is_straight and 0 < ticks <= most and (attempt % 3 or not attempt):
        trial.sizes[_POINTS] = copy_rows(search.routes.points[drone], 2, trial.path)
        trial.sizes[_TICKS], track = ticks, trial.track[: ticks + 1]
        fill_straight(problem, drone, search.in_step, track)
        for _ in range(random.randint(1, 2) if attempt else 0):
            if not add_bow(problem, track, _random_size(problem, attempt) / 2):
                return NOBODY
        return ticks
    count = trial.sizes[_POINTS] = _mutate(search, drone, attempt, trial.path)
    most, path = min(most, len(trial.track) - 1), trial.path[:count]
    may_hold = attempt > _PLAIN_TRIES and count > 2 and not max(problem.columns)
    hold = random.randrange(1, count - 1) if may_hold and random.random() < _HOLDING else count - 1
    ticks = _append_flight(
        search,
        work,
        path[: hold + 1],
        0,
        most,
        due if hold == count - 1 and attempt > _PLAIN_TRIES else 0,
    )
    if ticks != NOBODY and hold < count - 1:
        rest = time_path(problem, path[hold:], work.changes) / TICK
        wait = int(max(most - ticks - rest - 1, 0.0) * (1.0 - random.random() ** 2))
        for tick in range(ticks, ticks + wait):
            set_row(trial.track, tick, row(path, hold))
        ticks = _append_flight(search, work, path[hold:], ticks + wait, most, 0)
    trial.sizes[_TICKS] = ticks
    return ticks


@rare_kernel
def _append_flight(
    search: Search, work: Workspace, path: Floats, begin: int, most: int, due: int
) -> int:
    """Write a flight from rest to rest into the trial's track. Returns its last tick, or NOBODY.

    It ends by the tick `most`, and may be slowed if it would end before `due`.
    """
    seconds = time_path(search.problem, path, work.changes)
    if seconds > (most - begin) * TICK:
        return NOBODY
    end = begin + math.ceil(seconds / TICK)
    if end > begin and random.random() < (0.8 if len(search.in_step) else 0.3):
        spare = min(most, due, due if len(search.in_step) else int(_SLOWEST * end)) - end
        end += int(max(spare, 0) * (1.0 - random.random() ** 2))
    sample_path(search.problem.pace, path, work.changes, seconds, work.trial.track[begin : end + 1])
    return end


@kernel
def _evict(candidate: Candidate, weights: Floats, other: int) -> float:
    """Note a drone that a candidate meets, and return the cost that this adds."""
    count = candidate.sizes[_EVICTED]
    if other == _HAZARD or count == _MOST_EVICTED:
        return math.inf
    for each in candidate.evicted[:count]:
        if each == other:
            return 0.0
    candidate.evicted[count], candidate.sizes[_EVICTED] = other, count + 1
    cost: float = weights[other]
    return cost


@rare_kernel
def _first_meeting(
    search: Search, hazards: Hazards | None, work: Workspace, delay: int, suspect: int, spare: float
) -> tuple[int, int, float]:
    """Look along the trial's track for drones in flight and moving obstacles, from a suspect tick.

    It passes over drones while the cost of evicting them is under `spare`. Returns whom it stopped
    at, or NOBODY; the tick of the track; and the cost.
    """
    problem, table, track = (
        search.problem,
        search.table,
        work.trial.track[: work.trial.sizes[_TICKS] + 1],
    )
    first, last = aloft(problem, track)
    opens, closes = delay // WINDOW, (delay + len(track) + WINDOW - 2) // WINDOW
    cost = 0.0
    for step in range(closes - opens):
        window = opens + ((delay + suspect) // WINDOW - opens + step) % (closes - opens)
        begin, end = (
            max(window * WINDOW - delay, 0),
            min((window + 1) * WINDOW - delay, len(track) - 1),
        )
        lower, upper = box_of(track, begin, end)
        for other in work.near[: drones_near(table, lower, upper, window, work.near)]:
            for tick in range(max(begin, first), min(end, last)):
                if meets_at(
                    problem, table, other, row(track, tick), row(track, tick + 1), delay + tick
                ):
                    cost += _evict(work.trial, search.weights, other) if spare else 0.0
                    if cost >= spare:
                        return other, tick, cost
                    break
        if hazards is not None:
            time = search.begin + (delay + 0.5) * TICK
            if may_be_hit(hazards, lower, upper, time + begin * TICK, time + end * TICK):
                for tick in range(begin, end):
                    if is_hit(hazards, row(track, tick), row(track, tick + 1), time + tick * TICK):
                        return _HAZARD, tick, math.inf
    return NOBODY, 0, cost


@rare_kernel
def _bounds_at_ends(
    search: Search, hazards: Hazards | None, work: Workspace, drone: int, until: int
) -> int:
    """Begin the list of bounds with those of a drone's waiting at its ends, up to a tick."""
    count = bounds_from_passing(search.problem, search.table, drone, until, work.near, work.bounds)
    if hazards is not None:
        start, goal = row(search.problem.ends[START], drone), row(search.problem.ends[GOAL], drone)
        most, least, end = NEVER, 0, search.begin + (until + 2) * TICK
        for tick in range(until + 1 if may_be_hit(hazards, start, start, search.begin, end) else 0):
            if is_hit(hazards, start, start, search.begin + (tick + 0.5) * TICK):
                most = min(most, tick)
        for tick in range(until + 1 if may_be_hit(hazards, goal, goal, search.begin, end) else 0):
            if is_hit(hazards, goal, goal, search.begin + (tick + 0.5) * TICK):
                least = tick + 1
        count = add_bound(work.bounds, count, _HAZARD, 0, most, least)
    return count


@kernel
def _keep(search: Search, work: Workspace, drone: int, delay: int) -> None:
    """The trial becomes the best, and later mutations start from its path."""
    trial, best = work.trial, work.best
    trial.sizes[_DELAY] = delay
    paths = search.paths
    paths.counts[drone] = copy_rows(trial.path, trial.sizes[_POINTS], paths.points[drone])
    copy_rows(trial.track, trial.sizes[_TICKS] + 1, best.track)
    for index in range(len(trial.sizes)):
        best.sizes[index] = trial.sizes[index]
    for index in range(trial.sizes[_EVICTED]):
        best.evicted[index] = trial.evicted[index]


@kernel
def _allowed_delays(bounds: Ints, ticks: int) -> tuple[int, int]:
    least, most = 0, NEVER
    for bound in bounds:
        least = max(least, bound[LEAST_DELAY], bound[LEAST_ARRIVAL] - ticks)
        most = min(most, bound[MOST_DELAY])
    return least, most


@rare_kernel
def find_free(
    search: Search,
    hazards: Hazards | None,
    work: Workspace,
    drone: int,
    ticks_due: tuple[int, int],
    tries: int,
    seed: int,
) -> int:
    """The earliest arrival of some candidates that meet nothing, or NEVER. The best is kept.

    `ticks_due` are the deadline, and the latest arrival that is of use. The search ends once a
    candidate meets the deadline and, in a stream, has no delay.
    """
    random.seed(seed)
    (deadline, latest), problem, trial, best = ticks_due, search.problem, work.trial, NEVER
    passing, trial.sizes[_EVICTED] = _bounds_at_ends(search, hazards, work, drone, latest), 0
    for attempt in range(tries):
        if best <= deadline and not (search.is_stream and work.best.sizes[_DELAY]):
            break
        ticks = _propose(search, work, drone, attempt, latest, deadline)
        if ticks == NOBODY:
            continue
        track = trial.track[: ticks + 1]
        is_polite = (best < NEVER or attempt < tries // 2) and search.is_stream
        count = bounds_from_standing(
            problem, search.table, track, work.bounds, passing, drone if is_polite else NOBODY
        )
        delay, most = _allowed_delays(work.bounds[:count], ticks)
        most, tick = min(most, latest - ticks) if count != NOBODY else -1, 0
        while delay <= most:
            other, tick, _ = _first_meeting(search, hazards, work, delay, tick, 0.0)
            if other == NOBODY:
                best, latest = delay + ticks, delay + ticks - 1
                _keep(search, work, drone, delay)
                break
            delay, a, b = delay + 1, row(track, tick), row(track, tick + 1)
            while other >= 0 and meets_at(problem, search.table, other, a, b, delay + tick):
                delay += 1
    return best


@rare_kernel
def find_evicting(
    search: Search, hazards: Hazards | None, work: Workspace, drone: int, deadline: int, tries: int
) -> bool:
    """Keep the candidate within a deadline whose evictions cost least. False if there is none."""
    trial, best = work.trial, math.inf
    passing = _bounds_at_ends(search, hazards, work, drone, deadline)
    for attempt in range(tries):
        ticks = _propose(search, work, drone, attempt, deadline, deadline)
        if ticks == NOBODY:
            continue
        count = bounds_from_standing(
            search.problem, search.table, trial.track[: ticks + 1], work.bounds, passing, NOBODY
        )
        least, most = _allowed_delays(work.bounds[:count], ticks)
        for choice in (least, most, random.randint(0, deadline - ticks)):
            delay, cost, trial.sizes[_EVICTED] = min(max(choice, 0), deadline - ticks), 0.0, 0
            for index in range(count):
                soonest, latest = _allowed_delays(work.bounds[index : index + 1], ticks)
                if not soonest <= delay <= latest:
                    cost += _evict(trial, search.weights, work.bounds[index, OTHER])
            if cost < best and count != NOBODY:
                other, _, more = _first_meeting(search, hazards, work, delay, 0, best - cost)
                if other == NOBODY:
                    best = cost + more
                    _keep(search, work, drone, delay)
    return best < math.inf


@rare_kernel
def commit(search: Search, best: Candidate, drone: int) -> int:
    """Give a drone the candidate that was kept. Returns how many drones that evicts."""
    for other in best.evicted[: best.sizes[_EVICTED]]:
        if search.table.timing[other, DELAY] != NOBODY:
            release(search.table, other)
    reserve(
        search.problem,
        search.table,
        drone,
        best.track[: best.sizes[_TICKS] + 1],
        best.sizes[_DELAY],
    )
    evicted: int = best.sizes[_EVICTED]
    return evicted
