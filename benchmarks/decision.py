"""How long a decision takes in flight by scans through real cities: the policy, and A* replanning.

    python -m benchmarks.decision [--queries 100] [--cells 4 2] [--noisy]

These are the navigation study's flights and clocks. Figures are microseconds of the thread's CPU
time, as median / 99th percentile. The pilots take turns, so that both meet the same machine.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from skeinway.studies.navigation.runs import AIDED, SEARCH, flights
from skeinway.studies.navigation.tasks import QUERIES_A_WORLD, Region

CITIES = {
    "San Francisco": ("data/maps/boxes/colliders.csv", 5.0),
    "Manhattan": ("data/maps/geojson/manhattan_osm.geojson", 3.1),
}


def quantiles(rows, method, heading):
    times = np.concatenate([row[heading] for row in rows if row["method"] == method])
    return np.quantile(times, (0.5, 0.99))


def table_row(name, region, is_noisy, queries):
    rows = [
        row
        for world in range(math.ceil(queries / QUERIES_A_WORLD))
        for method in (AIDED, SEARCH)
        for row in flights(region, is_noisy, world, method, "")["rows"]
    ]
    policy, search = (quantiles(rows, method, "deciding_us") for method in (AIDED, SEARCH))
    figures = policy, search, quantiles(rows, AIDED, "mapping_us")
    times = " | ".join(f"{median:.0f} / {tail:,.0f}" for median, tail in figures)
    return f"| {name} | {region.cell:g} m | {times} | {search[1] / policy[1]:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--queries", type=int, default=100, help="for each row")
    parser.add_argument("--cells", type=float, nargs="+", default=[4.0, 2.0], help="in metres")
    parser.add_argument("--noisy", action="store_true", help="with 5%% noise and 10%% dropout")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared")
    options = parser.parse_args()
    print("| City | Cell | Policy | A* replanning | Scan | Ratio of 99th percentiles |")
    print("|---" * 6 + "|")
    for name, (path, clearance) in CITIES.items():
        city = Region.of_map(options.data / path, clearance)
        for cell in options.cells:
            row = table_row(name, replace(city, cell=cell), options.noisy, options.queries)
            print(row, flush=True)


if __name__ == "__main__":
    main()
