import numpy as np
import pytest

from skeinway import Box, Moving, Scanner, Sphere, World
from skeinway.core.motion import TICK
from skeinway.navigation.casting import Simulator
from skeinway.navigation.lidar.motion_estimation import MotionEstimator
from skeinway.navigation.lidar.range_image import empty_image, level_rays, look

SCANNERS = [Scanner(30), Scanner(30, 0.05, 0.1)]


def watched(world, scanner):
    """The returns after 2 s of flying east at 3 m/s, to (6, 0, 0)."""
    simulator = Simulator(scanner, world.solids, np.random.default_rng(0), world.traffic)
    watch, image = MotionEstimator(scanner, 2.5), empty_image(len(scanner.directions))
    for tick in range(17):
        at = 3 * tick * TICK, 0.0, 0.0
        readings = simulator.scan(at, tick * TICK)
        watch.take(at, readings)
    look(scanner, level_rays(scanner), readings, 1.0, image)
    return watch.returns(image, 30)


def ball(at, velocity):
    """It is at `at` after 2 s."""
    return Moving(Sphere(1.5), (0, 4), np.add(at, np.outer([-2, 2], velocity)))


@pytest.mark.parametrize("scanner", SCANNERS)
@pytest.mark.parametrize("velocity", [(-2, 0, 0), (0, -1.5, 0), (-1, 1, 1.5)])
def test_a_ball_is_given_its_velocity_and_a_wall_none(scanner, velocity):
    world = World([Box((-9, -8, -6), (30, -7, 6))], moving=[ball((14, 3, 0), velocity)])
    points, velocities = watched(world, scanner)
    is_wall = points[:, 1] < -5
    assert is_wall.sum() > 300
    assert velocities[is_wall].any(axis=1).mean() < 0.02
    assert np.median(velocities[~is_wall], axis=0) == pytest.approx(velocity, abs=0.5)


def test_two_balls_that_adjoin_keep_their_own_velocities():
    balls = [ball((12, 1.6, 0), (0, 0, 2)), ball((12, -1.6, 0), (0, 0, -2))]
    points, velocities = watched(World(moving=balls), SCANNERS[0])
    for side in 1, -1:
        assert np.median(velocities[side * points[:, 1] > 0, 2]) == pytest.approx(2 * side, abs=0.5)
