"""Clearance from the ground, and the heights that the verdict gives."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import skeinway
from skeinway import Box, Flight, Limits, Terrain, World
from skeinway.core.curves import Curve
from skeinway.world.ground.steep_ground import TOLERANCE
from tests import naive


def line(start, end):
    controls = np.linspace(start, end, 4)[None].astype(float)
    return Flight.from_curves([Curve(np.array([0.0, 100.0]), controls)])


def ramp(slope):
    return Terrain([[-200 * slope, 200 * slope]], [[400, 0, -200], [0, 400, 0]])


def broken(verdict):
    return {(each.kind, each.obstacle) for each in verdict.violations}


@pytest.mark.parametrize("seed", range(6))
def test_the_distance_to_steep_ground_is_that_to_its_sampled_surface(seed):
    terrain, random = naive.random_terrain(seed, 40, 10, 40), np.random.default_rng(seed)
    steep = World(bounds=[(-9, -9, 0), (9, 9, 99)], terrain=terrain).steep_ground(0.0)
    places = np.stack(np.meshgrid(*[np.linspace(-22, 22, 880)] * 2), axis=-1).reshape(-1, 2)
    surface = KDTree(np.column_stack([places, naive.ground(terrain, places)]))
    points = random.uniform((-8, -8, 1), (8, 8, 6), (40, 3))
    points[:, 2] += naive.ground(terrain, points)
    found, sampled = steep.distances(points, 99), surface.query(points)[0]
    assert (found <= sampled + 1e-9).all()
    assert (found >= sampled - TOLERANCE - 0.02).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_least_clearance_of_a_curve_is_that_of_its_nearest_point(seed):
    terrain, random = naive.random_terrain(seed, rise=90), np.random.default_rng(seed)
    controls = random.uniform((-90, -90, 0), (90, 90, 9), (1, 4, 3))
    controls[..., 2] += terrain.ground.highest
    flight, world = (
        Flight.from_curves([Curve(np.array([0.0, 9]), controls)]),
        World(terrain=terrain),
    )
    points = flight.positions(np.linspace(0, 9, 3000))[:, 0]
    least = world.steep_ground().distances(points, 999).min()
    assert skeinway.check(flight, world).min_clearance_m == pytest.approx(least, abs=0.003)


@pytest.mark.parametrize(
    ("start", "end", "gap"),
    [
        ((-0.5, -90, 30), (-0.5, 90, 30), 0.5),
        ((-1.9, 0, 0), (-1.9, 0, 30), 1.9),
        ((-0.6, -9, 60.8), (-0.6, 9, 60.8), 1.0),
        ((-2.1, -90, 30), (-2.1, 90, 30), 2.1),
    ],
    ids=["along the wall", "a take-off", "over the rim", "clear"],
)
def test_a_cliff_is_an_obstacle(start, end, gap):
    cliff = Terrain([[0.0, 0.0, 60.0, 60.0]], [[0.001, 0, -0.001], [0, 9, 0]])
    verdict = skeinway.check(line(start, end), World(terrain=cliff))
    assert verdict.min_clearance_m == pytest.approx(gap, abs=0.002)
    assert broken(verdict) == ({("clearance", "steep ground")} if gap < 2 else set())


def test_a_wide_clearance_is_kept_from_a_gentle_slope_but_allows_a_take_off():
    world, limits = World(terrain=ramp(0.4)), Limits(clearance=10)
    along = line((0, -50, 3), (0, 50, 3))
    assert skeinway.check(along, world).verified
    assert broken(skeinway.check(along, world, limits)) == {("clearance", "steep ground")}
    assert skeinway.check(line((0, 0, 0.001), (0, 0, 20)), world, limits).verified


def test_a_terrain_has_a_clearance_of_its_own():
    world = World(terrain=ramp(1.0), ground_clearance=9)
    (violation,) = skeinway.check(line((0, -50, 10), (0, 50, 10)), world).violations
    assert (violation.limit, violation.worst) == (9, pytest.approx(10 / 2**0.5))


@pytest.mark.parametrize(("step", "is_verified"), [(0.5, True), (1.5, False)])
def test_a_kerb_is_no_cliff(step, is_verified):
    terrain = Terrain([[0.0] * 9 + [step] * 9], [[0.25, 0, -2], [0, 1, 0]])
    take_off = line((-1, 0, 0.001), (-1, 0, 9))
    assert skeinway.check(take_off, World(terrain=terrain)).verified == is_verified


def test_unknown_land_is_kept_clear_of_but_gives_no_least_clearance():
    edge = Box((5, -99, 0), (9, 99, 99), "the edge", is_unknown=True)
    world = World([edge, Box((-30, -9, 0), (-20, 9, 99))])
    assert skeinway.check(line((0, 0, 9), (0, 5, 9)), world).min_clearance_m == 20
    assert broken(skeinway.check(line((4, 0, 9), (4, 5, 9)), world)) == {("clearance", "the edge")}


@pytest.mark.parametrize("min_altitude", [0, 2.5])
def test_the_verdict_gives_the_least_height_of_sideways_flight(min_altitude):
    limits = Limits(min_altitude=min_altitude)
    for world, least in ((World(), 20), (World(terrain=ramp(0.1)), 15)):
        verdict = skeinway.check(line((0, 0, 20), (50, 0, 20)), world, limits)
        assert verdict.min_altitude_m == pytest.approx(least, abs=1e-3)
        assert skeinway.check(line((0, 0, 1), (0, 0, 9)), world, limits).min_altitude_m is None
