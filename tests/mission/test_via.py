"""Flying through via points, and within a limit on jerk."""

import numpy as np
import pytest

import skeinway
from skeinway import (
    Box,
    Fly,
    InputError,
    Limits,
    Mission,
    Moving,
    Scanner,
    Sphere,
    Spin,
    World,
)
from skeinway.shapes.flat_layouts import shape_offsets

BOUNDS, WALL = [(-40, -60, 0), (140, 80, 50)], Box((30, -20, 0), (36, 20, 50))
START, GOAL = (0.0, 0, 20), (0.0, 50, 20)
VIA = np.array([(70.0, 0, 20), (100, 30, 30), (70, 50, 20)])


def mission(*steps, drones=1, world=None, limits=None, **keys):
    keys = {"planner": "search", "vehicle": "ideal"} | keys
    offsets = shape_offsets("grid", drones, 4.5)
    return Mission(
        world or World([WALL], BOUNDS), limits or Limits(), START, offsets, steps, **keys
    )


def passes(flight, points):
    """For each point: how near the fleet's centre comes, when, and how fast."""
    times = np.arange(0, flight.duration, 0.004)
    gaps = np.linalg.norm(flight.positions(times).mean(axis=1) - points[:, None], axis=2)
    when = times[gaps.argmin(axis=1)]
    return gaps.min(axis=1), when, np.linalg.norm(flight.velocities(when).mean(axis=1), axis=1)


@pytest.mark.parametrize("vehicle", ["ideal", "arducopter"])
@pytest.mark.parametrize(("drones", "planner"), [(1, "search"), (1, "astar"), (4, "search")])
def test_a_rigid_flight_passes_its_via_points_in_order_and_at_speed(drones, planner, vehicle):
    step = Fly(GOAL, keep_shape=True, via=VIA)
    result = skeinway.plan(mission(step, drones=drones, planner=planner, vehicle=vehicle))
    gaps, when, speeds = passes(result.flight, VIA)
    assert gaps.max() < 0.08
    assert (np.diff(when) > 0).all()
    assert speeds.min() > 2
    (leg,) = result.summary["legs"]
    assert leg["length_m"] > np.linalg.norm(np.diff([START, *VIA, GOAL], axis=0), axis=1).sum()


def test_points_may_repeat_and_the_way_may_turn_back():
    via = np.array([START, (0, 30, 20), (0, 30, 20), (0, -30, 20), GOAL])
    assert passes(skeinway.plan(mission(Fly(GOAL, via=via))).flight, via)[0].max() < 0.08


def test_a_via_point_in_a_corner_of_the_free_space_is_passed():
    via = np.array([(-40, -60, 50), (27.9, 0, 20)])
    assert passes(skeinway.plan(mission(Fly(GOAL, via=via))).flight, via)[0].max() < 0.08


def test_a_formation_that_faces_its_heading_ends_along_the_last_leg():
    step = Fly((0, 40, 20), face_heading=True, via=[(-25, 40, 20)])
    line = Mission(World(), Limits(), START, [(0, -4, 0), (0, 0, 0), (0, 4, 0)], (step,))
    ends = skeinway.plan(line).flight.positions(1e4)[0]
    assert np.ptp(ends, axis=0) == pytest.approx((8, 0, 0), abs=1e-3)


def test_via_points_that_cannot_be_flown_are_named():
    with pytest.raises(InputError, match=r"Via point 2 of step 1 \(fly\)"):
        skeinway.plan(mission(Fly(GOAL, via=[(9, 9, 9), (33, 0, 20)])))
    with pytest.raises(InputError, match="'via' does not work with 'sensing'"):
        skeinway.plan(mission(Fly(GOAL, via=VIA), sensing=Scanner()))
    with pytest.raises(InputError, match="via points must be rows of three"):
        Fly(GOAL, via=(1, 2, 3))


def test_a_mission_file_gives_via_points_and_the_jerk(tmp_path):
    (file := tmp_path / "mission.yaml").write_text(
        "limits: {jerk: 5}\nfleet: {at: [0, 0, 9]}\n"
        "steps: [{fly: {via: [[20, 0, 9], [20, 20, 12]], to: [0, 20, 9]}}]"
    )
    result = skeinway.plan(file, planner="search")
    assert passes(result.flight, np.array([(20, 0, 9), (20, 20, 12)]))[0].max() < 0.08
    assert result.flight.declared["jerk"] == 5
    assert 1 < result.summary["max_jerk_m_s3"] <= 5
    result.save(tmp_path / "out")
    assert "Top jerk" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("jerk", [None, 8, 1.5])
@pytest.mark.parametrize(("drones", "keep_shape"), [(1, None), (9, False)])
def test_routes_and_spins_are_calm_and_keep_a_limit_on_jerk(drones, keep_shape, jerk):
    steps = Fly((70, 0, 25), keep_shape), Fly((100, 0, 25)), Spin(90), Spin(20)
    result = skeinway.plan(mission(*steps, drones=drones, limits=Limits(jerk=jerk)))
    assert result.verdict.max_jerk_m_s3 <= (jerk or 15)


@pytest.mark.parametrize("jerk", [None, 8, 2])
def test_a_change_of_pace_among_moving_obstacles_keeps_the_jerk(jerk):
    """One ball sweeps the start, and the other bars the corridor further on."""
    balls = [
        Moving(Sphere(2), [0, 18], [(0, -30, 20), (0, 30, 20)]),
        Moving(Sphere(2), [25, 30], [(80, 0, 20), (80, 30, 20)]),
    ]
    world = World(bounds=[(-1, -1, 19), (121, 1, 21)], moving=balls)
    result = skeinway.plan(mission(Fly((120, 0, 20)), world=world, limits=Limits(jerk=jerk)))
    assert result.summary["waited_s"] > 5
    assert result.verdict.max_jerk_m_s3 <= (jerk or 12)


@pytest.mark.parametrize("flown", ["rigid", "followers", "sensed"])
@pytest.mark.parametrize(("ascent", "climb"), [(4, 1), (1, 4)])
def test_ascent_binds_only_a_climb_and_climb_only_a_descent(flown, ascent, climb):
    steps = (Fly((0, 0, z), keep_shape=flown != "followers") for z in (80, 20))
    limits = Limits(ascent=ascent, climb=climb, acceleration_xy=1.5)
    keys = {"sensing": Scanner()} if flown == "sensed" else {"drones": 4}
    world = World(bounds=[(-40, -40, 0), (40, 40, 100)])
    flight = skeinway.plan(mission(*steps, world=world, limits=limits, **keys)).flight
    rises = flight.velocities(np.arange(0, flight.duration, 0.1))[..., 2]
    assert (rises.max(), -rises.min()) == pytest.approx((ascent, climb), rel=0.2)


@pytest.mark.parametrize("flown", ["rigid", "followers", "sensed"])
def test_a_limit_on_vertical_acceleration_does_not_slow_a_level_flight(flown):
    def duration(**limits):
        step = Fly((0, 70, 20), keep_shape=flown != "followers")
        keys = {"sensing": Scanner()} if flown == "sensed" else {"drones": 4}
        return skeinway.plan(mission(step, limits=Limits(**limits), **keys)).flight.duration

    assert duration(acceleration_z=0.5, ascent=4) <= 1.03 * duration()


def test_a_flight_by_scans_keeps_a_limit_on_jerk():
    sensed = mission(Fly((70, 0, 20)), limits=Limits(jerk=16), sensing=Scanner())
    assert skeinway.plan(sensed).verdict.max_jerk_m_s3 <= 16
