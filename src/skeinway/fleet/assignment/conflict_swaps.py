"""Swaps of slots that remove the conflicts of a synchronised straight motion.

This is the min-conflicts heuristic of Minton, Johnston, Philips and Laird (Artificial Intelligence
58, 1992), with a tabu list. A drone in conflict makes the best of the swaps that add least to the
sum of squared moves, even if that adds conflicts.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import fused_kernel, kernel
from skeinway.core.vectors import Vec, add, dot, scale, sub
from skeinway.fleet.assignment.maximum_matching import NOBODY
from skeinway.fleet.assignment.price_bounds import column
from skeinway.fleet.assignment.reach import Reach, reaches

_PARTNERS = 16
"""How many swaps a drone weighs."""
_TABU = 3
"""For so many swaps, one that has moved is no partner."""
_PATIENCE = 300
"""Swaps after which the search ends, unless they lowered the count of conflicts."""
_MOST_WORK = 10_000_000
"""Swaps times drones."""


class Motion(NamedTuple):
    """The last axis is the long one, so that loops over it are vectorised."""

    starts: Floats
    """(3, drone)."""
    goals: Floats
    """(3, drone)."""
    separation: float
    squash: float
    """One over the downwash."""


class _Search(NamedTuple):
    motion: Motion
    reach: Reach
    slots: Ints
    """(drone,)."""
    counts: Ints
    """(drone,): the conflicts of each."""
    moved: Ints
    """(drone,): the turn in which each last swapped."""
    rises: Floats
    """(drone,): scratch space."""


def remove_conflicts(
    starts: Floats,
    goals: Floats,
    slots: Ints,
    reach: Reach,
    separation: float,
    downwash: float = 1.0,
) -> tuple[Ints, int]:
    """The slots, (n,), after swaps within a reach, and how many pairs still come too close."""
    count, slots = len(slots), slots.copy()
    motion = Motion(starts.T.copy(), goals[slots].T.copy(), separation, 1 / downwash)
    counts, moved = np.zeros(count, np.int64), np.full(count, -_TABU - 1)
    search = _Search(motion, reach, slots, counts, moved, np.empty(count))
    _count_all(motion, counts)
    best, draws = slots.copy(), np.random.default_rng(0).random(_MOST_WORK // max(count, 200))
    return best, _swap_until_clear(search, draws, best)


@fused_kernel
def least_squared_gap(before: Vec, after: Vec) -> float:
    """The least |d|^2 as the offset d between two drones goes straight between two values."""
    change = sub(after, before)
    share = min(max(-dot(before, change) / max(dot(change, change), 1e-30), 0.0), 1.0)
    nearest = add(before, scale(change, share))
    return dot(nearest, nearest)


@fused_kernel
def _offset(motion: Motion, a: Vec, b: Vec) -> Vec:
    """With its height squashed, as the separation measures it."""
    return b[0] - a[0], b[1] - a[1], (b[2] - a[2]) * motion.squash


@fused_kernel
def _meets(motion: Motion, start: Vec, goal: Vec, other: int) -> int:
    before = _offset(motion, start, column(motion.starts, other))
    after = _offset(motion, goal, column(motion.goals, other))
    return int(least_squared_gap(before, after) < motion.separation * motion.separation)


@fused_kernel
def _conflicts(motion: Motion, drone: int) -> int:
    """With how many others a drone comes too close. It meets itself, which is not counted."""
    start, goal, count = column(motion.starts, drone), column(motion.goals, drone), -1
    for other in range(motion.starts.shape[1]):
        count += _meets(motion, start, goal, other)
    return count


@kernel
def _count_all(motion: Motion, counts: Ints) -> None:
    for drone in range(len(counts)):
        counts[drone] = _conflicts(motion, drone)


@kernel
def _pair_meets(motion: Motion, drone: int, other: int) -> int:
    return _meets(motion, column(motion.starts, drone), column(motion.goals, drone), other)


@kernel
def _exchange(motion: Motion, drone: int, other: int) -> None:
    goals = motion.goals
    for axis in range(3):
        goals[axis, drone], goals[axis, other] = goals[axis, other], goals[axis, drone]


@kernel
def _added_conflicts(search: _Search, drone: int, other: int) -> int:
    motion = search.motion
    before: int = search.counts[drone] + search.counts[other] - _pair_meets(motion, drone, other)
    _exchange(motion, drone, other)
    after = _conflicts(motion, drone) + _conflicts(motion, other)
    after -= _pair_meets(motion, drone, other)
    _exchange(motion, drone, other)
    return after - before


@kernel
def _best_partner(search: _Search, drone: int, turn: int) -> int:
    """With whom a swap leaves the fewest conflicts, or NOBODY.

    A swap adds 2 (p_i - p_j).(g_i - g_j) to the sum of squared moves.
    """
    motion, rises = search.motion, search.rises
    start, goal = column(motion.starts, drone), column(motion.goals, drone)
    for other in range(len(rises)):
        its_start, its_goal = column(motion.starts, other), column(motion.goals, other)
        may_swap = reaches(search.reach, start, its_goal) & reaches(search.reach, its_start, goal)
        may_swap &= (search.moved[other] + _TABU < turn) & (other != drone)
        rise = dot(_offset(motion, start, its_start), _offset(motion, goal, its_goal))
        rises[other] = rise if may_swap else math.inf
    best, fewest = NOBODY, len(rises) * 2
    for _ in range(_PARTNERS):
        other = int(rises.argmin())
        if rises[other] == math.inf:
            break
        rises[other], added = math.inf, _added_conflicts(search, drone, other)
        if added < fewest:
            best, fewest = other, added
        if added < 0:
            break
    return best


@fused_kernel
def _tally(search: _Search, drone: int, sign: int) -> None:
    """Add a drone's conflicts to the counts of the others, or with a sign of -1 take them off."""
    motion, counts = search.motion, search.counts
    start, goal = column(motion.starts, drone), column(motion.goals, drone)
    for other in range(len(counts)):
        counts[other] += sign * _meets(motion, start, goal, other)


@kernel
def _swap(search: _Search, drone: int, other: int, turn: int) -> None:
    for each in (drone, other):
        _tally(search, each, -1)
    _exchange(search.motion, drone, other)
    search.slots[drone], search.slots[other] = search.slots[other], search.slots[drone]
    for each in (drone, other):
        _tally(search, each, 1)
    for each in (drone, other):
        search.counts[each], search.moved[each] = _conflicts(search.motion, each), turn


@kernel
def _drawn(counts: Ints, rank: int) -> int:
    """The drone that has a conflict, given by its rank among those of all drones."""
    drone = 0
    while rank >= counts[drone]:
        rank, drone = rank - counts[drone], drone + 1
    return drone


@kernel
def _swap_until_clear(search: _Search, draws: Floats, best: Ints) -> int:
    """Leave the slots with the fewest conflicts in `best`, and return how many those are."""
    fewest, last_gain = search.counts.sum(), 0
    for turn in range(len(draws)):
        if not fewest or turn > last_gain + _PATIENCE:
            break
        drone = _drawn(search.counts, int(draws[turn] * search.counts.sum()))
        other = _best_partner(search, drone, turn)
        if other != NOBODY:
            _swap(search, drone, other, turn)
        if search.counts.sum() < fewest:
            fewest, last_gain = search.counts.sum(), turn
            for each in range(len(best)):
                best[each] = search.slots[each]
    return int(fewest) // 2
