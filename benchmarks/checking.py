"""Time the check against sampling with a k-d tree, and on a large show from its file.

    python -m benchmarks.checking rival [--drones N] [--seconds S]
    python -m benchmarks.checking large [--drones N] [--seconds S] [--format NAME]

The check holds a flight to every limit at every instant. Its rival, SciPy's cKDTree, finds the
close pairs among positions at 10 Hz, which it is handed ready-made. Both run on one thread.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

import skeinway
from skeinway.core.curves import hermite_curve

SPACING = 4.0
SCENES = [
    ("travel", 0.5, False),
    ("travel", 0.5, True),
    ("wander", 0.5, False),
    ("wander", 0.5, True),
    ("wander", 0.125, False),
    ("turn", 0.5, False),
    ("turn", 0.5, True),
    ("turn", 0.125, False),
    ("chaos", 0.5, False),
]
"""A motion, the seconds that a piece lasts, and whether each drone has knots of its own."""

# A fresh process that reports its own peak, which a child's resource usage would mix with ours.
MEASURED_COMMAND = """
import atexit, pathlib, sys, time
from skeinway.cli.main import app
status = pathlib.Path("/proc/self/status")
peak = lambda: status.read_text().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(time.process_time(), peak(), file=sys.stderr))
app()
"""


def place(motion, slot, rates, phases, times):
    """Where a drone is at some times, (time, 1)."""
    if motion == "travel":
        return slot + np.hstack([4 * times, 30 * np.sin(times / 15), 70 + 5 * np.sin(times / 10)])
    if motion == "turn":
        turned = complex(*slot[:2]) * np.exp(0.1j * times)
        return np.hstack([turned.real, turned.imag, np.full_like(times, slot[2] + 70)])
    if motion == "wander":
        return 1.5 * slot + (0, 0, 60) + 1.2 * np.sin(rates * times + phases)
    return (0, 0, 50) + 40 * np.sin(rates * times / 2 + phases)


def show(motion, drones, seconds, step, own_knots=False):
    """A cube of drones from rest to rest. Chaos breaks the separation and the speeds throughout."""
    random = np.random.default_rng(0)
    side = int(np.ceil(drones ** (1 / 3) - 1e-9))
    slots = (np.indices((side,) * 3).reshape(3, -1).T[:drones] - (side - 1) / 2) * SPACING
    curves = []
    for slot in slots:
        knots = np.arange(0.0, seconds + step / 2, step)
        knots[1:-1] += own_knots * random.uniform(-step / 3, step / 3, len(knots) - 2)
        style = random.uniform(0.2, 0.6, 3), random.uniform(0, 6, 3)
        shares = (knots[:, None] + [[[-1e-5]], [[0.0]], [[1e-5]]]) / seconds
        eased = seconds * shares**2 * (3 - 2 * shares)
        before, points, after = (place(motion, slot, *style, times) for times in eased)
        curve = hermite_curve(knots, points, (after - before) / 2e-5)
        curves.append(curve._replace(controls=curve.controls.round(6)))
    return skeinway.Flight.from_curves(curves)


def timed(function, *arguments, repeats=5):
    """The least CPU time and the least wall time of some runs, and the result."""
    runs = []
    for _ in range(repeats):
        cpu, wall = time.process_time(), time.perf_counter()
        result = function(*arguments)
        runs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return *np.min(runs, axis=0), result


def close_pairs(frames):
    return [cKDTree(frame).query_pairs(3.0, output_type="ndarray") for frame in frames]


def rival(drones, seconds):
    print("motion   piece  knots    check CPU (wall)   cKDTree CPU (wall)   ratio  verified")
    for motion, step, own_knots in SCENES:
        flight = show(motion, drones, seconds, step, own_knots)
        cpu, wall, verdict = timed(skeinway.check, flight)
        frames = flight.positions(np.arange(0.0, seconds, 0.1))
        rival_cpu, rival_wall, _ = timed(close_pairs, frames, repeats=3)
        print(
            f"{motion:8} {step:<6} {'own' if own_knots else 'shared':8} {cpu:.3f} ({wall:.3f}) s"
            f"    {rival_cpu:.3f} ({rival_wall:.3f}) s {rival_cpu / cpu:10.1f}  {verdict.verified}"
        )


def large(drones, seconds, format):
    flight = show("wander", drones, seconds, 1.0)
    cpu, wall, files = timed(skeinway.export, flight, format, repeats=1)
    megabytes = sum(map(len, files.values())) / 1e6
    print(f"export, with its checks: {cpu:.1f} s CPU, {wall:.1f} s wall, {megabytes:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", MEASURED_COMMAND, "check", "--json"]
        command += files.save(Path(folder))
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        wall = time.perf_counter() - start
    cpu, kilobytes = map(float, done.stderr.split()[-2:])
    print(
        f"skeinway check: {cpu:.1f} s CPU, {wall:.1f} s wall, {kilobytes * 1024 / 1e9:.2f} GB, "
        f"{json.loads(done.stdout)['drones']:,} drones verified"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["rival", "large"])
    parser.add_argument("--drones", type=int)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--format", default="skyc")
    options = parser.parse_args()
    if options.job == "rival":
        rival(options.drones or 1000, options.seconds or 100.0)
    else:
        large(options.drones or 5000, options.seconds or 300.0, options.format)


if __name__ == "__main__":
    main()
