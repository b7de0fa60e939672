"""Bertsekas's auction for slots, and the swaps that tidy its result.

A drone without a slot takes its cheapest one, and raises the price until its second choice is
cheaper by a small increment. When every drone has a slot, each is within about that increment of
its best at those prices, and so the matching is within n increments of the optimum. A drone
bids only for slots within its reach.
"""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import row
from skeinway.fleet.assignment.maximum_matching import NOBODY
from skeinway.fleet.assignment.price_bounds import Patches, bound_costs, column, cost_of
from skeinway.fleet.assignment.reach import Reach, meets_box, reaches

_LEAST_GAIN = 1e-13
"""Below this a swap is rounding. The clouds have a radius of about 1."""
_MOST_RAISE = 4.0
"""Of a price in one bid. A drone with one slot in reach would raise it without end."""


class Places(NamedTuple):
    """Where drones and slots truly are, in metres. Costs are those of the scaled clouds."""

    starts: Floats
    """(drone, 3)."""
    goals: Floats
    """(slot, 3)."""
    lower: Floats
    """(3, patch): a corner of the box round its goals."""
    upper: Floats


class Market(NamedTuple):
    points: Floats
    """(drone, 3)."""
    patches: Patches
    prices: Floats
    """(slot,)."""
    owners: Ints
    """(slot,): the drone that holds each, or NOBODY."""
    bounds: Floats
    """(patch,): scratch space."""
    places: Places
    reach: Reach


class _Offer(NamedTuple):
    slot: int
    cost: float
    next_cost: float


@kernel
def _may_take(market: Market, drone: int, slot: int) -> bool:
    return reaches(market.reach, row(market.places.starts, drone), row(market.places.goals, slot))


@kernel
def _bound_patches(market: Market, drone: int) -> None:
    """Fill the market's bounds for a drone. That of a patch beyond its reach is infinite."""
    bounds, places, start = market.bounds, market.places, row(market.places.starts, drone)
    bound_costs(market.patches, row(market.points, drone), bounds)
    if market.reach.radius < math.inf:
        for patch in range(len(bounds)):
            lower, upper = column(places.lower, patch), column(places.upper, patch)
            bounds[patch] += 0.0 if meets_box(market.reach, start, lower, upper) else math.inf


@kernel
def _improved(market: Market, drone: int, patch: int, offer: _Offer) -> _Offer:
    """The offer, after a look at every slot of one patch."""
    best, least, second = offer
    point = row(market.points, drone)
    for slot in range(market.patches.starts[patch], market.patches.starts[patch + 1]):
        cost = cost_of(market.patches, market.prices, point, slot)
        if cost < second and _may_take(market, drone, slot):
            second = max(cost, least)
            if cost < least:
                best, least = slot, cost
    return _Offer(best, least, second)


@kernel
def _best_offer(market: Market, drone: int, tolerance: float) -> _Offer:
    """The cheapest slot and the cost of the next, each to within `tolerance`."""
    bounds = market.bounds
    _bound_patches(market, drone)
    likeliest, lowest = 0, math.inf
    for patch in range(len(bounds)):
        if bounds[patch] < lowest:
            likeliest, lowest = patch, bounds[patch]
    offer = _improved(market, drone, likeliest, _Offer(NOBODY, math.inf, math.inf))
    for patch in range(len(bounds)):
        if bounds[patch] < offer.next_cost - tolerance and patch != likeliest:
            offer = _improved(market, drone, patch, offer)
    return offer


@kernel
def bid(market: Market, waiting: Ints, increment: float, most_bids: int) -> int:
    """Let the waiting drones bid in turn. Returns how many still wait, at the array's start."""
    count = len(waiting)
    while count > 0 and most_bids > 0:
        outbid = 0
        for turn in range(count):
            drone = waiting[turn]
            offer = _best_offer(market, drone, increment / 2)
            market.prices[offer.slot] += min(offer.next_cost - offer.cost, _MOST_RAISE) + increment
            if market.owners[offer.slot] != NOBODY:
                waiting[outbid] = market.owners[offer.slot]
                outbid += 1
            market.owners[offer.slot] = drone
        most_bids -= count
        count = outbid
    return count


@kernel
def total_regret(market: Market) -> float:
    """How much more the drones pay than their cheapest slots cost.

    By duality, no matching is better than this one by more than that.
    """
    total = 0.0
    for slot in range(len(market.owners)):
        point = row(market.points, market.owners[slot])
        paid = cost_of(market.patches, market.prices, point, slot)
        total += paid - _best_offer(market, market.owners[slot], _LEAST_GAIN).cost
    return total


@kernel
def _may_swap(market: Market, slot: int, other: int) -> bool:
    owners = market.owners
    return _may_take(market, owners[slot], other) and _may_take(market, owners[other], slot)


@kernel
def _best_swap(market: Market, slot: int) -> int:
    """The slot whose owner gains most by a swap with this one's; the slot itself if none gains.

    Prices cancel in a swap, so in any that gains, one of the two drones gets a slot that is cheaper
    than its own. It is thus enough that every drone looks at its cheaper slots.
    """
    patches, prices = market.patches, market.prices
    point = row(market.points, market.owners[slot])
    paid = cost_of(patches, prices, point, slot)
    _bound_patches(market, market.owners[slot])
    best, most = slot, _LEAST_GAIN
    for patch in range(len(market.bounds)):
        if market.bounds[patch] >= paid:
            continue
        for other in range(patches.starts[patch], patches.starts[patch + 1]):
            gain = paid - cost_of(patches, prices, point, other)
            if gain > 0.0:
                partner = row(market.points, market.owners[other])
                gain += cost_of(patches, prices, partner, other)
                gain -= cost_of(patches, prices, partner, slot)
                if gain > most and _may_swap(market, slot, other):
                    best, most = other, gain
    return best


@kernel
def swap_slots(market: Market) -> int:
    """Let each drone make its best swap. Returns how many did."""
    owners, swaps = market.owners, 0
    for slot in range(len(owners)):
        other = _best_swap(market, slot)
        if other != slot:
            owners[slot], owners[other] = owners[other], owners[slot]
            swaps += 1
    return swaps
