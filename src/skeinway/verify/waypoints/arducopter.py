"""ArduCopter flying straight legs in AUTO: its set point, and a quadcopter that tracks it.

The set point follows AC_WPNav. Each leg is an S-curve from rest to rest, and a corner is cut by
beginning the next leg before this one ends. The position controller has the firmware's default
gains. Its integral term takes up the drag of a cruise, and so pushes the drone past a stop.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import allocating_kernel, kernel, plain_int, rare_kernel
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    along,
    distance,
    dot,
    horizontal_norm,
    lerp,
    norm,
    row,
    scale,
    sub,
    unit,
)
from skeinway.verify.waypoints.scurve import SCurve, directional_limit, plan_scurve, scurve_state

_FIRST = plain_int(1)
_STEP = 0.01
_POSITION_GAIN, _VELOCITY_GAIN, _INTEGRAL_GAIN, _DERIVATIVE_GAIN = 1.0, 2.0, 1.0, 0.25
"""PSC_POSXY_P and PSC_VELXY_P, _I and _D."""
_LAG, _LINEAR_DRAG, _QUADRATIC_DRAG = 0.1, 0.4, 0.01
"""In s, 1/s and 1/m, fitted to the quadcopter of ArduPilot's simulator. The thrust follows its
command through two first-order lags."""
SETTLED = 12.0
"""Seconds after which the drone has caught up with a steady set point."""
_TIE = 1e-3
_CHORD_ERROR = 0.01
LONGEST_CHORD = 250.0
"""Metres over which a straight line in the autopilot's plane is straight in any other."""


class Tuning(NamedTuple):
    """The WPNAV parameters of these names, in metres and seconds."""

    acceleration: float
    acceleration_z: float
    jerk: float
    radius: float
    tie: float = 1.0
    """1 or -1. A steep leg brakes at exactly the vertical limit, and then the firmware's rounding
    decides whether a turn is within that limit."""


class _Leg(NamedTuple):
    direction: Vec
    length: float
    first_speed: float
    speed: float
    curve: SCurve


class _Motion(NamedTuple):
    position: Vec
    velocity: Vec
    acceleration: Vec


class _Drone(NamedTuple):
    """Heights are taken to follow the set point, so all but the position is horizontal."""

    position: Vec
    velocity: Vec
    attitude: Vec
    """The commanded acceleration after the first lag."""
    thrust: Vec
    """And after the second."""
    integral: Vec


@rare_kernel
def _plan_leg(points: Floats, speeds: Floats, at: int, entry: int, tuning: Tuning) -> _Leg:
    """The leg to point `at`, begun under the speeds of point `entry`."""
    way = sub(row(points, at), row(points, at - 1))
    direction = unit(way)
    first = directional_limit(direction, speeds[entry, 0], speeds[entry, 1], speeds[entry, 2])
    speed = directional_limit(direction, speeds[at, 0], speeds[at, 1], speeds[at, 2])
    vertical = tuning.acceleration_z
    acceleration = directional_limit(direction, tuning.acceleration, vertical, vertical)
    curve = plan_scurve(norm(way), first, speed, acceleration, tuning.jerk)
    return _Leg(direction, norm(way), first, speed, curve)


@rare_kernel
def _with_leg(motion: _Motion, leg: _Leg, time: float, behind: float) -> _Motion:
    """A motion with that along a leg added, counted from `behind` metres along it."""
    flown, speed, acceleration = scurve_state(leg.curve, time)
    return _Motion(
        along(motion.position, leg.direction, flown - behind),
        along(motion.velocity, leg.direction, speed),
        along(motion.acceleration, leg.direction, acceleration),
    )


@kernel
def _may_turn(leg: _Leg, following: _Leg, time: float, tuning: Tuning) -> bool:
    """Whether the next leg may begin now, as judged by the middle of the turn."""
    left = leg.curve.duration - time
    if time < leg.curve.braking_time or left > following.curve.start.duration:
        return False
    turn = _with_leg(_Motion(ZERO, ZERO, ZERO), leg, time + left / 2, leg.length)
    turn = _with_leg(turn, following, left / 2, 0.0)
    return (
        norm(turn.position) < tuning.radius
        and norm(turn.velocity) < min(leg.speed, following.first_speed)
        and horizontal_norm(turn.acceleration) < 2 * tuning.acceleration
        and abs(turn.acceleration[2]) < tuning.acceleration_z * (1 + _TIE * tuning.tie)
    )


@kernel
def _level(vector: Vec) -> Vec:
    return vector[0], vector[1], 0.0


@kernel
def _track(drone: _Drone, target: _Motion) -> _Drone:
    """The drone one step later, under the position and velocity controllers."""
    offset = _level(sub(target.position, drone.position))
    lacking = _level(sub(target.velocity, drone.velocity))
    error = along(lacking, offset, _POSITION_GAIN)
    drag = _LINEAR_DRAG + _QUADRATIC_DRAG * norm(drone.velocity)
    acceleration = along(drone.thrust, drone.velocity, -drag)
    error_rate = along(sub(_level(target.acceleration), acceleration), lacking, _POSITION_GAIN)
    command = along(add(_level(target.acceleration), drone.integral), error, _VELOCITY_GAIN)
    command = along(command, error_rate, _DERIVATIVE_GAIN)
    velocity = along(drone.velocity, acceleration, _STEP)
    x, y, _ = along(drone.position, drone.velocity, _STEP)
    return _Drone(
        (x, y, target.position[2]),
        velocity,
        lerp(drone.attitude, command, _STEP / _LAG),
        lerp(drone.thrust, drone.attitude, _STEP / _LAG),
        along(drone.integral, error, _INTEGRAL_GAIN * _STEP),
    )


@kernel
def _clock_rate(drone: _Drone, target: _Motion) -> float:
    """How fast the set point's clock should run, 0 to 1, so that the drone is not left behind."""
    speed = norm(target.velocity)
    if speed < 1e-6:
        return 1.0
    direction = scale(target.velocity, 1 / speed)
    behind = dot(_level(sub(target.position, drone.position)), direction)
    progress = dot(drone.velocity, direction) + target.velocity[2] * direction[2]
    return min(max(0.05 + (progress - _POSITION_GAIN * behind) / speed, 0.0), 1.0)


@kernel
def _has_left(start: Vec, heading: Vec, position: Vec) -> bool:
    """Whether a position is too far off, or along, a ray for one chord to stand for the way."""
    way = sub(position, start)
    ahead = max(dot(way, heading), 0.0)
    return ahead > LONGEST_CHORD or distance(way, scale(heading, ahead)) > _CHORD_ERROR


@allocating_kernel
def fly_legs(points: Floats, speeds: Floats, holds: Floats, tuning: Tuning) -> Floats:
    """Fly from rest through distinct points, (n, 3), until the drone has settled at the last.

    For the leg to each point, `speeds`, (n, 3), has the horizontal, upward and downward limits, and
    `holds`, (n,), the seconds at rest there, or -1 to fly through. Each row of the result has the
    set point, the drone's x and y, how many legs lie behind, and the time.
    """
    last, at = len(points) - 1, _FIRST
    previous = leg = following = _plan_leg(points, speeds, at, at, tuning)
    if at < last:
        following = _plan_leg(points, speeds, at + 1, at + (holds[at] >= 0), tuning)
    # Each leg's own clock. That of the next is below 0 until it begins.
    previous_time, time, following_time = math.inf, 0.0, -1.0
    seconds, rate, rested = 0.0, 1.0, 0.0
    smoothing = min(_STEP * tuning.jerk / tuning.acceleration, 1.0)
    drone = _Drone(row(points, 0), ZERO, ZERO, ZERO, ZERO)
    rows = [(*drone.position, *drone.position[:2], 0.0, 0.0)]
    marks, headings = (drone.position, drone.position), (ZERO, ZERO)
    while True:
        target = _with_leg(_Motion(row(points, at - 1), ZERO, ZERO), leg, time, 0.0)
        progress = at - 1 + distance(target.position, row(points, at - 1)) / leg.length
        if previous_time < previous.curve.duration:
            target = _with_leg(target, previous, previous_time, previous.length)
        if following_time > 0.0:
            target = _with_leg(target, following, following_time, 0.0)
        position = drone.position[0], drone.position[1], target.position[2]
        velocity = drone.velocity[0], drone.velocity[1], target.velocity[2]
        passes = at < last and holds[at] < 0
        left = leg.curve.duration - time
        wait = min(holds[at], SETTLED) if at < last else SETTLED
        is_done = following_time >= left if passes else left <= 0.0 and rested >= wait
        is_done |= passes and left <= 0.0
        if (
            is_done
            or _has_left(marks[0], headings[0], target.position)
            or _has_left(marks[1], headings[1], position)
            or min(dot(headings[0], target.velocity), dot(headings[1], velocity)) < -1e-3
        ):
            rows.append((*target.position, position[0], position[1], progress, seconds))
            marks, headings = (target.position, position), (unit(target.velocity), unit(velocity))
        if is_done:
            if at == last:
                return np.array(rows)
            seconds += max(holds[at] - SETTLED, 0.0)
            previous, previous_time = leg, time if passes else math.inf
            leg, time = following, max(following_time, 0.0)
            at, following_time, rested = at + 1, -1.0, 0.0
            if at < last:
                following = _plan_leg(points, speeds, at + 1, at + (holds[at] >= 0), tuning)
            continue
        if passes and following_time < 0.0 and _may_turn(leg, following, time, tuning):
            following_time = 0.0
        step = _STEP
        if time > leg.curve.start.duration + leg.curve.change.duration + SETTLED:
            # In a steady cruise the drone moves with its set point, so long steps are exact.
            step = min(leg.curve.braking_time - time - 1.0, LONGEST_CHORD / -leg.curve.stop.change)
        if step > 1.0:
            moved = along(drone.position, target.velocity, step)
            drone = _Drone(moved, drone.velocity, drone.attitude, drone.thrust, drone.integral)
            time, seconds = time + step, seconds + step
            continue
        rate += (_clock_rate(drone, target) - rate) * smoothing
        drone = _track(drone, target)
        previous_time, time = previous_time + rate * _STEP, time + rate * _STEP
        following_time += rate * _STEP * (following_time >= 0.0)
        seconds, rested = seconds + _STEP, rested + _STEP * (left <= 0.0)
