"""Moving obstacles against their tracks, interpolated, and their shapes as still obstacles."""

import numpy as np
import pytest

from skeinway import Flight, InputError, Moving, OtherShow, Sphere, World
from skeinway.core.curves import hermite_curve
from skeinway.world.geometry.distance import point_distances
from tests.traffic import SHAPES, frozen, naive_distances, random_moving


@pytest.mark.parametrize("seed", range(4))
def test_distances_are_those_of_the_shapes_where_they_stand(seed):
    rng = np.random.default_rng(seed)
    curves = [
        hermite_curve(np.arange(9.0) * 4, rng.uniform(0, 40, (9, 3)), rng.normal(0, 2, (9, 3)))
        for _ in range(15)
    ]
    moving = [random_moving(rng, shape) for shape in SHAPES * 2]
    moving.append(OtherShow(Flight.from_curves(curves), start=7.0))
    world = World(moving=moving)
    times, points = rng.uniform(-20, 150, 300), rng.uniform(0, 40, (300, 5, 3))
    expected = np.min([naive_distances(each, points, times) for each in moving], axis=0)
    assert world.moving_distances(points, times) == pytest.approx(expected, abs=1e-9)
    for index in range(5):
        gaps = point_distances(frozen(world, times[index]), points[index])
        assert gaps == pytest.approx(expected[index], abs=1e-9)


def test_nothing_moves_by_default():
    assert np.isinf(World().moving_distances([[0, 0, 0]], [0.0])).all()


@pytest.mark.parametrize(
    ("times", "repeat", "cause"),
    [([0, 5, 4], False, "point 3 is at 4 s"), ([0, 1, 2], True, "end where it begins")],
)
def test_a_faulty_track_is_refused(times, repeat, cause):
    with pytest.raises(InputError, match=cause):
        Moving(Sphere(1), times, [(0, 0, 0), (1, 0, 0), (2, 0, 0)], repeat=repeat)


def test_a_moving_obstacle_among_the_still_ones_is_refused():
    with pytest.raises(InputError, match="as `moving`"):
        World([Moving(Sphere(1), [0, 1], [(0, 0, 0), (1, 0, 0)])])
