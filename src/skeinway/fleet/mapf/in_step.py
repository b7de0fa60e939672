"""Candidates that keep step with a synchronised straight motion, and bow aside from it.

In a dense figure such a drone stays among its neighbours, where one on its own clock would run
into them.
"""

import math
import random

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK
from skeinway.core.vectors import along, clamp, lerp, norm, row, scale, set_row, sub
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.trajectory.pace_shares import acceleration_share, speed_share
from skeinway.world.free_space import obstruction
from skeinway.world.geometry.distance import NOTHING

_SHORTEST_BOW = 24
"""Ticks."""
_ROUNDING = 1 + 1e-6


@rare_kernel
def fill_straight(problem: Problem, drone: int, shares: Floats, track: Floats) -> None:
    start, goal = row(problem.ends[START], drone), row(problem.ends[GOAL], drone)
    for tick, share in enumerate(shares):
        set_row(track, tick, lerp(start, goal, share) if share < 1.0 else goal)


@kernel
def _is_flyable(problem: Problem, track: Floats, first: int, last: int) -> bool:
    """Whether a part of a track keeps the pace, the box and the clearance."""
    pace, space, end = problem.pace, problem.space, len(track) - 1
    for tick in range(max(first - 1, 0), min(last + 1, end)):
        here, there = row(track, tick), row(track, tick + 1)
        step = sub(there, here)
        push = scale(sub(step, sub(here, row(track, max(tick - 1, 0)))), TICK**-2)
        later = scale(sub(sub(row(track, min(tick + 2, end)), there), step), TICK**-2)
        share = max(speed_share(pace, step) / TICK, acceleration_share(pace, push))
        if max(share, norm(sub(later, push)) / (pace.jerk * TICK)) > _ROUNDING:
            return False
        if here != clamp(here, space.lower, space.upper):
            return False
        clearance = space.clearance + norm(push) * TICK**2 / 8
        if obstruction(space, here, there, clearance, NOTHING) != NOTHING:
            return False
    return True


@rare_kernel
def add_bow(problem: Problem, track: Floats, size: float) -> bool:
    """Add sin^3 of a random span times a random offset. Returns whether the track can be flown."""
    ticks = len(track) - 1
    span = min(int(_SHORTEST_BOW * (2 * ticks / _SHORTEST_BOW) ** random.random()), ticks)
    first = min(max(random.randint(0, ticks) - span // 2, 0), ticks - span)
    rise = random.gauss(0, size * problem.downwash / 2) * random.randint(0, 1)
    offset = random.gauss(0, size), random.gauss(0, size), rise
    for tick in range(1, span):
        bowed = along(row(track, first + tick), offset, math.sin(math.pi * tick / span) ** 3)
        set_row(track, first + tick, bowed)
    return _is_flyable(problem, track, first, first + span)
