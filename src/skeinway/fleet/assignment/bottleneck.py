"""The least time for a change of shape: a bottleneck assignment."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.motion import Pace
from skeinway.fleet.assignment.maximum_matching import NOBODY, Pool, complete
from skeinway.fleet.assignment.reach import Reach, least_seconds

_EXACT = 1e-9
"""The share of a time, and the seconds, that are rounding."""
_BEARINGS = np.linspace(0.0, np.pi, 12, endpoint=False)
_FIRST_STEP, _GROWTH = 0.01, 3.0
"""The share by which the search first goes past its lower end, and how that share grows."""


def require_matchable(starts: Floats, goals: Floats) -> None:
    if starts.shape != goals.shape:
        raise InputError(f"{len(starts)} drones cannot be matched to {len(goals)} slots.")
    if not (np.isfinite(starts).all() and np.isfinite(goals).all()):
        raise InputError("Drones and slots must have finite positions.")


def bottleneck_bound(starts: Floats, goals: Floats, pace: Pace) -> float:
    """The least seconds in which every drone, (n, 3), can fly to a goal of its own, (n, 3).

    Each flies from rest to rest, and heeds neither the others nor any obstacle.
    """
    require_matchable(starts, goals)
    if not len(starts):
        return 0.0
    starts, goals = np.asarray(starts, np.float64), np.asarray(goals, np.float64)
    drones, slots = Pool.of(starts), Pool.of(goals)
    owners = np.empty(len(starts), np.int64)
    owners[np.argsort(goals[:, 2], kind="stable")] = np.argsort(starts[:, 2], kind="stable")
    times = least_seconds(goals - starts[owners], pace)
    low, high = float(least_seconds(needed_moves(starts, goals), pace).max()), float(times.max())
    owners[times > low] = NOBODY
    # `owners` keeps within `low`, and so is a start for any later time.
    trial, step, last_high = low * (1 + _EXACT / 2), _FIRST_STEP, np.inf
    while high > low * (1 + 2 * _EXACT) + _EXACT:
        tried = owners.copy()
        is_enough = complete(drones, slots, Reach.within(trial, pace), tried)
        if is_enough:
            high = min(float(least_seconds(goals - starts[tried], pace).max()), trial)
        else:
            low, owners, step = trial, tried, step * _GROWTH
        trial = min((low + high) / 2, low + step * (low or high))
        if not is_enough and high < min(last_high, low * (1 + _FIRST_STEP)):
            trial, last_high = high * (1 - _EXACT), high  # If this fails, `high` is the least.
    return high


def needed_moves(starts: Floats, goals: Floats) -> Floats:
    """Moves, (k, 3), such that in any matching some drone goes as far in the direction of each.

    Along any one line, no matching beats that of the sorted orders.
    """
    level = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS), 0 * _BEARINGS])
    lines = np.vstack([level, (0.0, 0.0, 1.0)])
    shifts = np.sort(lines @ goals.T) - np.sort(lines @ starts.T)
    return np.vstack([shifts.min(axis=1)[:, None] * lines, shifts.max(axis=1)[:, None] * lines])
