"""A fleet's predicted flight, with the error of each drone."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.arrays import arrays_of
from skeinway.core.flights.flight import Flight
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vehicle import Vehicle
from skeinway.verify.firmware.crossings import firmware_times
from skeinway.verify.scans.branch_and_bound import ErrorBounds
from skeinway.verify.tracking.autopilots import FITTED, model_of
from skeinway.verify.tracking.cubic_fit import TOLERANCE, fit_cubics
from skeinway.verify.tracking.model_error import SAMPLES_A_SECOND, UNSHARED, bound_errors
from skeinway.verify.tracking.simulation import Samples, Schedule, sample_curve, simulate

MAX_DRONE_SECONDS = 40_000_000
"""10,000 drones for over an hour."""

_SETTLING = 10.0
"""Seconds after the last command in which a drone comes to rest."""
_FED = 3.0
"""How many times greater the error for each m/s^2 is with feedforward, which is sent at 10 Hz."""
_TYPICAL_DRONES = 32
_BATCH = 64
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


class _Predicted(NamedTuple):
    spans: Floats
    controls: Floats
    deviation: float


def resting_error(vehicle: Vehicle) -> float:
    """The margin, in metres, for the prediction of a drone that has long stood still."""
    if vehicle.is_ideal:
        return 0.0
    return FITTED[vehicle.autopilot].error.at_rest + TOLERANCE + vehicle.error


def predict(
    flight: Flight, vehicle: Vehicle, altitudes: Floats, separation: float = math.inf
) -> Prediction:
    """What a vehicle will fly. `altitudes`, (2, drone), are those of each first and last point.

    The firmware's take-off and landing are flown by each drone that starts, or ends, on the ground.
    Its error is vertical, and brings no drones closer whose pads keep the `separation`.
    """
    autopilot, arrays = FITTED[vehicle.autopilot], arrays_of(flight)
    begin = math.floor(min(float(arrays.spans.min()), 0.0))
    takeoffs, landings = firmware_stages(flight, vehicle, altitudes <= _ON_THE_GROUND)
    landing_time = vehicle.takeoff_height / vehicle.landing_speed
    seconds = math.ceil(flight.duration + landing_time + _SETTLING) - begin
    if flight.drones * seconds > MAX_DRONE_SECONDS:
        raise InputError(
            f"The flight lasts {seconds:,} s, which is too long to predict for so many drones. "
            "Check it in parts, or with the vehicle 'ideal'."
        )
    model, samples = model_of(vehicle, autopilot), seconds * SAMPLES_A_SECOND + 1
    flown, mean = Samples.empty(samples), Samples.empty(samples)
    typical = range(0, flight.drones, math.ceil(flight.drones / _TYPICAL_DRONES))
    for drone in typical:
        sample_curve(arrays, drone, begin + autopilot.lead, flown.commands)
        mean.commands[:] += flown.commands / len(typical)
    simulate(model, Schedule(float(begin), -math.inf, math.inf), *mean)

    liftoffs = np.nan_to_num(takeoffs + vehicle.spool_time - autopilot.liftoff_lead, nan=-np.inf)
    error = autopilot.error
    if vehicle.feedforward:
        error = error._replace(per_acceleration=_FED * error.per_acceleration)
    pads = arrays.controls[arrays.first[:-1], 0] * (1.0, 1.0, 0.0)
    is_stacked = closest_pair(pads)[0] < separation
    bounds = np.zeros((3, flight.drones, seconds + 1))

    def fly(drones: range) -> list[_Predicted]:
        samples, knots = Samples.empty(len(mean.positions)), np.zeros(len(mean.positions), np.int64)
        flights = []
        for drone in drones:
            schedule = Schedule(float(begin), float(liftoffs[drone]), float(landings[drone]))
            sample_curve(arrays, drone, begin + autopilot.lead, samples.commands)
            simulate(model, schedule, *samples)
            deviation = bound_errors(
                error, is_stacked, schedule, model, samples, mean, bounds, drone
            )
            flights.append(_Predicted(*fit_cubics(*samples[1:], knots), deviation))
        return flights

    drones = range(flight.drones)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = pool.map(fly, (drones[first:][:_BATCH] for first in drones[::_BATCH]))
        spans, controls, deviations = zip(*chain.from_iterable(batches), strict=True)
    first = np.cumsum([0, *map(len, spans)])
    predicted = Flight(begin + np.concatenate(spans), np.concatenate(controls), first, flight.names)
    bounds += np.array([1.0, 1.0, UNSHARED])[:, None, None] * error.at_rest
    bounds += TOLERANCE + vehicle.error
    off_path, off_position, off_formation = (ErrorBounds(each, float(begin)) for each in bounds)
    duration = max(float(predicted.spans[first[1:] - 1, 0].max()), flight.duration)
    return Prediction(
        predicted, off_path, off_position, off_formation, takeoffs, max(deviations), duration
    )


def firmware_stages(flight: Flight, vehicle: Vehicle, is_low: Flags) -> tuple[Floats, Floats]:
    """When each drone starts its take-off, or NaN, and its landing, or infinity."""
    if not vehicle.takeoff_height:
        return np.full(flight.drones, np.nan), np.full(flight.drones, np.inf)
    times = firmware_times(flight, vehicle.takeoff_height)
    takeoffs = np.where(is_low[0], np.maximum(times.crossing - vehicle.takeoff_lead, 0.0), np.nan)
    return takeoffs, np.where(is_low[1] & ~np.isnan(times.landing), times.landing, np.inf)
