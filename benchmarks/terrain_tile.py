"""How long a site of 2 km takes to load from a one-degree terrain tile, and in how much memory.

python -m benchmarks.terrain_tile

The tile has a height for each arc second, as SRTM's finest do. Each figure is that of a new
process, with its imports, once the kernels are compiled.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

_SIDE = 3601
_MISSION = {
    "fleet": {"at": [-900, -900, 0]},
    "steps": [
        {"takeoff": {"height": 50}},
        {"fly": {"to": {"lat": 46.158, "lon": 7.161, "alt": 50}}},
        {"land": {"pads": "here"}},
    ],
}
_WORLD = {
    "origin": {"lat": 46.15, "lon": 7.15},
    "bounds": [[-1000, -1000, -999], [1000, 1000, 999]],
}


def write_tiles(folder):
    """The same hills as an SRTM tile and as a compressed GeoTIFF."""
    waves = np.linspace(0, 300, _SIDE, dtype=np.float32)
    heights = (1500 + 150 * np.outer(np.cos(waves), np.sin(1.3 * waves))).astype(np.int16)
    heights.astype(">i2").tofile(folder / "N46E007.hgt")
    side = 1 / (_SIDE - 1)
    transform = rasterio.Affine(side, 0, 7 - side / 2, 0, -side, 47 + side / 2)
    layout = {"width": _SIDE, "height": _SIDE, "count": 1, "dtype": "int16", "compress": "deflate"}
    with rasterio.open(folder / "dem.tif", "w", crs=4326, transform=transform, **layout) as file:
        file.write(heights, 1)
    return "N46E007.hgt", "dem.tif"


def measure(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "skeinway", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:5.2f} s, {cpu:5.2f} s of CPU, {usage.ru_maxrss / 1024:4.0f} MB"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for tile in write_tiles(folder):
            mission = folder / "mission.json"
            mission.write_text(json.dumps({"world": _WORLD | {"maps": [tile]}} | _MISSION))
            for command in (["map"], ["plan", "--no-report", "-o", folder / "out"]):
                measure(*command, mission)
                print(f"{tile:12} skeinway {command[0]:5}{measure(*command, mission)}")


if __name__ == "__main__":
    main()
