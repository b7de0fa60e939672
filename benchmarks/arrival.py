"""Count the missions that verify and arrive: seeded forests, four traps, and random shows.

python -m benchmarks.arrival [--forests 100] [--drones 6 100] [--shows 200 --city MAP.geojson]
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import skeinway
from benchmarks import scenes
from benchmarks.random_shows import random_show


def arrives(mission, vehicle):
    try:
        flight = skeinway.plan(replace(mission, vehicle=vehicle), planner="learned").flight
    except skeinway.SkeinwayError as error:
        print(f"  {error}")
        return False
    slots = final_slots(mission)
    ends = flight.positions([flight.duration])[0]
    return np.linalg.norm(ends[:, None] - slots, axis=2).min(axis=0).max() < 1e-3


def final_slots(mission):
    at, offsets = mission.at, mission.offsets
    for step in mission.steps:
        at, offsets = (
            getattr(step, "to", getattr(step, "at", at)),
            getattr(step, "offsets", offsets),
        )
    return mission.at + mission.offsets if isinstance(step, skeinway.Land) else at + offsets


def report(name, missions, vehicle):
    started = time.perf_counter()
    count = sum(arrives(mission, vehicle) for mission in missions)
    seconds = (time.perf_counter() - started) / len(missions)
    print(f"{name}: {count} of {len(missions)} verify and arrive, {seconds:.2f} s each")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forests", type=int, default=100)
    parser.add_argument("--drones", type=int, nargs="*", default=[6, 100])
    parser.add_argument("--shows", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="The seed of the first show.")
    parser.add_argument("--city", help="A map for a third of the shows.")
    parser.add_argument("--vehicle", default="ideal")
    arguments = parser.parse_args()
    vehicle = arguments.vehicle
    arrives(scenes.narrow_gap(6), vehicle)  # Loads the kernels.
    for drones in arguments.drones:
        forests = [scenes.forest(seed, drones) for seed in range(arguments.forests)]
        report(f"{drones} drones, forests", forests, vehicle)
        for scene in scenes.TRAPS:
            report(f"{drones} drones, {scene.__name__}", [scene(drones)], vehicle)
    if arguments.shows:
        city = arguments.city and skeinway.load_world(arguments.city)
        seeds = range(arguments.first, arguments.first + arguments.shows)
        report("random shows", [random_show(seed, city) for seed in seeds], vehicle)


if __name__ == "__main__":
    main()
