"""A fleet's predicted flight, as cubics that the check can bound, with the error of each drone."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import InputError
from skeinway.core.flight import Flight
from skeinway.core.jit import fused_kernel
from skeinway.core.tracks import tracks_of
from skeinway.core.vectors import (
    ZERO,
    Vec,
    along,
    distance,
    dot,
    highest,
    horizontal_norm,
    norm,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.core.vehicle import Vehicle
from skeinway.verify.crossings import firmware_times
from skeinway.verify.ledger import ErrorBounds
from skeinway.verify.tracking.autopilots import FITTED, ModelError, model_of
from skeinway.verify.tracking.controller import drag
from skeinway.verify.tracking.simulation import (
    SAMPLE,
    STEPS_A_SAMPLE,
    Model,
    Samples,
    Schedule,
    sample_curve,
    simulate,
)

MAX_DRONE_SECONDS = 40_000_000
"""10,000 drones for over an hour."""

_TOLERANCE = 0.01
"""Metres by which a cubic may miss the samples that it stands for."""
_SETTLING = 10.0
"""Seconds after the last command in which a drone comes to rest."""
_FADING = math.exp(-SAMPLE / 3.0)
"""How much of a peak in the error is left after one sample."""
_SAMPLES_A_SECOND = round(1 / SAMPLE)
_SATURATING = 0.92
"""The share of a limit from which the model, which leaves out the lean angle, is less sure."""
_FED = 3.0
"""How many times greater the error for each m/s^2 is with feedforward, which is sent at 10 Hz."""
_CATCHING_UP = 2.0
"""Seconds after the firmware's take-off in which its timing still shows."""
_UNSHARED = 0.25
"""The share of the model's error that may differ between two drones which fly alike."""
_TYPICAL_DRONES = 32
_ON_THE_GROUND = 0.5
"""Metres above the ground within which a flight starts from it."""


class Prediction(NamedTuple):
    flight: Flight
    off_path: ErrorBounds
    """How far a drone may be from its predicted path."""
    off_position: ErrorBounds
    """How far it may be from its predicted position at that time."""
    off_formation: ErrorBounds
    """The same, less the part that the whole fleet shares and that brings no two drones closer."""
    takeoffs: Floats
    """(drone,): when the firmware starts each take-off. NaN where it flies none of its own."""
    max_deviation: float
    """The farthest that a drone is from its curve, between its take-off and its landing."""
    duration: float
    """Until the last drone has landed, or come to rest."""


def resting_error(vehicle: Vehicle) -> float:
    """The margin, in metres, for the prediction of a drone that has long stood still."""
    if vehicle.is_ideal:
        return 0.0
    return FITTED[vehicle.autopilot].error.at_rest + _TOLERANCE + vehicle.error


def predict(flight: Flight, vehicle: Vehicle, altitudes: Floats) -> Prediction:
    """What a vehicle will fly. `altitudes`, (2, drone), are those of each first and last point.

    The firmware's take-off and landing are flown by each drone that starts, or ends, on the ground.
    """
    autopilot, tracks = FITTED[vehicle.autopilot], tracks_of(flight)
    begin = math.floor(min(float(tracks.spans.min()), 0.0))
    takeoffs, landings = firmware_stages(flight, vehicle, altitudes <= _ON_THE_GROUND)
    landing_time = vehicle.takeoff_height / vehicle.landing_speed
    seconds = math.ceil(flight.duration + landing_time + _SETTLING) - begin
    if flight.drones * seconds > MAX_DRONE_SECONDS:
        raise InputError(
            f"The flight lasts {seconds:,} s, which is too long to predict for so many drones. "
            "Check it in parts, or with the vehicle 'ideal'."
        )
    model, samples = model_of(vehicle, autopilot), seconds * _SAMPLES_A_SECOND + 1
    flown, mean = Samples.empty(samples), Samples.empty(samples)
    typical = range(0, flight.drones, math.ceil(flight.drones / _TYPICAL_DRONES))
    for drone in typical:
        sample_curve(tracks, drone, begin + autopilot.lead, flown.commands)
        mean.commands[:] += flown.commands / len(typical)
    simulate(model, Schedule(float(begin), -math.inf, math.inf), *mean)

    liftoffs = np.nan_to_num(takeoffs + vehicle.spool_time - autopilot.liftoff_lead, nan=-np.inf)
    error = autopilot.error._replace(at_rest=autopilot.error.at_rest + _TOLERANCE + vehicle.error)
    if vehicle.feedforward:
        error = error._replace(per_acceleration=_FED * error.per_acceleration)
    bounds, pieces, deviation = np.zeros((3, flight.drones, seconds + 1)), _Pieces(samples), 0.0
    for drone, stages in enumerate(zip(liftoffs.tolist(), landings.tolist(), strict=True)):
        schedule = Schedule(float(begin), *stages)
        sample_curve(tracks, drone, begin + autopilot.lead, flown.commands)
        simulate(model, schedule, *flown)
        farthest = _bound_errors(error, schedule, model, flown, mean, bounds, drone)
        deviation = max(deviation, farthest)
        pieces.append(flown.positions, flown.velocities)
    off_path, off_position, off_formation = (ErrorBounds(each, float(begin)) for each in bounds)
    duration = max(begin + pieces.last_move * SAMPLE, flight.duration)
    predicted = pieces.flight(begin, flight.names)
    return Prediction(
        predicted, off_path, off_position, off_formation, takeoffs, deviation, duration
    )


def firmware_stages(flight: Flight, vehicle: Vehicle, is_low: Flags) -> tuple[Floats, Floats]:
    """When each drone starts its take-off, or NaN, and its landing, or infinity."""
    if not vehicle.takeoff_height:
        return np.full(flight.drones, np.nan), np.full(flight.drones, np.inf)
    times = firmware_times(flight, vehicle.takeoff_height)
    takeoffs = np.where(is_low[0], np.maximum(times.crossing - vehicle.takeoff_lead, 0.0), np.nan)
    return takeoffs, np.where(is_low[1] & ~np.isnan(times.landing), times.landing, np.inf)


@fused_kernel
def _deviation(flown: Samples, sample: int) -> Vec:
    return sub(row(flown.positions, sample), row(flown.commands, STEPS_A_SAMPLE * sample + 1))


@fused_kernel
def _acceleration(flown: Samples, sample: int) -> Vec:
    return scale(sub(row(flown.velocities, sample + 1), row(flown.velocities, sample)), 1 / SAMPLE)


@fused_kernel
def _overload(model: Model, velocity: Vec, acceleration: Vec) -> float:
    """How far, in m/s^2, level flight is into the range where the controller saturates."""
    level = complex(acceleration[0], acceleration[1])
    thrust = level + drag(model.horizontal_airframe, complex(velocity[0], velocity[1]))
    leaning = horizontal_norm((thrust.real, thrust.imag, 0.0)) / model.lean_acceleration
    shaping = horizontal_norm(acceleration) / model.horizontal.acceleration
    return max(
        (leaning - _SATURATING) * model.lean_acceleration,
        (shaping - _SATURATING) * model.horizontal.acceleration,
        0.0,
    )


@fused_kernel
def _bound_errors(
    error: ModelError,
    schedule: Schedule,
    model: Model,
    flown: Samples,
    mean: Samples,
    bounds: Floats,
    drone: int,
) -> float:
    """Fill in a drone's three bounds, (3, drone, second). Return its greatest deviation.

    The model's error is close to linear in the motion. So between two drones only their motions
    relative to the fleet's `mean` count, and a share of the rest.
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
        relative = (
            error.per_acceleration * distance(acceleration, _acceleration(mean, sample))
            + error.per_deviation * follows * distance(deviation, _deviation(mean, sample))
            + error.per_speed * distance(velocity, row(mean.velocities, sample))
        )
        overload = error.per_overload * _overload(model, velocity, acceleration)
        late = overload + error.in_takeoff * is_climbing * max(astray, 1.0)
        unshared = relative + _UNSHARED * (whole - relative)
        peaks = highest((across + overload, whole + late, unshared + late), scale(peaks, _FADING))
        farthest = max(farthest, astray)
        for kind in range(3):
            for second in range(sample // _SAMPLES_A_SECOND, sample // _SAMPLES_A_SECOND + 2):
                bound = error.at_rest + peaks[kind]
                bounds[kind, drone, second] = max(bounds[kind, drone, second], bound)
    return farthest


class _Pieces:
    """The cubics of one drone after another."""

    def __init__(self, samples: int) -> None:
        self._knots = np.zeros(samples, np.int64)
        self._spans: list[Ints] = []
        self._controls: list[Floats] = []
        self.last_move = 0
        """The sample from which every drone is still."""

    def append(self, positions: Floats, velocities: Floats) -> None:
        knots = self._knots[: _choose_knots(positions, velocities, self._knots)]
        controls = np.empty((len(knots) - 1, 4, 3))
        _fill_controls(positions, velocities, knots, controls)
        self._spans.append(np.column_stack([knots[:-1], knots[1:]]))
        self._controls.append(controls)
        self.last_move = max(self.last_move, int(knots[-2]))

    def flight(self, begin: float, names: tuple[str, ...]) -> Flight:
        first = np.cumsum([0, *map(len, self._spans)])
        spans = begin + np.concatenate(self._spans) * SAMPLE
        return Flight(spans, np.concatenate(self._controls), first, names)


@fused_kernel
def _fits(positions: Floats, velocities: Floats, first: int, last: int) -> bool:
    """Whether the Hermite cubic between two samples passes near those in between."""
    duration, start, launch = (last - first) * SAMPLE, row(positions, first), row(velocities, first)
    mean = scale(sub(row(positions, last), start), 1.0 / duration)
    bend = sub(along(launch, mean, -2.0), scale(row(velocities, last), -1.0))
    quadratic = scale(sub(sub(mean, launch), bend), 1.0 / duration)
    cubic = scale(bend, 1.0 / duration**2)
    for sample in range(first + 1, last):
        t = (sample - first) * SAMPLE
        point = along(start, along(launch, along(quadratic, cubic, t), t), t)
        miss = sub(point, row(positions, sample))
        if dot(miss, miss) > _TOLERANCE**2:
            return False
    return True


@fused_kernel
def _choose_knots(positions: Floats, velocities: Floats, knots: Ints) -> int:
    """Double each piece for as long as it fits. Return the number of knots.

    A rest on the ground is a piece of its own, so that it does not count as time aloft.
    """
    count, end = 1, len(positions) - 1
    while knots[count - 1] < end:
        first = knots[count - 1]
        last = first + 1
        if row(positions, first) == row(positions, last):
            while last < end and row(positions, last + 1) == row(positions, first):
                last += 1
        else:
            while last < end and _fits(positions, velocities, first, min(2 * last - first, end)):
                last = min(2 * last - first, end)
        knots[count] = last
        count += 1
    return count


@fused_kernel
def _fill_controls(positions: Floats, velocities: Floats, knots: Ints, controls: Floats) -> None:
    for piece in range(len(controls)):
        first, last, corners = knots[piece], knots[piece + 1], controls[piece]
        third = (last - first) * SAMPLE / 3
        set_row(corners, 0, row(positions, first))
        set_row(corners, 1, along(row(positions, first), row(velocities, first), third))
        set_row(corners, 2, along(row(positions, last), row(velocities, last), -third))
        set_row(corners, 3, row(positions, last))
