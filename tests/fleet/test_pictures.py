import numpy as np
import pytest
from scipy.spatial import KDTree

from skeinway.shapes.base import SizeLimits
from skeinway.shapes.raster import Bitmap
from skeinway.shapes.skeleton import centre_lines

ROWS, COLUMNS = np.indices((401, 401)) - 200
RADII = np.hypot(ROWS, COLUMNS)


def spread(ink, count):
    points = Bitmap(ink).spread(count, SizeLimits(1.0)).points[:, :2]
    assert len(points) == count
    return points


def test_few_dots_trace_the_middle_of_a_ring_evenly():
    points = spread(abs(RADII - 180) < 15, 24)
    assert np.hypot(*points.T) == pytest.approx(180, abs=3)
    gaps = KDTree(points).query(points, 3)[0][:, 1:]
    assert gaps.max() < 1.1 * gaps.min()


def test_few_dots_mark_the_ends_and_the_corner_of_an_ell():
    points = spread((COLUMNS < -180) | (ROWS > 180), 9)
    steps = np.round(points / np.ptp(points, axis=0) * 4 + 2).astype(int)
    assert {*map(tuple, steps)} == {(0, up) for up in range(5)} | {(along, 0) for along in range(5)}


@pytest.mark.parametrize("count", [60, 700, 5000])
def test_many_dots_fill_the_ink_and_leave_its_hole(count):
    ink = (RADII < 200) & (np.maximum(abs(ROWS), abs(COLUMNS)) > 40)
    tree = KDTree(points := spread(ink, count))
    pitch = tree.query(points, 2)[0][:, 1].min()
    assert np.hypot(*points.T).max() < 203
    assert abs(points).max(axis=1).min() > 37
    assert tree.query(np.column_stack([COLUMNS[ink], ROWS[ink]])[::7])[0].max() < 1.3 * pitch


def test_a_blot_among_strokes_keeps_its_outline():
    points = spread((RADII < 80) | (abs(COLUMNS) > 190), 60)
    blot = points[abs(points[:, 0]) < 150]
    assert len(blot) > 15
    assert np.hypot(*blot.T) == pytest.approx(80, abs=8)


def test_centre_lines_meet_at_a_crossing_and_keep_a_spot():
    ink = np.zeros((61, 61), bool)
    ink[27:34] = ink[:, 27:34] = ink[4:9, 4:9] = True
    ends = [{tuple(line[0]), tuple(line[-1])} for line in centre_lines(ink, 5.0)]
    assert sum((30, 30) in pair for pair in ends) == 4
    assert ends[4:] == [{(6, 6)}]


@pytest.mark.parametrize("count", [1, 2, 9, 500])
@pytest.mark.parametrize("ink", [RADII < 1, ROWS == 0, (ROWS % 50 == 0) & (COLUMNS % 50 == 0)])
def test_specks_and_hairlines_give_distinct_dots(ink, count):
    points = Bitmap(ink).spread(count, SizeLimits(1.0)).points
    assert 1 <= len(np.unique(points, axis=0)) == len(points) <= count
