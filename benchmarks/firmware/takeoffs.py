"""Hold the take-off and landing times that libskybrush finds in our shows to the planned curves.

    python -m benchmarks.firmware.takeoffs PATH/libskybrush.so [--drones 10000] [--seed 0]

Each seeded mission has a vehicle and limits of its own. Its pads lie up to 4 km from the first, so
that the uploads use every unit, and some are close, so that drones rise in layers. Every drone is
tried at each take-off height from 0.5 to 5 m in steps of 0.1 m, and at ten others.

A time is right if, within 0.03 s of it, the curve passes that height in the right direction, to
within one unit and the centimetre to which the firmware cuts the height.
"""

import argparse
from pathlib import Path

import numpy as np

import skeinway
from benchmarks.firmware.libskybrush import Libskybrush
from benchmarks.firmware.skyb import skyb
from skeinway.core.flights.flight import Location

FLEET, SLACK_S = 100, 0.03
UNIT_BYTE = 13


def random_mission(random):
    climb = random.uniform(0.5, 5)
    limits = skeinway.Limits(
        climb=climb,
        acceleration=random.uniform(0.5, 6),
        min_altitude=random.uniform(0.5, 5),
        separation=random.uniform(2, 5),
    )
    reach = random.choice([30, 130, 1000, 4150, 4150, 4150])
    # Pairs of pads along one axis. Rounding takes up to 0.5 m of the room between two.
    along = np.linspace(0, reach, FLEET // 2)
    along[1:] -= random.uniform(0, 0.9 * along[1], FLEET // 2 - 1) * (reach > 1000)
    across = np.arange(FLEET // 2) % 8 * 10.0 if reach < 1000 else np.zeros(FLEET // 2)
    pads = np.column_stack([along, across, np.zeros(FLEET // 2)])
    pads = np.vstack([pads, pads + np.array([0, random.uniform(1.6, 5), 0])])
    origin = Location(random.uniform(-60, 60), random.uniform(-180, 180))
    steps = (
        skeinway.Takeoff(random.uniform(6, 30)),
        skeinway.Hold(seconds=random.uniform(1, 20)),
        skeinway.Land(pads="here"),
    )
    vehicle = str(random.choice(["ideal", "ideal", "show-drone", "arducopter"]))
    world = skeinway.World(origin=origin if random.random() < 0.5 else None)
    return skeinway.Mission(world, limits, np.zeros(3), pads, steps, vehicle=vehicle)


def wrong_times(flight, drone, heights, times, unit):
    """For each take-off height, whether the take-off is wrong, and whether the landing is."""
    faults = []
    for column, direction in enumerate((1, -1)):
        found = np.nan_to_num(times[:, column], nan=-1.0)
        before, after = (flight.sample(drone, found + side)[:, 2] for side in (-SLACK_S, SLACK_S))
        low, high = np.minimum(before, after), np.maximum(before, after)
        is_near = (low - unit - 0.01 <= heights) & (heights <= high + unit + 0.01)
        faults.append(~(is_near & (direction * (after - before) > 0)))
    return np.array(faults)


def measure(library, drones, seed):
    random = np.random.default_rng(seed)
    tried, units, wrong, failing = 0, set(), np.zeros(2, int), 0
    planned = refused = 0
    while planned < drones // FLEET:
        try:
            result = skeinway.plan(random_mission(random))
        except skeinway.NoFlightError:
            refused += 1
            continue
        planned += 1
        for drone in range(FLEET):
            heights = np.append(np.arange(5, 51) / 10, random.integers(50, 501, 10) / 100)
            data = skyb(result.archives[0], drone)
            times = np.array(library.times(data, heights.tolist()))
            faults = wrong_times(result.flight, drone, heights, times, data[UNIT_BYTE] / 1000)
            tried, wrong, failing = (
                tried + len(heights),
                wrong + faults.sum(1),
                failing + faults.any(),
            )
            units.add(data[UNIT_BYTE])
    return (
        f"{drones // FLEET * FLEET:,} drones in {len(units)} units from {min(units)} to "
        f"{max(units)} mm, at {tried:,} take-off heights in all: {wrong[0]:,} wrong take-offs and "
        f"{wrong[1]:,} wrong landings, of {failing:,} drones. {refused} further missions "
        "were refused."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--drones", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(measure(Libskybrush(arguments.library), arguments.drones, arguments.seed))


if __name__ == "__main__":
    main()
