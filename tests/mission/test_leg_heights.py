"""Over a terrain, a leg stays as high as its lower end wherever a route allows."""

import numpy as np
import pytest

import skeinway
from skeinway import Box, Fly, Form, Limits, Mission, Terrain, World
from tests import naive

RIDGE = Terrain([[0, 0, 25, 0, 0]], [[50, 0, -100], [0, 50, 0]])
BOUNDS = [(-120, -40, 0), (120, 40, np.inf)]
ONE = np.zeros((1, 3))
FOUR = np.array([(x, y, 0.0) for x in (-3, 3) for y in (-3, 3)])


def least_height(world, offsets, step, start=(-90, 0, 30), planner="search"):
    mission = Mission(world, Limits(), start, offsets, (step,), planner=planner)
    result = skeinway.plan(mission)
    points = result.flight.positions(np.linspace(0, result.flight.duration, 4000)).reshape(-1, 3)
    least = (points[:, 2] - naive.ground(world.terrain, points)).min()
    assert result.verdict.min_altitude_m == pytest.approx(least, abs=0.3)
    return least


@pytest.mark.parametrize(
    ("offsets", "step"),
    [
        (ONE, Fly((90, 0, 40))),
        (FOUR, Fly((90, 0, 40))),
        (FOUR, Fly((90, 0, 40), keep_shape=True)),
        (FOUR, Fly((90, 0, 40), keep_shape=False)),
        (FOUR, Form(2 * FOUR, (90, 0, 40))),
    ],
)
def test_a_leg_rises_with_the_ridge(offsets, step):
    assert 29.7 <= least_height(World([], BOUNDS, terrain=RIDGE), offsets, step) <= 30.001


@pytest.mark.parametrize("planner", ["search", "astar", "learned", "rrt"])
def test_a_route_rises_with_the_ridge(planner):
    world = World([], BOUNDS, terrain=RIDGE)
    route = skeinway.find_route(world, (-90, 0, 30), (90, 0, 40), planner=planner)
    assert RIDGE.altitudes(naive.along(route.points, 2000)).min() >= 29.7


def test_a_leg_sinks_where_it_must_but_not_to_the_minimum_altitude():
    world = World([Box((-5, -99, 47), (5, 99, 999), "a lid")], BOUNDS, terrain=RIDGE)
    assert 12 < least_height(world, ONE, Fly((90, 0, 40))) < 21


def test_a_leg_at_the_ceiling_keeps_room_to_follow_the_ground():
    world = World([], BOUNDS, terrain=RIDGE)
    assert least_height(world, ONE, Fly((90, 0, 118)), (-90, 0, 118)) >= 109.9
