"""Routes and geofences as ground stations write them."""

import json
import math

import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.formats.flights.load import join_flights, load_flight
from skeinway.mission.load_maps import load_world
from skeinway.verify.check import check
from skeinway.world.obstacles import Box
from skeinway.world.world import World
from tests.formats.junk import JUNK, spoiled
from tests.formats.missions import (
    JUMP,
    LAND,
    ORIGIN,
    RETURN,
    TAKE_OFF,
    WAYPOINT,
    at,
    corners,
    item,
    plan,
    route,
    wpl,
)
from tests.verify.flights import fleet, hover


@pytest.mark.parametrize("write", [wpl, plan])
def test_the_legs_are_those_that_a_multirotor_flies(write):
    items = (
        item(TAKE_OFF, height=10),
        item(203),
        item(WAYPOINT, (50, 0), 420, frame=0),
        item(WAYPOINT, height=30),
        item(LAND, (50, 40)),
    )
    path = [[0, 0, 0], [0, 0, 10], [50, 0, 20], [50, 0, 30], [50, 40, 30], [50, 40, 0]]
    assert corners(write(*items)) == path
    assert any("taken to be at 400 m" in note for note in route(write(*items)).unchecked)
    home = write(*items[:3], item(RETURN), item(WAYPOINT, (900, 0), 9))
    assert corners(home) == [*path[:3], [0, 0, 20], [0, 0, 0]]


@pytest.mark.parametrize("write", [wpl, plan])
def test_the_leg_of_a_jump_is_checked_against_the_map(write):
    square = [item(WAYPOINT, spot, 10) for spot in [(0, 0), (50, 0), (50, 50)]]
    world = World([Box((20, 20, 0), (30, 30, 40))])
    verdict = check(route(write(*square)), world)
    assert (verdict.verified, verdict.max_speed_m_s) == (True, None)
    assert "speed: waypoints carry no timing" in verdict.unchecked
    looped = check(route(write(*square, item(JUMP, params=(1, -1, 0, 0)))), world)
    assert [violation.kind for violation in looped.violations] == ["clearance"]


STRUCTURE = {"items": [{"type": "ComplexItem", "complexItemType": "StructureScan"}]}
REFUSED = {
    "command 30": wpl(item(30, (9, 9), 10)),
    "a tag that does not exist": wpl(item(601, params=(7, 1, 0, 0))),
    "not a multirotor": plan().replace(b'"items"', b'"vehicleType": 1, "items"'),
    "frame 1": wpl(item(WAYPOINT, (9, 9), 10, frame=1)),
    "does not exist": plan(item(JUMP, params=(7, 1, 0, 0))),
    "no take-off and no waypoint": wpl(),
    "line 4 has '10,5'": wpl(item(TAKE_OFF, height="10,5")),
    "line 2 has 3 fields": b"QGC WPL 110\n1 2 3",
    "km from the origin": plan((3, WAYPOINT, 0, 0, 0, 0, 10, 10, 10)),
    "StructureScan": json.dumps({"fileType": "Plan", "mission": STRUCTURE}).encode(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_route_that_is_not_known_is_refused(cause):
    with pytest.raises(InputError, match=cause):
        route(REFUSED[cause])


def test_routes_are_not_held_apart_nor_mixed_with_timed_flights():
    one = route(wpl(item(TAKE_OFF, height=10)))
    assert (
        "separation: waypoints carry no timing" in check(join_flights([one, one], "ab")).unchecked
    )
    with pytest.raises(InputError, match="separately"):
        join_flights([one, fleet(hover((0, 0, 9)))], "ab")


FENCE = {
    "polygons": [
        {"inclusion": True, "polygon": [at(-50, -50), at(-50, 150), at(150, -50)]},
        {"inclusion": False, "polygon": [at(10, 10), at(10, 20), at(20, 20), at(20, 10)]},
    ],
    "circles": [{"inclusion": False, "circle": {"center": at(-20, 0), "radius": 5}}],
}


def test_a_fence_is_a_map_with_no_way_over(tmp_path):
    (tmp_path / "a.plan").write_bytes(plan(geoFence=FENCE))
    world = load_world(tmp_path / "a.plan", origin=ORIGIN)
    points = [(15, 7, 900), (-20, 8, 900), (45, 45, 900), (100, 100, 900)]
    assert world.distances(points) == pytest.approx([3, 3, 10 / math.sqrt(2), 0], abs=1e-4)
    np.testing.assert_allclose(world.bounds[:, :2], [(-50, -50), (150, 150)], atol=1)
    (tmp_path / "b.plan").write_bytes(plan(geoFence={"circles": FENCE["circles"]}))
    assert load_world(tmp_path / "b.plan").bounds is None
    (tmp_path / "c.plan").write_bytes(plan())
    with pytest.raises(InputError, match="no polygon and no circle"):
        load_world(tmp_path / "c.plan")


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_a_wrong_value_anywhere_in_a_plan_is_read_or_plainly_refused(junk, tmp_path):
    items = item(TAKE_OFF, (1, 1), 10), item(JUMP, params=(1, 1, 0, 0))
    document = json.loads(
        plan(
            *items,
            geoFence={"circles": FENCE["circles"]},
            rallyPoints={"points": [[*at(5, 5), 20]]},
        )
    )
    refusals = 0
    for _ in spoiled(document, junk):
        (tmp_path / "a.plan").write_text(json.dumps(document))
        try:
            check(load_flight(tmp_path / "a.plan"), load_world(tmp_path / "a.plan"))
        except InputError:
            refusals += 1
    assert refusals


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "legs", "top"),
    [
        ("copter_AVC2013_mission.waypoints", 8, 20),
        ("example-mission.plan", 6, 50),
        ("qgroundcontrol_sample.plan", 6, 50),
        ("qgroundcontrol_sample_with_survey.plan", 7, 50),
    ],
)
def test_real_routes(shared, name, legs, top):
    flight = load_flight(shared / "data/flights/mission" / name)
    verdict = check(flight, limits=Limits(ceiling=top))
    assert (len(flight.spans), verdict.verified, verdict.max_altitude_m) == (legs, True, top)


@pytest.mark.realdata
def test_heights_above_the_sea_need_a_home(shared):
    with pytest.raises(InputError, match="above the sea"):
        load_flight(shared / "data/flights/mission/mission_planner_sample.txt")
