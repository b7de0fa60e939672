"""Plan drones with random goals of their own over a city, and check the flight.

python -m benchmarks.city_goals MAP.geojson [--drones 1000 10000] [--vehicle ideal]

The map must cover 1,400 by 800 m. Starts and goals are drawn from its free space up to 120 m.
The lone flight is the longest of those that `plan` gives each of the ten farthest drones by itself.
"""

import argparse
import resource
import time

import numpy as np
from scipy.spatial import KDTree

import skeinway
from skeinway import Fly, Limits, Mission

BOUNDS = np.array([[-700.0, -400.0, 0.0], [700.0, 400.0, 120.0]])
INSET, SPACING, CLEARANCE = 5.0, 4.5, 3.0


def free_points(world, count, random):
    points = random.uniform(BOUNDS[0] + INSET, BOUNDS[1] - INSET, (3 * count + 100, 3))
    points = points[world.distances(points) > CLEARANCE]
    close = KDTree(points).query_pairs(SPACING, output_type="ndarray")
    return np.delete(points, close[:, 1], axis=0)[:count]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("--drones", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--vehicle", default="ideal")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    world, limits = skeinway.load_world(options.map, bounds=BOUNDS), Limits()

    def plan(starts, goals):
        steps = (Fly(goals=goals),)
        return skeinway.plan(
            Mission(world, limits, (0, 0, 0), starts, steps, vehicle=options.vehicle)
        )

    def alone(start, goal):
        mission = Mission(world, limits, start, [(0, 0, 0)], (Fly(goal),), vehicle=options.vehicle)
        return skeinway.plan(mission, planner="search").flight.duration

    for drones in (50, *options.drones):  # The first loads the kernels.
        random = np.random.default_rng([options.seed, drones])
        starts, goals = (free_points(world, drones, random) for _ in range(2))
        began = time.perf_counter()
        result = plan(starts, goals)
        seconds, duration = time.perf_counter() - began, result.flight.duration
        missed = np.abs(result.flight.positions([duration])[0] - goals).max()
        farthest = np.argsort(np.linalg.norm((goals - starts)[:, :2], axis=1))[-10:]
        lone = max(alone(starts[drone], goals[drone]) for drone in farthest)
        print(
            f"{drones:,} drones: planned and verified in {seconds:.1f} s, with a peak of "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB. They fly "
            f"{duration:.1f} s, {duration / lone:.2f} times the lone flight, and end within "
            f"{missed:.2f} m of their goals.",
            flush=True,
        )


if __name__ == "__main__":
    main()
