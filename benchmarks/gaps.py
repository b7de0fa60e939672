"""Fly crowds through gaps and windows, and compare the time with the lone flight and the queue.

python -m benchmarks.gaps [--vehicle ideal]

The lone flight is that of the drone with the longest way to its own slot. The queue is the time in
which all pass at full speed, a separation apart, in as many lanes as a square lattice fits.
"""

import argparse
import time

import numpy as np

import skeinway
from skeinway import Box, Fly, Limits, Mission, World

LIMITS = Limits(ceiling=60)
CASES = (
    (30, 5.0, 5.0),
    (100, 5.0, 5.0),
    (300, 6.0, 6.0),
    (300, 5.0, None),
    (400, 11.0, 11.0),
    (900, 20.0, 14.0),
    (900, 12.0, None),
    (2000, 12.0, None),
)
"""The drones, and the opening's width and height. With no height it is open to the ceiling."""


def walled(width, height):
    half, top = width / 2, LIMITS.ceiling
    boxes = [Box((-1, -150, 0), (1, -half, top)), Box((-1, half, 0), (1, 150, top))]
    if height:
        boxes.append(Box((-1, -half, 0), (1, half, 20 - height / 2)))
        boxes.append(Box((-1, -half, 20 + height / 2), (1, half, top)))
    return World(boxes, bounds=[[-260, -150, 0], [260, 150, top]])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vehicle", default="ideal")
    vehicle = parser.parse_args().vehicle
    for drones, width, height in CASES:
        side, world = int(np.ceil(np.sqrt(drones))), walled(width, height)
        grid = np.stack(np.divmod(np.arange(drones), side), axis=1) - (side - 1) / 2
        offsets = np.column_stack([4.5 * grid, np.zeros(drones)])
        at = np.array([-25 - offsets[:, 0].max(), 0, 20])
        to = at * (-1, 1, 1)

        def fly(at, offsets, to, world=world):
            return skeinway.plan(Mission(world, LIMITS, at, offsets, (Fly(to),), vehicle=vehicle))

        lone = fly(at + offsets[0], [(0, 0, 0)], to + offsets[0]).flight.duration
        began = time.perf_counter()
        result = fly(at, offsets, to)
        seconds, duration = time.perf_counter() - began, result.flight.duration
        tall = height - 2 * LIMITS.clearance if height else LIMITS.ceiling - LIMITS.min_altitude
        lanes = np.prod(np.array([width - 2 * LIMITS.clearance, tall]) // LIMITS.separation + 1)
        queue = (np.ceil(drones / lanes) - 1) * LIMITS.separation / LIMITS.speed
        print(
            f"{drones:,} drones, {width:g} x {height or LIMITS.ceiling:g} m, {lanes:.0f} lanes: "
            f"{duration:.1f} s by {result.summary['steps'][0]['method']}, which is "
            f"{duration / (lone + queue):.2f} times {lone:.1f} + {queue:.1f} s. "
            f"Planned in {seconds:.1f} s.",
            flush=True,
        )


if __name__ == "__main__":
    main()
