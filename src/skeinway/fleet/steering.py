"""What a follower wishes to do: the leader's velocity plus the enhanced potential field."""

import math

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    along,
    capped,
    clamp,
    distance,
    dot,
    lerp,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from skeinway.fields.potential import adaptive_step, attraction, repulsion
from skeinway.fleet.guidance import Guide, guided_aim
from skeinway.fleet.safety import within_speed
from skeinway.fleet.swarm import (
    Formation,
    Rules,
    Swarm,
    leader_at,
    leader_velocity,
    slot_at,
    velocity_of,
)
from skeinway.world.distance import offsets_from_obstacles
from skeinway.world.space import Space, sees

_MOBILITY = 0.25
"""The velocity that one unit of the paper's force asks for, in the paper's metres a second."""
_MOST_REPULSION = 0.04
"""Repulsion asks for at most this share of the leader's speed, so it fades as the leader stops.
It is small because the filter keeps drones safe, and more would only make them swerve."""
_RESPONSE = 0.3
"""Seconds in which a follower closes most of the gap to the velocity that it wants."""
_BRAKING = 0.35
"""The share of its acceleration with which a follower plans to stop at its slot."""
_TUNED_TRAIL = 1.2
"""Seconds: the longest trail at which attraction has its full strength."""
_FORESIGHT = 3.0
"""Seconds that a follower looks beyond its stop point."""
_SIGHT_CHORDS = 3
_SIDESTEP = 0.5
"""In the paper's metres."""
_SIDESTEPS = 14
_STRAY = 1.0
"""How far from its slot a follower no longer keeps station, in the paper's metres."""
_EASE = 0.5
"""The share of its acceleration with which a follower changes course of its own accord."""
_LEAST_GUIDED_SPEED = 0.3


@kernel
def _ticks_left(formation: Formation, tick: int) -> int:
    return len(formation.leader) - 2 - tick


@kernel
def _horizon(rules: Rules) -> int:
    """How many ticks ahead a follower looks."""
    return round((rules.trail + _FORESIGHT) / TICK)


@kernel
def _obstacle_repulsion(
    space: Space, rules: Rules, position: Vec, near: Floats
) -> tuple[Vec, float]:
    """The sum of the obstacles' forces, and the least distance, both in the paper's units.

    The clearance counts as one of the paper's metres, whatever its size.
    """
    gains, force, nearest = rules.gains, ZERO, math.inf
    reach = space.clearance + (gains.reach - 1.0) * rules.unit
    for index in range(offsets_from_obstacles(space.solids, position, reach, near)):
        gap = 1.0 + (norm(row(near, index)) - space.clearance) / rules.unit
        force = add(force, repulsion(gains, scale(unit(row(near, index)), gap), gains.reach))
        nearest = min(nearest, gap)
    return force, nearest


@kernel
def _closing_velocity(rules: Rules, error: Vec) -> Vec:
    """The velocity that attraction asks for, held to one from which the drone can brake.

    It is weaker with a long trail, where the stop point would swing far past the slot.
    """
    pull = attraction(rules.gains, scale(error, 1.0 / rules.unit))
    velocity = scale(pull, _MOBILITY * rules.unit * min(_TUNED_TRAIL / rules.trail, 1.0))
    return capped(velocity, math.sqrt(2.0 * _BRAKING * rules.pace.acceleration * norm(error)))


@kernel
def _slot_shift(rules: Rules, force: Vec, heading: Vec, to_slot: float, nearest: float) -> Vec:
    """The adaptive step, as in the paper's update: a shift of the slot along the force.

    Here the shift is sideways only, and moves the drone's target and not the drone.
    """
    sideways = unit(along(force, heading, -dot(force, heading)))
    step = adaptive_step(rules.gains, to_slot / rules.unit, nearest)
    return scale(sideways, step * rules.unit * norm(heading))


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
def _keeping_station(formation: Formation, rules: Rules, error: Vec, tick: int) -> Vec:
    """The leader's velocity plus the attraction to the slot, which is `error` away.

    Once the leader has arrived, it is the velocity that puts the stop point on the slot.
    """
    if _ticks_left(formation, tick) <= 0:
        return scale(error, 1.0 / max(rules.trail, 2 * _RESPONSE))
    return add(leader_velocity(formation, tick), _closing_velocity(rules, error))


@kernel
def _sidestep(space: Space, rules: Rules, position: Vec, target: Vec) -> tuple[Vec, bool]:
    """The nearest point beside a hidden target that is in sight, and whether there is one."""
    side = unit((position[1] - target[1], target[0] - position[0], 0.0))
    for steps in range(1, _SIDESTEPS + 1):
        for metres in (steps * _SIDESTEP * rules.unit, -steps * _SIDESTEP * rules.unit):
            aim = clamp(along(target, side, metres), space.lower, space.upper)
            if sees(space, position, aim):
                return aim, True
    return target, False


@kernel
def _way_round(
    guide: Guide, swarm: Swarm, rules: Rules, drone: int, target: Vec, is_moving: bool
) -> tuple[Vec, float]:
    """Where to head for a target, and the metres of guided flight to go; 0 if it needs no guide.

    A sidestep serves only while the target moves on, since it leads past nothing by itself.
    """
    space, position = guide.grid.space, row(swarm.at, drone)
    if sees(space, position, target):
        return target, 0.0
    if is_moving and swarm.detour[drone] == 0.0:
        aim, is_open = _sidestep(space, rules, position, target)
        if is_open:
            return aim, 0.0
    aim, to_go = guided_aim(guide, drone, position, target)
    return aim, to_go if to_go > 0.0 else distance(position, target)


@kernel
def _pursuit_speed(formation: Formation, rules: Rules, tick: int, gap: float) -> float:
    """The speed that catches up within the horizon, given the gap to where the slot will be."""
    ticks = _horizon(rules)
    lag = gap - distance(leader_at(formation, tick), leader_at(formation, tick + ticks))
    seconds = max(min(ticks, _ticks_left(formation, tick)) * TICK, rules.trail)
    return max(norm(leader_velocity(formation, tick)) + lag / seconds, 0.0)


@kernel
def _course(
    guide: Guide,
    formation: Formation,
    swarm: Swarm,
    rules: Rules,
    drone: int,
    tick: int,
    shift: Vec,
) -> Vec:
    """The velocity that takes a drone along with its slot, back to it, or round what hides it."""
    space, position, slot = guide.grid.space, row(swarm.at, drone), swarm.slot[drone]
    ticks, left = _horizon(rules), _ticks_left(formation, tick)
    now, soon = slot_at(space, formation, slot, tick), slot_at(space, formation, slot, tick + ticks)
    in_lane = sees(space, position, now) and _lane_is_open(space, formation, slot, tick, ticks)
    # A drone that is out of place heads for where its slot will be, and so rejoins at a slant.
    stray = min(distance(position, now) / (_STRAY * rules.unit), 1.0) if left > 0 else 0.0
    aim, to_go = soon, 0.0
    if not in_lane or (stray == 1.0 and not sees(space, position, soon)):
        aim, to_go = _way_round(guide, swarm, rules, drone, soon, left > 0)
    set_row(swarm.aim, drone, aim)
    swarm.detour[drone] = to_go
    speed = _pursuit_speed(formation, rules, tick, distance(position, soon))
    if to_go == 0.0:
        guide.counts[drone] = 0
    elif aim == position:  # A lost drone carries on for the tick that it takes to get an aim.
        return velocity_of(swarm, drone)
    else:
        speed = max(speed, _LEAST_GUIDED_SPEED * rules.pace.speed)
    station = _keeping_station(formation, rules, sub(add(now, shift), position), tick)
    return lerp(station, scale(unit(sub(aim, position)), speed), stray**2 if in_lane else 1.0)


@kernel
def wish(
    guide: Guide,
    formation: Formation,
    swarm: Swarm,
    rules: Rules,
    drone: int,
    tick: int,
    near: Floats,
) -> Vec:
    """The velocity that a drone wants for the next tick. `near` is room for the obstacles found."""
    space, lead = guide.grid.space, leader_velocity(formation, tick)
    force, nearest = _obstacle_repulsion(space, rules, row(swarm.at, drone), near)
    force = add(force, row(swarm.crowding, drone))
    to_slot = distance(row(swarm.before, drone), slot_at(space, formation, swarm.slot[drone], tick))
    shift = _slot_shift(rules, force, unit(lead), to_slot, nearest)
    course = _course(guide, formation, swarm, rules, drone, tick, shift)
    push = capped(scale(force, _MOBILITY * rules.unit), _MOST_REPULSION * norm(lead))
    # A follower that keeps station changes speed with the leader at once, and eases into the rest.
    carried = velocity_of(swarm, drone)
    if swarm.detour[drone] == 0.0:
        carried = add(carried, sub(lead, leader_velocity(formation, tick - 1)))
    change = scale(sub(within_speed(add(course, push), rules.pace), carried), 1.0 / _RESPONSE)
    return along(carried, capped(change, _EASE * rules.pace.acceleration), TICK)
