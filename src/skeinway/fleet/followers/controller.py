"""A follower's nominal control: the leader's velocity plus the enhanced potential field."""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK
from skeinway.core.spatial.bvh import END, START, next_within
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    along,
    capped,
    clamp,
    distance,
    dot,
    highest,
    lerp,
    lowest,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from skeinway.fields.potential import adaptive_step, attraction, repulsion
from skeinway.fleet.followers.cost_to_go import GuideArrays, guided_aim
from skeinway.fleet.followers.safety_filter import within_speed
from skeinway.fleet.followers.state import FollowerParams, Swarm, field_unit, velocity_of
from skeinway.fleet.reference import Formation, fill_slots, slot_at, ticks_left
from skeinway.world.free_space import Space, sees
from skeinway.world.geometry.distance import offsets_from_obstacles

_MOBILITY = 0.25
"""The velocity that one unit of the paper's force asks for, in the paper's metres a second."""
_MOST_REPULSION = 0.04
"""Repulsion asks for at most this share of the leader's speed, so it fades as the leader stops.
It is small because the filter keeps drones safe, and more would only make them swerve."""
_RESPONSE = 0.3
"""Seconds in which a follower closes most of the gap to the velocity that it wants."""
_BRAKING = 0.35
"""The share of its acceleration with which a follower plans to stop at its slot."""
_TUNED_BRAKING_TIME = 1.2
"""Seconds: the longest braking time at which attraction has its full strength."""
_FORESIGHT = 3.0
"""Seconds that a follower looks beyond its stop point."""
_LEAST_HORIZON = 8
"""Ticks that it looks ahead near a via point."""
_SIGHT_CHORDS = 3
_SIDESTEP = 0.5
"""In the paper's metres."""
_SIDESTEPS = 14
_OFF_STATION = 1.0
"""How far from its slot a follower no longer keeps station, in the paper's metres."""
_EASE = 0.5
"""The share of its acceleration with which a follower changes course of its own accord."""
_LEAST_GUIDED_SPEED = 0.3


class Places(NamedTuple):
    """Where the slots are, each (slot, 3), at the ticks that one tick's control depends on."""

    last: Floats
    now: Floats
    next: Floats
    soon: Floats
    """As far ahead as a drone looks."""

    def rolled(self) -> "Places":
        """For the next tick, but for what `look_ahead` fills in."""
        return Places(self.now, self.next, self.last, self.soon)


class _Lane(NamedTuple):
    """A drone's slot, now and as far ahead as the drone looks."""

    now: Vec
    soon: Vec
    velocity: Vec
    speeding: Vec
    """How much the velocity has changed since the last tick."""
    left: int
    """Ticks until the slot stops."""


@kernel
def _horizon(params: FollowerParams) -> int:
    """How many ticks ahead a follower looks."""
    return round((params.braking_time + _FORESIGHT) / TICK)


@kernel
def look_ahead(
    space: Space, formation: Formation, params: FollowerParams, tick: int, places: Places
) -> None:
    fill_slots(space, formation, tick + 1, places.next)
    soon = tick + _horizon(params)
    for passing in formation.passes:  # To head for what lies beyond a via point would cut it off.
        if passing > tick - params.braking_time / TICK:
            soon = min(soon, max(round(passing), tick + _LEAST_HORIZON))
            break
    fill_slots(space, formation, soon, places.soon)


@kernel
def _lane(places: Places, slot: int, left: int) -> _Lane:
    now = row(places.now, slot)
    velocity = scale(sub(row(places.next, slot), now), 1.0 / TICK)
    speeding = sub(velocity, scale(sub(now, row(places.last, slot)), 1.0 / TICK))
    return _Lane(now, row(places.soon, slot), velocity, speeding, left)


@kernel
def _repulsion_reach(space: Space, params: FollowerParams) -> float:
    return space.clearance + (params.gains.reach - 1.0) * field_unit(params)


@kernel
def _obstacle_repulsion(
    space: Space, params: FollowerParams, position: Vec, near: Floats
) -> tuple[Vec, float]:
    """The sum of the obstacles' forces, and the least distance, both in the paper's units.

    The clearance counts as one of the paper's metres, whatever its size.
    """
    gains, force, nearest = params.gains, ZERO, math.inf
    reach = _repulsion_reach(space, params)
    for index in range(offsets_from_obstacles(space.solids, position, reach, near)):
        gap = 1.0 + (norm(row(near, index)) - space.clearance) / field_unit(params)
        force = add(force, repulsion(gains, scale(unit(row(near, index)), gap), gains.reach))
        nearest = min(nearest, gap)
    return force, nearest


@kernel
def _closing_velocity(params: FollowerParams, error: Vec) -> Vec:
    """The velocity that attraction asks for, held to one from which the drone can brake.

    It is weaker with a long braking time, where the stop point would swing far past the slot.
    """
    pull = attraction(params.gains, scale(error, 1.0 / field_unit(params)))
    velocity = scale(
        pull, _MOBILITY * field_unit(params) * min(_TUNED_BRAKING_TIME / params.braking_time, 1.0)
    )
    return capped(velocity, math.sqrt(2.0 * _BRAKING * params.pace.acceleration * norm(error)))


@kernel
def _slot_shift(
    params: FollowerParams, force: Vec, heading: Vec, to_slot: float, nearest: float
) -> Vec:
    """The adaptive step, as in the paper's update: a shift of the slot along the force.

    Here the shift is sideways only, and moves the drone's target and not the drone.
    """
    sideways = unit(along(force, heading, -dot(force, heading)))
    step = adaptive_step(params.gains, to_slot / field_unit(params), nearest)
    return scale(sideways, step * field_unit(params) * norm(heading))


@kernel
def _lane_is_open(space: Space, formation: Formation, slot: int, tick: int, ticks: int) -> bool:
    """Whether a slot keeps the clearance for the next so many ticks."""
    start = slot_at(space, formation, slot, tick)
    for chord in range(1, _SIGHT_CHORDS + 1):
        end = slot_at(space, formation, slot, tick + ticks * chord // _SIGHT_CHORDS)
        if not sees(space, start, end):
            return False
        start = end
    return True


@kernel
def _keeping_station(params: FollowerParams, lane: _Lane, error: Vec) -> Vec:
    """The slot's velocity plus the attraction to the slot, which is `error` away.

    Once the slot has stopped, it is the velocity that puts the stop point on it.
    """
    if lane.left <= 0:
        return scale(error, 1.0 / max(params.braking_time, 2 * _RESPONSE))
    return add(lane.velocity, _closing_velocity(params, error))


@kernel
def _sidestep(space: Space, params: FollowerParams, position: Vec, target: Vec) -> tuple[Vec, bool]:
    """The nearest point beside a hidden target that is in sight, and whether there is one."""
    side = unit((position[1] - target[1], target[0] - position[0], 0.0))
    for steps in range(1, _SIDESTEPS + 1):
        aside = steps * _SIDESTEP * field_unit(params)
        for metres in (aside, -aside):
            aim = clamp(along(target, side, metres), space.lower, space.upper)
            if sees(space, position, aim):
                return aim, True
    return target, False


@kernel
def _way_round(
    guide: GuideArrays,
    swarm: Swarm,
    params: FollowerParams,
    drone: int,
    target: Vec,
    is_moving: bool,
) -> tuple[Vec, float]:
    """Where to head for a target, and the metres of guided flight to go; 0 if it needs no guide.

    A sidestep serves only while the target moves on, since it leads past nothing by itself.
    """
    space, position = guide.grid.space, row(swarm.at, drone)
    if sees(space, position, target):
        return target, 0.0
    if is_moving and swarm.detour[drone] == 0.0:
        aim, is_open = _sidestep(space, params, position, target)
        if is_open:
            return aim, 0.0
    aim, to_go = guided_aim(guide, drone, position, target)
    return aim, to_go if to_go > 0.0 else distance(position, target)


@kernel
def _pursuit(swarm: Swarm, params: FollowerParams, lane: _Lane, drone: int) -> Vec:
    """The velocity towards a drone's aim that catches up with its slot within the horizon."""
    position, aim = row(swarm.at, drone), row(swarm.aim, drone)
    lag = distance(position, lane.soon) - distance(lane.now, lane.soon)
    seconds = max(min(_horizon(params), lane.left) * TICK, params.braking_time)
    speed = max(norm(lane.velocity) + lag / seconds, 0.0)
    if swarm.detour[drone] > 0.0:
        if aim == position:  # A lost drone carries on for the tick that it takes to get an aim.
            return velocity_of(swarm, drone)
        speed = max(speed, _LEAST_GUIDED_SPEED * params.pace.speed)
    return scale(unit(sub(aim, position)), speed)


@kernel
def _pursuit_share(params: FollowerParams, lane: _Lane, position: Vec) -> float:
    """From 0, for a drone that only keeps station, to 1 for one that only pursues its slot."""
    off = scale(sub(position, lane.now), 1.0 / (_OFF_STATION * field_unit(params)))
    return min(dot(off, off), 1.0) if lane.left > 0 else 0.0


@kernel
def _is_in_the_open(space: Space, params: FollowerParams, lane: _Lane, position: Vec) -> bool:
    """Whether nothing is near enough to repel a drone or to stand between it and its lane."""
    lower = lowest(position, lowest(lane.now, lane.soon))
    upper = highest(position, highest(lane.now, lane.soon))
    return (
        next_within(space.solids.tree, START, lower, upper, _repulsion_reach(space, params)) == END
    )


@kernel
def desired_velocity(
    guide: GuideArrays,
    formation: Formation,
    places: Places,
    swarm: Swarm,
    params: FollowerParams,
    drone: int,
    tick: int,
    near: Floats,
) -> Vec:
    """The velocity that a drone wants for the next tick. `near` is room for the obstacles found."""
    space, position, slot = guide.grid.space, row(swarm.at, drone), swarm.slot[drone]
    lane = _lane(places, slot, ticks_left(formation, tick))
    # A drone that is out of place heads for where its slot will be, and so rejoins at a slant.
    pursuit = _pursuit_share(params, lane, position)
    force, shift, aim, to_go = row(swarm.crowding, drone), ZERO, lane.soon, 0.0
    if not _is_in_the_open(space, params, lane, position):
        repelled, nearest = _obstacle_repulsion(space, params, position, near)
        force, to_slot = add(force, repelled), distance(row(swarm.before, drone), lane.now)
        shift = _slot_shift(params, force, unit(lane.velocity), to_slot, nearest)
        if not (
            sees(space, position, lane.now)
            and _lane_is_open(space, formation, slot, tick, _horizon(params))
        ):
            pursuit = 1.0
        if pursuit == 1.0:
            aim, to_go = _way_round(guide, swarm, params, drone, lane.soon, lane.left > 0)
    set_row(swarm.station, drone, along(lane.now, lane.velocity, params.braking_time))
    set_row(swarm.aim, drone, aim)
    swarm.detour[drone] = to_go
    course = _keeping_station(params, lane, sub(add(lane.now, shift), position))
    if pursuit > 0.0:
        course = lerp(course, _pursuit(swarm, params, lane, drone), pursuit)
    push = capped(
        scale(force, _MOBILITY * field_unit(params)), _MOST_REPULSION * norm(lane.velocity)
    )
    # A follower changes speed with its slot at once, and eases into the rest.
    carried = velocity_of(swarm, drone)
    if to_go == 0.0:
        guide.counts[drone] = 0
        carried = add(carried, lane.speeding)
    change = scale(sub(within_speed(add(course, push), params.pace), carried), 1.0 / _RESPONSE)
    return along(carried, capped(change, _EASE * params.pace.acceleration), TICK)
