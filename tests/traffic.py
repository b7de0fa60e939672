"""Random moving obstacles, and distances to them by plain interpolation."""

from functools import lru_cache

import numpy as np
from shapely import Polygon

from skeinway import Box, Cylinder, Moving, OtherShow, Prism, Sphere, World
from skeinway.world.dynamic.arrays import pieces_placed, positions_at
from skeinway.world.geometry.convex_pieces import gathered, indexed

ELL = Polygon([(0, 0), (4, 0), (4, 1), (1, 1), (1, 3), (0, 3)])
SHAPES = Sphere(2.0), Box((-1, -2, 0), (1, 2, 3)), Cylinder((0, 0, 0), 1.5, 4), Prism(ELL, 0, 2)


def random_moving(rng, shape, **options):
    points, repeat = rng.uniform(0, 40, (5, 3)), bool(rng.integers(2))
    if repeat:
        points[-1] = points[0]
    times = rng.uniform(-10, 10) + np.cumsum(rng.uniform(2, 12, 5))
    return Moving(shape, times, points, repeat=repeat, **options)


def frozen(world, time):
    """A world's moving obstacles as the still solids that they are at a time."""
    parts = []
    for _, movers in world.traffic:
        (places,) = positions_at(movers, np.array([time]))
        parts.append(pieces_placed(movers, np.arange(len(places)), places))
    return indexed(gathered(parts))


@lru_cache(32)
def _alone(obstacle):
    return World([obstacle.shape])


def naive_distances(obstacle, points, times):
    """From points, (time, n, 3), to one moving obstacle."""
    if isinstance(obstacle, OtherShow):
        drones = obstacle.flight.positions(times - obstacle.start)
        return np.linalg.norm(points[:, :, None] - drones[:, None], axis=-1).min(axis=-1)
    first, lap = obstacle.times[0], np.ptp(obstacle.times)
    if obstacle.repeat:
        times = np.where(times > first, first + (times - first) % lap, times)
    shifts = np.column_stack([np.interp(times, obstacle.times, x) for x in obstacle.points.T])
    local, shape = points - shifts[:, None], obstacle.shape
    if isinstance(shape, Sphere):
        return np.maximum(np.linalg.norm(local - shape.centre, axis=-1) - shape.radius, 0.0)
    return _alone(obstacle).distances(local)
