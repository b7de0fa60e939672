import json
import re
from dataclasses import replace

import numpy as np
import pytest

import skeinway
from skeinway import Box, Fly, InputError, Land, Limits, Mission, NoFlightError, Takeoff, World
from skeinway.planning.segments import primitives as motions
from skeinway.shapes.flat_layouts import shape_offsets

TOWER = Box((20, -6, 0), (26, 6, 30), "the tower")
ROOF = Box((-30, -3, 6), (-26, 3, 7), "the roof")


def mission(*steps, at=(0, 0, 0), count=4, spacing=4.0, vehicle="ideal", **limits):
    offsets = shape_offsets("grid", count, spacing)
    world, at = World([TOWER, ROOF]), np.array(at, float)
    return Mission(world, Limits(**limits), at, offsets, steps, vehicle=vehicle)


def as_in_the_paper(shared, name):
    return replace(skeinway.load_mission(shared / "missions" / f"{name}.yaml"), vehicle="ideal")


def fly(*to):
    return Fly(np.array(to, float))


def as_set(points):
    return set(map(tuple, points.round(4) + 0.0))


@pytest.mark.parametrize("spacing", [4.0, 3.0, 1.5])
@pytest.mark.parametrize("vehicle", ["ideal", "arducopter", "show-drone"])
def test_a_fleet_goes_from_its_pads_back_to_them(spacing, vehicle):
    trip = mission(Takeoff(8), fly(45, 0, 12), Land(), count=9, spacing=spacing, vehicle=vehicle)
    result = skeinway.plan(trip)
    first, last = result.flight.positions([0, result.flight.duration])
    assert as_set(first) == as_set(last) == as_set(trip.offsets)
    assert result.launchable
    assert len(result.legs) == 1


def test_a_take_off_packs_its_layers_where_a_later_step_needs_the_room():
    grid = skeinway.Form(shape_offsets("grid", 4, 5.0))
    trip = mission(Takeoff(5), fly(0, 20, 10), grid, spacing=1.5, ceiling=19)
    assert skeinway.plan(trip).summary["max_altitude_m"] < 19


def test_a_stacked_formation_that_began_in_the_air_lands_where_it_is():
    offsets = np.array([[0, 0, 0], [1.2, 0, 3], [2.4, 0, 6.0]])
    result = skeinway.plan(replace(mission(fly(40, 0, 9), Land(), at=(0, 0, 9)), offsets=offsets))
    assert as_set(result.flight.positions([1e4])[0]) == {(40, 0, 0), (41.2, 0, 0), (42.4, 0, 0)}
    assert not result.launchable


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("goal", [(0, 0, 2.5), (0, 0, 20), (40, 0, 2.5), (0.001, 0, 2.5)])
def test_flights_that_end_where_they_start_or_on_a_limit(count, goal):
    trip = mission(fly(*goal), at=(0, 0, 2.5), count=count, ceiling=20)
    assert as_set(skeinway.plan(trip).flight.positions([1e4])[0]) == as_set(goal + trip.offsets)


def test_a_band_of_heights_with_no_lattice_level_in_it():
    trip = mission(fly(45, 0, 10.3), at=(0, 0, 10.3), count=1, min_altitude=10.29, ceiling=10.31)
    assert skeinway.plan(trip, planner="search").verdict.min_clearance_m >= 2


def test_an_indoor_flight():
    room = World([Box((1.8, 1.2, 0), (2.2, 2.8, 3))], [(0, 0, 0), (4, 4, 3)])
    limits = Limits(clearance=0.2, separation=0.3, speed=1, climb=0.5, min_altitude=0.3)
    steps = Takeoff(1), fly(3.3, 2, 1.5), Land()
    trip = Mission(room, limits, np.array([0.7, 2, 0]), shape_offsets("grid", 4, 0.45), steps)
    assert skeinway.plan(trip).verdict.min_separation_m >= 0.3


@pytest.mark.parametrize(
    ("trip", "cause"),
    [
        (
            mission(fly(9, 0, 9), at=(23, 0, 9), count=1),
            "The start, at (23, 0, 9), is inside the tower",
        ),
        (
            mission(fly(17, 0, 9), at=(0, 0, 9)),
            "Slot 2 of the goal of step 1 (fly), at (19, -2, 9), is 1 m",
        ),
        (
            mission(fly(9, 0, 9), at=(0, 0, 9), spacing=2.9),
            "2.9 m apart, closer than the separation",
        ),
        (mission(fly(9, 0, 9), at=(0, 0, 9), spacing=3), "because a show file rounds"),
        (mission(fly(9, 0, 200), at=(0, 0, 9)), "above the ceiling"),
        (mission(Takeoff(1)), "below the minimum altitude"),
        (mission(fly(9, 0, 9)), "takeoff"),
        (mission(Takeoff(9), Takeoff(12)), "not on the ground before step 2"),
        (mission(Land()), "already on the ground"),
        (mission(Takeoff(9), spacing=0.5), "pad_separation"),
        (mission(Takeoff(5), count=49, spacing=1.1, ceiling=12), "layers up to"),
        (mission(fly(1e6, 0, 9), at=(0, 0, 9)), "a world reaches"),
        (mission(fly(9, 0, 9), at=(0, 0, 9), speed=1e-6), "over a day"),
        (mission(Takeoff(12), at=(-28, 0, 0)), "the roof"),
    ],
)
def test_a_mission_that_cannot_be_flown_is_refused_with_the_cause(trip, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        skeinway.plan(trip)


def test_a_flight_that_fails_the_check_is_never_returned(monkeypatch):
    fit_tracks = motions.PlanningContext.fit_tracks

    def hasty(*arguments):
        return [curve._replace(knots=curve.knots / 2) for curve in fit_tracks(*arguments)]

    monkeypatch.setattr(motions.PlanningContext, "fit_tracks", hasty)
    with pytest.raises(NoFlightError, match="failed the check"):
        skeinway.plan(mission(Takeoff(8)))


def test_the_saved_file_is_the_checked_flight_and_the_same_every_time(tmp_path):
    trip = mission(Takeoff(8), fly(45, 0, 12))
    result = skeinway.plan(trip)
    flight, summary = result.save(tmp_path, report=False)
    assert skeinway.check(skeinway.load_flight(flight), trip.world, trip.limits) == result.verdict
    assert json.loads(summary.read_text()) == result.summary
    assert skeinway.plan(mission(*trip.steps)).archives == (flight.read_bytes(),)


@pytest.mark.realdata
def test_the_network_takes_a_formation_across_manhattan(shared):
    result = skeinway.plan(skeinway.load_mission(shared / "missions" / "manhattan.yaml"))
    assert (result.legs[0].route.planner, result.legs[0].route.unaided) == ("learned", True)


@pytest.mark.realdata
def test_the_flight_among_the_ten_boxes_is_near_the_optimum(shared):
    result = skeinway.plan(as_in_the_paper(shared, "boxes"), planner="auto")
    assert 26.07 <= result.legs[0].measures.length <= 26.9


@pytest.mark.realdata
@pytest.mark.parametrize("planner", ["learned", "search"])
@pytest.mark.parametrize("keep_shape", [None, False])
def test_drones_among_the_cylinders_fly_short_and_smooth(shared, planner, keep_shape):
    trip = as_in_the_paper(shared, "cylinders")
    trip = replace(trip, steps=(replace(trip.steps[0], keep_shape=keep_shape),))
    (leg,) = skeinway.plan(trip, planner=planner).legs
    assert leg.measures.length <= 114
    assert leg.measures.turning <= 1.2


@pytest.mark.realdata
def test_rndqn_learns_its_way_among_the_ten_boxes(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("SKEINWAY_CACHE", str(tmp_path))
    (leg,) = skeinway.plan(as_in_the_paper(shared, "boxes")).legs
    assert (leg.route.planner, leg.route.unaided) == ("rndqn", True)


@pytest.mark.realdata
def test_a_thousand_drones_fly_a_show_past_a_tower(shared):
    result = skeinway.plan(skeinway.load_mission(shared / "missions" / "show.yaml"))
    assert result.launchable
    assert result.legs[0].measures.method == "rigid"


def test_followers_reach_a_slot_that_is_barely_clear():
    world = skeinway.World([skeinway.Box((33.04, -5, 0), (40, 5, 30))])
    offsets = np.array([(1.0, 0, 0), (-4, 0, 0)])
    fly = skeinway.Fly(np.array([30.0, 0, 10]), keep_shape=False)
    mission = skeinway.Mission(
        world, skeinway.Limits(), np.array([0.0, 0, 10]), offsets, (fly,), vehicle="ideal"
    )
    assert skeinway.plan(mission, planner="search").verdict.min_clearance_m < 2.041


@pytest.mark.parametrize(
    ("gap", "cause"), [(2 - 1e-8, "needs 2.00. m here"), (1.9996, "1.9996 m from .* of 2 m")]
)
def test_a_refusal_tells_a_gap_from_the_clearance(gap, cause):
    world, at = skeinway.World([skeinway.Box((gap, -5, 0), (9, 5, 30))]), np.array([0.0, 0, 10])
    steps = (skeinway.Hold(seconds=1),)
    with pytest.raises(skeinway.InputError, match=cause):
        skeinway.plan(
            skeinway.Mission(world, skeinway.Limits(), at, np.zeros((1, 3)), steps, vehicle="ideal")
        )


@pytest.mark.parametrize("aside", [1e-9, 1e-5, 0.03, 0.5])
@pytest.mark.parametrize("rise", [0, 0.1, 9])
def test_a_formation_may_face_a_heading_that_hardly_is_one(aside, rise):
    offsets, at = np.array([(3.0, 0, 0), (-3, 0, 0), (0, 5, 0)]), np.array([0.0, 0, 10])
    steps = skeinway.Fly(np.array([aside, 0, 10 + rise]), face_heading=True), skeinway.Spin(90)
    mission = skeinway.Mission(skeinway.World(), skeinway.Limits(), at, offsets, steps)
    assert skeinway.plan(mission, planner="search").verdict.verified


def test_a_fleet_may_land_at_its_goal_and_then_calls_that_home():
    there = Takeoff(8), fly(45, 0, 12), Land("here")
    trip = mission(*there, Takeoff(8), fly(45, 30, 8), Land(), count=9, spacing=1.5)
    result = skeinway.plan(trip)
    landed, last = result.flight.positions([result.summary["steps"][2]["end_s"], 1e4])
    assert as_set(landed) == as_set(last) == as_set(np.add(trip.offsets, (45, 0, 0)))
    assert not result.launchable  # The firmware takes off only once.


def test_a_mission_in_code_takes_plain_lists_and_refuses_other_shapes():
    trip = Mission(World(), Limits(), [0, 0, 9], [[0, 0, 0], [4, 0, 0]], [Fly([9, 0, 9])])
    assert as_set(skeinway.plan(trip).flight.positions([1e4])[0]) == {(9, 0, 9), (13, 0, 9)}
    for change in ({"at": [0, 0]}, {"at": [0, 0, np.nan]}, {"offsets": [0, 0, 0]}):
        with pytest.raises(InputError, match="three finite numbers"):
            replace(trip, **change)
