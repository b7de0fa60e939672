"""The predicted flight, against logs of the simulators and against sampling."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import skeinway
from benchmarks.firmware.fit import Log
from benchmarks.firmware.manoeuvres import manoeuvres
from skeinway import Box, Flight, Limits, World, check, load_vehicle
from skeinway.core.curves import concatenate
from skeinway.core.motion import Pace
from skeinway.trajectory.synchronised import least_ticks, straight
from skeinway.verify.tracking.controller import square_root_controller
from skeinway.verify.tracking.prediction import predict
from skeinway.verify.verdict import Kind

LOGS = sorted((Path(__file__).parent / "logs").glob("show_*.npz"))
PACE = Pace(8.0, 1.5, 1.5, 0.7)
STOCK = load_vehicle("arducopter")


def through(*points):
    """One drone's curve, from rest to rest between the points. A repeated point is a hold."""
    points = np.array(points, float)[:, None]
    legs = pairwise(points)
    return concatenate([straight(a, b, PACE, least_ticks(b - a, PACE) or 48)[0] for a, b in legs])


def from_pads(flight, vehicle=STOCK):
    return predict(flight, vehicle, np.zeros((2, flight.drones)), separation=1.0)


def test_there_is_a_log_of_each_vehicle():
    vehicles = {(log.vehicle.autopilot, log.vehicle.jerk_xy) for log in map(Log.load, LOGS)}
    assert vehicles == {("ardupilot", 5), ("ardupilot", 20), ("crazyflie", 5)}


@pytest.mark.parametrize("file", LOGS, ids=lambda file: file.stem)
def test_the_prediction_matches_a_flight_that_it_was_not_fitted_to(file):
    log = Log.load(file)
    errors, margins = log.errors()
    curve = log.flight.sample(0, 0.25 * np.arange(len(log.true)))
    assert np.sqrt(np.mean(errors**2)) < 0.1
    assert (errors - margins).max() < 0.1
    assert errors.max() < np.linalg.norm(curve - log.true, axis=1).max() / 2


def test_the_square_root_controller_is_linear_and_then_brakes_evenly():
    assert square_root_controller(0.25, 2.0, 4.0) == 0.5
    assert square_root_controller(-5.0, 2.0, 4.0) == pytest.approx(-6.0)
    assert square_root_controller(3 + 4j, 2.0, 4.0) == pytest.approx(3.6 + 4.8j)


@pytest.mark.parametrize(("name", "lead"), [("arducopter", 3.66), ("show-drone", 1.91)])
def test_the_firmware_takes_off_ahead_of_the_curve_and_lands_behind_it(name, lead):
    flight = Flight.from_curves([through((0, 0, 0), (0, 0, 0), (0, 0, 12), (0, 0, 0))])
    times = np.arange(0, flight.duration + 10, 0.01)
    prediction, planned = from_pads(flight, load_vehicle(name)), flight.sample(0, times)[:, 2]
    assert prediction.takeoffs[0] == pytest.approx(times[planned >= 2.5][0] - lead, abs=0.02)
    heights = prediction.flight.sample(0, times)[:, 2]
    assert not heights[times < prediction.takeoffs[0]].any()
    last_metre = (times > flight.duration - 3) & (heights > 0.1) & (heights < 0.6)
    assert np.ptp(times[last_metre]) == pytest.approx(1.0, abs=0.25)
    assert flight.duration + 0.5 < prediction.duration < flight.duration + 4


WALL = World([Box((102.5, -30, 0), (120, 30, 60), name="wall")])
AT_THE_WALL = Flight.from_curves([through((0, 0, 15), (100, 0, 15))])


def test_a_stop_beside_a_wall_passes_as_a_curve_and_fails_as_it_is_flown():
    assert check(AT_THE_WALL, WALL, vehicle="ideal").verified
    (violation,) = check(AT_THE_WALL, WALL, vehicle="arducopter").violations
    assert (violation.kind, violation.vehicle) == (Kind.CLEARANCE, "arducopter")
    assert violation.place[0] > 101
    assert "wall" in violation.describe()


def test_with_no_vehicle_tracking_is_listed_as_unchecked():
    def lists_tracking(vehicle):
        verdict = check(AT_THE_WALL, WALL, vehicle=vehicle)
        return any(entry.startswith("tracking:") for entry in verdict.unchecked)

    assert [*map(lists_tracking, (None, "ideal", "arducopter"))] == [True, False, False]


@pytest.mark.parametrize(
    ("kind", "end", "world", "limits"),
    [
        (Kind.CEILING, (0, 0, 30), None, Limits(ceiling=30.01)),
        (Kind.BOUNDS, (50, 0, 15), World(bounds=[(-9, -9, 0), (51, 9, 40)]), None),
    ],
)
def test_an_overshoot_breaks_the_ceiling_and_the_bounds(kind, end, world, limits):
    flight = Flight.from_curves([through((0, 0, 15), end)])
    assert check(flight, world, limits).verified
    assert {each.kind for each in check(flight, world, limits, vehicle=STOCK).violations} == {kind}


def test_a_fault_of_the_curves_is_listed_once():
    flight = Flight.from_curves([through((0, 0, 15), (102, 0, 15))])
    assert [each.vehicle for each in check(flight, WALL, vehicle=STOCK).violations] == [None]


def test_the_landing_counts_against_the_endurance():
    flight = Flight.from_curves([through((0, 0, 0), (0, 0, 0), (0, 0, 12), (0, 0, 0))])
    limits = Limits(endurance=flight.duration - 5.9)
    assert check(flight, None, limits).verified
    assert check(flight, None, limits, vehicle=STOCK).violations[0].kind is Kind.ENDURANCE
    assert check(
        flight, None, replace(limits, endurance=limits.endurance + 5), vehicle=STOCK
    ).verified


@pytest.mark.parametrize("seed", range(4))
def test_the_extremes_with_their_margins_are_those_that_sampling_finds(seed):
    curves = [manoeuvres(3 * seed + n, STOCK).curve(0).moved((9.0 * n, 0, 0)) for n in range(3)]
    flight, world = Flight.from_curves(curves), World([Box((-9, 200, 0), (9, 210, 50))])
    limits = Limits(speed=20, climb=9, acceleration=20, min_altitude=0, separation=0.01)
    tracking, prediction = check(flight, world, limits, vehicle=STOCK).tracking, from_pads(flight)
    times = np.arange(0, prediction.flight.duration, 0.01)
    places = prediction.flight.positions(times)

    def margins(bounds):
        seconds = np.arange(bounds.metres.shape[1])
        return np.transpose([np.interp(times, seconds, each) for each in bounds.metres])

    off_path, off_formation = margins(prediction.off_path), margins(prediction.off_formation)
    gaps = [
        np.linalg.norm(places[:, a] - places[:, b], axis=1) - off_formation[:, [a, b]].sum(axis=1)
        for a, b in ((0, 1), (0, 2), (1, 2))
    ]
    assert tracking.min_separation_m == pytest.approx(max(np.min(gaps), 0), abs=0.01)
    clearance = (world.distances(places) - off_path).min()
    assert tracking.min_clearance_m == pytest.approx(clearance, abs=0.01)
    assert tracking.max_altitude_m == pytest.approx((places[..., 2] + off_path).max(), abs=0.01)


def test_a_formation_that_flies_as_one_keeps_most_of_its_spacing():
    curve = through((0, 0, 15), (100, 0, 15))
    flight = Flight.from_curves([curve, curve.moved((3.3, 0, 0))])
    verdict = check(flight, vehicle=STOCK)
    assert verdict.verified
    assert verdict.tracking.max_error_m > 1.5


def test_a_vehicles_own_error_widens_the_margin():
    flight = Flight.from_curves([through((90, 0, 15), (90, 0, 15))])
    plain, sloppy = (
        check(flight, WALL, vehicle=load_vehicle(error=error)).tracking for error in (0, 0.5)
    )
    assert plain.min_clearance_m - sloppy.min_clearance_m == pytest.approx(0.5, abs=0.01)


def test_a_flight_too_long_to_predict_is_refused():
    curve = through((0, 0, 15), (1, 0, 15))
    flight = Flight.from_curves([curve._replace(knots=curve.knots * 5e5)] * 60)
    with pytest.raises(skeinway.InputError, match="too long to predict"):
        check(flight, vehicle=STOCK)
