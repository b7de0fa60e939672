"""Which drone takes which slot, so that a change of shape takes the least time."""

import math

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.assignment.bottleneck import bottleneck_bound, needed_moves
from skeinway.fleet.assignment.conflict_swaps import remove_conflicts
from skeinway.fleet.assignment.matching import match_within
from skeinway.fleet.assignment.maximum_matching import NOBODY, Pool, complete
from skeinway.fleet.assignment.reach import Reach
from skeinway.trajectory.s_curve import SCurve
from skeinway.trajectory.synchronised import least_ticks

FACTORS = 1.0, 1.03
"""Times the reach of the quickest motion: what is allowed at first, and while conflicts remain."""
_HAIR = 1e-6
"""Metres, so that no rounding leaves a drone without a slot."""


def match_for_time(
    starts: Floats,
    goals: Floats,
    pace: Pace,
    separation: float,
    downwash: float = 1.0,
    *,
    leeway: float = 0.0,
    in_step: bool = True,
) -> Ints:
    """The goal, (n,), for each of the starts, (n, 3), for the quickest straight motion in step.

    Among the moves that fit in that time, the sum of squares is nearly least. Swaps then remove
    conflicts, and a few may remain. With some `leeway`, moves may be longer by that share.
    Drones that are not `in_step` will each have a clock, and may take any move within the bound.
    """
    bound = bottleneck_bound(starts, goals, pace)
    if len(starts) < 2:
        return np.arange(len(starts))
    starts, goals = np.asarray(starts, np.float64), np.asarray(goals, np.float64)
    within = Reach._make(each * (1 + 1e-8) + _HAIR for each in Reach.within(bound, pace))
    quickest = _quickest_reach(starts, goals, pace, bound, within) if in_step else within
    tried = []
    for factor in FACTORS:
        reach = quickest.scaled(factor + leeway)
        slots = match_within(starts, goals, reach, downwash)
        slots, conflicts = remove_conflicts(starts, goals, slots, reach, separation, downwash)
        if not conflicts:
            return slots
        tried.append(slots)
    return tried[0]


def _quickest_reach(starts: Floats, goals: Floats, pace: Pace, bound: float, best: Reach) -> Reach:
    """The moves that fit the shortest profile with which every drone reaches a slot of its own.

    All share that profile, so a long cruise for the slowest climb leaves short ramps for the
    longest move. Each length of cruise is tried with ever shorter ramps, until they are too short.
    `best` starts as the reach of the bound.
    """
    corners = np.array([(best.radius, 0.0, best.up), (best.radius, 0.0, -best.down)])
    ticks, needed = least_ticks(corners, pace), needed_moves(starts, goals)
    drones, slots, owners = Pool.of(starts), Pool.of(goals), np.arange(len(starts))
    longest_ramp = max(
        pace.speed / pace.level_acceleration,
        max(pace.climb, pace.upward) / pace.vertical_acceleration,
    )
    cruise = max(math.floor((bound - longest_ramp) / TICK), math.floor(bound / 2 / TICK), 1)
    while cruise < ticks - 1:
        shorter = min(ticks - 1, 2 * cruise)
        reach = Reach.in_step(SCurve.farthest(shorter, cruise, pace), pace)
        if reach.holds(needed).all():
            owners[(owners != NOBODY) & ~reach.holds(goals - starts[owners])] = NOBODY
            if complete(drones, slots, reach, owners):
                best, ticks = reach, shorter
                continue
        cruise += 1
    return best
