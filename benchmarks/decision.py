"""How long the shipped policy takes over one move, part by part, on a small map and a large one.

    python -m benchmarks.decision [--queries 30]

Figures are microseconds of the thread's CPU time, as median / 99th percentile. Each route is flown
twice: the first flight also works out the legal moves of the cells that its rays reach.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.policy import STANDARD_SIZE, city_space
from skeinway.learning.course import random_queries
from skeinway.learning.glance import glance
from skeinway.learning.policy import roll_out
from skeinway.learning.process import advance, begin, has_arrived
from skeinway.learning.rays import ranges_at
from skeinway.mission.agents import shipped_policy
from skeinway.world.generate import random_scene
from skeinway.world.lattice import Lattice


def timed(function, *arguments):
    began = time.thread_time()
    return function(*arguments), 1e6 * (time.thread_time() - began)


def flight_times(policy, lattice, start, goal):
    """For each move: the rays, the features, those with the network, and the walker's update."""
    walker = begin(start.astype(np.int32), goal.astype(np.int32), policy.observer.memory)
    shape = np.array(lattice.shape, np.int32)
    while not has_arrived(walker) and walker.stalled < policy.design.patience:
        ranges, sensing = timed(ranges_at, lattice, walker.cell, policy.observer.rays)
        move, deciding = timed(policy.decide, walker, ranges, shape)
        _, looking = timed(glance, walker, ranges, shape)
        walker, updating = timed(advance, walker, move)
        yield sensing, looking, deciding, updating


def table_row(name, lattice, queries):
    policy, first, second = shipped_policy(), [], []
    starts, goals = random_queries(lattice, queries, np.random.default_rng(0))
    roll_out(policy, lattice, starts[0], goals[0])  # Loads the kernels.
    for query in zip(starts, goals, strict=True):
        unexplored = Lattice(lattice.space, lattice.step)
        first += flight_times(policy, unexplored, *query)
        second += flight_times(policy, unexplored, *query)
    rays, features, decision, update = np.array(second).T
    columns = features, decision - features, update, rays, rays + decision + update
    figures = [np.quantile(each, (0.5, 0.99)) for each in (*columns, np.array(first)[:, 0])]
    cells = " | ".join(f"{median:.0f} / {tail:.0f}" for median, tail in figures)
    return f"| {name} | {np.prod(lattice.shape):,} | {cells} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--queries", type=int, default=30, help="on each map")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared")
    options = parser.parse_args()
    print("| Map | Cells | Features | Network | Update | Rays | In all | Rays, first flight |")
    print("|---" * 8 + "|")
    clutter = random_scene("clutter", np.random.default_rng(0), STANDARD_SIZE).lattice()
    print(table_row("Clutter", clutter, options.queries), flush=True)
    if options.data.is_dir():
        manhattan = city_space("manhattan", options.data).lattice(2)
        print(table_row("Manhattan, 2 m", manhattan, options.queries))


if __name__ == "__main__":
    main()
