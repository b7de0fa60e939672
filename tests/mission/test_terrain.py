from dataclasses import replace

import numpy as np
import pytest

import skeinway
from skeinway import Box, Cylinder, Flight, Fly, Land, Limits, Mission, Takeoff, World
from skeinway.core.curves import Curve
from tests import naive

BOUNDS = [(-90, -90, -100), (90, 90, np.inf)]
LIMITS = Limits(ceiling=30, min_altitude=4, endurance=600)
SQUARE = np.array([(x, y, 0.0) for x in (-1.6, 0, 1.6) for y in (-1.6, 0, 1.6)])


def over(terrain, x, y, altitude):
    return np.array([x, y, terrain.under([x, y]) + altitude])


def altitudes(terrain, positions):
    points = positions.reshape(-1, 3)
    return (points[:, 2] - naive.ground(terrain, points)).reshape(positions.shape[:-1])


def sampled(flight):
    return flight.positions(np.arange(0, flight.duration + 0.02, 0.02))


@pytest.mark.parametrize("planner", ["search", "learned"])
@pytest.mark.parametrize("seed", range(3))
def test_a_route_follows_the_ground_from_one_limit_to_the_other(seed, planner):
    terrain = naive.random_terrain(seed, rise=60)
    start, goal = over(terrain, -80, -70, 4), over(terrain, 75, 80, 20)
    world = World([], BOUNDS, terrain=terrain)
    route = skeinway.find_route(world, start, goal, planner=planner, min_altitude=4, ceiling=20)
    heights = altitudes(terrain, naive.along(route.points, 2000))
    assert route.points[[0, -1]].tolist() == [start.tolist(), goal.tolist()]
    assert heights.min() == pytest.approx(4)
    assert heights.max() == pytest.approx(20)


@pytest.mark.parametrize("keep_shape", [None, False])
def test_a_fleet_takes_off_from_a_slope_crosses_the_hills_and_lands(keep_shape):
    terrain = naive.random_terrain(4, rise=40)
    world = World([Cylinder((0, 0, -50), 6, 200)], BOUNDS, terrain=terrain)
    steps = (Takeoff(4), Fly(over(terrain, 60, 60, 12), keep_shape), Land())
    result = skeinway.plan(Mission(world, LIMITS, np.array([-60.0, -60, 0]), SQUARE, steps))
    positions = sampled(result.flight)
    heights = altitudes(terrain, positions)
    sideways = np.linalg.norm(np.diff(positions[..., :2], axis=0), axis=-1) > 1e-5
    assert result.launchable
    assert np.abs(heights[[0, -1]]).max() < 1e-3
    assert heights.min() >= 0
    assert heights[1:][sideways].min() >= 4
    assert heights.max() == pytest.approx(result.verdict.max_altitude_m, abs=0.01)
    assert result.verdict.max_aloft_s < result.flight.duration + 1e-6


def test_one_drone_flies_from_the_minimum_altitude_to_the_ceiling():
    terrain = naive.random_terrain(5)
    start, goal = over(terrain, -60, 0, 4), over(terrain, 60, 9, 30)
    world = World([], BOUNDS, terrain=terrain)
    result = skeinway.plan(
        Mission(world, LIMITS, start, np.zeros((1, 3)), (Fly(goal),), vehicle="ideal")
    )
    assert sampled(result.flight)[[0, -1], 0] == pytest.approx(np.array([start, goal]), abs=1e-4)


def test_an_open_top_leaves_room_to_cross_a_ridge_at_the_minimum_altitude():
    ridge = skeinway.Terrain([[0, 0, 60, 0, 0]], [[40, 0, -80], [0, 40, 0]])
    world, start, goal = World([], BOUNDS, terrain=ridge), (-80, 0, 35), (80, 0, 35)
    route = skeinway.find_route(world, start, goal, planner="search", min_altitude=30)
    mission = Mission(
        world, Limits(min_altitude=30), np.array(start), SQUARE[4:5], (Fly(np.array(goal)),)
    )
    assert route.points[:, 2].max() >= 90
    assert sampled(skeinway.plan(replace(mission, planner="search")).flight)[..., 2].max() >= 90


@pytest.mark.parametrize("planner", ["search", "astar"])
@pytest.mark.parametrize(("top", "is_proven"), [(27.95, False), (33, True)])
def test_a_way_just_under_the_ceiling_is_not_proved_away(top, is_proven, planner):
    furrows = skeinway.Terrain(np.tile([[0.0], [0.3]], (46, 2)), [[180, 0, -90], [0, 2, -90]])
    world = World([Box((-1, -99, -9), (1, 99, top))], BOUNDS, terrain=furrows)
    with pytest.raises(skeinway.NoRouteError) as refusal:
        skeinway.find_route(world, (-20, 0, 9), (20, 0, 9), planner=planner, ceiling=29.9)
    assert refusal.value.proven == is_proven


@pytest.mark.parametrize("seed", range(20))
def test_the_check_finds_the_true_extremes_of_altitude(seed):
    terrain, random = naive.random_terrain(seed), np.random.default_rng(seed)
    controls = random.uniform((-120, -120, -10), (120, 120, 45), (1, 4, 3))
    flight = Flight.from_curves([Curve(np.array([0.0, 400.0]), controls)])
    verdict = skeinway.check(flight, World(terrain=terrain), LIMITS)
    heights = altitudes(terrain, sampled(flight))
    worst = {each.kind: each.worst for each in reversed(verdict.violations)}
    assert verdict.max_altitude_m == pytest.approx(heights.max(), abs=0.01)
    assert ("ceiling" in worst) == (heights.max() > 30)
    assert ("ground" in worst) == (heights.min() < 0)
    assert worst.get("min_altitude", 4) == pytest.approx(min(heights.min(), 4), abs=0.01)


def test_the_pad_rule_counts_from_the_ground_under_each_drone():
    terrain = skeinway.Terrain([[50.0, 50.0, -50.0, -50.0]], [[100, 0, 0], [0, 100, 0]])

    def kinds(x, z):
        pair = [Curve(np.array([0.0, 1]), np.full((1, 4, 3), (x, y, z), float)) for y in (0, 1.5)]
        verdict = skeinway.check(Flight.from_curves(pair), World(terrain=terrain))
        return [each.kind for each in verdict.violations]

    assert kinds(50, 51) == kinds(250, -49) == []
    assert kinds(50, 53) == kinds(250, 1) == ["separation"]


def test_an_audience_gets_more_room_than_a_wall():
    crowd = Cylinder((0, 0, 0), 5, np.inf, "the audience", clearance=20)
    fence = Box((-60, -70, 0), (60, -26, 200), "the fence", clearance=0)
    world = World([crowd, fence], [(-60, -70, 0), (60, 20, 50)])
    start, steps = np.array([-50.0, 0, 10]), (Fly(np.array([50.0, 0, 10])),)
    flight = skeinway.plan(Mission(world, Limits(), start, np.zeros((1, 3)), steps)).flight
    assert 20 <= naive.clearance([crowd], sampled(flight)) < 21
    wider = World([Cylinder((0, 0, 0), 5, np.inf, "the audience", clearance=22), fence])
    (violation,) = skeinway.check(flight, wider).violations
    assert (violation.limit, violation.obstacle) == (22, "the audience")
    with pytest.raises(
        skeinway.InputError, match="15 m from the audience, within the clearance of 20"
    ):
        skeinway.find_route(world, (-20, 0, 10), start)
