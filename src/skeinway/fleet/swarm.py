"""The state of the followers and the rules they fly by, as kernels see them."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import Vec, add, clamp, row, scale, sub
from skeinway.fields.potential import Gains
from skeinway.world.space import Space

PAPER_SEPARATION = 1.5
"""The separation at which one of the paper's metres is one metre. The field scales with it."""
GIVE_WAY = 0.25
"""The extra distance, as a share of the separation, that a guided drone leaves to one ahead of it.
Without it a crowd wedges itself in a gap."""


class Swarm(NamedTuple):
    """Arrays over the drones. Each drone trails a stop point, where it would come to rest."""

    before: Floats
    """(drone, 3): the control point before the present one."""
    at: Floats
    """(drone, 3): the present control point, on the segment from `before` to `stop`."""
    stop: Floats
    """(drone, 3)."""
    slot: Ints
    """(drone,): the row of the formation's offsets that each drone is to fill."""
    aim: Floats
    """(drone, 3): the point that the drone steers for."""
    detour: Floats
    """(drone,): metres of guided flight still ahead; 0 for a drone that sees its slot."""
    crowding: Floats
    """(drone, 3): the repulsion of the other drones in the last tick."""


def swarm_at_rest(positions: Floats) -> Swarm:
    count = len(positions)
    before, at, stop, aim = (positions.copy() for _ in range(4))
    return Swarm(before, at, stop, np.arange(count), aim, np.zeros(count), np.zeros((count, 3)))


class Rules(NamedTuple):
    pace: Pace
    separation: float
    spacing: float
    """The least distance between two slots."""
    trail: float
    """Seconds: the stop point is this far ahead at the present velocity."""
    unit: float
    """Metres in one of the paper's metres."""
    gains: Gains


def rules_for(pace: Pace, separation: float, spacing: float, gains: Gains) -> Rules:
    """The trail is the shortest with which a drone that holds its stop point brakes in pace."""
    trail = max(math.hypot(pace.speed, pace.climb) / pace.acceleration, TICK)
    return Rules(pace, separation, spacing, trail, separation / PAPER_SEPARATION, gains)


class Formation(NamedTuple):
    leader: Floats
    """(tick, 3): the virtual leader's track. It stays at the last point."""
    offsets: Floats
    """(slot, 3), from the leader."""


@kernel
def velocity_of(swarm: Swarm, drone: int) -> Vec:
    return scale(sub(row(swarm.at, drone), row(swarm.before, drone)), 1.0 / TICK)


@kernel
def leader_at(formation: Formation, tick: int) -> Vec:
    return row(formation.leader, min(tick, len(formation.leader) - 1))


@kernel
def leader_velocity(formation: Formation, tick: int) -> Vec:
    """The velocity that takes the leader from this tick to the next."""
    return scale(sub(leader_at(formation, tick + 1), leader_at(formation, tick)), 1.0 / TICK)


@kernel
def slot_at(space: Space, formation: Formation, slot: int, tick: int) -> Vec:
    """Where a slot is at a tick, or the nearest point of the box if it is outside."""
    position = add(leader_at(formation, tick), row(formation.offsets, slot))
    return clamp(position, space.lower, space.upper)
