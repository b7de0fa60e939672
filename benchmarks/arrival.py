"""Count the formations that verify and arrive, in seeded forests and in four traps.

python -m benchmarks.arrival [--forests 100] [--drones 6 100]
"""

import argparse
import time

import numpy as np

import skeinway
from benchmarks import scenes


def arrives(mission):
    try:
        flight = skeinway.plan(mission, planner="learned").flight
    except skeinway.NoFlightError as error:
        print(f"  {error}")
        return False
    slots = mission.steps[-1].to + mission.offsets
    ends = flight.positions([flight.duration])[0]
    return np.linalg.norm(ends[:, None] - slots, axis=2).min(axis=0).max() < 1e-3


def report(name, missions):
    started = time.perf_counter()
    count = sum(map(arrives, missions))
    seconds = (time.perf_counter() - started) / len(missions)
    print(f"{name}: {count} of {len(missions)} verify and arrive, {seconds:.2f} s each")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forests", type=int, default=100)
    parser.add_argument("--drones", type=int, nargs="+", default=[6, 100])
    arguments = parser.parse_args()
    arrives(scenes.narrow_gap(6))  # Loads the kernels.
    for drones in arguments.drones:
        forests = [scenes.forest(seed, drones) for seed in range(arguments.forests)]
        report(f"{drones} drones, forests", forests)
        for scene in scenes.TRAPS:
            report(f"{drones} drones, {scene.__name__}", [scene(drones)])


if __name__ == "__main__":
    main()
