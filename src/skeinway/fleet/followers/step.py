"""One tick of the followers: nominal controls, then each drone in turn moves as far as is safe."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK
from skeinway.core.spatial.bvh import Indices
from skeinway.core.vectors import ZERO, add, dot, lerp, norm, row, scale, set_row, sub
from skeinway.fields.potential import repulsion
from skeinway.fleet.followers.controller import Places, desired_velocity, look_ahead
from skeinway.fleet.followers.cost_to_go import GuideArrays
from skeinway.fleet.followers.neighbour_list import Neighbours, Pairs, Segments
from skeinway.fleet.followers.safety_filter import (
    PLANE_COLUMNS,
    add_world_planes,
    move_towards,
    safe_move,
)
from skeinway.fleet.followers.separating_planes import Sides, add_pair_planes, link
from skeinway.fleet.followers.slot_swaps import should_swap, swap
from skeinway.fleet.followers.state import GIVE_WAY, FollowerParams, Swarm, field_unit, flattened
from skeinway.fleet.reference import Formation, fill_slots, ticks_left
from skeinway.world.free_space import Space

_MOST_REPELLING = 32
_NUDGE = 0.1
"""How much longer than desired a move may be, as a share of the separation."""
_REORDER_TICKS = 4


class Scratch(NamedTuple):
    """What a tick works in."""

    moves: Floats
    """(drone, 3): the desired move of each stop point."""
    reach: Floats
    """(drone,): the longest move that each drone may make in this tick."""
    planes: Floats
    near: Floats


class Stepper:
    """Moves a swarm that starts at rest, tick by tick from tick 1."""

    def __init__(self, swarm: Swarm, formation: Formation, space: Space) -> None:
        drones = len(swarm.at)
        self._swarm, self._formation = swarm, formation
        moves, starts, ends = np.zeros((3, drones, 3))
        planes = np.empty((drones + len(space.solids.owner) + 6, PLANE_COLUMNS))
        self._scratch = Scratch(moves, np.zeros(drones), planes, np.empty((_MOST_REPELLING, 4)))
        self._segments, self._neighbours = Segments(starts, ends, np.zeros(drones)), Neighbours()
        self._sides = Sides(np.empty(drones, np.int64), np.empty(0, np.int64))
        self._places = Places(*np.empty((4, drones, 3)))
        fill_slots(space, formation, 0, self._places.now)
        fill_slots(space, formation, 1, self._places.next)
        self._order = np.arange(drones, dtype=np.uint32)

    def advance(self, guide: GuideArrays, params: FollowerParams, tick: int) -> None:
        swarm, formation, scratch = self._swarm, self._formation, self._scratch
        has_stopped = ticks_left(formation, tick) <= 0
        if tick % _REORDER_TICKS == 1 and not has_stopped:
            # Those in front move first, which leaves room for those behind.
            backwards = formation.leader[tick] - formation.leader[tick + 1]
            behind = (swarm.at @ backwards).take(self._order)
            self._order = self._order.take(behind.argsort(kind="stable"))
        self._places = self._places.rolled()
        _control_all(guide, formation, self._places, swarm, params, scratch, self._segments, tick)
        pairs = self._neighbours.near(self._segments, TICK / params.braking_time)
        if 2 * len(pairs.drones) > len(self._sides.following):
            self._sides = self._sides._replace(following=np.empty(4 * len(pairs.drones), np.int64))
        _meet_all(swarm, params, pairs, guide.counts, has_stopped)
        _move_all(guide.grid.space, swarm, params, scratch, pairs, self._sides, self._order)


@kernel
def _control_all(
    guide: GuideArrays,
    formation: Formation,
    places: Places,
    swarm: Swarm,
    params: FollowerParams,
    scratch: Scratch,
    segments: Segments,
    tick: int,
) -> None:
    """Note each drone's desired move, and its segment for the search for neighbours.

    Here and below, two short loops are quicker than one long one: their rounds overlap.
    """
    drones = len(swarm.at)
    look_ahead(guide.grid.space, formation, params, tick, places)
    for drone in range(drones):
        desired = desired_velocity(
            guide, formation, places, swarm, params, drone, tick, scratch.near
        )
        set_row(scratch.moves, drone, desired)
    for drone in range(drones):
        move = move_towards(swarm, params, drone, row(scratch.moves, drone))
        set_row(scratch.moves, drone, move)
        scratch.reach[drone] = norm(move) + _NUDGE * params.separation
        set_row(segments.starts, drone, flattened(params, row(swarm.before, drone)))
        set_row(segments.ends, drone, flattened(params, row(swarm.stop, drone)))
        segments.radii[drone] = params.separation * (1.0 + GIVE_WAY) / 2 + scratch.reach[drone]


@kernel
def _repel(swarm: Swarm, params: FollowerParams, a: int, b: int) -> None:
    apart = flattened(params, sub(row(swarm.before, a), row(swarm.before, b)))
    if dot(apart, apart) < params.spacing**2:
        per_metre = 1.0 / field_unit(params)
        felt = min(params.spacing * per_metre, params.gains.reach)
        push = repulsion(params.gains, scale(apart, per_metre), felt)
        set_row(swarm.crowding, a, add(row(swarm.crowding, a), push))
        set_row(swarm.crowding, b, sub(row(swarm.crowding, b), push))


@kernel
def _meet_all(
    swarm: Swarm, params: FollowerParams, pairs: Pairs, waypoints: Ints, has_stopped: bool
) -> None:
    """Each near pair gets its repulsion, and may swap slots."""
    for drone in range(len(swarm.at)):
        set_row(swarm.crowding, drone, ZERO)
    for pair in range(len(pairs.drones)):
        _repel(swarm, params, pairs.drones[pair, 0], pairs.drones[pair, 1])
    for pair in range(len(pairs.drones)):
        a, b = pairs.drones[pair, 0], pairs.drones[pair, 1]
        if params.may_swap and should_swap(swarm, params, a, b, has_stopped):
            swap(swarm, a, b)
            waypoints[a] = waypoints[b] = 0


@kernel
def _move_all(
    space: Space,
    swarm: Swarm,
    params: FollowerParams,
    scratch: Scratch,
    pairs: Pairs,
    sides: Sides,
    order: Indices,
) -> None:
    link(sides, pairs)
    for drone in order:
        planes, reach = scratch.planes, scratch.reach[drone]
        count = add_pair_planes(planes, pairs, sides, swarm, params, drone, reach)
        count = add_world_planes(planes, count, space, swarm, params, drone, reach)
        move = safe_move(planes, count, swarm, params, drone, row(scratch.moves, drone), reach)
        set_row(swarm.stop, drone, add(row(swarm.stop, drone), move))
    for drone in range(len(order)):
        at = row(swarm.at, drone)
        set_row(swarm.before, drone, at)
        set_row(swarm.at, drone, lerp(at, row(swarm.stop, drone), TICK / params.braking_time))
