import numpy as np
import pytest

from skeinway.core.polylines import path_length, slope_limited, subdivided, turning_per_metre

CORNER = np.array([[0, 0, 0], [8, 0, 0], [8, 0, 8.0]])


def test_length_is_the_sum_of_the_segments():
    assert path_length(np.array([[0, 0, 0], [3, 4, 0], [3, 4, 12.0]])) == 17


def test_smoothness_is_the_turning_over_the_length():
    assert turning_per_metre(CORNER) == pytest.approx(90 / 16)
    assert turning_per_metre(CORNER[:2]) == pytest.approx(0)


def test_subdividing_keeps_the_corners():
    fine = subdivided(CORNER, 3)
    assert len(fine) == 7
    assert (fine[::3] == CORNER).all()


def test_slope_limiting_lowers_both_sides_of_a_dip():
    limited = slope_limited(np.array([9, 9, 1, 9, 2.5]), np.array([0, 2, 4, 6, 8.0]))
    assert limited.tolist() == [5, 3, 1, 3, 2.5]
