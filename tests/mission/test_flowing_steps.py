"""Steps that flow: one move runs into the next without stopping."""

from dataclasses import replace

import numpy as np
import pytest

import skeinway
from skeinway import (
    Box,
    Fly,
    Form,
    Hold,
    InputError,
    Land,
    Limits,
    Location,
    Mission,
    Moving,
    Paint,
    Sphere,
    Spin,
    Takeoff,
    World,
)
from skeinway.shapes.flat_layouts import shape_offsets

VEHICLES = pytest.mark.parametrize("vehicle", ["ideal", "arducopter"])
ANGLES = np.linspace(0, 2 * np.pi, 41)
ORBIT = np.column_stack([60 * np.cos(ANGLES), 60 * np.sin(ANGLES), 20 + 0 * ANGLES])
RED, BLUE = (255, 0, 0), (0, 0, 255)


def mission(*steps, at=ORBIT[0], drones=1, world=None, **keys):
    keys = {"planner": "search", "vehicle": "ideal", "flow": True, "limits": Limits()} | keys
    offsets = shape_offsets("grid", drones, 5.0)
    return Mission(world=world or World(), at=at, offsets=offsets, steps=steps, **keys)


def ends(result):
    steps = result.summary["steps"]
    assert [step["start_s"] for step in steps] == [0, *(step["end_s"] for step in steps[:-1])]
    assert steps[-1]["end_s"] == result.flight.duration
    assert [cue.time for cue in result.flight.cues] == [step["start_s"] for step in steps]
    return np.array([step["end_s"] for step in steps])


def flows(result):
    return [step["flows"] for step in result.summary["steps"]]


def speeds(result, times):
    return np.linalg.norm(result.flight.velocities(times), axis=2).mean(axis=1)


def least_speed(result, spared=1.0):
    return speeds(result, np.arange(spared, result.flight.duration - spared, 0.05)).min()


@VEHICLES
@pytest.mark.parametrize("drones", [1, 9])
def test_fly_steps_become_one_motion_through_their_goals(drones, vehicle):
    result = skeinway.plan(mission(*map(Fly, ORBIT[1:]), drones=drones, vehicle=vehicle))
    assert result.flight.duration < 2 * np.pi * 60 / 8 + 8
    centres = result.flight.positions(ends(result)).mean(axis=1)
    assert np.linalg.norm(centres - ORBIT[1:], axis=1).max() < 0.6
    assert flows(result) == [True] * 39 + [None]
    assert [leg["length_m"] for leg in result.summary["legs"]] == pytest.approx([9.42] * 40, 0.01)


def test_a_step_may_say_otherwise_than_the_mission():
    steps = [
        Fly(ORBIT[k], flow=flow) for k, flow in ((4, None), (8, False), (12, True), (16, None))
    ]
    for flow, wanted in (True, [True, None, True, None]), (False, [None, None, True, None]):
        result = skeinway.plan(mission(*steps, flow=flow))
        assert flows(result) == wanted
        assert (speeds(result, ends(result)) > 1).tolist() == list(map(bool, wanted))


@VEHICLES
def test_steps_in_one_motion_keep_their_times_and_colours(vehicle):
    steps = (
        Fly(ORBIT[5], seconds=16, paint=Paint((RED,)), name="out"),
        Fly(ORBIT[10]),
        Fly(ORBIT[15], until=40, paint=Paint((BLUE,)), fade=1),
        Fly(ORBIT[20], seconds=15),
    )
    result = skeinway.plan(mission(*steps, vehicle=vehicle))
    times = ends(result)
    assert times[[0, 2, 3]].tolist() == [16, 40, 55]
    assert np.linalg.norm(result.flight.positions(times)[:, 0] - ORBIT[5:21:5], axis=1).max() < 1
    assert least_speed(result, 3) > 1
    colours = result.flight.colours([16, times[1], times[1] + 1.05])[:, 0]
    assert colours == pytest.approx(np.array([RED, RED, BLUE]), abs=3)
    assert result.flight.cues[0].name == "out"


def test_a_time_that_only_a_flow_can_keep_is_kept_and_a_shorter_one_is_refused():
    def timed(seconds):
        legs = (Fly(goal, seconds=seconds) for goal in ORBIT[4:9])
        return mission(*map(Fly, ORBIT[1:4]), *legs, *map(Fly, ORBIT[9:12]))

    assert np.diff(ends(skeinway.plan(timed(1.5))))[2:7].tolist() == [1.5] * 5
    with pytest.raises(InputError, match="too soon for step 4"):
        skeinway.plan(replace(timed(1.5), flow=False))
    with pytest.raises(InputError, match=r"'seconds: 0.5' is too soon .* takes 1.25 s as it flows"):
        skeinway.plan(timed(0.5))


def test_followers_flow_and_their_colours_stay_with_the_slots():
    world = World([Box((20, 20, 0), (24, 24, 40)), Box((-30, 55, 0), (-26, 59, 40))])
    paint = Paint((RED, BLUE))
    steps = Fly((0, 0, 20), False, paint=paint), Fly((0, 50, 20), False), Fly((-60, 60, 20), False)
    result = skeinway.plan(mission(*steps, at=(50, 50, 20), drones=9, world=world))
    assert speeds(result, ends(result)[:-1]).min() > 2
    offsets, last = result.mission.offsets, result.flight.duration
    gaps = result.flight.positions(last)[0][:, None] - steps[-1].to - offsets
    slots = np.linalg.norm(gaps, axis=2).argmin(axis=1)
    assert result.flight.colours(last)[0].tolist() == paint.on(offsets)[slots].tolist()


@VEHICLES
@pytest.mark.parametrize("jerk", [None, 4])
def test_any_two_moves_join_without_a_stop(vehicle, jerk):
    steps = (
        Takeoff(20),
        Fly((80, 0, 20)),
        Form(shape_offsets("circle", 9, 6.0), (80, 60, 20)),
        Spin(90),
        Fly((0, 60, 20)),
        Land(),
    )
    flowing = mission(*steps, at=(0, 0, 0), drones=9, vehicle=vehicle, limits=Limits(jerk=jerk))
    result, stopping = skeinway.plan(flowing), skeinway.plan(replace(flowing, flow=False))
    assert flows(result) == [True] * 5 + [None]
    assert speeds(result, ends(result)[:-1]).min() > 0.5
    assert result.flight.duration < stopping.flight.duration - 10
    assert result.verdict.max_jerk_m_s3 <= (jerk or 15)
    assert result.launchable


def test_a_join_leaves_the_times_that_steps_ask_for():
    steps = Fly(ORBIT[8], seconds=20), Spin(90, until=30), Fly(ORBIT[16], seconds=20)
    result = skeinway.plan(mission(*steps, drones=4))
    assert ends(result).tolist() == [20, 30, 50]
    assert speeds(result, [20, 30]).min() > 0.1


def test_a_lone_drone_flows_from_its_pad_to_a_figure_and_back():
    steps = Takeoff(10), Form([(0, 0, 0)], (40, 0, 20)), Fly((40, 40, 20)), Land()
    assert flows(skeinway.plan(mission(*steps, at=(0, 0, 0)))) == [True, True, True, None]


def test_a_hold_is_a_stop():
    result = skeinway.plan(mission(Fly(ORBIT[4]), Hold(seconds=2), Fly(ORBIT[8])))
    assert flows(result) == [None] * 3
    assert result.flight.positions(ends(result)[:2])[:, 0] == pytest.approx(ORBIT[[4, 4]], abs=1e-5)


def test_a_climb_overlaps_a_leg_only_as_far_as_the_obstacles_allow():
    def duration(*obstacles):
        steps = Takeoff(30), Fly((300, 0, 30))
        return skeinway.plan(mission(*steps, at=(0, 0, 0), world=World(obstacles))).flight.duration

    stopping = 30 / 2 + 300 / 8 + 2.5
    assert duration() < stopping - 10 < duration(Box((6, -50, 0), (9, 50, 26))) < stopping + 1


def test_a_move_that_waits_stops_and_the_notes_say_so():
    ball = Moving(Sphere(2), [40, 45], [(40, 0, 20), (40, 30, 20)])
    world = World(bounds=[(-9, -3, 19), (90, 3, 21)], moving=[ball])
    steps = Fly((20, 0, 20), keep_shape=True), Fly((80, 0, 20))
    result = skeinway.plan(mission(*steps, at=(0, 0, 20), world=world))
    assert flows(result) == [False, None]
    assert "No safe way was found to flow on after step 1." in result.notes


@pytest.mark.parametrize("jerk", [None, 6])
def test_a_flowing_flight_exports(jerk):
    steps = Takeoff(20), *map(Fly, ORBIT[4::4]), Land()
    world, limits = World(origin=Location(47, 8)), Limits(jerk=jerk)
    flowing = mission(*steps, at=(60, 0, 0), world=world, limits=limits, vehicle="arducopter")
    formats = "plan", "wpl", "csv", "npz", "kml", *["crazyswarm"] * (jerk is None)
    exports = skeinway.plan(flowing).with_exports(formats).exports
    assert [files.verdict.verified for files in exports.values()] == [True] * len(formats)
