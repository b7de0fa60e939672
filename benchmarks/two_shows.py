"""Time a fleet that has to get past another show, of 10,000 drones by default.

    python -m benchmarks.two_shows [--others 10000] [--drones 1000]

The other show is a level sheet that flies north at the fleet's height, waving up and down.
"""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np

import skeinway
from skeinway.core.curves import hermite_curve
from skeinway.shapes.flat_layouts import shape_offsets

SPACING, HEIGHT = 4.0, 40.0


def sheet(count, seconds=300):
    offsets, knots = shape_offsets("grid", count, SPACING), np.arange(0.0, seconds + 1, 5)
    curves = []
    for x, y, _ in offsets:
        phases = knots / 4 + x / 30
        points = np.column_stack([x + 0 * knots, y + 2 * knots, HEIGHT + 3 * np.sin(phases)])
        velocities = np.column_stack([0 * knots, 2 + 0 * knots, 0.75 * np.cos(phases)])
        curves.append(hermite_curve(knots, points, velocities))
    return skeinway.Flight.from_curves(curves)


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def measure(others, drones):
    flight, offsets = sheet(others), shape_offsets("grid", drones, SPACING)
    start = np.array([flight.controls[..., 0].min() - offsets[:, 0].max() - 20, 0, HEIGHT])
    steps = (skeinway.Fly(start * (-1, 1, 1)),)
    world = skeinway.World(moving=[skeinway.OtherShow(flight)])
    mission = skeinway.Mission(
        world, skeinway.Limits(), start, offsets, steps, planner="search", vehicle="ideal"
    )
    indexing = timed(lambda: world.traffic)[1]
    result, planning = timed(lambda: skeinway.plan(mission))
    checking = timed(lambda: skeinway.check(result.flight, world))[1]
    still = skeinway.plan(replace(mission, world=world.still))
    verdict, refusing = timed(lambda: skeinway.check(still.flight, world))
    return (
        f"{drones:,} drones past {others:,} ({len(flight.spans):,} pieces), in seconds of CPU: "
        f"index {indexing:.1f}, plan {planning:.1f}, check {checking:.1f}, check of the plan that "
        f"ignores them {refusing:.1f} ({len(verdict.violations)} violations listed). The flight "
        f"lasts {result.flight.duration:.0f} s for {still.flight.duration:.0f} s."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=10_000)
    parser.add_argument("--drones", type=int, default=1000)
    arguments = parser.parse_args()
    measure(400, 9)  # This compiles or loads the kernels.
    print(measure(arguments.others, arguments.drones))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
