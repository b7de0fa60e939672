"""Shows as Skybrush's server, firmware and ground station take them."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from pyproj import Geod
from shapely import MultiPoint, Polygon

import skeinway
from skeinway.core.errors import NoFlightError
from skeinway.core.flights.flight import Location
from skeinway.core.limits import Limits
from skeinway.formats.flights.show.skyc import decode_skyc, encode_skyc
from skeinway.verify.firmware.cardano import CUBIC, found_shares, polynomials, solver_errors
from skeinway.verify.firmware.crossings import firmware_times
from skeinway.verify.firmware.launch import launch_fault
from tests.cli.test_export import run
from tests.formats.shows import member, show, track, zipped
from tests.formats.test_stored_flights import CASES, SLOPE
from tests.verify.flights import fleet, legs, stops


def write(flight, **options):
    return encode_skyc(flight, Limits(), "Title", **options)[0]


def entries(data, drone=1):
    return member(data, f"drones/drone_{drone}/trajectory.json")["points"]


def flown_to(location, x, y, origin):
    """Metres east and north of an origin, by the firmware's formula and a geodesic."""
    bearing = math.radians(location["orientation"])
    north = x * math.cos(bearing) + y * math.sin(bearing)
    east = x * math.sin(bearing) - y * math.cos(bearing)
    lat, lon = (units / 1e7 for units in location["origin"])
    rise = north / 111_318.845
    lon += east / 111_318.845 / math.cos(math.radians(lat + rise / 2))
    heading, _, length = Geod(ellps="WGS84").inv(origin.lon, origin.lat, lon, lat + rise)
    return length * math.sin(math.radians(heading)), length * math.cos(math.radians(heading))


@pytest.mark.parametrize("place", [(0, 0), (41, -74), (-16.8, 179.9995), (60, 25), (78, 15)])
@pytest.mark.parametrize("start", [(0, 0), (20_000, -9000)])
def test_the_firmware_flies_a_long_leg_where_it_was_planned(place, start):
    origin, end = Location(*place), np.add(start, (2800, 3500))
    flight = fleet(legs((0, (*start, 30)), (600, (*end, 30))), origin=origin)
    data = write(flight)
    location, points = member(data)["environment"]["location"], entries(data)
    times, corners = np.array([each[0] for each in points]), np.array([each[1] for each in points])
    # The middle of a straight segment is where the sphere bends it most.
    middles = (times[1:] + times[:-1]) / 2, (corners[1:] + corners[:-1]) / 2
    flown = [flown_to(location, x, y, origin) for x, y, _ in middles[1]]
    np.testing.assert_allclose(flown, flight.positions(middles[0])[:, 0, :2], rtol=0, atol=0.0012)
    back = decode_skyc(data, "show")
    np.testing.assert_allclose(back.positions(times), flight.positions(times), rtol=0, atol=2e-5)
    assert skeinway.check(back).verified


def test_a_show_at_a_pole_is_refused():
    with pytest.raises(NoFlightError, match="pole"):
        write(fleet(legs((0, (0, 0, 9)), (60, (200, 200, 9))), origin=Location(89.9995, 0)))


def test_a_drone_passes_a_building_far_north_with_its_clearance():
    result = skeinway.plan(CASES / "south.yaml")
    data = result.archives[0]
    location = member(data)["environment"]["location"]
    places = [flown_to(location, *each[1][:2], result.flight.origin) for each in entries(data)]
    assert MultiPoint(places).distance(Polygon.from_bounds(-40, 460, 40, 500)) >= 2


def test_the_solver_s_error_is_within_its_estimate():
    random, count = np.random.default_rng(0), 200_000
    size = 10 ** random.uniform(0.5, 3.7, (count, 1))
    steps = random.random((count, 3)) * size * (random.random((count, 3)) > 0.1)
    # Half are nearly quadratics, as the planner's own are.
    steps[::2, 1] = (steps[::2, 0] + steps[::2, 2]) / 2
    stored = np.trunc(np.cumsum(np.column_stack([random.uniform(0, 5000, count), steps]), axis=1))
    stored = stored[stored[:, 3] - stored[:, 0] > 2]
    terms = polynomials(stored.astype(np.float32), np.full(len(stored), CUBIC))
    heights = np.rint(random.uniform(stored[:, 0] + 1, stored[:, 3] - 1))
    shares, bounds = found_shares(terms, heights.astype(np.float32)), solver_errors(terms)
    room = np.minimum(heights - stored[:, 0], stored[:, 3] - heights)
    trusted = bounds < np.minimum(room, 5)
    assert 0.5 < trusted.mean() < 0.99
    assert np.isnan(shares).sum() > 1000
    misses = np.abs((terms * shares[:, None] ** np.arange(4)).sum(axis=1) - heights)
    assert (misses <= bounds + 1e-3)[trusted].all()


def test_every_take_off_height_is_found_going_up_and_coming_down():
    result = skeinway.plan(CASES / "stays_on_pad.yaml")
    assert result.launchable
    for height in np.arange(50, 501, 10) / 100:
        for times, direction in zip(firmware_times(result.flight, height), (1, -1), strict=True):
            for drone, time in enumerate(times):
                before, after = result.flight.sample(drone, time + np.array([-0.01, 0.01]))[:, 2]
                assert direction * (after - before) > 0
                assert (before + after) / 2 == pytest.approx(height, abs=0.02)


def test_no_duration_is_one_that_the_server_shortens():
    flight = fleet(stops(*((round(2.01 * n, 3), (n % 2, 0, 9)) for n in range(40))))
    times = [each[0] for each in entries(write(flight))]
    stored = sum(math.floor(round(b - a, 3) * 1000) for a, b in pairwise(times))
    assert stored == 39 * 2010


@pytest.mark.parametrize(
    ("times", "early"), [([round(2.01 * n, 3) for n in range(41)], "0.04"), ([5, 9], "5.00")]
)
def test_a_clock_that_an_upload_would_shift_is_listed(times, early):
    flight = decode_skyc(zipped(show(track(*([time, [0, 0, 9], []] for time in times)))), "show")
    assert f"up to {early} s early" in " ".join(skeinway.check(flight).unchecked)
    assert "early" not in " ".join(skeinway.export(flight, "skyc").verdict.unchecked)


@pytest.fixture(scope="module")
def on_slope():
    pads = np.array([(x, y, 0.0) for x in (-4, 0, 4) for y in (-4, 0, 4)])
    wall = np.array([(0, y, z) for y in (-4, 0, 4) for z in (-4, 0, 4)], float)
    steps = skeinway.Takeoff(10), skeinway.Form(wall, at=np.array([0, 0, 25.0])), skeinway.Land()
    return skeinway.plan(skeinway.Mission(SLOPE, Limits(), np.zeros(3), pads, steps))


def test_heights_count_from_each_drone_s_own_pad(on_slope):
    pads = on_slope.flight.positions(0)[0]
    assert np.ptp(pads[:, 2]) > 2
    for drone, pad in enumerate(pads):
        times, points, _ = zip(*entries(on_slope.archives[0], drone + 1), strict=True)
        planned = on_slope.flight.sample(drone, np.array(times, float))[:, 2]
        np.testing.assert_allclose(
            SLOPE.terrain.under(pad) + np.array(points)[:, 2], planned, atol=1e-3
        )
    assert on_slope.summary["setup"]["altitude_reference"] == "home"


def test_a_show_for_uneven_pads_fails_with_an_amsl_reference(on_slope, tmp_path):
    on_slope.save(tmp_path, report=False)
    assert skeinway.check(skeinway.load_flight(tmp_path / "flight.skyc"), SLOPE).verified
    level = skeinway.load_flight(tmp_path / "flight.skyc", altitude_reference="amsl")
    assert not skeinway.check(level, SLOPE).verified


def test_placing_a_show_twice_is_placing_it_once(on_slope):
    moved = skeinway.World(origin=Location(46.8001, 9.8), terrain=SLOPE.terrain)
    once = moved.placed(on_slope.flight)
    assert moved.terrain.altitudes(once.positions(0)[0]) == pytest.approx(0, abs=1e-3)
    np.testing.assert_array_equal(moved.placed(once).controls, once.controls)


def test_a_show_has_segments_and_a_geofence_round_it(on_slope):
    root, steps = member(on_slope.archives[0]), on_slope.summary["steps"]
    segments = root["meta"]["segments"]
    assert segments["takeoff"] == [0, pytest.approx(steps[0]["end_s"], abs=3)]
    assert segments["show"] == [segments["takeoff"][1], segments["landing"][0]]
    assert steps[2]["start_s"] <= segments["landing"][0] < segments["landing"][1]
    assert segments["landing"][1] == on_slope.flight.duration
    (polygon,) = root["settings"]["geofence"]["polygons"]
    fence = Polygon(polygon["points"])
    places = MultiPoint(
        [each[1][:2] for n in range(9) for each in entries(on_slope.archives[0], n + 1)]
    )
    assert polygon["isInclusion"] and fence.is_valid and fence.contains(places)
    assert fence.exterior.distance(places) == pytest.approx(10, abs=0.1)


def test_the_pilot_is_told_what_to_set(tmp_path):
    printed = run("plan", CASES / "south.yaml", "-o", tmp_path).stdout
    report = (tmp_path / "report.html").read_text()
    for text in printed, report, run("check", tmp_path / "flight.skyc").stdout:
        for setting in (
            "lat 1.2900000, lon 103.8500000",
            "90 degrees",
            "above home",
            "1, at x = 0.0",
        ):
            assert setting in text
    setup = json.loads((tmp_path / "summary.json").read_text())["setup"]
    assert (setup["origin"], setup["orientation_deg"]) == ({"lat": 1.29, "lon": 103.85}, 90)
    assert setup["pads"] == [
        {"drone": "drone_1", "x_m": 0, "y_m": 0, "ground_m": 0, "lat": 1.29, "lon": 103.85}
    ]
    assert setup["max_altitude_m"] == pytest.approx(20, abs=0.2)
    assert setup["max_distance_m"] == pytest.approx(503, abs=10)


@pytest.mark.parametrize(
    ("case", "reason"), [("low", "never rises past"), ("twice", "lands and takes off again")]
)
def test_a_flight_that_the_firmware_would_not_fly_is_not_launchable(case, reason, tmp_path):
    result = run("plan", CASES / f"{case}.yaml", "-o", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["launchable"] is False
    for text in result.stderr, summary["launch_fault"], (tmp_path / "report.html").read_text():
        assert reason in text
    assert "To set in" not in result.stdout


UP, DOWN = [(0, (0, 0, 0)), (9, (0, 0, 9))], [(40, (5, 0, 9)), (49, (5, 0, 0))]
SKIPPED = {
    "before it passes": [
        [UP[0], (3, (0, 0, 2)), (9, (5, 0, 2)), *DOWN],
        [UP[0], (3, (0, 0, 2)), (9, (0, 0, 2)), (20, (0, 0, 9)), *DOWN],
        [UP[0], (20, (5, 0, 9)), *DOWN],
    ],
    "before it lands": [
        [*UP, (20, (5, 0, 2)), (40, (5, 0, 2)), (49, (5, 0, 0))],
        [*UP, (20, (5, 0, 9)), (30, (5, 0, 2)), (40, (5, 0, 2)), (49, (5, 0, 0))],
    ],
    "in the air": [[*UP, DOWN[0]], DOWN],
}


@pytest.mark.parametrize(("reason", "route"), [(k, each) for k, v in SKIPPED.items() for each in v])
def test_a_part_that_the_firmware_would_skip_is_named(reason, route):
    assert launch_fault(fleet(stops(*UP, *DOWN))) is None
    assert reason in launch_fault(fleet(stops(*route)))


def test_a_low_show_is_launchable_indoors_or_with_a_lower_take_off():
    mission = skeinway.load_mission(CASES / "low.yaml")
    indoors = skeinway.plan(replace(mission, vehicle="crazyflie"))
    assert member(indoors.archives[0])["environment"] == {"type": "indoor"}
    assert indoors.launchable
    assert decode_skyc(indoors.archives[0], "show").vehicle == indoors.mission.vehicle
    vehicle = skeinway.Vehicle(takeoff_height=0.5)
    lower = skeinway.plan(replace(mission, vehicle=vehicle, offsets=2 * mission.offsets))
    assert member(lower.archives[0])["environment"] == {"type": "outdoor"}
    assert (lower.launchable, lower.setup.takeoff_height_m) == (True, 0.5)
