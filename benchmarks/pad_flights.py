"""Time the flights between the pads and a figure, under `flow`, against their lower bounds.

python -m benchmarks.pad_flights [--shows 24] [--first 100]

Each seed is a grid of 100 to 1,000 pads, 1 to 2 m apart, and one figure. It is planned twice with
the ideal vehicle: to land on any pads, and on own pads.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import yaml

import skeinway

FIGURES = [{"shape": name} for name in ("sphere", "cube", "helix", "grid")]
FIGURES += [{"text": text} for text in ("2027", "HELLO")]


def steps_of(seed, pads, folder):
    random = np.random.default_rng(seed)
    drones, spacing = int(100 * 10 ** random.random()), round(random.uniform(1, 2), 2)
    at = [*random.uniform(-60, 60, 2).tolist(), 25 + 3 * drones**0.5]
    mission = {
        "vehicle": "ideal",
        "flow": True,
        "limits": {"ceiling": 300},
        "fleet": {"at": [0, 0, 0], "count": drones, "spacing": spacing},
        "steps": [
            {"takeoff": {"height": 8}},
            {"form": FIGURES[seed % len(FIGURES)] | {"at": at}},
            {"hold": {"seconds": 1}},
            {"land": {"pads": pads}},
        ],
    }
    (file := Path(folder, "show.yaml")).write_text(yaml.safe_dump(mission))
    return f"{drones} pads {spacing} m apart", skeinway.plan(file).summary["steps"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shows", type=int, default=24)
    parser.add_argument("--first", type=int, default=100, help="the first seed")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.shows):
            name, (takeoff, form, _, land) = steps_of(seed, "any", folder)
            own = steps_of(seed, "own", folder)[1][-1]
            down, home = (step["end_s"] - step["start_s"] for step in (land, own))
            up = form["end_s"] / (takeoff["bound_s"] + form["bound_s"])
            rows.append((up, down / land["bound_s"], home / down))
            print(seed, name, form["name"], np.round(rows[-1], 2), flush=True)
    names = "Up, over its bound", "Down, over its bound", "Own pads, over any"
    for name, ratios in zip(names, np.transpose(rows), strict=True):
        print(f"{name}: median {np.median(ratios):.2f}, worst {ratios.max():.2f}")


if __name__ == "__main__":
    main()
