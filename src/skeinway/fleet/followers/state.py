"""The state of the followers and the rules they fly by, as kernels see them."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import Vec, row, scale, sub
from skeinway.fields.potential import Gains

PAPER_SEPARATION = 1.5
"""The separation at which one of the paper's metres is one metre. The field scales with it."""
GIVE_WAY = 0.25
"""The extra distance, as a share of the separation, that a drone leaves to one with the right of
way. Without it a crowd wedges itself in a gap."""


class Swarm(NamedTuple):
    """Arrays over the drones. Each drone trails a stop point, where it would come to rest."""

    before: Floats
    """(drone, 3): the control point before the present one."""
    at: Floats
    """(drone, 3): the present control point, on the segment from `before` to `stop`."""
    stop: Floats
    """(drone, 3)."""
    slot: Ints
    """(drone,): the slot of the formation that each drone is to fill."""
    station: Floats
    """(drone, 3): where the stop point would be if the drone kept exactly to its slot."""
    aim: Floats
    """(drone, 3): the point that the drone steers for."""
    detour: Floats
    """(drone,): metres of guided flight still ahead; 0 for a drone that sees its slot."""
    crowding: Floats
    """(drone, 3): the repulsion of the other drones in the last tick."""


def swarm_at_rest(positions: Floats) -> Swarm:
    count = len(positions)
    before, at, stop, station, aim = (positions.copy() for _ in range(5))
    slots, crowding = np.arange(count), np.zeros((count, 3))
    return Swarm(before, at, stop, slots, station, aim, np.zeros(count), crowding)


class FollowerParams(NamedTuple):
    pace: Pace
    braking_time: float
    """Seconds: the stop point is this far ahead at the present velocity. See `braking_time_for`."""
    separation: float
    spacing: float
    """The least distance between two slots."""
    downwash: float = 1.0
    may_swap: bool = True
    gains: Gains = Gains()
    most_buffer: float = np.inf
    """The most, in metres beyond the clearance, by which the filter eases drones off obstacles."""


def braking_time_for(pace: Pace) -> float:
    """The least with which a drone that holds its stop point brakes within a pace."""
    fastest = np.array([[pace.speed, 0.0, max(pace.climb, pace.upward)]])
    return max(float(pace.shares_of_acceleration(fastest)[0]), TICK)


@kernel
def field_unit(params: FollowerParams) -> float:
    """Metres in one of the paper's metres."""
    return params.separation * (1.0 / PAPER_SEPARATION)


@kernel
def flattened(params: FollowerParams, offset: Vec) -> Vec:
    """An offset between drones as the separation measures it."""
    return offset[0], offset[1], offset[2] * (1.0 / params.downwash)


@kernel
def velocity_of(swarm: Swarm, drone: int) -> Vec:
    return scale(sub(row(swarm.at, drone), row(swarm.before, drone)), 1.0 / TICK)
