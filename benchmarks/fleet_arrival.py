"""Count the fleets that verify and arrive, in missions that are built so that a flight exists.

python -m benchmarks.fleet_arrival [--missions 500] [--city MAP.geojson] [--failures FOLDER]

The missions are those of benchmarks/fleet_missions.py. A map must cover 1,400 by 800 m.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial import KDTree

import skeinway
from benchmarks.fleet_missions import fleet_mission

ARRIVED = 0.01
"""Metres from the goal."""


def outcome(file, goals, is_free):
    """Whether the mission's drones arrive, and the flight's time or what went wrong."""
    try:
        flight = skeinway.plan(file).flight
    except skeinway.SkeinwayError as error:
        return False, str(error)
    ends = flight.positions([flight.duration])[0]
    misses = KDTree(ends).query(goals)[0] if is_free else np.linalg.norm(ends - goals, axis=1)
    if misses.max() > ARRIVED:
        return False, f"goal {misses.argmax()} is missed by {misses.max():.2f} m"
    return True, f"flown in {flight.duration:.0f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--missions", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="The seed of the first mission.")
    parser.add_argument("--most", type=int, default=2000, help="Cut larger fleets down to this.")
    parser.add_argument("--city", type=Path, help="A map for a third of the missions.")
    parser.add_argument("--vehicle", default="ideal")
    parser.add_argument("--failures", type=Path, help="A folder for the missions that fail.")
    arguments = parser.parse_args()
    city, tried, arrived = arguments.city and arguments.city.resolve(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "mission.yaml")
        for seed in range(arguments.first, arguments.first + arguments.missions):
            name, mission, goals = fleet_mission(seed, city, arguments.most)
            mission["vehicle"] = arguments.vehicle
            file.write_text(yaml.safe_dump(mission, default_flow_style=None, sort_keys=False))
            started = time.process_time()
            arrives, text = outcome(file, goals, "to" in mission["steps"][0]["fly"])
            seconds, kind = time.process_time() - started, name.split(",")[0]
            print(
                f"{seed} {name}, {seconds:.1f} s CPU: {'' if arrives else 'FAILED: '}{text}",
                flush=True,
            )
            tried[kind] += 1
            arrived[kind] += arrives
            if arguments.failures and not arrives:
                arguments.failures.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, arguments.failures / f"{kind}_{seed}_{arguments.vehicle}.yaml")
    for kind in sorted(tried):
        print(f"{kind}: {arrived[kind]} of {tried[kind]}")
    print(f"{arrived.total()} of {tried.total()} verify and arrive")


if __name__ == "__main__":
    main()
