"""How long a site of 2 km takes to load from a GeoPackage of a million buildings.

python -m benchmarks.large_geopackage [--buildings 1000000] [--keep FOLDER]

Each run is a new process, so its time includes Python's start and the imports.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely

from benchmarks.maps import OUTLINES

_LOAD = """
import sys, time, skeinway
world = skeinway.load_mission(sys.argv[1]).world
pieces = len(world.solids.owner)
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(f"{len(world.obstacles):,} buildings, {pieces:,} pieces, "
      f"{time.process_time():.2f} s of CPU, peak {int(peak) / 1024:.0f} MB", end="")
"""


def write_city(path, count):
    """Turned boxes, Ls and Us, 30 m apart, in UTM."""
    random, side = np.random.default_rng(0), math.isqrt(count - 1) + 1
    rows, columns = np.divmod(np.arange(count), side)
    centres = 30 * (columns + 1j * rows) + (480_000 + 5_200_000j)
    turns = random.uniform(5, 10, count) * np.exp(1j * random.uniform(0, 7, count))
    shapes = np.empty(count, object)
    for first, outline in enumerate(OUTLINES):
        places = centres[first::3, None] + turns[first::3, None] * ((outline - 1) @ (1, 1j))
        shapes[first::3] = shapely.to_wkb(shapely.polygons(np.dstack([places.real, places.imag])))
    fields = {"building": np.full(count, "yes", object), "height": random.uniform(5, 60, count)}
    pyogrio.raw.write(
        path, shapes, list(fields.values()), list(fields), crs="EPSG:32632", geometry_type="Polygon"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buildings", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="A folder to keep the map in, for later runs.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        city = (arguments.keep or Path(temporary)) / f"{arguments.buildings}_buildings.gpkg"
        if not city.exists():
            write_city(city, arguments.buildings)
        world = {"maps": [str(city.absolute())], "bounds": [[-1000, -1000, 0], [1000, 1000, 120]]}
        mission = {"world": world, "fleet": {"at": [0, 0, 80]}, "steps": [{"hold": {"seconds": 1}}]}
        (path := Path(temporary) / "mission.json").write_text(json.dumps(mission))
        print(f"{city.name}: {city.stat().st_size / 2**20:.0f} MB")
        for _ in range(3):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", _LOAD, path], check=True)
            print(f", {time.perf_counter() - start:.2f} s in all", flush=True)


if __name__ == "__main__":
    main()
