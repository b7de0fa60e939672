import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from skeinway import Box, Cylinder, World, find_route
from skeinway.core.motion import TICK, Pace
from skeinway.core.polylines import path_length, turning_angles
from skeinway.routing.shortening import with_room
from skeinway.trajectory.corner_blending import blend_corners
from skeinway.trajectory.time_parameterisation import time_parameterise
from tests import naive

BOUNDS = [(-8, -8, -8), (28, 28, 28)]
START, GOAL = (-7, -7, 3), (27, 26, 17)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5, 1.5]), st.sampled_from([0.1, 3.0]))
def test_no_stage_gives_up_clearance_or_moves_an_end(seed, clearance, room):
    obstacles = naive.random_obstacles(seed, 14)
    world = World(obstacles, BOUNDS)
    assume(world.distances([START, GOAL]).min() > clearance)
    raw, taut = (
        find_route(world, START, GOAL, clearance=clearance, planner="astar", refine=refine).points
        for refine in (False, True)
    )
    space = world.airspace(clearance).space
    roomy = with_room(space, taut, room)
    for points, samples in (
        (raw, 20),
        (taut, 200),
        (roomy, 200),
        (blend_corners(space, roomy, room), 9),
    ):
        assert naive.clearance(obstacles, naive.along(points, samples)) > max(clearance - 1e-6, 0)
        assert points[[0, -1]].tolist() == [list(START), list(GOAL)]
    assert path_length(taut) <= path_length(raw)


def test_a_route_round_a_cylinder_is_nearly_the_two_tangents_and_an_arc():
    world = World([Cylinder((10, 10, -8), 4, 36)], BOUNDS)
    route = find_route(world, (0, 10, 0), (20, 10, 9), clearance=1, planner="search")
    optimum = np.hypot(2 * np.sqrt(75) + 5 * np.pi / 3, 9)
    assert optimum <= route.length <= 1.003 * optimum


def test_a_corner_is_rounded_where_there_is_room_and_kept_where_there_is_none():
    corner = np.array([[0, 11, 0], [11, 11, 0], [11, 0, 0.0]])
    world = World([Box((0, 0, -8), (10, 10, 28))], BOUNDS)
    assert (
        np.degrees(turning_angles(blend_corners(world.airspace(0.2).space, corner, 1.0)).max()) < 1
    )
    tight = World([Cylinder((11, 11, -1.5), 9, 0.5)], BOUNDS).airspace(1.0).space
    assert blend_corners(tight, corner, 1.0).tolist() == corner.tolist()


def test_a_run_of_a_rounding_error_needs_no_timing():
    ends = np.array([[5.0, 0, 0], [np.nextafter(5.0, 6), 0, 0]])
    assert (time_parameterise(ends, Pace(8.0, 2.0, 4.0)) == ends[[0, 0, 1, 1]]).all()


def test_a_straight_run_takes_the_least_time():
    track = time_parameterise(np.array([[0, 0, 0], [96, 0, 0.0]]), Pace(8.0, 2.0, 4.0))
    assert (len(track) - 3) * TICK == pytest.approx(96 / 8 + 8 / 4, abs=TICK)


@given(st.integers(0, 10**6), st.sampled_from([0.01, 1.0, 50.0]))
def test_timing_keeps_the_pace_on_any_polyline(seed, size):
    random = np.random.default_rng(seed)
    points, pace = random.uniform(0, size, (5, 3)), Pace(*random.uniform(0.5, 10, 3))
    track = time_parameterise(points, pace)
    velocities = np.diff(track, axis=0) / TICK
    assert np.hypot(*velocities.T[:2]).max() <= pace.speed + 1e-6
    assert np.abs(velocities[:, 2]).max() <= pace.climb + 1e-6
    assert (
        np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / TICK <= pace.acceleration + 1e-6
    )
    assert (track[[0, 1, -2, -1]] == points[[0, 0, -1, -1]]).all()
