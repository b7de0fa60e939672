"""The multi-drone planner, against distances that are worked out for every pair and tick."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway import Box, Cylinder, Limits, World
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.goals import plan_fleet
from skeinway.fleet.mapf.problem import Problem
from skeinway.fleet.mapf.s_curves import Changes, sample_path, time_path

BOX = np.array([[-60.0, -60.0, 0.0], [60.0, 60.0, 40.0]])
PACE = Pace.of(Limits(ascent=3, acceleration_z=2))
POLES = [Cylinder((x, y, 0), 1.5, 40) for x in (-12, 0, 12) for y in (-15, -5, 5, 15)]
DRIFT = 0.01


def problem_in(world, starts, goals, downwash=1.0):
    space = world.airspace(1.0, 0.0, 40.0, BOX, 0.0, 0.0).space
    return Problem(space, PACE, np.array([starts, goals], float), 3.0, downwash)


def assert_keeps_pace(track):
    assert PACE.seconds_at_top_speed(np.diff(track, axis=0)).max() <= TICK * (1 + 1e-6)
    assert PACE.shares_of_acceleration(np.diff(track, 2, axis=0)).max() <= TICK**2 * (1 + 1e-6)
    rested = np.pad(track, ((1, 1), (0, 0)), mode="edge")
    assert np.linalg.norm(np.diff(rested, 3, axis=0), axis=1).max() <= 1.001 * PACE.jerk * TICK**3


def finely(tracks):
    """(instant, drone, 3), at four instants a tick."""
    times = np.arange(0, max(map(len, tracks)), 0.25)
    each = [[np.interp(times, range(len(own)), axis) for axis in own.T] for own in tracks]
    return np.transpose(each, (2, 0, 1))


def assert_safe(problem, world, tracks):
    places = finely(tracks)
    np.testing.assert_allclose(places[[0, -1]], problem.ends, atol=1e-9)
    squashed = places / (1, 1, problem.downwash)
    for drone in range(1, len(tracks)):
        gaps = np.linalg.norm(squashed[:, :drone] - squashed[:, [drone]], axis=2)
        assert gaps.min() >= problem.separation - 1e-9
    assert world.distances(places.reshape(-1, 3)).min() >= 1.0 - 1e-6
    for track in tracks:
        assert_keeps_pace(track)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(2, 9), st.sampled_from([0.05, 1.0, 15.0]))
def test_a_polyline_is_flown_within_the_pace(seed, points, size):
    path = np.cumsum(np.random.default_rng(seed).normal(0, size, (points, 3)), axis=0)
    problem, changes = problem_in(World([]), path[:1], path[-1:]), Changes.empty()
    seconds = time_path(problem, path, changes)
    track = np.empty((int(seconds / TICK) + 2, 3))
    sample_path(PACE, path, changes, seconds, track)
    assert_keeps_pace(np.pad(track, ((1, 1), (0, 0)), mode="edge"))
    assert (path.min(axis=0) - 1e-9 <= track).all()
    assert (track <= path.max(axis=0) + 1e-9).all()


def test_a_straight_flight_takes_the_least_time_and_one_ramp():
    path = np.array([[0.0, 0, 10], [80, 0, 10]])
    seconds = time_path(problem_in(World([]), path[:1], path[1:]), path, Changes.empty())
    assert seconds == pytest.approx(80 / 8 + 8 / 4 + PACE.acceleration / PACE.jerk)


def grid(count, at):
    rows, columns = np.divmod(np.arange(count), 8)
    return np.column_stack([4.0 * rows, 4.0 * columns - 14, 0 * rows]) + at


@pytest.mark.parametrize(("drones", "downwash"), [(2, 1.0), (12, 2.0), (48, 1.0), (48, 1.5)])
def test_shuffled_drones_cross_a_forest_both_ways(drones, downwash):
    world, half = World(POLES), drones // 2
    starts = np.vstack([grid(half, (-40, 0, 15)), grid(half, (30, 0, 15))])
    goals = starts[np.random.default_rng(drones).permutation(drones)]
    problem = problem_in(world, starts, goals, downwash)
    plan = plan_fleet(problem, DRIFT)
    assert plan.method == "prioritised"
    assert_safe(problem, world, plan.tracks)
    assert all(map(np.array_equal, plan.tracks, plan_fleet(problem, DRIFT).tracks))


def test_a_drone_that_is_at_its_goal_makes_way_in_a_window():
    walls = [((-1, -60, 0), (1, -1.5, 40)), ((-1, 1.5, 0), (1, 60, 40))]
    walls += [((-1, -2, 0), (1, 2, 13.5)), ((-1, -2, 16.5), (1, 2, 40))]
    world = World([Box(*corners) for corners in walls])
    problem = problem_in(world, [(0, 0, 15), (-20, 0, 15)], [(0, 0, 15), (20, 0, 15)])
    tracks = plan_fleet(problem, DRIFT).tracks
    assert_safe(problem, world, tracks)
    assert np.ptp(tracks[0], axis=0).max() > 1
