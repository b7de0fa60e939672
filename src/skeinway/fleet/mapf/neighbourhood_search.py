"""Shortening a small fleet's plan by large neighbourhood search (Li and others, IJCAI 2021).

A few drones, the late ones the likeliest, are planned again among the rest. The result is kept if
it lowers a sum of powers of the arrivals, which favours the last.
"""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.motion import TICK
from skeinway.fleet.mapf.problem import Problem
from skeinway.fleet.mapf.replanning import Search, Traffic, Workspace, commit, find_free
from skeinway.fleet.mapf.reservations import DELAY, NEVER, NOBODY, release, reserve
from skeinway.fleet.mapf.routes import Paths

_ROUNDS, _TRIES, _NEIGHBOURS = 200, 50, 4
_ENOUGH = 1.03
"""Times a lone flight: an arrival that needs no shortening."""
_POWER = 6


def shorten_plan(
    problem: Problem,
    routes: Paths,
    seconds: Floats,
    tracks: list[Floats],
    traffic: Traffic,
    seed: int,
) -> list[Floats]:
    """Tracks that end no later than those given. `seconds` are those of the drones' `routes`."""
    arrivals, wanted = np.array([len(track) - 3 for track in tracks]), _ENOUGH * seconds / TICK + 1
    search = Search.empty(problem, routes, int(arrivals.max()), traffic.begin)
    work, table = Workspace.empty(len(tracks), int(arrivals.max())), search.table
    for drone, track in enumerate(tracks):
        reserve(problem, table, drone, np.ascontiguousarray(track[1:-1]), 0)
    random, tracks = np.random.default_rng(seed), list(tracks)
    for _ in range(_ROUNDS):
        if (last := int(arrivals.max())) <= wanted.max():
            break
        odds, size = (arrivals + 1.0) ** 4, min(int(random.integers(_NEIGHBOURS)) + 1, len(tracks))
        drones = random.choice(len(tracks), size, replace=False, p=odds / odds.sum()).tolist()
        tried = arrivals.copy()
        tried[drones] = 0
        for drone in drones:
            release(table, drone)
        for drone in drones:
            due, draw = (int(wanted[drone]), last), int(random.integers(1 << 32))
            tried[drone] = find_free(search, traffic.hazards, work, drone, due, _TRIES, draw)
            if tried[drone] == NEVER or _cost(tried) > _cost(arrivals):
                _restore(search, drones, tracks)
                break
            commit(search, work.best, drone)
        else:
            arrivals = tried
            for drone in drones:
                tracks[drone] = table.track_of(drone)
    return tracks


def _cost(arrivals: Ints) -> float:
    return float((arrivals.astype(np.float64) ** _POWER).sum())


def _restore(search: Search, drones: list[int], tracks: list[Floats]) -> None:
    for drone in drones:
        if search.table.timing[drone, DELAY] != NOBODY:
            release(search.table, drone)
        reserve(search.problem, search.table, drone, np.ascontiguousarray(tracks[drone][1:-1]), 0)
