"""How far a real drone may be from its simulated flight, second by second."""

import math

from skeinway.core.arrays import Floats
from skeinway.core.jit import finite_kernel
from skeinway.core.vectors import (
    ZERO,
    Vec,
    distance,
    highest,
    horizontal_norm,
    norm,
    row,
    scale,
    sub,
)
from skeinway.verify.tracking.autopilots import ModelError
from skeinway.verify.tracking.controller import drag
from skeinway.verify.tracking.simulation import SAMPLE, STEPS_A_SAMPLE, Model, Samples, Schedule

UNSHARED = 0.25
"""The share of the model's error that may differ between two drones which fly alike."""
SAMPLES_A_SECOND = round(1 / SAMPLE)

_FADING = math.exp(-SAMPLE / 3.0)
"""How much of a peak in the error is left after one sample."""
_SATURATING = 0.92
"""The share of a limit from which the model, which leaves out the lean angle, is less sure."""
_SATURATED_ALIKE = 0.95
"""The share of the error from saturation that drones have in common, if they saturate alike."""
_CATCHING_UP = 2.0
"""Seconds after the firmware's take-off in which its timing still shows."""


@finite_kernel
def _deviation(flown: Samples, sample: int) -> Vec:
    return sub(row(flown.positions, sample), row(flown.commands, STEPS_A_SAMPLE * sample + 1))


@finite_kernel
def _acceleration(flown: Samples, sample: int) -> Vec:
    return scale(sub(row(flown.velocities, sample + 1), row(flown.velocities, sample)), 1 / SAMPLE)


@finite_kernel
def _saturation_error(error: ModelError, model: Model, velocity: Vec, acceleration: Vec) -> float:
    """The error, in metres, of level flight in the range where the controller saturates."""
    level = complex(acceleration[0], acceleration[1])
    thrust = level + drag(model.horizontal_airframe, complex(velocity[0], velocity[1]))
    lean = horizontal_norm((thrust.real, thrust.imag, 0.0)) - _SATURATING * model.lean_acceleration
    overload = horizontal_norm(acceleration) - _SATURATING * model.horizontal.acceleration
    return max(error.per_excess_lean * lean, error.per_overload * overload, 0.0)


@finite_kernel
def bound_errors(
    error: ModelError,
    is_stacked: bool,
    schedule: Schedule,
    model: Model,
    flown: Samples,
    mean: Samples,
    bounds: Floats,
    drone: int,
) -> float:
    """Fill in a drone's three bounds, (3, drone, second), less the error at rest.

    The model's error is close to linear in the motion. So between two drones only their motions
    relative to the fleet's `mean` count, and a share of the rest. So does the error of the
    take-off, if any drone `is_stacked` over another then. Returns the greatest deviation.
    """
    peaks, farthest = ZERO, 0.0
    top = flown.commands[0, 2] + model.takeoff_height
    handover = -math.inf if schedule.liftoff == -math.inf else math.inf
    for sample in range(len(flown.positions) - 1):
        time = schedule.begin + sample * SAMPLE
        if time >= schedule.liftoff and flown.commands[STEPS_A_SAMPLE * sample + 1, 2] >= top:
            handover = min(handover, time)
        is_climbing = schedule.liftoff <= time < handover + _CATCHING_UP
        follows = 1.0 * (handover <= time < schedule.landing)
        deviation, acceleration = _deviation(flown, sample), _acceleration(flown, sample)
        velocity, astray = row(flown.velocities, sample), follows * norm(deviation)
        across = error.per_acceleration * norm(acceleration) + error.per_deviation * astray
        whole = across + error.per_speed * norm(velocity)
        relative = error.per_acceleration * distance(acceleration, _acceleration(mean, sample))
        relative += error.per_deviation * follows * distance(deviation, _deviation(mean, sample))
        unshared = relative + UNSHARED * (whole - relative)
        if is_climbing or time >= schedule.landing:  # What is vertical then lies along the path.
            late = is_climbing * error.in_takeoff * max(astray, 1.0)
            across = error.per_acceleration * horizontal_norm(acceleration)
            across += error.per_deviation * follows * horizontal_norm(deviation)
            is_aloft = velocity[2] * flown.velocities[sample + 1, 2] != 0.0
            whole, unshared = whole + late, unshared + late if is_stacked and is_aloft else across
        overload = _saturation_error(error, model, velocity, acceleration)
        typical = _saturation_error(
            error, model, row(mean.velocities, sample), _acceleration(mean, sample)
        )
        shared = _SATURATED_ALIKE * min(overload, typical)
        now = across + overload, whole + overload, unshared + overload - shared
        peaks = highest(now, scale(peaks, _FADING))
        farthest = max(farthest, astray)
        second = sample // SAMPLES_A_SECOND
        for kind in range(3):
            bounds[kind, drone, second + 1] = max(bounds[kind, drone, second + 1], peaks[kind])
            bounds[kind, drone, second] = max(bounds[kind, drone, second], peaks[kind])
    return farthest
