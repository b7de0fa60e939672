"""Missions among moving obstacles. Every flight is also sampled by code of the tests' own."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import skeinway
from skeinway import (
    Box,
    Cylinder,
    Fly,
    Form,
    Hold,
    InputError,
    Land,
    Limits,
    Mission,
    Moving,
    NoFlightError,
    OtherShow,
    Paint,
    Sphere,
    Spin,
    Takeoff,
    Terrain,
    World,
)
from skeinway.shapes.flat_layouts import shape_offsets
from tests.traffic import naive_distances

LIMITS = Limits(clearance=1, separation=1.5, speed=5, acceleration=3)
START, GOAL = np.array([0.0, 0, 10]), np.array([60.0, 0, 10])
OPEN, CORRIDOR = [(-30, -30, 0), (90, 30, 25)], [(-3, -1, 9), (63, 1, 11)]
FLEETS = pytest.mark.parametrize(("drones", "keep_shape"), [(1, None), (4, True), (9, False)])


def mission(moving, *steps, drones=1, bounds=OPEN, at=START, obstacles=()):
    world, offsets = World(obstacles, bounds, moving=moving), shape_offsets("grid", drones, 2.5)
    return Mission(world, LIMITS, at, offsets, steps, planner="search")


def planned(mission):
    """The result of a mission whose plan without the moving obstacles would meet one."""
    still = skeinway.plan(replace(mission, world=mission.world.still))
    assert not skeinway.check(still.flight, mission.world, LIMITS).verified
    result = skeinway.plan(mission)
    times = np.arange(0, result.flight.duration, 0.02)
    for each in mission.world.moving:
        assert naive_distances(each, result.flight.positions(times), times).min() >= 1
    ends = (np.sort(each.flight.positions(1e4)[0], axis=0) for each in (still, result))
    assert next(ends) == pytest.approx(next(ends), abs=1e-3)
    return result


def gate(x, closes, opens, name="the gate"):
    """A slab that shuts the whole world at x for a while."""
    slab = Box((x - 1, -40, 0), (x + 1, 40, 30))
    times = [closes - 0.01, closes, opens, opens + 0.01]
    return Moving(slab, times, [(0, 0, 99), (0, 0, 0), (0, 0, 0), (0, 0, 99)], name)


def ball(*track, radius=2.0):
    return Moving(Sphere(radius), [point[0] for point in track], [point[1:] for point in track])


@FLEETS
def test_the_fleet_waits_for_a_gate_and_says_how_long(drones, keep_shape):
    result = planned(mission([gate(30, 0, 20)], Fly(GOAL, keep_shape), drones=drones))
    assert 10 < result.summary["waited_s"] == result.summary["steps"][0]["waited_s"] < 16
    assert f"waited {result.summary['waited_s']:.1f} s" in result.notes[-1]


@FLEETS
def test_it_stops_on_the_way_where_it_can_wait_at_neither_end(drones, keep_shape):
    gates = [gate(0, 6, 90), gate(40, 0, 50), gate(60, 0, 53)]
    flight = planned(mission(gates, Fly(GOAL, keep_shape), drones=drones)).flight
    assert flight.duration < 64
    assert np.abs(flight.velocities(np.arange(8, 50, 0.25))).max(axis=(1, 2)).min() < 1e-3


@FLEETS
@pytest.mark.parametrize(
    "track",
    [
        [(0, 60, 0, 10), (40, -40, 0, 10)],
        [(0, 30, 20, 10), (3, 30, 0, 10)],
        [(0, 9, 0, 10), (20, -41, 0, 10)],
    ],
    ids=["head-on", "parks on the route", "sweeps the start from ahead"],
)
def test_it_goes_another_way_where_waiting_does_not_do(drones, keep_shape, track):
    result = planned(mission([ball(*track)], Fly(GOAL, keep_shape), drones=drones))
    assert result.flight.duration < 35


def test_it_takes_the_other_door_when_something_parks_in_one():
    walls = [
        Box((29, south, 0), (31, north, 25)) for south, north in ((-30, -3), (3, 20), (26, 30))
    ]
    lorry = Moving(Cylinder((0, 0, 0), 2.5, 25), [0, 4], [(45, 0, 0), (30, 0, 0)])
    flight = planned(mission([lorry], Fly(GOAL), obstacles=walls)).flight
    assert flight.positions(np.arange(0, flight.duration))[..., 1].max() > 20


def test_a_timed_step_keeps_its_time_where_it_can():
    for step in (Fly(GOAL, seconds=30), Fly(GOAL, until=30)):
        assert planned(mission([gate(30, 12, 18)], step)).flight.duration == 30


def test_seconds_give_way_and_until_does_not():
    assert planned(mission([gate(30, 0, 40)], Fly(GOAL, seconds=20))).flight.duration > 45
    with pytest.raises(
        NoFlightError, match=r"step 1 \(fly\): drone_1 hits the gate.*later 'until'"
    ):
        skeinway.plan(mission([gate(30, 0, 40)], Fly(GOAL, until=20)))


def test_a_cue_that_waiting_has_made_too_soon_says_so():
    with pytest.raises(InputError, match="s of waiting for moving obstacles"):
        skeinway.plan(mission([gate(30, 0, 40)], Fly(GOAL), Hold(until=20)))


def test_waiting_keeps_the_limits_over_a_terrain_and_the_colours_of_followers():
    hill = Terrain(np.outer([1, 1], [0, 0, 9, 3, 3]), [[30, 0, -30], [0, 60, -30]])
    gates = [gate(0, 12, 90), gate(40, 0, 30)]
    paint = Paint(((255, 0, 0), (0, 0, 255)))
    flat = mission([], Takeoff(2.5), Fly(GOAL, False, paint=paint), drones=9, at=np.zeros(3))
    over = replace(flat, world=World(bounds=OPEN, terrain=hill, moving=gates))
    flights = planned(over).flight, skeinway.plan(replace(over, world=over.world.still)).flight
    looks = [np.hstack([each.positions(999)[0].round(2), each.colours(999)[0]]) for each in flights]
    assert sorted(looks[0].tolist()) == sorted(looks[1].tolist())


def test_the_fleet_arrives_later_where_its_hold_would_be_swept():
    result = planned(mission([gate(60, 20, 24)], Fly(GOAL), Hold(seconds=15)))
    hold = result.summary["steps"][1]
    assert 24 < hold["start_s"] == hold["end_s"] - 15 < 30


def test_take_off_and_landing_wait():
    def overhead(until):
        times = [until - 6, until - 5.9, until, until + 0.1]
        return Moving(Sphere(1), times, [(0, 9, 5), (0, 0, 5), (0, 0, 5), (0, 9, 5)])

    steps = Takeoff(10), Hold(until=20), Land()
    result = planned(mission([overhead(6), overhead(26)], *steps, drones=4, at=np.zeros(3)))
    assert [step["waited_s"] > 0 for step in result.summary["steps"]] == [True, False, True]


def test_a_spin_and_a_change_of_shape_wait():
    line = shape_offsets("line", 3, 8.0)
    (x, y, _), post = line[-1], Cylinder((0, 0, 0), 0.5, 25)
    beside = Moving(post, [10, 11], [(-y, x, 0), (-4 * y, 4 * x, 0)])
    start = replace(mission([beside]), offsets=line)
    for step in (Spin(180), Form(line[:, [1, 0, 2]] * (-1, 1, 1))):
        assert planned(replace(start, steps=(step,))).summary["waited_s"] > 3


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            Hold(seconds=30),
            r"step 1 \(hold\): drone_1 hits a moving obstacle at 2\d\.\d+ s.*Shorten",
        ),
        (Fly(GOAL), r"step 1 \(fly\): drone_1 hits a moving obstacle at .*nor wait safely"),
    ],
)
def test_a_step_that_cannot_be_saved_names_the_drone_the_obstacle_and_the_time(step, message):
    with pytest.raises(NoFlightError, match=message):
        skeinway.plan(mission([ball((0, 60, 0, 10), (40, -40, 0, 10))], step, bounds=CORRIDOR))


def test_two_shows_cross():
    other = skeinway.plan(
        mission([], Fly(np.array([30, 25, 10.0])), drones=16, at=np.array([30, -25, 10.0]))
    )
    result = planned(mission([OtherShow(other.flight)], Fly(GOAL), drones=16))
    assert result.verdict.min_clearance_m >= LIMITS.separation


def loaded(folder, moving, **world):
    document = {"world": world | {"moving": moving}, "fleet": {"at": [0, 0, 10]}}
    (folder / "mission.json").write_text(
        json.dumps(document | {"steps": [{"hold": {"seconds": 9}}]})
    )
    return skeinway.load_mission(folder / "mission.json")


def track(*times):
    return [{"time": time, "at": [10 * time, 20, 0]} for time in times]


def test_a_mission_file_places_each_shape_on_its_track(tmp_path):
    shapes = {
        "sphere": ({"radius": 2}, 18),
        "box": ({"size": [2, 6, 4]}, 17),
        "cylinder": ({"radius": 4, "height": 3}, 16),
        "prism": ({"outline": [[0, -5], [2, 0], [-2, 0]], "height": 3}, 15),
    }
    for kind, (sizes, gap) in shapes.items():
        world = loaded(tmp_path, [{kind: sizes | {"track": track(0, 4)}}]).world
        assert world.moving_distances([[30, 0, 0]], [3]) == pytest.approx(gap)


def test_a_mission_file_reads_degrees_and_another_show(tmp_path):
    origin = {"lat": 0, "lon": 0}
    other = skeinway.plan(loaded(tmp_path, [], origin={"lat": 0.001, "lon": 0}))
    other.save(tmp_path / "other", report=False)
    points = [{"time": time, "at": {"lat": 0, "lon": 0.001, "alt": 5}} for time in (0, 1)]
    moving = [{"show": "other/flight.skyc"}, {"sphere": {"radius": 0, "track": points}}]
    world = loaded(tmp_path, moving, origin=origin).world
    assert world.moving_distances([[[0, 110.57, 10], [111.32, 0, 5]]], [0]).max() < 0.02
    with pytest.raises(InputError, match=r"moving obstacle 1 \(flight.skyc\) has a place on Earth"):
        loaded(tmp_path, moving[:1])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"sphere": {"radius": 1, "track": track(0, 5, 3)}}, r"1 \(a sphere\) must rise.*point 3"),
        ({"sphere": {"radius": 1, "track": track(0, 5), "repeat": True}}, "end where it begins"),
        ({"sphere": {"radius": 1, "track": track(0)}}, "at least 2"),
        ({"box": {"size": [1, 2], "track": track(0, 1)}}, r"\[east, north, up\]"),
        ({"sfere": {}}, "Did you mean 'sphere'"),
        ({"show": "absent.skyc"}, "In moving obstacle 1: .*absent.skyc"),
    ],
)
def test_a_faulty_entry_is_refused(tmp_path, entry, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, [entry])


def test_the_example_needs_its_moving_obstacles_heeded():
    example = skeinway.load_mission(Path(__file__).parents[2] / "examples" / "moving.yaml")
    still = skeinway.plan(replace(example, world=example.world.still))
    assert not skeinway.check(still.flight, example.world, example.limits).verified
    assert skeinway.plan(example).launchable
