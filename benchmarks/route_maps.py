"""The maps and queries of benchmarks.routes."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from shapely import Polygon

import skeinway
from skeinway import Prism, World

SHARED = Path(__file__).parents[2] / "shared"
MAPS = SHARED / "data" / "maps"
RACED = ("san-francisco", "manhattan", "complex", "ten-boxes")
WIDE = ("davosdorf", "goteborg", "autzen", "dungeon")
FILES = {
    "san-francisco": ("boxes/colliders.csv", {"clearance": 5, "ceiling": 120}),
    "manhattan": ("geojson/manhattan_osm.geojson", {"clearance": 3, "ceiling": 40}),
    "davosdorf": ("raster/davosdorf.tif", {"clearance": 2, "min_altitude": 3, "ceiling": 120}),
    "goteborg": ("raster/goteborg_DSM.tif", {"clearance": 2, "ceiling": 40}),
    "autzen": ("lidar/autzen_trim.laz", {"clearance": 2, "ceiling": 40}),
    "dungeon": ("mesh/dungeon.obj", {"clearance": 0.3}),
}
COURSE = {
    "single_cube": ((2.3, 2.3, 1.3), (7, 7, 5.5)),
    "maze": ((0, 0, 1), (12, 12, 5)),
    "window": ((0.2, -4.9, 0.2), (6, 18, 3)),
    "tower": ((2.5, 4, 0.5), (4, 2.5, 19.5)),
    "flappy_bird": ((0.5, 2.5, 5.5), (19, 2.5, 5.5)),
    "room": ((1, 5, 1.5), (9, 7, 1.5)),
    "monza": ((0.5, 1, 4.9), (3.8, 1, 0.1)),
}


class Ground(NamedTuple):
    """A world, and the limits that `find_route` gets in it."""

    world: World
    limits: dict

    def airspace(self):
        return self.world.airspace(**self.limits)


def ground(name):
    if name == "ten-boxes":
        world = skeinway.load_mission(SHARED / "missions" / "boxes.yaml").world
        return Ground(world, {"clearance": 0.5})
    file, limits = FILES.get(name) or (voxel_file(name), {"clearance": 0})
    options = {"dungeon": {"up": "y"}, "autzen": {"z_scale": 0.3048}}.get(name, {})
    return Ground(skeinway.load_world(MAPS / file, **options), limits)


def voxel_file(name):
    return MAPS / "voxel" / f"{name.title() if name.islower() else name}.3dmap"


def scenarios(name, count, seed):
    """Published starts and goals, (count, 2, 3), and their optimal costs."""
    rows = np.loadtxt(voxel_file(name).with_suffix(".3dmap.3dscen"), skiprows=2)
    rows = np.random.default_rng(seed).permutation(rows)[:count]
    return rows[:, :6].reshape(-1, 2, 3), rows[:, 6]


def queries(name, place, count, seed):
    """Pairs of free points with no line of sight: published ones, or random ones, low in a town."""
    airspace = place.airspace()
    if name == "complex":
        pairs = scenarios(name, 20 * count, seed)[0]
    else:
        top = 30 if name in RACED else np.inf
        lower, upper = airspace.space.lower, np.minimum(airspace.space.upper, (np.inf, np.inf, top))
        points = np.random.default_rng(seed).uniform(lower, upper, (100 * count, 3))
        if name == "dungeon":  # Most of its box is outside it, so points are taken over its floors.
            faces = place.world.obstacles[0].triangles
            floors = faces[np.ptp(faces[..., 2], axis=1) < 0.01].mean(axis=1) + np.array([0, 0, 1])
            points = np.random.default_rng(seed).permutation(floors[floors[:, 2] < upper[2]])
        points = np.array([point for point in points if airspace.sees(point, point)])
        pairs = points[: len(points) // 2 * 2].reshape(-1, 2, 3)
    return np.array([pair for pair in pairs if not airspace.sees(*pair)][:count])


def walled(door, turn=0):
    """A square kilometre that a wall cuts in two, but for a square door. `turn` is in degrees."""
    y, z, heading = 113.37, 7.21, np.exp(1j * math.radians(turn))
    spans = [(-700, y, 0, 120), (y + door, 700, 0, 120), (y, y + door, 0, z)]
    walls = []
    for south, north, low, high in [*spans, (y, y + door, z + door, 120)][: 4 if door else 2]:
        ring = np.array([0.2, 0.5, 0.5, 0.2]) + 1j * np.array([south, south, north, north])
        walls.append(Prism(Polygon(_pairs(ring * heading) + 500), low, high))
    return World(walls, [(0, 0, 0), (1000, 1000, 120)])


def _pairs(points):
    return np.stack([points.real, points.imag], axis=-1)


def write_city(buildings, folder):
    """A mission from corner to corner of a GeoJSON city, below the roofs of a third of it.

    Houses and towers stand askew on plots of 11.5 m, in blocks of four by four. At that, 100,000
    fit within the reach of a show file.
    """
    random, side = np.random.default_rng(0), math.ceil(math.sqrt(buildings))
    plots = np.array(np.divmod(np.arange(buildings), side)).T
    centres = 11.5 * plots + 4.5 * (plots // 4) + random.uniform(-1, 1, (buildings, 2))
    ring = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    corners = random.uniform(2.5, 5, (buildings, 1, 2)) * ring @ (1, 1j)
    outlines = centres[:, None] + _pairs(
        corners * np.exp(1j * random.normal(0, 0.15, (buildings, 1)))
    )
    heights, half = np.minimum(random.lognormal(3.3, 0.7, buildings), 250), centres.max() / 2
    features = [
        {
            "type": "Feature",
            "properties": {"building": "yes", "height": round(height, 1)},
            "geometry": {"type": "Polygon", "coordinates": [outline]},
        }
        for outline, height in zip(
            ((outlines - half) / (111_320, 110_574)).round(7).tolist(), heights, strict=True
        )
    ]
    far = round(half + 40)
    mission = {
        "world": {
            "origin": {"lat": 0, "lon": 0},
            "maps": ["city.geojson"],
            "bounds": [[-far, -far, 0], [far, far, 40]],
        },
        "limits": {"clearance": 1.5, "ceiling": 40},
        "fleet": {"at": [10 - far, 10 - far, 10]},
        "steps": [{"fly": {"to": [far - 10, far - 10, 10]}}],
    }
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "city.geojson").write_text(json.dumps(collection))
    (folder / "city.json").write_text(json.dumps(mission))
    return folder / "city.json"
