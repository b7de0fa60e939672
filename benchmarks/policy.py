"""How often a policy arrives unaided in worlds that it has never seen, and by how long a route.

    python -m benchmarks.policy [--sets clutter,walls] [--queries 2000] [--weights FILE] [--jobs N]
                                [--validation] [--yardstick met-moves|met-obstacles]

Starts and goals are drawn evenly from a lattice's largest connected region. A route's length is
that of its raw moves, relative to the lattice optimum that A* finds with the whole map known. Its
95% interval counts worlds as the samples, because the queries in a hard world are hard together.
Choose between candidates with --validation, which draws other worlds and queries.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.replanning import YARDSTICKS, replan
from skeinway.formats.training.weights import read_weights
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.mdp.tasks import Purpose, random_queries
from skeinway.mission.load import load_mission
from skeinway.policies.store import SHIPPED
from skeinway.search.astar import astar
from skeinway.world.lattice import Lattice
from skeinway.world.obstacles import Box
from skeinway.world.random_worlds import KINDS, random_scene
from skeinway.world.world import World

QUERIES_A_WORLD = 10
STANDARD_SIZE = (47, 47, 23)
"""48 x 48 x 24 lattice points."""
RANDOM_SETS = {kind: (kind, None) for kind in KINDS} | {
    "clutter": ("clutter", STANDARD_SIZE),
    "walls": ("walls", STANDARD_SIZE),
    "flat": ("walls", (47, 47, 0.5)),
    "tall": ("clutter", (47, 47, 99)),
}
"""The kind and the size of each set's worlds. None is the range of sizes used in training."""
CITY_SETS = {
    "manhattan": ("manhattan", 4),
    "manhattan-2m": ("manhattan", 2),
    "san-francisco": ("san-francisco", 4),
}
"""The city and the lattice step, in metres."""
SETS = [*RANDOM_SETS, *CITY_SETS]


@cache
def city_space(city, data):
    """A real city's free space from 2.5 to 40 m."""
    if city == "manhattan":
        world, clearance = load_mission(data / "missions/manhattan.yaml").world, 3.1
    else:
        rows = np.loadtxt(data / "data/maps/boxes/colliders.csv", delimiter=",", skiprows=2)
        lower, upper = rows[:, :3] - rows[:, 3:], rows[:, :3] + rows[:, 3:]
        world, clearance = World(map(Box, lower, upper), [lower.min(0), upper.max(0)]), 5.0
    return world.airspace(clearance, min_altitude=2.5, ceiling=40)


def route_length(cells):
    return np.linalg.norm(np.diff(cells, axis=0), axis=1).sum()


def fly_world(name, options, number):
    """A row for each query in one world: the world, arrived, relative length, moves, seconds."""
    seed = [Purpose.BENCHMARK, SETS.index(name), number]
    rng = np.random.default_rng([*seed, 1] if options.validation else seed)
    if name in CITY_SETS:
        city, step = CITY_SETS[name]
        lattice = city_space(city, options.data).lattice(step)
    else:
        kind, size = RANDOM_SETS[name]
        scene = random_scene(kind, rng, size)
        lattice = scene.lattice()
    policy, rows = read_weights(options.weights).policy, []
    for start, goal in zip(*random_queries(lattice, QUERIES_A_WORLD, rng), strict=True):
        # A new lattice, so that the time includes all the geometry that a route needs.
        unexplored = Lattice(lattice.space, lattice.step)
        began = time.thread_time()
        if options.yardstick:
            cells, arrived = replan(YARDSTICKS[options.yardstick](scene), unexplored, start, goal)
        else:
            cells, arrived = roll_out(policy, unexplored, start, goal)
        seconds = time.thread_time() - began
        ratio = route_length(cells) / route_length(astar(lattice, start, goal))
        rows.append((number, arrived, ratio, len(cells) - 1, seconds))
    return rows


def table_row(name, rows):
    worlds, arrived, ratios, moves, seconds = np.array(rows).T
    worlds, ratios = worlds[arrived > 0].astype(int), ratios[arrived > 0]
    error = 1.96 * np.linalg.norm(np.bincount(worlds, ratios - ratios.mean())) / len(ratios)
    return (
        f"| {name} | {len(rows):,} | {arrived.mean():.2%} | {ratios.mean():.3f} ± {error:.3f} | "
        f"{np.median(ratios):.3f} | {np.quantile(ratios, 0.95):.2f} | {moves.mean():.0f} | "
        f"{1e3 * np.median(seconds / moves):.3f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", default=",".join(SETS), help="default: %(default)s")
    parser.add_argument("--queries", type=int, default=2000, help="in each set")
    parser.add_argument("--weights", type=Path, default=SHIPPED)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--validation", action="store_true", help="other worlds and queries")
    parser.add_argument("--yardstick", choices=YARDSTICKS, help="fly this instead of the policy")
    options = parser.parse_args()
    names = options.sets.split(",")
    if unknown := set(names) - set(SETS):
        parser.error(f"unknown sets: {', '.join(sorted(unknown))}")
    if options.yardstick and set(names) & set(CITY_SETS):
        parser.error("a yardstick flies only random worlds: name them with --sets")
    print(
        "| Set | Queries | Arrival | Mean length | Median | 95th percentile | Moves | ms a move |"
    )
    print("|---" * 8 + "|", flush=True)
    worlds = range(-(-options.queries // QUERIES_A_WORLD))
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in names:
            if name in CITY_SETS and not options.data.is_dir():
                print(f"| {name} | skipped: no maps in {options.data} |")
                continue
            results = pool.map(partial(fly_world, name, options), worlds)
            print(table_row(name, [row for rows in results for row in rows]), flush=True)


if __name__ == "__main__":
    main()
