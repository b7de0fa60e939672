import base64
import copy
import time
from dataclasses import replace

import numpy as np
import pytest

from skeinway.core.curves import Curve
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Location
from skeinway.core.limits import Limits
from skeinway.formats.flights import samples as reading
from skeinway.formats.flights.load import join_flights
from skeinway.formats.flights.show.skyc import decode_skyc, encode_skyc, rounding_error
from skeinway.formats.io import zip as zips
from skeinway.verify.check import check
from skeinway.verify.limit_sources import resolve_limits
from skeinway.world.geodesy import change_frame
from skeinway.world.ground.terrain import Terrain
from tests.formats.junk import JUNK, spoiled
from tests.formats.shows import POINTS, TRAJECTORY, located, member, show, track, zipped
from tests.verify.flights import fleet, hover, legs, random_fleet, stops

ORIGIN = Location(60.123456789, 24.987654321)
TIMES = [1, 3, 4, 8, 20]
POSITIONS = [(0, 0, 0), (0, 0, 0.9375), (0, 0, 3), (4, 0, 6), (8, 0, 6)]


def read(root, others=None):
    return decode_skyc(zipped(root, others), "show.skyc")


def write(flight, limits=None, **options):
    (data,) = encode_skyc(flight, limits or Limits(), "Title", **options)
    return data


def test_positions_are_those_of_the_skybrush_player():
    np.testing.assert_allclose(read(show(TRAJECTORY)).positions(TIMES)[:, 0], POSITIONS, atol=1e-12)


def test_quadratics_short_entries_and_lone_points():
    arc = track([0, [0, 0, 0]], [2, [4, 0, 0], [[2, 4, 0]]], [3, [4, 0, 1]])
    positions = read(show(arc, track([5, [1, 2, 3], []]))).positions([0.5, 2.5])
    np.testing.assert_allclose(positions, [[(1, 1.5, 0), (1, 2, 3)], [(4, 0, 0.5), (1, 2, 3)]])


def test_references_resolve_anywhere():
    root = {"version": 1, "swarm": {"$ref": "./a b/swarm.json#"}, "lift": POINTS[1][2]}
    root["media"] = {"audio": {"data": {"$ref": "./absent.mp3"}}}
    points = [POINTS[0], [4, [0, 0, 6], {"$ref": "../show.json#/lift"}], {"$ref": "#/spare/0"}]
    others = {
        "a b/swarm.json": {"drones": [{"$ref": "../a%20b/drone.json"}]},
        "a b/drone.json": {"settings": {"trajectory": {"$ref": "path.json"}, "name": "Åsa"}},
        "a b/path.json": TRAJECTORY | {"points": points, "spare": [POINTS[2]]},
    }
    flight = read(root, others)
    assert flight.names == ("Åsa",)
    np.testing.assert_allclose(flight.positions(TIMES)[:, 0], POSITIONS, atol=1e-12)


@pytest.mark.parametrize(
    ("orientation", "east_north"),
    [(0, (-4, 3)), (90, (3, 4)), (180, (4, -3)), (30, (-1.9641, 4.5981))],
)
def test_any_orientation_becomes_east_north_up(orientation, east_north):
    flight = read(show(track([0, [3, 4, 5], []]), environment=located(-12.5, 130, orientation)))
    assert flight.origin == Location(-12.5, 130)
    true_metres = np.multiply(east_north, (1.000165, 0.993776))  # WGS 84's for the sphere's.
    assert flight.positions(0)[0, 0] == pytest.approx((*true_metres, 5), abs=1e-4)


def test_declared_limits():
    validation = {"minDistance": 5, "max_velocity_xy": 6, "maxVelocityZUp": 1, "maxYawRate": 30}
    flight = read(show(TRAJECTORY, settings={"validation": validation}))
    assert flight.declared == {"separation": 5, "speed": 6, "ascent": 1}


ORIGIN_ENTRY = [0, [0, 0, 0], []]
REFUSED = {
    "version' is 2": show(TRAJECTORY, version=2),
    "no drones": show(),
    "no trajectory": show(track()),
    "version 0": show(TRAJECTORY | {"version": 0}),
    "do not rise: 0 s follows 0 s": show(track(ORIGIN_ENTRY, ORIGIN_ENTRY)),
    "first entry": show(track([0, [0, 0, 0], [[1, 1, 1]]])),
    "coordinate that is not a finite": show(track([0, [0, float("nan"), 0], []])),
    "position that is not": show(track([0, "123", []])),
    "entry that is not": show(track([0, 0, 0, 0])),
    "four components": show(track([0, [0, 0, 0, 90], []])),
    "degree 5": show(track(ORIGIN_ENTRY, [1, [0, 0, 1], [[0, 0, 0]] * 4])),
    "'minDistance' must be": show(TRAJECTORY, settings={"validation": {"minDistance": "far"}}),
    "not on Earth": show(TRAJECTORY, environment=located(100, 0, 0)),
    "'environment.location.origin' is wrong": show(TRAJECTORY, environment={"location": {}}),
    "'gone.json' is missing": show({"$ref": "gone.json"}),
    "asks for 'gone'": show({"$ref": "#/gone"}),
    "in a circle": show({"$ref": "#/loop"}, loop={"$ref": "#/loop"}),
    "contain themselves": show({"$ref": "#/loop"}, loop=[{"$ref": "#/loop"}]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_show_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=f"show.skyc.*{cause}"):
        read(REFUSED[cause])


def test_a_reference_never_leaves_the_archive(tmp_path):
    outside = tmp_path / "path.json"
    for reference in "../path.json", "a/../../path.json", str(outside), outside.as_uri():
        with pytest.raises(InputError, match="outside the archive"):
            read(show({"$ref": reference}))


def test_references_that_multiply_are_refused():
    levels = {f"level{n}": [{"$ref": f"#/level{n + 1}"}] * 50 for n in range(6)}
    with pytest.raises(InputError, match="multiply"):
        read(show({"$ref": "#/level0"}, **levels, level6=[0] * 50))


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (zips, "MAX_MEMBER_BYTES"),
        (zips, "MAX_UNPACKED_BYTES"),
        (reading, "MAX_PIECES"),
        (reading, "MAX_DRONES"),
    ],
)
def test_each_size_limit_holds(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="the limit is"):
        read(show(TRAJECTORY, TRAJECTORY))


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_a_wrong_value_anywhere_is_read_or_plainly_refused(junk):
    root = member(write(fleet(hover((2000, 0, 9)), origin=ORIGIN)))
    root["swarm"] = show(copy.deepcopy(TRAJECTORY))["swarm"]
    refusals = 0
    for _ in spoiled(root, junk):
        try:
            check(read(root))
        except InputError:
            refusals += 1
    assert refusals


def test_a_damaged_archive_is_read_whole_or_plainly_refused():
    data = zipped(show(TRAJECTORY))
    whole = decode_skyc(data, "show.skyc")
    for index in range(len(data)):
        for damaged in data[:index], data[:index] + bytes([data[index] ^ 0xFF]) + data[index + 1 :]:
            try:
                flight = decode_skyc(damaged, "show.skyc")
            except InputError:
                continue
            assert (flight.controls == whole.controls).all()


@pytest.mark.parametrize("origin", [None, ORIGIN])
@pytest.mark.parametrize(("east", "pad_height"), [(0, 0.0), (30_000, 0.0), (0, 12.5)])
def test_reading_undoes_writing(origin, east, pad_height):
    flight = random_fleet(np.random.default_rng(0), 5)
    flight = replace(flight, controls=np.add(flight.controls, (east, 0, 0)), origin=origin)
    flight.controls[..., 2] += pad_height - flight.controls[0, 0, 2]
    terrain = Terrain([[pad_height]], np.eye(2, 3))
    back = decode_skyc(write(flight, terrain=terrain), "show.skyc")
    assert (back.names, back.origin) == (flight.names, origin)
    assert np.isin(flight.spans.round(9), back.spans.round(9)).all()
    times = np.linspace(0, flight.duration, 500)
    np.testing.assert_allclose(back.positions(times), flight.positions(times), rtol=0, atol=6e-7)
    assert back.rounding == rounding_error(flight.controls.reshape(-1, 3), terrain, origin)


def test_the_file_holds_world_coordinates_and_skybrush_s_own_keys():
    flight = fleet(stops((1.5, (900, 2, 20)), (4, (900, 2, 20)), (9, (905, 2, 20))))
    location = member(write(replace(flight, origin=ORIGIN)))["environment"]["location"]
    assert location == {"origin": [601234568, 249876543], "orientation": 90}
    data = write(replace(flight, names=("../Åsa",)))
    root = member(data)
    assert root["settings"]["validation"] == {
        "minDistance": 3,
        "maxVelocityXY": 8,
        "maxVelocityZ": 2,
        "maxAccelerationXY": 4,
        "maxAccelerationZ": 4,
        "maxAltitude": 120,
        "minNavAltitude": 2.5,
    }
    drone = root["swarm"]["drones"][0]["settings"]
    start, end = [900, 2, 20], [905, 2, 20]
    assert (drone["name"], drone["home"], drone["landAt"]) == ("../Åsa", start, end)
    assert base64.b64decode(drone["lights"]["data"]) == bytes.fromhex("07 C2 03 00")
    assert member(data, "drones/drone_1/trajectory.json") == {
        "version": 1,
        "takeoffTime": 1.5,
        "landingTime": 9,
        "points": [[0, start, []], [2.5, start, []], [7.5, end, [start, end]]],
    }


def test_a_distant_flight_is_in_the_right_place_for_a_reader_that_ignores_our_note():
    start, end = (20_000, 5000, 10), (22_000, 7000, 10)
    data = write(fleet(stops((0, start), (900, end)), origin=ORIGIN))
    name = "drones/drone_1/trajectory.json"
    foreign = read(member(data) | {"meta": {}}, {name: member(data, name)})
    assert foreign.positions(0)[0, 0] == pytest.approx((0, 0, 10), abs=0.01)
    places = change_frame(foreign.positions([0, 900])[:, 0], foreign.origin, ORIGIN)
    np.testing.assert_allclose(places, [start, end], atol=0.02)


def test_a_show_that_was_moved_since_writing_is_where_it_now_says():
    root = member(write(fleet(hover((2000, 0, 9)), origin=ORIGIN)))
    flight = read(root | show(TRAJECTORY, environment=located(10, 20, 90)))
    assert (flight.origin, flight.positions(0).any()) == (Location(10, 20), False)


@pytest.mark.parametrize(
    "limits",
    [
        Limits(),
        Limits(clearance=0, separation=7, ascent=1, pad_separation=1.5, acceleration_z=1),
        Limits(acceleration=None, acceleration_xy=5, acceleration_z=3, min_altitude=0),
        Limits(downwash=2, endurance=600),
    ],
)
def test_a_file_declares_the_limits_that_it_was_planned_to(limits):
    flight = decode_skyc(write(fleet(hover((0, 0, 9))), limits), "show.skyc")
    assert resolve_limits(flight.declared) == limits


def test_the_bytes_do_not_depend_on_the_clock(monkeypatch):
    flight = random_fleet(np.random.default_rng(0), 2)
    before = write(flight)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert write(flight) == before


def test_more_than_five_thousand_drones_take_a_second_file():
    flight = fleet(*(hover((drone % 99, drone // 99, 0)) for drone in range(5001)))
    first, second = encode_skyc(flight, Limits(), "Title")
    assert len(member(first)["swarm"]["drones"]) == 5000
    assert decode_skyc(second, "2.skyc").names == ("drone_5001",)


def test_a_long_piece_is_cut_at_whole_seconds_and_stays_the_same_curve():
    flight = fleet(
        stops((0, (0, 0, 9)), (1, (0, 0, 9)), (151.125, (300, 40, 20)), (216, (0, 0, 9)))
    )
    back = decode_skyc(write(flight), "show.skyc")
    assert back.curve(0).knots.tolist() == [0, 1, 65, 129, 151.125, 216]
    times = np.linspace(0, 216, 500)
    np.testing.assert_allclose(back.positions(times), flight.positions(times), rtol=0, atol=1e-6)


def zigzag(pieces):
    return fleet(stops(*((n, np.full(3, 10 + n % 2)) for n in range(pieces + 1))))


def test_skybrush_s_capacity_and_range_are_kept():
    write(zigzag(3120))
    with pytest.raises(NoFlightError, match=r"3,121 pieces.*65,550 bytes"):
        write(zigzag(3121))
    write(fleet(legs((0, (0, 0, 9)), (900, (4161, 0, 9)))))
    with pytest.raises(NoFlightError, match=r"4,162 m.*4,161 m"):
        write(fleet(legs((0, (0, 0, 9)), (900, (4162, 0, 9)))))
    with pytest.raises(NoFlightError, match="shorter than 1 ms"):
        write(fleet(hover((0, 0, 9), 0.0004)))


@pytest.mark.parametrize(("reach", "unit_mm"), [(32.76, 1), (32.769, 2), (470, 15)])
def test_the_rounding_error_bounds_what_an_upload_does(reach, unit_mm):
    points = np.random.default_rng(0).uniform(-reach, reach, (4000, 3))
    points[:2] = [(0, 0, 0), (0, -reach, 0)]
    curve = Curve(np.arange(1001.0), points.reshape(-1, 4, 3))
    uploaded = curve._replace(controls=np.trunc(curve.controls * 1000 / unit_mm) * unit_mm / 1000)
    times = np.linspace(0, 1000, 5001)
    moved = np.linalg.norm(fleet(curve).positions(times) - fleet(uploaded).positions(times), axis=2)
    assert 0.85 * rounding_error(points) < moved.max() <= rounding_error(points)


def test_one_file_of_a_split_show_says_that_drones_are_missing(monkeypatch):
    monkeypatch.setattr("skeinway.formats.flights.show.skyc.DRONES_PER_FILE", 3)
    flight = random_fleet(np.random.default_rng(0), 5)
    parts = [decode_skyc(data, "show.skyc") for data in encode_skyc(flight, Limits(), "Title")]
    assert "separation from 3 further drones" in " ".join(check(parts[1]).unchecked)
    assert "further drones" not in " ".join(check(join_flights(parts, "ab")).unchecked)
