import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.shapes.flat_layouts import SHAPES, shape_offsets
from skeinway.trajectory.layering import layers
from tests import naive


@given(st.sampled_from(list(SHAPES)), st.integers(2, 60))
def test_a_shape_is_flat_centred_and_spaced(shape, count):
    offsets = shape_offsets(shape, count, 4.0)
    assert offsets.shape == (count, 3)
    assert offsets.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert not offsets[:, 2].any()
    assert naive.separation(offsets[None]) == pytest.approx(4)


def test_a_triangle_has_rows_of_one_two_and_three():
    rows = np.unique(shape_offsets("triangle", 6, 4.0)[:, 1].round(6), return_counts=True)[1]
    assert rows.tolist() == [3, 2, 1]


@given(st.integers(0, 10**6), st.integers(2, 80))
def test_spacing_matches_the_reference(seed, count):
    points = np.random.default_rng(seed).uniform(0, 10, (count, 3))
    least, first, second = closest_pair(points)
    assert least == pytest.approx(naive.separation(points[None]))
    assert least == pytest.approx(np.linalg.norm(points[first] - points[second]))
    assert naive.separation((points + np.outer(layers(points, 3.0), (0, 0, 99)))[None]) >= 3
