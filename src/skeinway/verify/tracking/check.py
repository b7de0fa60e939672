"""Holding the predicted flight, with its error as a margin, to the rules on where drones may be."""

import math
from collections.abc import Callable, Iterator, Set
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.arrays import FlightArrays, arrays_of
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.vehicle import Vehicle
from skeinway.verify.firmware.crossings import firmware_times
from skeinway.verify.judging import MAX_SUBJECTS, judge
from skeinway.verify.rules import Rule
from skeinway.verify.scans.kinematics import extents_of
from skeinway.verify.tracking.prediction import Prediction, predict
from skeinway.verify.verdict import Kind, Tracking, Violation
from skeinway.world.flight_placement import end_points
from skeinway.world.world import World

_TOUCHDOWN = 0.25
"""Metres that the model may put a drone into the ground, as it settles onto a slope or bounces."""
_LATE = 1.0
"""Seconds after which a take-off is late."""


def check_tracking(
    flight: Flight,
    world: World,
    limits: Limits,
    rules_of_place: Callable[[FlightArrays, Floats], list[Rule]],
    broken: Set[Kind],
) -> tuple[Tracking, list[Violation], list[Kind]]:
    """The figures of the flight's vehicle, its violations, and the kinds that have more of them.

    Kinds that the curves have `broken` already are measured, and not listed again.
    """
    vehicle = flight.vehicle
    assert vehicle is not None
    prediction = predict(flight, vehicle, _end_altitudes(flight, world), limits.separation)
    arrays = arrays_of(prediction.flight)
    late = list(_late_takeoffs(flight, vehicle, prediction))
    violations, truncated = late[:MAX_SUBJECTS], [Kind.TAKEOFF] * (len(late) > MAX_SUBJECTS)
    peaks: dict[Kind, float] = {}
    for rule in _with_errors(rules_of_place(arrays, extents_of(arrays)), prediction):
        most = 0 if rule.kind in broken else MAX_SUBJECTS
        worst, found, has_more = judge(prediction.flight, arrays, world, limits, rule, most)
        if math.isfinite(worst) and rule.is_measure:
            peaks[rule.kind] = max(worst, peaks.get(rule.kind, -math.inf))
        violations += (_attributed(each, flight, vehicle, prediction, rule) for each in found)
        truncated += [rule.kind] * has_more

    def least(kind: Kind) -> float | None:
        return round(max(-peaks[kind], 0.0), 3) if kind in peaks else None

    tracking = Tracking(
        max_error_m=round(prediction.max_deviation, 3),
        model_error_m=round(float(prediction.off_position.metres.max()), 3),
        min_separation_m=least(Kind.SEPARATION),
        min_clearance_m=least(Kind.CLEARANCE),
        max_altitude_m=round(peaks[Kind.CEILING], 3) if Kind.CEILING in peaks else None,
        duration_s=prediction.duration,
    )
    return tracking, violations, truncated


def _end_altitudes(flight: Flight, world: World) -> Floats:
    """(2, drone). Over a terrain that was not given, whatever is no higher than a pad is on one."""
    ends = np.array(end_points(flight))
    if flight.highest_pad is not None and world.terrain.is_flat:
        return np.asarray(ends[..., 2] - flight.highest_pad)
    return world.terrain.altitudes(ends)


def _with_errors(rules: list[Rule], prediction: Prediction) -> Iterator[Rule]:
    """No aircraft moves exactly vertically, so the rule of the minimum altitude is for curves."""
    for rule in rules:
        if rule.kind is Kind.GROUND:
            yield rule._replace(limit=-_TOUCHDOWN)
        elif rule.kind is Kind.ENDURANCE:
            yield rule
        elif rule.kind is Kind.SEPARATION:
            yield rule.allowing_for(prediction.off_formation)
        elif rule.kind is not Kind.MIN_ALTITUDE:
            yield rule.allowing_for(
                prediction.off_path if rule.is_held else prediction.off_position
            )


def _attributed(
    violation: Violation, flight: Flight, vehicle: Vehicle, prediction: Prediction, rule: Rule
) -> Violation:
    """A violation with its vehicle, and with how much of it a gentler flight could win back."""
    deviation, times = 0.0, np.array([violation.time_s])
    for drone in violation.drones:
        offset = prediction.flight.sample(drone, times) - flight.sample(drone, times)
        error = rule.errors.at(drone, violation.time_s) - rule.errors.at(drone, math.inf)
        deviation += float(np.linalg.norm(offset)) + max(error, 0.0)
    worst = max(violation.worst, 0.0) if rule.is_distance else violation.worst
    return replace(violation, worst=worst, vehicle=vehicle.name, deviation=deviation)


def _late_takeoffs(flight: Flight, vehicle: Vehicle, prediction: Prediction) -> Iterator[Violation]:
    """Drones whose climb through the take-off height is lost to the firmware's rounding."""
    if flight.source is None or np.isnan(prediction.takeoffs).all():
        return
    # An upload lowers the curve by up to its rounding. The prediction has that delay in it.
    height = vehicle.takeoff_height + flight.rounding
    exact = firmware_times(replace(flight, source=None), height).crossing
    meant = np.maximum(exact - vehicle.takeoff_lead, 0.0)
    for drone in np.flatnonzero(prediction.takeoffs - meant > _LATE).tolist():
        start, end = float(meant[drone]), float(prediction.takeoffs[drone])
        yield Violation(
            kind=Kind.TAKEOFF,
            drones=(drone,),
            names=(flight.names[drone],),
            start_s=start,
            end_s=end,
            time_s=end,
            place=tuple(flight.controls[flight.first[drone], 0].tolist()),
            worst=end - start,
            limit=_LATE,
            vehicle=vehicle.name,
        )
