"""Race the matching of drones to slots against lapjv, which finds the optimum.

python -m benchmarks.matching [--drones 5000] [--pairs grid:sphere ...] [--no-peer]

lapjv's time depends on how the clouds are presented, though the optimum does not. So it gets them
centred, with and without scaling to one radius, and its better time counts. Building its cost
matrix is timed apart.
"""

import argparse
import multiprocessing
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from skeinway.fleet.assignment.matching import match
from skeinway.mission.schema.shapes import ShapeSection, layout_for

SPACING = 5.0
PATIENCE = 75
PAIRS = ["grid:sphere", "sphere:text", "grid:wall", "cloud:far", "text:helix", "cube:sphere"]


def points_of(name, count, seed):
    if name in ("cloud", "far"):
        cloud = np.random.default_rng(seed).uniform(0, SPACING * count ** (1 / 3), (count, 3))
        return cloud + np.array([300.0 if name == "far" else 0.0, 0, 0])
    keys = {"text": {"text": "HELLO"}, "wall": {"shape": "grid"}}.get(name, {"shape": name})
    return layout_for(ShapeSection(**keys), Path(), count, SPACING, upright=name != "grid").offsets


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, time.process_time() - cpu, time.perf_counter() - wall


def peak_megabytes(points, slots):
    tracemalloc.start()
    match(points, slots)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def worst_pair(points, slots):
    """The least (p_i - p_j).(g_i - g_j) of all pairs. The spacing guarantee needs 0."""
    return min(
        np.einsum("ij,ij->i", points[:index] - points[index], slots[:index] - slots[index]).min()
        for index in range(1, len(points))
    )


def run_lapjv(points, slots):
    from lapjv import lapjv

    costs, building, _ = timed(lambda: cdist(points, slots, "sqeuclidean").astype(np.float32))
    (best, *_), cpu, wall = timed(lapjv, costs)
    return cpu, wall, building, best


def against_lapjv(points, slots, chosen, our_cpu):
    runs, patience = [], PATIENCE
    for clouds in (points / points.std(), slots / slots.std()), (points, slots):
        # In a child, because on some clouds it runs for minutes.
        with multiprocessing.Pool(1) as pool, suppress(multiprocessing.TimeoutError):
            runs.append(pool.apply_async(run_lapjv, clouds).get(patience))
            patience = 1.5 * runs[0][1] + 2
    if not runs:
        return f"lapjv did not finish in {PATIENCE} s"
    cpu, wall, building, best = min(runs, key=lambda run: run[0])
    excess = ((points - slots[chosen]) ** 2).sum() / ((points - slots[best]) ** 2).sum() - 1
    return (
        f"lapjv {cpu:.2f} s CPU, {wall:.2f} s wall, {cpu / our_cpu:.1f} times ours, and"
        f" {building:.2f} s for its matrix; our centred cost {excess:+.3%}"
    )


def race(pair, count, with_peer):
    points, slots = (points_of(name, count, seed) for seed, name in enumerate(pair.split(":")))
    chosen, cpu, wall = timed(match, points, slots)
    peak = peak_megabytes(points, slots)
    line = (
        f"{pair} {count}: {cpu:.3f} s CPU, {wall:.3f} s wall,"
        f" {peak:.1f} MB, worst pair {worst_pair(points, slots[chosen]):.1e} m2"
    )
    if with_peer:
        points, slots = points - points.mean(axis=0), slots - slots.mean(axis=0)
        line += "; " + against_lapjv(points, slots, chosen, cpu)
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drones", type=int, nargs="+", default=[5000])
    parser.add_argument("--pairs", nargs="+", default=PAIRS)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    match(points_of("cloud", 500, 0), points_of("cloud", 500, 1))  # Loads the kernels.
    for count in arguments.drones:
        for pair in arguments.pairs:
            race(pair, count, not arguments.no_peer)


if __name__ == "__main__":
    main()
