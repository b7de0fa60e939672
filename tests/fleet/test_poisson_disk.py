import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.shapes.poisson_disk import farthest_points, thin_points, widest_packing


@given(st.integers(0, 10**6), st.floats(0.05, 8))
def test_sifting_matches_the_reference(seed, distance):
    points = np.random.default_rng(seed).normal(0, 3, (150, 3))
    near, kept = cdist(points, points) < distance, []
    for index in range(len(points)):
        if not near[index, kept].any():
            kept.append(index)
    assert thin_points(points, distance).tolist() == kept


@pytest.mark.parametrize("guess", [1e-3, 1.0, 1e3])
def test_the_search_finds_the_widest_pitch_from_any_guess(guess):
    line = shape_offsets("line", 1001, 0.1)
    chosen = widest_packing(lambda distance: thin_points(line, distance), 21, guess, 0.0)
    assert len(chosen) == 21
    assert pdist(line[chosen]).min() > 4.75


def test_the_search_stops_at_the_least_pitch():
    line = shape_offsets("line", 1001, 0.1)
    assert len(widest_packing(lambda distance: thin_points(line, distance), 21, 30.0, 10.0)) == 11


@pytest.mark.parametrize("count", [40, 200, 360, 400])
def test_thinning_leaves_every_quarter_its_share(count):
    grid = shape_offsets("grid", 400, 1.0)
    kept = grid[farthest_points(grid, count)]
    assert len(kept) == count
    assert np.histogram2d(kept[:, 0], kept[:, 1], 2)[0] == pytest.approx(count / 4, rel=0.2)
