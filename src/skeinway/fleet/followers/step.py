"""One tick of the followers: every drone wishes, then each in turn moves as far as is safe."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK
from skeinway.core.spatial.bvh import Indices
from skeinway.core.vectors import ZERO, add, dot, lerp, norm, row, scale, set_row, sub
from skeinway.fields.potential import repulsion
from skeinway.fleet.followers.controller import Places, look_ahead, wish
from skeinway.fleet.followers.cost_to_go import Guide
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
"""How much longer than wished a move may be, as a share of the separation."""
_REORDER_TICKS = 4


class Scratch(NamedTuple):
    """What a tick works in."""

    moves: Floats
    """(drone, 3): the wished move of each stop point."""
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

    def advance(self, guide: Guide, rules: FollowerParams, tick: int) -> None:
        swarm, formation, scratch = self._swarm, self._formation, self._scratch
        has_stopped = ticks_left(formation, tick) <= 0
        if tick % _REORDER_TICKS == 1 and not has_stopped:
            # Those in front move first, which leaves room for those behind.
            backwards = formation.leader[tick] - formation.leader[tick + 1]
            behind = (swarm.at @ backwards).take(self._order)
            self._order = self._order.take(behind.argsort(kind="stable"))
        self._places = self._places.rolled()
        _wish_all(guide, formation, self._places, swarm, rules, scratch, self._segments, tick)
        pairs = self._neighbours.near(self._segments, TICK / rules.trail)
        if 2 * len(pairs.drones) > len(self._sides.following):
            self._sides = self._sides._replace(following=np.empty(4 * len(pairs.drones), np.int64))
        _meet_all(swarm, rules, pairs, guide.counts, has_stopped)
        _move_all(guide.grid.space, swarm, rules, scratch, pairs, self._sides, self._order)


@kernel
def _wish_all(
    guide: Guide,
    formation: Formation,
    places: Places,
    swarm: Swarm,
    rules: FollowerParams,
    scratch: Scratch,
    segments: Segments,
    tick: int,
) -> None:
    """Note each drone's wished move, and its segment for the search for neighbours.

    Here and below, two short loops are quicker than one long one: their rounds overlap.
    """
    drones = len(swarm.at)
    look_ahead(guide.grid.space, formation, rules, tick, places)
    for drone in range(drones):
        wished = wish(guide, formation, places, swarm, rules, drone, tick, scratch.near)
        set_row(scratch.moves, drone, wished)
    for drone in range(drones):
        move = move_towards(swarm, rules, drone, row(scratch.moves, drone))
        set_row(scratch.moves, drone, move)
        scratch.reach[drone] = norm(move) + _NUDGE * rules.separation
        set_row(segments.starts, drone, flattened(rules, row(swarm.before, drone)))
        set_row(segments.ends, drone, flattened(rules, row(swarm.stop, drone)))
        segments.radii[drone] = rules.separation * (1.0 + GIVE_WAY) / 2 + scratch.reach[drone]


@kernel
def _repel(swarm: Swarm, rules: FollowerParams, a: int, b: int) -> None:
    apart = flattened(rules, sub(row(swarm.before, a), row(swarm.before, b)))
    if dot(apart, apart) < rules.spacing**2:
        per_metre = 1.0 / field_unit(rules)
        felt = min(rules.spacing * per_metre, rules.gains.reach)
        push = repulsion(rules.gains, scale(apart, per_metre), felt)
        set_row(swarm.crowding, a, add(row(swarm.crowding, a), push))
        set_row(swarm.crowding, b, sub(row(swarm.crowding, b), push))


@kernel
def _meet_all(
    swarm: Swarm, rules: FollowerParams, pairs: Pairs, waypoints: Ints, has_stopped: bool
) -> None:
    """Each near pair gets its repulsion, and may swap slots."""
    for drone in range(len(swarm.at)):
        set_row(swarm.crowding, drone, ZERO)
    for pair in range(len(pairs.drones)):
        _repel(swarm, rules, pairs.drones[pair, 0], pairs.drones[pair, 1])
    for pair in range(len(pairs.drones)):
        a, b = pairs.drones[pair, 0], pairs.drones[pair, 1]
        if rules.may_swap and should_swap(swarm, rules, a, b, has_stopped):
            swap(swarm, a, b)
            waypoints[a] = waypoints[b] = 0


@kernel
def _move_all(
    space: Space,
    swarm: Swarm,
    rules: FollowerParams,
    scratch: Scratch,
    pairs: Pairs,
    sides: Sides,
    order: Indices,
) -> None:
    link(sides, pairs)
    for drone in order:
        planes, reach = scratch.planes, scratch.reach[drone]
        count = add_pair_planes(planes, pairs, sides, swarm, rules, drone, reach)
        count = add_world_planes(planes, count, space, swarm, rules, drone, reach)
        move = safe_move(planes, count, swarm, rules, drone, row(scratch.moves, drone), reach)
        set_row(swarm.stop, drone, add(row(swarm.stop, drone), move))
    for drone in range(len(order)):
        at = row(swarm.at, drone)
        set_row(swarm.before, drone, at)
        set_row(swarm.at, drone, lerp(at, row(swarm.stop, drone), TICK / rules.trail))
