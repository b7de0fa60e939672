"""Time the report of a large show, and weigh it.

    python -m benchmarks.report [--drones N] [--seconds S] [--noisy] [-o FILE.html]

The show is a lattice that turns, rises and breathes beside a tower, with a piece every second and a
new colour for each drone every five. With --noisy, each drone also wanders at random and changes
colour twice a second, which is the worst case for the file's size.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import skeinway
from skeinway.core.curves import Curve
from skeinway.core.flights.lights import Lights
from skeinway.report.report_data import ReportData
from skeinway.report.view import write_view

SPACING = 6.0


def show(drones, seconds, noisy):
    random = np.random.default_rng(0)
    side = int(np.ceil(drones ** (1 / 3)))
    slots = (np.indices((side,) * 3).reshape(3, -1).T[:drones] - (side - 1) / 2) * SPACING
    knots = np.arange(-1.0, seconds + 2)
    shares = ((knots - 1) / (seconds - 2)).clip(0, 1)[:, None]
    times = seconds * (1 - np.cos(np.pi * shares)) / 2  # It starts and ends at rest.
    turned = (
        (slots[:, 0] + 1j * slots[:, 1]) * np.exp(0.04j * times) * (1.2 + np.sin(times / 9) / 8)
    )
    heights = slots[:, 2] + SPACING * side / 2 + 20 + 10 * np.sin(times / 20)
    points = np.stack([turned.real, turned.imag, heights], axis=2)
    points += noisy * random.uniform(-0.3, 0.3, points.shape)
    # The Bezier pieces of the cubic B-spline of those points.
    early, late = (2 * points[:-1] + points[1:]) / 3, (points[:-1] + 2 * points[1:]) / 3
    joints = (late[:-1] + early[1:]) / 2
    controls = np.stack([joints[:-1], early[1:-1], late[1:-1], joints[1:]], axis=2)
    flight = skeinway.Flight.from_curves(
        [Curve(knots[1:-1], controls[:, drone]) for drone in range(drones)]
    )
    keys = np.arange(0, seconds, 0.5 if noisy else 5.0)
    colours = random.integers(0, 256, (drones, len(keys), 3), np.uint8)
    return replace(flight, lights=tuple(Lights(keys, each) for each in colours))


def subject_of(drones, seconds, noisy=False):
    flight = show(drones, seconds, noisy)
    world = skeinway.World([skeinway.Cylinder((160, 0, 0), 15, 150)])
    verdict = skeinway.check(flight, world, skeinway.Limits(ceiling=200))
    return ReportData("benchmark", flight, verdict, world)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drones", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--noisy", action="store_true")
    parser.add_argument("-o", "--output", type=Path)
    arguments = parser.parse_args()
    subject = subject_of(arguments.drones, arguments.seconds, arguments.noisy)
    with tempfile.TemporaryDirectory() as scratch:
        write_view(subject_of(2, 5), Path(scratch, "warm.html"))  # This loads the kernels.
        path = arguments.output or Path(scratch, "report.html")
        wall, processor = time.perf_counter(), time.process_time()
        write_view(subject, path)
        print(
            f"{arguments.drones:,} drones over {arguments.seconds} s: "
            f"{time.perf_counter() - wall:.2f} s, {time.process_time() - processor:.2f} CPU s, "
            f"{path.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
