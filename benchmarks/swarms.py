"""Fly the scenarios of LSC-DR (Park, Jang and Kim 2022): ten drones, each with its own goal.

python -m benchmarks.swarms FOLDER [--only forest_10 dense_1] [--vehicle ideal]

The folder holds NAME.json, with the bounds, starts and goals, and NAME.csv, with a box a row. Each
is flown held to one plane, as LSC-DR flies it, and free in height. Our limits bind the length of a
vector and theirs each axis, so ours are stricter. Planning includes the check.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import skeinway
from skeinway import Box, Fly, Limits, Mission, World

LIMITS = Limits(
    clearance=0.15, separation=0.3, downwash=2, speed=1, climb=1, acceleration=2, min_altitude=0
)
PLANE = 0.95, 1.05
LOGGED = {"forest_10": 15.8, "dense_1": 51.2}
"""Seconds of flight in LSC-DR's own logs."""
ARRIVED = 0.01


def read_scenario(file, is_plane):
    """The world, the starts and the goals."""
    scenario = json.loads(file.read_text())
    bounds = np.reshape(scenario["world"][0]["dimension"], (2, 3)).astype(float)
    if is_plane:
        bounds[:, 2] = PLANE
    rows = np.loadtxt(file.with_suffix(".csv"), delimiter=",", ndmin=2)
    boxes = [Box(row[:3] - row[3:] / 2, row[:3] + row[3:] / 2) for row in rows]
    ends = (
        np.array([agent[end] for agent in scenario["agents"]], float) for end in ("start", "goal")
    )
    return World(boxes, bounds), *ends


def flight_time(world, starts, goals, vehicle):
    """Seconds, or NaN if the drones do not arrive."""
    steps = (Fly(goals=goals),)
    mission = Mission(world, LIMITS, starts[0], starts - starts[0], steps, vehicle=vehicle)
    try:
        flight = skeinway.plan(mission).flight
    except skeinway.SkeinwayError as error:
        print(f"  {error}")
        return np.nan
    miss = np.linalg.norm(flight.positions([flight.duration])[0] - goals, axis=1).max()
    return flight.duration if miss <= ARRIVED else np.nan


def measure(file, is_plane, vehicle):
    """The flight's seconds, those of the slowest drone alone, and the CPU seconds of planning."""
    world, starts, goals = read_scenario(file, is_plane)
    started = time.process_time()
    seconds = flight_time(world, starts, goals, vehicle)
    planning = time.process_time() - started
    lone = np.max(
        [flight_time(world, starts[[i]], goals[[i]], vehicle) for i in range(len(starts))]
    )
    logged = f" (LSC-DR: {LOGGED[file.stem]} s)" if is_plane and file.stem in LOGGED else ""
    print(
        f"{file.stem}: {seconds:.1f} s{logged}, {seconds / lone:.2f} times the slowest lone flight,"
        f" planned in {planning:.2f} s",
        flush=True,
    )
    return seconds, lone, planning


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", help="The names of some scenarios.")
    parser.add_argument("--vehicle", default="ideal")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.json"))
    files = [file for file in files if file.stem in (arguments.only or [file.stem])]
    if not files:
        parser.error(f"'{arguments.folder}' holds no such scenario.")
    flight_time(*read_scenario(files[0], True), arguments.vehicle)  # Loads the kernels.
    for name, is_plane in ("Held to one plane", True), ("Free in height", False):
        print(name)
        seconds, lone, planning = np.transpose(
            [measure(file, is_plane, arguments.vehicle) for file in files]
        )
        print(
            f"{name}: {np.isfinite(seconds).sum()} of {len(files)} arrive, in a mean of"
            f" {np.nanmean(seconds):.1f} s and {np.nanmean(seconds / lone):.2f} times the slowest"
            f" lone flight. Planning takes {np.median(planning):.2f} s,"
            f" at most {planning.max():.2f} s."
        )


if __name__ == "__main__":
    main()
