"""Which drone takes which slot, when a fleet changes shape."""

import math

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.fleet.assignment.auction import Market, Places, bid, swap_slots, total_regret
from skeinway.fleet.assignment.bottleneck import require_matchable
from skeinway.fleet.assignment.maximum_matching import NOBODY
from skeinway.fleet.assignment.price_bounds import build_patches, fit_planes
from skeinway.fleet.assignment.reach import UNLIMITED, Reach

TOLERANCE = 0.005
"""The most by which the sum of squared distances exceeds the least, with both clouds centred."""
_FIRST_INCREMENT = 0.05
_LAST_INCREMENT = 1e-12
_SHRINK = 4.0
"""Each auction starts from the prices of the last, with an increment this many times smaller."""


def match(points: Floats, slots: Floats) -> Ints:
    """The slot, (n,), for each of the points, (n, 3), with nearly the least sum of squared moves.

    No swap improves the result: every pair has (p_i - p_j).(g_i - g_j) >= 0. So straight,
    synchronised moves keep the lesser spacing of the two clouds, divided by sqrt 2.
    """
    require_matchable(points, slots)
    if len(points) < 2:
        return np.arange(len(points))
    by_rank = _match_by_rank(_normalised(points)[0], _normalised(slots)[0])
    return match_within(points, slots, UNLIMITED) if by_rank is None else by_rank


def match_within(starts: Floats, goals: Floats, reach: Reach, downwash: float = 1.0) -> Ints:
    """As `match`, among the moves within a reach. That reach must allow some matching.

    In the sum of squares, heights are divided by `downwash`.
    """
    if len(starts) < 2:
        return np.arange(len(starts))
    # Moving or scaling either cloud changes every matching's cost alike.
    (points, radius), (slots, slots_radius) = (
        _normalised(cloud / (1.0, 1.0, downwash)) for cloud in (starts, goals)
    )
    patches, order = build_patches(slots)
    starts, goals = np.array(starts, np.float64, order="C"), goals[order].astype(np.float64, "C")
    corners = (
        side.reduceat(goals, patches.starts[:-1]).T.copy() for side in (np.minimum, np.maximum)
    )
    prices, owners = (patches.slots**2).sum(axis=0) / 2, np.empty_like(order)
    bounds, places = np.empty_like(patches.floors), Places(starts, goals, *corners)
    market = Market(points, patches, prices, owners, bounds, places, reach)
    increment = _FIRST_INCREMENT
    _hold_auction(market, increment)
    while increment > _LAST_INCREMENT and _excess(market, radius, slots_radius) > TOLERANCE:
        increment /= _SHRINK
        _hold_auction(market, increment)
    while swap_slots(market):
        pass
    return order[np.argsort(market.owners)]


def _normalised(cloud: Floats) -> tuple[Floats, float]:
    """A cloud, centred and scaled to a root-mean-square radius of 1, and the radius that it had."""
    centred = np.ascontiguousarray(cloud - cloud.mean(axis=0), np.float64)
    radius = float(np.sqrt((centred**2).sum(axis=1).mean())) or 1.0
    return centred / radius, radius


def _match_by_rank(points: Floats, slots: Floats) -> Ints | None:
    """The optimum, where the clouds share at most one direction, as pads and an upright word do.

    Each p_i.g_j is then a product of two numbers, and their sum is greatest if both are sorted.
    """
    (left, points_part), (right, slots_part) = np.linalg.qr(points), np.linalg.qr(slots)
    along_points, weights, along_slots = np.linalg.svd(points_part @ slots_part.T)
    if weights[1] > _LAST_INCREMENT * len(points):
        return None
    chosen = np.empty(len(points), np.int64)
    chosen[_ranked(points, left @ along_points[:, 0])] = _ranked(slots, right @ along_slots[0])
    return chosen


def _ranked(cloud: Floats, keys: Floats) -> Ints:
    """The order of the keys. Ties go by position, so that a row moves as one."""
    return np.lexsort((cloud.sum(axis=1), keys.round(13)))


def _hold_auction(market: Market, increment: float) -> None:
    count = len(market.points)
    market.owners[:] = NOBODY
    waiting = np.random.default_rng(0).permutation(count)
    while len(waiting):
        fit_planes(market.patches, market.prices)
        waiting = waiting[: bid(market, waiting, increment, count // 2)]
    fit_planes(market.patches, market.prices)


def _excess(market: Market, radius: float, slots_radius: float) -> float:
    """By what share the sum of squares may exceed the least, as far as the prices prove."""
    moves = market.patches.slots.T * slots_radius - market.points[market.owners] * radius
    cost = float((moves**2).sum())
    if cost <= _LAST_INCREMENT * radius**2:
        return 0.0
    excess = 2 * radius * slots_radius * total_regret(market)
    return excess / (cost - excess) if cost > excess else math.inf
