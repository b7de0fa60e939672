"""Flights written as waypoints, and routes converted from one format to another."""

import json
from io import BytesIO

import numpy as np
import pytest

import skeinway
from skeinway import Box, Limits, NoFlightError, Terrain, World, export
from skeinway.core.vehicle import ARDUCOPTER
from skeinway.formats.flights.detect import decode_flight
from skeinway.formats.flights.routes.wpl import decode_wpl
from skeinway.verify.waypoints.prediction import predict_mission
from tests.formats.missions import (
    CASES,
    JUMP,
    LAND,
    ORIGIN,
    TAKE_OFF,
    WAYPOINT,
    at,
    item,
    plan,
    route,
    speed,
    wpl,
)
from tests.verify.flights import fleet, stops

COMMAND, HOLD, LAT, LON, HEIGHT = 3, 4, 8, 9, 10


def content(files):
    (data,) = files.values()
    return data


def rows_of(data):
    return np.loadtxt(BytesIO(data), skiprows=1)


def planned(name):
    result = skeinway.plan(CASES / name)
    return result, result.with_exports(["wpl"]).exports["wpl"]


def test_a_slalom_has_few_waypoints_and_keeps_its_clearance_and_its_pace():
    result, files = planned("slalom.yaml")
    world = result.mission.world
    prediction = predict_mission(
        decode_wpl(content(files)), world.origin, world.terrain, ARDUCOPTER, 2.0
    )
    assert len(rows_of(content(files))) <= 20
    assert prediction.seconds <= 1.15 * result.flight.duration
    assert min(world.distances(path.rows[:, :3]).min() for path in prediction.paths) > 2.1


def test_a_flight_that_leaves_the_ground_on_a_slant_takes_off_over_home():
    home, *items = rows_of(content(planned("slant.yaml")[1]))
    (take_off,) = (row for row in items if row[COMMAND] == TAKE_OFF)
    assert take_off[[LAT, LON]].tolist() == home[[LAT, LON]].tolist()
    assert take_off[HEIGHT] >= 1


@pytest.mark.parametrize("format", ["plan", "wpl"])
def test_one_drone_flies_fifty_kilometres_past_a_wall(format):
    path = (0, (0, 0, 0)), (60, (0, 0, 50)), (12e3, (50e3, 0, 50)), (12.1e3, (50e3, 0, 0))
    walls = [Box((100, y, 0), (49e3, y + 1, 99)) for y in (-3.5, 2.5)]
    files = export(fleet(stops(*path), origin=ORIGIN), format, world=World(walls, origin=ORIGIN))
    back = decode_flight(content(files), "a", ORIGIN)
    assert len(back.spans) < 40
    assert back.controls[-1, 3] == pytest.approx((50e3, 0, 0), abs=0.01)
    assert files.verdict.min_clearance_m > 2.3


def towards_a_wall(gap):
    path = (0, (0, 0, 0)), (10, (0, 0, 9)), (35, (120, 0, 9)), (60, (0, 9, 9))
    world = World([Box((120 + gap, -50, 0), (130, 50, 50))], origin=ORIGIN)
    return export(fleet(stops(*path[:3], (37, path[2][1]), (62, path[3][1]))), "wpl", world=world)


def test_a_stop_beside_a_wall_is_approached_slowly():
    roomy, tight = (rows_of(content(towards_a_wall(gap))) for gap in (5, 2.4))
    assert len(tight) > len(roomy)
    stop = roomy[(roomy[:, COMMAND] == WAYPOINT) & (roomy[:, HOLD] == 2)][0]
    assert np.abs(tight - stop)[:, [LAT, LON]].max(axis=1).min() < 1e-6  # Degrees: 10 cm.
    assert towards_a_wall(2.01).verdict.tracking.min_clearance_m > 2


def test_a_pad_with_no_room_for_the_models_error_is_refused():
    flight = fleet(stops((0, (0, 0, 0)), (10, (0, 0, 9))), origin=ORIGIN)
    with pytest.raises(NoFlightError, match=r"comes within 1\.85 m"):
        export(flight, "wpl", world=World([Box((2.1, -9, 0), (9, 9, 20))]))


def test_a_descent_into_a_shaft_begins_with_a_stop():
    path = (0, (0, 0, 0)), (20, (0, 0, 22.5)), (40, (90, 0, 22.5)), (65, (90, 0, 0))
    world = World([Box((80, -9, 0), (87.5, 9, 21.8 - 1.6))], origin=ORIGIN)
    files = export(fleet(stops(*path)), "wpl", world=world)
    assert files.verdict.min_clearance_m > 2.1


def test_vertical_speeds_are_set_where_the_autopilots_own_would_break_a_limit():
    flight = fleet(
        stops((0, (0, 0, 0)), (30, (0, 0, 9)), (50, (40, 0, 9)), (80, (40, 0, 0))), origin=ORIGIN
    )
    rows = rows_of(content(export(flight, "wpl", Limits(climb=1))))
    # PX4 takes each kind for the ground speed, so that must come last.
    assert rows[rows[:, COMMAND] == 178, 4:6].tolist() == [[2, 1], [3, 1], [1, 3]]


def test_home_has_the_elevation_of_its_pad():
    slope = Terrain([[5, 15]], [[200, 0, 0], [0, 100, 0]])
    world = World(origin=ORIGIN, terrain=slope, elevation=600)
    flight = fleet(stops((0, (100, 0, 10.0001)), (30, (100, 0, 30))))
    assert rows_of(content(export(flight, "wpl", world=world)))[0, HEIGHT] == 610


def test_a_route_keeps_its_own_speed():
    slow = skeinway.load_flight(CASES / "slow.waypoints")
    items = json.loads(content(export(slow, "plan")))["mission"]["items"]
    assert [each["params"][1] for each in items if each["command"] == 178] == [2]


SURVEY = (
    item(TAKE_OFF, height=20),
    speed(3.5),
    item(206, frame=2, params=(12.5, 0, 1, 0)),
    item(WAYPOINT, (50, 0), 425, frame=0, params=(4, 1.5, 0, 90)),
    item(201, (70, 70), 3),
    item(82, (50, 50), 20),
    item(JUMP, frame=2, params=(4, 2, 0, 0)),
    item(LAND),
)


def test_every_item_survives_a_trip_through_both_formats():
    as_plan = export(route(wpl(*SURVEY)), "plan")
    back = export(route(content(as_plan)), "wpl")
    np.testing.assert_allclose(rows_of(content(back))[1:, 2:11], SURVEY, atol=1e-9)
    assert rows_of(content(back))[0, 8:11] == pytest.approx([*at(0, 0), 400])
    assert json.loads(content(as_plan))["mission"]["firmwareType"] == 3
    assert not [note for note in back.verdict.unchecked if "rally" in note]


def test_jumps_follow_their_items_to_new_numbers():
    document = json.loads(plan(*SURVEY))
    for entry in document["mission"]["items"]:
        entry["doJumpId"] *= 10
    document["mission"]["items"][6]["params"][0] = 40
    rows = rows_of(content(export(route(json.dumps(document).encode()), "wpl")))
    assert rows[rows[:, COMMAND] == JUMP, 4] == 4


def test_a_fence_and_rally_points_are_kept_in_a_plan_and_named_where_they_are_lost():
    circle = {"version": 1, "inclusion": True, "circle": {"center": at(0, 0), "radius": 200}}
    sections = {"geoFence": {"circles": [circle]}, "rallyPoints": {"points": [[*at(9, 9), 30]]}}
    fenced = route(plan(*SURVEY, **sections))
    kept = json.loads(content(export(fenced, "plan")))
    assert (kept["geoFence"]["circles"], kept["geoFence"]["polygons"]) == ([circle], [])
    assert kept["rallyPoints"] == sections["rallyPoints"]
    for format, lost in ("wpl", ["geofence", "rally"]), ("kml", ["geofence", "commands"]):
        said = " ".join(export(fenced, format).dropped)
        assert all(word in said for word in lost)


def test_only_the_waypoint_formats_own_limits_bind_it(tmp_path):
    far = skeinway.plan(CASES / "far5.yaml")
    written = far.save(tmp_path, report=False, formats=["plan"])
    assert skeinway.load_flight(tmp_path / "flight.plan").controls[-1, 3, 0] == pytest.approx(5000)
    assert not [path for path in written if path.suffix == ".skyc"]
    darting = stops(*((8 * n, (9 * (n % 2), 0, 9)) for n in range(999)))
    with pytest.raises(NoFlightError, match=r"needs 1,001 mission items.*autopilot holds 500"):
        export(fleet(darting, origin=ORIGIN), "plan")
