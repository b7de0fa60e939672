"""Bertsekas's auction for slots, and the swaps that tidy its result.

A drone without a slot takes its cheapest one, and raises the price until its second choice is
cheaper by a small increment. When every drone has a slot, each is within about that increment of
its best at those prices, and so the matching is within n increments of the optimum.
"""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, row
from skeinway.fleet.assignment.price_bounds import Patches, bound_costs, cost_of

NOBODY = -1
_LEAST_GAIN = 1e-13
"""Below this a swap is rounding. The clouds have a radius of about 1."""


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


class _Offer(NamedTuple):
    slot: int
    cost: float
    next_cost: float


@kernel
def _improved(market: Market, point: Vec, patch: int, offer: _Offer) -> _Offer:
    """The offer, after a look at every slot of one patch."""
    best, least, second = offer
    for slot in range(market.patches.starts[patch], market.patches.starts[patch + 1]):
        cost = cost_of(market.patches, market.prices, point, slot)
        if cost < second:
            second = max(cost, least)
            if cost < least:
                best, least = slot, cost
    return _Offer(best, least, second)


@kernel
def _best_offer(market: Market, point: Vec, tolerance: float) -> _Offer:
    """The cheapest slot and the cost of the next, each to within `tolerance`."""
    bounds = market.bounds
    bound_costs(market.patches, point, bounds)
    likeliest, lowest = 0, math.inf
    for patch in range(len(bounds)):
        if bounds[patch] < lowest:
            likeliest, lowest = patch, bounds[patch]
    offer = _improved(market, point, likeliest, _Offer(NOBODY, math.inf, math.inf))
    for patch in range(len(bounds)):
        if bounds[patch] < offer.next_cost - tolerance and patch != likeliest:
            offer = _improved(market, point, patch, offer)
    return offer


@kernel
def bid(market: Market, waiting: Ints, increment: float, most_bids: int) -> int:
    """Let the waiting drones bid in turn. Returns how many still wait, at the array's start."""
    count = len(waiting)
    while count > 0 and most_bids > 0:
        outbid = 0
        for turn in range(count):
            drone = waiting[turn]
            offer = _best_offer(market, row(market.points, drone), increment / 2)
            market.prices[offer.slot] += offer.next_cost - offer.cost + increment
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
        total += paid - _best_offer(market, point, _LEAST_GAIN).cost
    return total


@kernel
def _best_swap(market: Market, slot: int) -> int:
    """The slot whose owner gains most by a swap with this one's; the slot itself if none gains.

    Prices cancel in a swap, so in any that gains, one of the two drones gets a slot that is cheaper
    than its own. It is thus enough that every drone looks at its cheaper slots.
    """
    patches, prices = market.patches, market.prices
    point = row(market.points, market.owners[slot])
    paid = cost_of(patches, prices, point, slot)
    bound_costs(patches, point, market.bounds)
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
                if gain > most:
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
