"""Swapping slots between neighbours, so that no drone has to push past another."""

from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, distance, dot, norm, row, set_row, sub
from skeinway.fleet.followers.state import GIVE_WAY, FollowerParams, Swarm, flattened


@kernel
def _strain(params: FollowerParams, position: Vec, slot: Vec) -> float:
    """The distance to the fourth power.

    Its square would leave a drone waiting at a gate of two parked ones; this has one of them move
    up into the free slot.
    """
    offset = flattened(params, sub(slot, position))
    return dot(offset, offset) ** 2


@kernel
def _blocks_detour(swarm: Swarm, params: FollowerParams, parked: int, guided: int) -> bool:
    room, there = GIVE_WAY * params.separation, row(swarm.stop, parked)
    apart = sub(row(swarm.stop, guided), there)
    return (
        swarm.detour[parked] == 0.0
        and distance(there, row(swarm.station, parked)) < room
        and norm(flattened(params, apart)) < params.separation + 2 * room
        and dot(apart, sub(row(swarm.aim, guided), there)) < 0.0
    )


@kernel
def should_swap(swarm: Swarm, params: FollowerParams, a: int, b: int, has_stopped: bool) -> bool:
    """Whether two neighbours are better off with each other's slots.

    If both see their slots, they are when a swap lowers their strain. Otherwise they are when
    one is parked in the way of the other's detour.
    """
    if swarm.detour[a] > 0.0 or swarm.detour[b] > 0.0:
        parked, guided = (b, a) if swarm.detour[a] > 0.0 else (a, b)
        return has_stopped and _blocks_detour(swarm, params, parked, guided)
    at_a, at_b = row(swarm.stop, a), row(swarm.stop, b)
    for_a, for_b = row(swarm.station, a), row(swarm.station, b)
    swapped = _strain(params, at_a, for_b) + _strain(params, at_b, for_a)
    return swapped < _strain(params, at_a, for_a) + _strain(params, at_b, for_b)


@kernel
def swap(swarm: Swarm, a: int, b: int) -> None:
    """Exchange two drones' slots, and all that goes with a slot."""
    swarm.slot[a], swarm.slot[b] = swarm.slot[b], swarm.slot[a]
    swarm.detour[a], swarm.detour[b] = swarm.detour[b], swarm.detour[a]
    for points in (swarm.station, swarm.aim):
        first = row(points, a)
        set_row(points, a, row(points, b))
        set_row(points, b, first)
