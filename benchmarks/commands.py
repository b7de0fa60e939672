"""Time every command and public function on a generated input, and on one ten times as large.

    python -m benchmarks.commands [--drones 100] [--seed 0]

The input is a show that crosses a town of ten buildings for each drone. Commands are timed from the
shell, with start-up and writing; functions are timed warm. Both are in CPU seconds.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import skeinway
from skeinway.world.geodesy import to_geographic

ORIGIN = skeinway.Location(-33.9, 151.2)
PLOT = 30.0
FORMATS = ("skyc", "csv", "npz", "kml", "geojson")
MISSION = """\
world:
  origin: {{lat: {origin.lat}, lon: {origin.lon}}}
  bounds: [[-400, -400, 0], [{far}, {far}, 200]]
  maps: [town.geojson]
limits: {{ceiling: 200}}
fleet: {{at: [-200, -200, 0], count: {drones}, spacing: 4}}
steps:
  - takeoff: {{height: 10}}
  - form: {{shape: sphere, at: [-200, -200, 100], spacing: 5, color: gold}}
  - fly: {{to: [150, 100, 100]}}
  - form: {{shape: grid, at: [150, 100, 120], spacing: 4.5, color: teal}}
  - land: {{}}
"""


def write_inputs(folder, drones, seed):
    random, side = np.random.default_rng(seed), int(np.sqrt(10 * drones))
    centres = PLOT * np.stack(np.divmod(np.arange(side**2), side), axis=1)
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    rings = centres[:, None] + square * random.uniform(5, 11, (side**2, 1, 2))
    places = np.stack(to_geographic(ORIGIN, rings[..., 0], rings[..., 1]), axis=-1)
    features = [
        {
            "type": "Feature",
            "properties": {"height": height},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for ring, height in zip(places.tolist(), random.uniform(8, 45, side**2), strict=True)
    ]
    town = {"type": "FeatureCollection", "features": features}
    (folder / "town.geojson").write_text(json.dumps(town))
    text = MISSION.format(origin=ORIGIN, drones=drones, far=PLOT * side + 200)
    (folder / "show.yaml").write_text(text)
    return PLOT * (side - 0.5)


def command_seconds(folder, line):
    command = [sys.executable, "-m", "skeinway", *line.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"'skeinway {line}' failed.")
    return usage.ru_utime + usage.ru_stime


def commands():
    flight = "out/flight.skyc --mission show.yaml"
    yield "init", "init"
    yield "plan, of what init wrote", "plan mission.yaml -o small"
    yield "plan", "plan show.yaml -o out"
    yield "check", f"check {flight}"
    yield "map", "map town.geojson"
    yield "map -o .png", "map town.geojson -o town.png"
    yield from ((f"view -o .{kind}", f"view {flight} -o view.{kind}") for kind in ("html", "png"))
    yield from ((f"export {kind}", f"export {flight} --format {kind} -o out") for kind in FORMATS)
    yield "export plan", f"export {flight} --format plan --drone leader -o out"


def function_seconds(folder, far):
    seconds = {}

    def timed(name, function, *arguments, **options):
        began = time.process_time()
        result = function(*arguments, **options)
        seconds[f"`{name}`"] = time.process_time() - began
        return result

    timed("load_world", skeinway.load_world, folder / "town.geojson")
    mission = timed("load_mission", skeinway.load_mission, folder / "show.yaml")
    result = timed("plan()", skeinway.plan, mission)
    timed("Result.save", result.save, folder / "saved")
    flight = timed("load_flight", skeinway.load_flight, folder / "saved/flight.skyc")
    timed("check()", skeinway.check, flight, mission.world, mission.limits)
    times = np.linspace(0, flight.duration, 1000)
    points = timed("Flight.positions, 1,000 times", flight.positions, times)
    timed("World.distances, to all those", mission.world.distances, points)
    ends = (-15, -15, 10), (far, far, 10)
    timed("find_route, across the town", skeinway.find_route, mission.world, *ends, ceiling=30)
    return seconds


def measure(drones, seed):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        far = write_inputs(folder, drones, seed)
        functions = function_seconds(folder, far)
        shell = {f"`skeinway {name}`": command_seconds(folder, line) for name, line in commands()}
        return shell | functions


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--drones", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:  # This loads every kernel.
        function_seconds(Path(scratch), write_inputs(Path(scratch), 10, options.seed))
    small, large = (measure(factor * options.drones, options.seed) for factor in (1, 10))
    print(f"| | {options.drones:,} drones | {10 * options.drones:,} drones | Growth |")
    print("|---" * 4 + "|")
    for name, seconds in small.items():
        print(f"| {name} | {seconds:.2f} | {large[name]:.2f} | {large[name] / seconds:.1f} |")


if __name__ == "__main__":
    main()
