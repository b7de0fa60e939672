"""One tick of the followers: every drone wishes, then each in turn moves as far as is safe."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import BoxTree, build_tree, refit
from skeinway.core.jit import kernel, plain_int
from skeinway.core.motion import TICK
from skeinway.core.vectors import (
    ZERO,
    add,
    along,
    distance,
    dot,
    highest,
    lerp,
    lowest,
    nearest_on_segment,
    norm,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.fields.potential import repulsion
from skeinway.fleet.formation import Formation, ticks_left
from skeinway.fleet.guidance import Guide
from skeinway.fleet.neighbours import Pairs, find_overlaps, link, pairs_for
from skeinway.fleet.safety import (
    PLANE_COLUMNS,
    add_plane,
    add_world_planes,
    move_towards,
    safe_move,
)
from skeinway.fleet.steering import wish
from skeinway.fleet.swapping import should_swap, swap
from skeinway.fleet.swarm import GIVE_WAY, Rules, Swarm, field_unit, flattened

_NO_PLANES = plain_int(0)
_MOST_REPELLING = 32
_PAIR_CUSHION = 0.01
_NUDGE = 0.1
"""How much longer than wished a move may be, as a share of the separation."""
_REINDEX_TICKS = 32
_REORDER_TICKS = 4


class Scratch(NamedTuple):
    """What a tick works in."""

    moves: Floats
    """(drone, 3): the wished move of each stop point."""
    reach: Floats
    """(drone,): the longest move that each drone may make in this tick."""
    lower: Floats
    """(drone, 3): boxes that overlap for every pair that needs a plane."""
    upper: Floats
    planes: Floats
    near: Floats


class Stepper:
    """Moves a swarm that starts at rest, tick by tick from tick 1."""

    def __init__(self, swarm: Swarm, formation: Formation, pieces: int) -> None:
        drones = len(swarm.at)
        self._swarm, self._formation = swarm, formation
        moves, lower, upper = np.zeros((3, drones, 3))
        planes = np.empty((drones + pieces + 6, PLANE_COLUMNS))
        near = np.empty((_MOST_REPELLING, 4))
        self._scratch = Scratch(moves, np.zeros(drones), lower, upper, planes, near)
        self._pairs = pairs_for(drones, 8 * drones)
        self._order = np.arange(drones)

    def advance(self, guide: Guide, rules: Rules, tick: int) -> None:
        swarm, formation, scratch = self._swarm, self._formation, self._scratch
        has_stopped = ticks_left(formation, tick) <= 0
        if tick % _REINDEX_TICKS == 1:
            self._tree = build_tree(swarm.at, swarm.at)
        if tick % _REORDER_TICKS == 1 and not has_stopped:
            # Those in front move first, which leaves room for those behind.
            backwards = formation.leader[tick] - formation.leader[tick + 1]
            self._order = self._order[
                np.argsort((swarm.at @ backwards)[self._order], kind="stable")
            ]
        _wish_all(guide, formation, swarm, rules, self._tree, scratch, tick)
        while (count := find_overlaps(self._tree, self._pairs)) > len(self._pairs.planes):
            self._pairs = pairs_for(len(swarm.at), 2 * count)
        _move_all(guide, swarm, rules, scratch, self._pairs, count, self._order, has_stopped)


@kernel
def _wish_all(
    guide: Guide,
    formation: Formation,
    swarm: Swarm,
    rules: Rules,
    tree: BoxTree,
    scratch: Scratch,
    tick: int,
) -> None:
    """Note each drone's wished move, and box its segment for the search for neighbours."""
    drones, common = len(swarm.at), ZERO
    for drone in range(drones):
        common = along(common, sub(row(swarm.stop, drone), row(swarm.before, drone)), 1.0 / drones)
    for drone in range(drones):
        wished = wish(guide, formation, swarm, rules, drone, tick, scratch.near)
        move = move_towards(swarm, rules, drone, wished)
        set_row(scratch.moves, drone, move)
        scratch.reach[drone] = norm(move) + _NUDGE * rules.separation
        # Without the part that all segments share, a formation at speed has small boxes.
        before = flattened(rules, row(swarm.before, drone))
        stop = flattened(rules, sub(row(swarm.stop, drone), common))
        half = rules.separation * (1.0 + GIVE_WAY) / 2 + scratch.reach[drone]
        set_row(scratch.lower, drone, sub(lowest(before, stop), (half, half, half)))
        set_row(scratch.upper, drone, add(highest(before, stop), (half, half, half)))
    refit(tree, scratch.lower, scratch.upper)


@kernel
def _part(swarm: Swarm, rules: Rules, scratch: Scratch, pairs: Pairs, pair: int) -> bool:
    """Give a pair its plane and its repulsion, if it is near. Returns whether it is.

    The plane is normal to the point nearest the origin on the pair's relative segment.
    """
    a, b = pairs.ends[2 * pair], pairs.ends[2 * pair + 1]
    before = flattened(rules, sub(row(swarm.before, a), row(swarm.before, b)))
    stop = flattened(rules, sub(row(swarm.stop, a), row(swarm.stop, b)))
    closest = nearest_on_segment(ZERO, before, stop)
    near = rules.separation * (1.0 + GIVE_WAY) + scratch.reach[a] + scratch.reach[b]
    if dot(closest, closest) > near * near:
        return False
    normal = flattened(rules, closest)
    shrink = 1.0 / norm(normal)
    set_row(pairs.planes, pair, scale(normal, shrink))
    pairs.planes[pair, 3] = rules.separation * norm(closest) * shrink
    link(pairs, pair)
    if dot(before, before) < rules.spacing**2:
        per_metre = 1.0 / field_unit(rules)
        felt = min(rules.spacing * per_metre, rules.gains.reach)
        push = repulsion(rules.gains, scale(before, per_metre), felt)
        set_row(swarm.crowding, a, add(row(swarm.crowding, a), push))
        set_row(swarm.crowding, b, sub(row(swarm.crowding, b), push))
    return True


@kernel
def _gives_way(swarm: Swarm, rules: Rules, drone: int, other: int) -> bool:
    """A guided drone gives way to one ahead. Where none may swap, a settled one lets others by."""
    mine, theirs = swarm.detour[drone], swarm.detour[other]
    if rules.may_swap or min(mine, theirs) > 0.0:
        return bool(mine > theirs)
    astray = distance(row(swarm.stop, drone), row(swarm.station, drone))
    other_astray = distance(row(swarm.stop, other), row(swarm.station, other))
    if max(mine, theirs) > 0.0 and min(astray, other_astray) > rules.separation:
        return bool(mine > theirs)
    return other_astray > max(astray, rules.separation / 2)


@kernel
def _add_pair_planes(swarm: Swarm, rules: Rules, scratch: Scratch, pairs: Pairs, drone: int) -> int:
    count, end = _NO_PLANES, pairs.head[drone]
    usual = min(_PAIR_CUSHION * rules.separation, (rules.spacing - rules.separation) / 2)
    while end >= 0:
        other, normal = pairs.ends[end ^ 1], scale(row(pairs.planes, end >> 1), 1.0 - 2 * (end & 1))
        apart = sub(row(swarm.stop, drone), row(swarm.stop, other))
        slack = dot(normal, apart) - pairs.planes[end >> 1, 3]
        cushion = GIVE_WAY * rules.separation if _gives_way(swarm, rules, drone, other) else usual
        if slack < cushion + scratch.reach[drone]:
            count = add_plane(scratch.planes, count, normal, slack, cushion)
        end = pairs.following[end]
    return count


@kernel
def _move_all(
    guide: Guide,
    swarm: Swarm,
    rules: Rules,
    scratch: Scratch,
    pairs: Pairs,
    overlaps: int,
    order: Ints,
    has_stopped: bool,
) -> None:
    for drone in range(len(order)):
        pairs.head[drone] = -1
        set_row(swarm.crowding, drone, ZERO)
    for pair in range(overlaps):
        a, b = pairs.ends[2 * pair], pairs.ends[2 * pair + 1]
        is_near = _part(swarm, rules, scratch, pairs, pair)
        if is_near and rules.may_swap and should_swap(swarm, rules, a, b, has_stopped):
            swap(guide, swarm, a, b)
    for drone in order:
        planes, reach = scratch.planes, scratch.reach[drone]
        count = _add_pair_planes(swarm, rules, scratch, pairs, drone)
        count = add_world_planes(planes, count, guide.grid.space, swarm, rules, drone, reach)
        move = safe_move(planes, count, swarm, rules, drone, row(scratch.moves, drone), reach)
        set_row(swarm.stop, drone, add(row(swarm.stop, drone), move))
    for drone in range(len(order)):
        at = row(swarm.at, drone)
        set_row(swarm.before, drone, at)
        set_row(swarm.at, drone, lerp(at, row(swarm.stop, drone), TICK / rules.trail))
