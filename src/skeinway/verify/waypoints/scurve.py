"""ArduCopter's S-curve: the motion along one leg from rest to rest, within a limit on jerk.

A change of speed is a step, smoothed by three moving averages in turn. Their widths limit the
acceleration, the jerk and the snap. The firmware's third is a half sine, of the same width.
"""

import math
from typing import NamedTuple

from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec, horizontal_norm

_SNAP_TIME = 0.3
"""Seconds in which the jerk builds up: twice ATC_INPUT_TC."""
_LEAST_CRUISE = 12 * _SNAP_TIME
"""Seconds. On a leg with a shorter cruise, the firmware leaves the speed as it was."""
_HALVINGS = 30


class Ramp(NamedTuple):
    """A change of speed, in m/s, and the widths in seconds that smooth it."""

    change: float
    acceleration_time: float
    jerk_time: float
    duration: float


class SCurve(NamedTuple):
    """Speeding up, a change to another speed, a cruise, and braking."""

    start: Ramp
    change: Ramp
    stop: Ramp
    braking_time: float
    """When it begins to brake."""
    duration: float


@kernel
def directional_limit(direction: Vec, level: float, up: float, down: float) -> float:
    """The limit along a unit vector that keeps a horizontal and two vertical limits."""
    vertical = up if direction[2] > 0.0 else down
    return 1.0 / max(horizontal_norm(direction) / level, abs(direction[2]) / vertical)


@kernel
def _make_ramp(change: float, acceleration: float, jerk: float) -> Ramp:
    size = abs(change)
    if size < 1e-9:
        return Ramp(0.0, 0.0, 0.0, 0.0)
    peak = min(acceleration, jerk * (math.sqrt(_SNAP_TIME**2 + 4 * size / jerk) - _SNAP_TIME) / 2)
    return Ramp(change, size / peak, peak / jerk, size / peak + peak / jerk + _SNAP_TIME)


@kernel
def _ramp_length(speed: float, ramp: Ramp) -> float:
    """The distance flown during a ramp that begins at a speed."""
    return (speed + ramp.change / 2) * ramp.duration


@rare_kernel
def _ramp_state(ramp: Ramp, time: float) -> Vec:
    """What a ramp has added to the distance, the speed and the acceleration."""
    if time <= 0.0:
        return 0.0, 0.0, 0.0
    if time >= ramp.duration:
        return ramp.change * (time - ramp.duration / 2), ramp.change, 0.0
    fourth = third = second = 0.0
    for corner in range(8):
        a, b, c = corner & 1, corner >> 1 & 1, corner >> 2
        since = max(time - a * ramp.acceleration_time - b * ramp.jerk_time - c * _SNAP_TIME, 0.0)
        term = (1 - 2 * (a ^ b ^ c)) * since * since
        fourth, third, second = fourth + term * since * since, third + term * since, second + term
    snap = ramp.change / (ramp.acceleration_time * ramp.jerk_time * _SNAP_TIME)
    return snap * fourth / 24, snap * third / 6, snap * second / 2


@rare_kernel
def _reachable(
    speed: float, wanted: float, room: float, total: float, acceleration: float, jerk: float
) -> float:
    """The speed nearest to `wanted` that `room` metres give, and that can stop within `total`."""
    low, high, tried = speed, wanted, wanted
    for _ in range(_HALVINGS):
        changing = _ramp_length(speed, _make_ramp(tried - speed, acceleration, jerk))
        braking = _ramp_length(tried, _make_ramp(-tried, acceleration, jerk))
        if changing <= room and changing + braking <= total:
            low = tried
        else:
            high = tried
        tried = (low + high) / 2
    return low


@rare_kernel
def plan_scurve(
    length: float, first_speed: float, speed: float, acceleration: float, jerk: float
) -> SCurve:
    """The motion along a leg that is begun under one speed limit, and goes on under another."""
    top = max(_reachable(0.0, first_speed, length / 2, length, acceleration, jerk), 1e-6)
    start = _make_ramp(top, acceleration, jerk)
    rest = length - _ramp_length(0.0, start)
    cruise, last = rest - _ramp_length(0.0, start), top
    if cruise > _LEAST_CRUISE * top:
        last = _reachable(top, speed, cruise / 2, rest, acceleration, jerk)
    change, stop = _make_ramp(last - top, acceleration, jerk), _make_ramp(-last, acceleration, jerk)
    cruise = rest - _ramp_length(top, change) - _ramp_length(last, stop)
    braking_time = start.duration + change.duration + cruise / last
    return SCurve(start, change, stop, braking_time, braking_time + stop.duration)


@kernel
def scurve_state(curve: SCurve, time: float) -> Vec:
    """The distance along the leg, the speed and the acceleration, at a time since it began."""
    time = min(time, curve.duration)
    a = _ramp_state(curve.start, time)
    b = _ramp_state(curve.change, time - curve.start.duration)
    c = _ramp_state(curve.stop, time - curve.braking_time)
    return a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]
