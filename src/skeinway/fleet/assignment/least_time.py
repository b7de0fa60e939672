"""Which drone takes which slot, so that a change of shape takes the least time."""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.motion import Pace
from skeinway.fleet.assignment.bottleneck import bottleneck_bound
from skeinway.fleet.assignment.conflict_swaps import remove_conflicts
from skeinway.fleet.assignment.matching import match_within
from skeinway.fleet.assignment.reach import Reach

FACTORS = 1.005, 1.03, 1.06
"""Times the bottleneck bound: the moves that are allowed, at first and while conflicts remain."""
_HAIR = 1e-3
"""Seconds, so that no rounding leaves a drone without a slot."""


def match_for_time(
    starts: Floats, goals: Floats, pace: Pace, separation: float, downwash: float = 1.0
) -> Ints:
    """The goal, (n,), for each of the starts, (n, 3), such that the slowest move is nearly least.

    Among such moves the sum of squares is nearly least. Swaps then remove the conflicts of the
    synchronised straight motion, and a few may remain.
    """
    bound = bottleneck_bound(starts, goals, pace)
    if len(starts) < 2:
        return np.arange(len(starts))
    starts, goals = starts / (1.0, 1.0, downwash), goals / (1.0, 1.0, downwash)
    tried = []
    for factor in FACTORS:
        reach = Reach.within(factor * bound + _HAIR, pace).squashed(downwash)
        slots = match_within(starts, goals, reach)
        slots, conflicts = remove_conflicts(starts, goals, slots, reach, separation)
        if not conflicts:
            return slots
        tried.append(slots)
    return tried[0]
