"""Swapping slots between neighbours, so that no drone has to push past another."""

from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, add, along, distance, dot, norm, row, set_row, sub
from skeinway.fleet.guidance import Guide
from skeinway.fleet.swarm import GIVE_WAY, Formation, Rules, Swarm, leader_at, leader_velocity


@kernel
def _strain(position: Vec, slot: Vec) -> float:
    """The distance to the fourth power.

    Its square would leave a drone waiting at a gate of two parked ones; this has one of them move
    up into the free slot.
    """
    offset = sub(slot, position)
    return dot(offset, offset) ** 2


@kernel
def should_swap(
    formation: Formation, swarm: Swarm, rules: Rules, drone: int, other: int, tick: int
) -> bool:
    """Whether two neighbours are better off with each other's slots.

    If both see their slots, they are when a swap lowers their strain. If only the other does, they
    are when it is parked in the way of this drone's detour.
    """
    if swarm.detour[other] > 0.0:
        return False
    base = along(leader_at(formation, tick), leader_velocity(formation, tick), rules.trail)
    mine = add(base, row(formation.offsets, swarm.slot[drone]))
    theirs = add(base, row(formation.offsets, swarm.slot[other]))
    here, there = row(swarm.stop, drone), row(swarm.stop, other)
    if swarm.detour[drone] == 0.0:
        swapped = _strain(here, theirs) + _strain(there, mine)
        return swapped < _strain(here, mine) + _strain(there, theirs)
    room = GIVE_WAY * rules.separation
    return (
        norm(leader_velocity(formation, tick)) == 0.0
        and distance(there, theirs) < room
        and distance(here, there) < rules.separation + 2 * room
        and dot(sub(here, there), sub(row(swarm.aim, drone), there)) < 0.0
    )


@kernel
def swap(guide: Guide, swarm: Swarm, drone: int, other: int) -> None:
    """Exchange two drones' slots. The other takes over this one's detour, if it has one."""
    swarm.slot[drone], swarm.slot[other] = swarm.slot[other], swarm.slot[drone]
    swarm.detour[drone], swarm.detour[other] = swarm.detour[other], swarm.detour[drone]
    guide.counts[drone] = guide.counts[other] = 0
    set_row(swarm.aim, other, row(swarm.aim, drone))
