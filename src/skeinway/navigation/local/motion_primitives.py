"""Choosing a drone's next step among things that move, by simulating motion primitives.

A primitive makes for an aim for a while, and then for the lookahead point, its target. Its cost is
the way that it leaves to go, and how near it comes to each return if that keeps its velocity.
Whatever the costs, a step is taken only if the latest scan proves the straight line on which the
drone could then stop.

A step is the way flown in one tick, in metres.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Singles
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK, Pace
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
    sub,
    unit,
)
from skeinway.navigation.lidar.range_image import RangeImage
from skeinway.navigation.local.shield import Shield, berth, proves
from skeinway.trajectory.pace_shares import acceleration_share, speed_share, top_ascent
from skeinway.world.free_space import Space, sees

_BRAKING_SHARE = 0.8
"""Of the acceleration, that an approach counts on. The rest is for turning."""
_LOOKS = 16
"""Instants at which a primitive is judged."""
_DOUBT = 0.15
"""How far a velocity may be wrong, as a share of the obstacles' top speed."""
_WIDE, _WARY = 1.4, 0.6
"""Seconds of the obstacles' top speed: the room that is wanted round what moves, and round
what stands, which may hide something."""
_MOVING, _STANDING, _HIT = 2.0, 0.5, 8.0
"""The costs of losing all that room, and of a hit. Standing still throughout costs about 1."""
_FORCED = 2.0
"""That of a step that the shield would refuse. The drone could then only brake, and not swerve."""
_JOLT = 0.02
"""The cost of a full change of acceleration. Without it, near ties would shake the drone."""
_EASING = 0.35


class Drone(NamedTuple):
    space: Space
    """Its bounds, and what it need not sense."""
    pace: Pace
    shield: Shield
    stride: int
    """Ticks between the instants at which a primitive is judged."""
    top_speed: float
    """Of obstacles."""


class Situation(NamedTuple):
    """What is round a drone, relative to it."""

    position: Vec
    step: Vec
    change: Vec
    """How the last step differed from the one before."""
    target: Vec
    """Where it would like to be. This and the position are in the world's frame."""
    standing: Singles
    """(6, n): the place and the velocity of each return."""
    moving: Singles
    caution: float
    """From 0 to 1: how much of the wanted room is left."""
    is_last: bool
    """Whether the target is the goal."""


def stride_for(pace: Pace) -> int:
    """A drone looks ahead for over twice the time that it takes to stop, and 4 s or more."""
    return max(round(2.4 * pace.speed / pace.level_acceleration / TICK / _LOOKS), 2)


def horizon(drone: Drone) -> float:
    """The seconds that it looks ahead."""
    return _LOOKS * drone.stride * TICK


def motion_primitives(pace: Pace) -> Floats:
    """(n, 5): the way to the aim in a second, the share of the speed, and that of the horizon."""
    ways = [(0.0, 0.0, -pace.climb), (0.0, 0.0, pace.upward)]
    for rise, count in (0.0, 16), (-pace.climb, 8), (pace.upward, 8):
        angles = np.arange(count) * math.tau / count
        ways += [(pace.speed * math.cos(a), pace.speed * math.sin(a), rise) for a in angles]
    timings = (1.0, 0.125), (1.0, 0.25), (1.0, 0.5), (1.0, 1.0), (0.4, 0.25), (0.4, 0.6)
    waits = [(0.0, 0.0, 0.0, 1.0, share) for share in (0.0, 0.125, 0.25, 0.5, 1.0)]
    return np.array([*waits, *((*way, *timing) for timing in timings for way in ways)])


@kernel
def _kick(pace: Pace, way: Vec) -> float:
    """The most that one step differs from the last, along a way or against it."""
    share = acceleration_share(pace, way)
    return TICK**2 * (norm(way) / share if share else pace.acceleration)


@kernel
def _within_kick(pace: Pace, change: Vec) -> Vec:
    share = acceleration_share(pace, change)
    return scale(change, TICK**2 / share) if share > TICK**2 else change


@kernel
def braked(pace: Pace, step: Vec) -> Vec:
    """The next step of a drone that stops on a straight line."""
    return sub(step, _within_kick(pace, step))


@kernel
def stopping_way(pace: Pace, step: Vec) -> Vec:
    """The sum of a step and of all that follow it, if each is `braked`."""
    kick = _kick(pace, step)
    count = math.ceil(norm(step) / kick)
    return scale(unit(step), count * (norm(step) - kick * (count - 1) / 2))


@kernel
def _towards(pace: Pace, step: Vec, way: Vec, share: float) -> Vec:
    """The next step of a drone that is to stop at the end of a way, at a share of its speed."""
    left, heading, braking = norm(way), unit(way), _BRAKING_SHARE * _kick(pace, way)
    slowness = speed_share(pace, heading)
    length = min(braking * (math.sqrt(0.25 + 2 * left / braking) - 0.5), left)
    desired = scale(heading, min(length, share * TICK / max(slowness, 1e-12)))
    return add(step, _within_kick(pace, sub(desired, step)))


@kernel
def _nearest(returns: Singles, at: Vec, time: float, reach: float) -> float:
    """The distance to the nearest return at a time, up to `reach`. Integers compare quickly."""
    x, y, z, then = np.float32(at[0]), np.float32(at[1]), np.float32(at[2]), np.float32(time)
    most = np.float32(2**24)
    grains, least = np.float32(most / reach**2), np.int32(most)
    for index in range(returns.shape[1]):
        east = returns[0, index] + then * returns[3, index] - x
        north = returns[1, index] + then * returns[4, index] - y
        up = returns[2, index] + then * returns[5, index] - z
        least = min(least, np.int32(min((east * east + north * north + up * up) * grains, most)))
    return math.sqrt(least / grains)


@kernel
def _crowding(
    returns: Singles, at: Vec, time: float, least: float, room: float, cost: float
) -> float:
    """0 with so much room beyond the least distance, `cost` with none, and soon _HIT within it."""
    spare = _nearest(returns, at, time, least + room) - least
    within = min(max(-spare / least, 0.0), 1.0)
    return cost * (1 - max(spare, 0.0) / room) ** 2 + _HIT * (0.25 * (spare < 0) + 3 * within)


@kernel
def _refusal(drone: Drone, moving: Singles, at: Vec, step: Vec, time: float) -> float:
    """From 0 to 1: how surely what moves would then be on the drone's line to a stop."""
    way = stopping_way(drone.pace, step)
    needed, doubt = berth(drone.shield, norm(way)), _WARY * drone.top_speed
    gap = needed + doubt
    for share in (0.2, 0.6, 1.0):
        gap = _nearest(moving, along(at, way, share), time, gap + 1e-3)
    return min(max((needed + doubt - gap) / doubt, 0.0), 1.0) ** 2


@rare_kernel
def _cost(
    drone: Drone, situation: Situation, aim: Vec, share: float, ticks: int, enough: float
) -> float:
    """Of making for an aim for so many ticks and then the target, or anything from `enough` up."""
    space, pace, top = drone.space, drone.pace, drone.top_speed
    at, step, cost, worst = situation.position, situation.step, 0.0, 0.0
    far, least = pace.speed * _LOOKS * drone.stride * TICK / 2, berth(drone.shield, 0.0) + 1e-3
    wary = _WARY * top
    if situation.is_last:  # Wanting more room than the goal has would keep the drone off it.
        there = _nearest(
            situation.standing, sub(situation.target, situation.position), 0.0, least + wary
        )
        wary = max(there - least, 1e-3 * wary)
    for look in range(_LOOKS):
        before = at
        for tick in range(look * drone.stride, (look + 1) * drone.stride):
            if tick < ticks:
                step = _towards(pace, step, sub(aim, at), share)
            else:
                step = _towards(pace, step, sub(situation.target, at), 1.0)
            at = add(at, step)
        time, here = (look + 1) * drone.stride * TICK, sub(at, situation.position)
        risk = _crowding(situation.standing, here, time, least, wary, _STANDING * situation.caution)
        room = (_WIDE + _DOUBT * time) * top
        risk += _crowding(
            situation.moving, here, time, least, room, _MOVING * situation.caution**0.5
        )
        risk += _FORCED * _refusal(drone, situation.moving, here, step, time)
        risk += _HIT * min(distance(at, clamp(at, space.lower, space.upper)) / least, 1.0)
        risk += _HIT * (not sees(space, before, at))
        risk *= 1 - 0.8 * look / _LOOKS
        worst = max(worst, risk)
        cost += (distance(at, situation.target) / far + risk) / _LOOKS
        if cost + worst / 2 >= enough:
            break
    return cost + worst / 2


@rare_kernel
def _is_safe(drone: Drone, image: RangeImage, position: Vec, step: Vec) -> bool:
    """Whether a whole scan proves the line on which the drone could stop after a step."""
    space, way = drone.space, stopping_way(drone.pace, step)
    end = add(position, way)
    return (
        distance(end, clamp(end, space.lower, space.upper)) <= 1e-9
        and sees(space, position, end)
        and (norm(way) == 0 or proves(drone.shield, image, ZERO, way))
    )


@kernel
def _eased(pace: Pace, situation: Situation, step: Vec) -> Vec:
    """A step whose acceleration goes only part of the way from the last one's, within the pace."""
    x, y, z = lerp(add(situation.step, situation.change), step, _EASING)
    level = capped((x, y, 0.0), pace.speed * TICK)
    return level[0], level[1], min(max(z, -pace.climb * TICK), top_ascent(pace) * TICK)


@rare_kernel
def best_step(drone: Drone, situation: Situation, image: RangeImage, choices: Floats) -> Vec:
    """The first step of the cheapest motion primitive that begins safely, or else braking."""
    space, pace, position, ticks = (
        drone.space,
        drone.pace,
        situation.position,
        _LOOKS * drone.stride,
    )
    stop = add(position, stopping_way(pace, situation.step))
    best, least, is_homing = braked(pace, situation.step), math.inf, True
    for index in range(len(choices)):
        share, lasting = choices[index, 3], round(choices[index, 4] * ticks)
        aim = clamp(along(stop, row(choices, index), ticks * TICK), space.lower, space.upper)
        step = _towards(
            pace, situation.step, sub(aim if lasting else situation.target, position), share
        )
        cost = (
            _JOLT
            * distance(step, add(situation.step, situation.change))
            / (pace.acceleration * TICK**2)
            * (lasting > 0)
        )
        cost += _cost(drone, situation, aim, share, lasting, least - cost)
        if cost < least and _is_safe(drone, image, position, step):
            best, least, is_homing = step, cost, situation.is_last and not lasting
    eased = _eased(pace, situation, best)
    return eased if not is_homing and _is_safe(drone, image, position, eased) else best


@kernel
def is_in_view(drone: Drone, standing: Singles, position: Vec, point: Vec) -> bool:
    """Whether the straight way to a point keeps its distance from all that stands."""
    way = sub(point, position)
    heading, length, least = unit(way), norm(way), berth(drone.shield, 0.0)
    for index in range(standing.shape[1]):
        other = add(ZERO, (standing[0, index], standing[1, index], standing[2, index]))
        ahead = min(dot(other, heading), length)
        if ahead > 0 and distance(other, scale(heading, ahead)) < least:
            return False
    return sees(drone.space, position, point)
