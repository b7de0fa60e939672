import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway import World
from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.trajectory.synchronised import turned
from skeinway.world.geometry.distance import point_distances
from skeinway.world.inflation import space_for_footprint
from tests import naive


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(["line", "grid", "triangle"]), st.integers(1, 9))
def test_the_leader_is_as_far_from_a_grown_obstacle_as_the_formation_is_from_it(seed, shape, count):
    obstacles, random = naive.random_obstacles(seed, 3), np.random.default_rng(seed)
    offsets = turned(shape_offsets(shape, count, 1.0), seed % 3 * 0.4) + np.array([0.5, -1, 2])
    space = space_for_footprint(World(obstacles).airspace(1.0).space, offsets)
    leaders = random.uniform(-10, 30, (20, 3))
    hull = naive.along(naive.along(offsets[random.integers(count, size=60)], 4), 4)
    nearest = np.array([naive.clearance(obstacles, leader + hull) for leader in leaders])
    grown = point_distances(space.solids, leaders)
    assert (grown <= nearest + 1e-3).all()
    assert grown == pytest.approx(nearest, abs=0.8)
