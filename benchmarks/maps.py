"""How long maps take to load and pack, in seconds of CPU.

python -m benchmarks.maps [--buildings 10000 100000] [MAP...]
"""

import argparse
import json
import math
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

import skeinway

_BOX = np.array([(0, 0), (2, 0), (2, 2), (0, 2), (0, 0)])
_ELL = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)])
_YOU = np.array([(0, 0), (2, 0), (2, 2), (1.4, 2), (1.4, 1), (0.6, 1), (0.6, 2), (0, 2), (0, 0)])
OUTLINES = _BOX, _ELL, _YOU


def write_city(path, count):
    """Turned boxes, Ls and Us, 30 m apart, with tags as OpenStreetMap has them."""
    random, side = np.random.default_rng(0), math.isqrt(count) + 1
    features = []
    for index in range(count):
        outline = (OUTLINES[index % 3] - 1) @ (1, 1j) * random.uniform(5, 10)
        places = outline * np.exp(1j * random.uniform(0, 7)) + 30 * complex(*divmod(index, side))
        ring = np.column_stack([8 + places.real / 76e3, 47 + places.imag / 111e3]).round(7)
        geometry = {"type": "Polygon", "coordinates": [ring.tolist()]}
        tags = {"building": "yes", "height": f"{random.uniform(5, 60):.1f} m"}
        features.append(json.dumps({"type": "Feature", "geometry": geometry, "properties": tags}))
    path.write_text(f'{{"type": "FeatureCollection", "features": [{",".join(features)}]}}')


def measure(path):
    start = time.process_time()
    world = skeinway.load_world(path)
    loaded, pieces = time.process_time(), len(world.solids.owner)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{path.name:30} load {loaded - start:5.2f} s, pack {time.process_time() - loaded:5.2f} s, "
        f"{pieces:8,} pieces, peak so far {peak:5.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path, nargs="*")
    parser.add_argument("--buildings", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    for path in arguments.maps:
        measure(path)  # This imports its libraries and loads its kernels.
        print(measure(path))
    with tempfile.TemporaryDirectory() as folder:
        for count in [3, *arguments.buildings]:
            write_city(path := Path(folder) / f"{count}_buildings.geojson", count)
            line = measure(path)
            if count > 3:
                print(line)


if __name__ == "__main__":
    main()
