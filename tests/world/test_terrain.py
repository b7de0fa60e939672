import numpy as np
import pytest

from skeinway import InputError, Terrain, World
from skeinway.world.geometry.distance import point_distances
from skeinway.world.inflation import space_for_footprint
from tests import naive

BOUNDS = [(-150, -150, -100), (150, 150, 200)]


def is_free(space, points):
    return point_distances(space.solids, points, 100.0) >= space.clearance


def scattered(terrain, seed, count=4000):
    points = np.random.default_rng(seed).uniform((-140, -140, -5), (140, 140, 50), (count, 3))
    altitudes = points[:, 2].copy()
    points[:, 2] += naive.ground(terrain, points)
    return points, altitudes


@pytest.mark.parametrize("seed", range(3))
def test_heights_are_bilinear_and_level_beyond_the_edges(seed):
    terrain = naive.random_terrain(seed)
    points, altitudes = scattered(terrain, seed)
    assert terrain.altitudes(points) == pytest.approx(altitudes, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("clearance", [0.0, 3.0])
def test_the_airspace_is_the_band_less_a_little(seed, clearance):
    terrain = naive.random_terrain(seed)
    space = World([], BOUNDS, terrain=terrain).airspace(clearance, 5.0, 40.0, margin=1e-3).space
    points, altitudes = scattered(terrain, seed)
    free = is_free(space, points)
    assert altitudes[free].min() >= 5
    assert altitudes[free].max() <= 40
    assert free[(altitudes > 5.6) & (altitudes < 38.8)].all()


def test_a_footprint_keeps_every_slot_in_the_band_and_loses_little():
    terrain, offsets = naive.random_terrain(0), np.array([(-6, 0, 0), (5, 4, 2.0), (0, -5, -1)])
    space = World([], BOUNDS, terrain=terrain).airspace(2.0, 5.0, 40.0).space
    points, altitudes = scattered(terrain, 1)
    free = is_free(space_for_footprint(space, offsets), points)
    slots = terrain.altitudes(points[free, None] + offsets)
    assert slots.min() >= 5
    assert slots.max() <= 40
    assert free[(altitudes > 18) & (altitudes < 25)].all()


def test_a_terrain_with_a_hole_is_refused():
    with pytest.raises(InputError, match="finite"):
        Terrain([[0, np.nan]], np.eye(2, 3))
