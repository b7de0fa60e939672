"""One tick of the followers: every drone wishes, then each in turn moves as far as is safe."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import END, START, BoxTree, item_at, next_overlap, refit
from skeinway.core.jit import kernel, plain_int
from skeinway.core.motion import TICK
from skeinway.core.vectors import (
    ZERO,
    add,
    along,
    dot,
    highest,
    lerp,
    lowest,
    norm,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.fields.potential import repulsion
from skeinway.fleet.guidance import Guide
from skeinway.fleet.safety import (
    PLANE_COLUMNS,
    add_plane,
    add_world_planes,
    closest_offset,
    move_towards,
    safe_move,
)
from skeinway.fleet.steering import wish
from skeinway.fleet.swapping import should_swap, swap
from skeinway.fleet.swarm import GIVE_WAY, Formation, Rules, Swarm, leader_velocity

_NO_PLANES = plain_int(0)
_MOST_REPELLING = 32
_PAIR_CUSHION = 0.01
_NUDGE = 0.1
"""How much longer than wished a move may be, as a share of the separation."""


class Scratch(NamedTuple):
    """What a tick works in."""

    moves: Floats
    """(drone, 3): the wished move of each stop point."""
    reach: Floats
    """(drone,): the longest move that each drone may make in this tick."""
    old_stop: Floats
    """(drone, 3): the stop points as the tick began."""
    lower: Floats
    """(drone, 3): the boxes that overlap for every pair that needs a plane."""
    upper: Floats
    planes: Floats
    near: Floats


def scratch_for(drones: int, pieces: int) -> Scratch:
    moves, old_stop, lower, upper = np.zeros((4, drones, 3))
    planes = np.empty((drones + pieces + 6, PLANE_COLUMNS))
    near = np.empty((_MOST_REPELLING, 4))
    return Scratch(moves, np.zeros(drones), old_stop, lower, upper, planes, near)


@kernel
def _set_box(
    scratch: Scratch, formation: Formation, swarm: Swarm, rules: Rules, drone: int, tick: int
) -> None:
    """Box a drone's segment as seen from the leader, where a formation at speed stands still."""
    before = row(swarm.before, drone)
    stop = along(row(swarm.stop, drone), leader_velocity(formation, tick - 1), -rules.trail)
    half = rules.separation * (1.0 + GIVE_WAY) / 2 + scratch.reach[drone]
    set_row(scratch.lower, drone, sub(lowest(before, stop), (half, half, half)))
    set_row(scratch.upper, drone, add(highest(before, stop), (half, half, half)))


@kernel
def _meet_neighbours(
    guide: Guide,
    formation: Formation,
    swarm: Swarm,
    rules: Rules,
    tree: BoxTree,
    scratch: Scratch,
    drone: int,
    tick: int,
) -> int:
    """Give a drone a plane for each neighbour, and their repulsion. Returns how many planes."""
    lower, upper = row(scratch.lower, drone), row(scratch.upper, drone)
    count, crowding = _NO_PLANES, ZERO
    felt = min(rules.spacing / rules.unit, rules.gains.reach)
    leaf = next_overlap(tree, START, lower, upper)
    while leaf != END:
        other = item_at(tree, leaf)
        leaf = next_overlap(tree, leaf, lower, upper)
        if other == drone:
            continue
        before = sub(row(swarm.before, drone), row(swarm.before, other))
        closest = closest_offset(
            before, sub(row(scratch.old_stop, drone), row(scratch.old_stop, other))
        )
        normal = scale(closest, 1.0 / norm(closest))
        slack = dot(normal, sub(row(swarm.stop, drone), row(swarm.stop, other))) - rules.separation
        cushion = min(_PAIR_CUSHION * rules.separation, (rules.spacing - rules.separation) / 2)
        if swarm.detour[drone] > swarm.detour[other]:
            cushion = GIVE_WAY * rules.separation
        count = add_plane(scratch.planes, count, normal, slack, cushion)
        crowding = add(crowding, repulsion(rules.gains, scale(before, 1.0 / rules.unit), felt))
        if should_swap(formation, swarm, rules, drone, other, tick):
            swap(guide, swarm, drone, other)
    set_row(swarm.crowding, drone, crowding)
    return count


@kernel
def advance(
    guide: Guide,
    formation: Formation,
    swarm: Swarm,
    rules: Rules,
    tree: BoxTree,
    scratch: Scratch,
    order: Ints,
    tick: int,
) -> None:
    """Move the swarm from this tick to the next. `order` lists the drones from the front."""
    for drone in order:
        wished = wish(guide, formation, swarm, rules, drone, tick, scratch.near)
        move = move_towards(swarm, rules, drone, wished)
        set_row(scratch.moves, drone, move)
        set_row(scratch.old_stop, drone, row(swarm.stop, drone))
        scratch.reach[drone] = norm(move) + _NUDGE * rules.separation
        _set_box(scratch, formation, swarm, rules, drone, tick)
    refit(tree, scratch.lower, scratch.upper)
    for drone in order:
        planes, reach = scratch.planes, scratch.reach[drone]
        count = _meet_neighbours(guide, formation, swarm, rules, tree, scratch, drone, tick)
        count = add_world_planes(planes, count, guide.grid.space, swarm, rules, drone, reach)
        move = safe_move(planes, count, swarm, rules, drone, row(scratch.moves, drone), reach)
        set_row(swarm.stop, drone, add(row(swarm.stop, drone), move))
    for drone in order:
        at = row(swarm.at, drone)
        set_row(swarm.before, drone, at)
        set_row(swarm.at, drone, lerp(at, row(swarm.stop, drone), TICK / rules.trail))
