"""The maps and queries of benchmarks.routes."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

import skeinway
from skeinway import Box, Prism, World

SHARED = Path(__file__).parents[2] / "shared"
MAPS = SHARED / "data" / "maps"
RACED = ("san-francisco", "manhattan", "complex", "ten-boxes")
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
    if name == "san-francisco":
        world = skeinway.load_world(MAPS / "boxes" / "colliders.csv")
        return Ground(world, {"clearance": 5, "ceiling": 120})
    if name == "manhattan":
        world = skeinway.load_world(MAPS / "geojson" / "manhattan_osm.geojson")
        return Ground(world, {"clearance": 3, "ceiling": 40})
    if name == "ten-boxes":
        world = skeinway.load_mission(SHARED / "missions" / "boxes.yaml").world
        return Ground(world, {"clearance": 0.5})
    return Ground(skeinway.load_world(voxel_file(name)), {"clearance": 0})


def voxel_file(name):
    return MAPS / "voxel" / f"{name.title() if name.islower() else name}.3dmap"


def scenarios(name, count, seed):
    """Published starts and goals, (count, 2, 3), and their optimal costs."""
    rows = np.loadtxt(voxel_file(name).with_suffix(".3dmap.3dscen"), skiprows=2)
    rows = np.random.default_rng(seed).permutation(rows)[:count]
    return rows[:, :6].reshape(-1, 2, 3), rows[:, 6]


def queries(name, place, count, seed):
    """Pairs of free points with no line of sight: published ones, or random ones below 30 m."""
    airspace = place.airspace()
    if name == "complex":
        pairs = scenarios(name, 20 * count, seed)[0]
    else:
        lower, upper = airspace.space.lower, np.minimum(airspace.space.upper, (np.inf, np.inf, 30))
        points = np.random.default_rng(seed).uniform(lower, upper, (100 * count, 3))
        points = np.array([point for point in points if airspace.sees(point, point)])
        pairs = points[: len(points) // 2 * 2].reshape(-1, 2, 3)
    return np.array([pair for pair in pairs if not airspace.sees(*pair)][:count])


def walled(door):
    """A square kilometre that a wall cuts in two, but for a square door of this size."""
    y, z = 613.37, 7.21
    spans = [(0, y, 0, 120), (y + door, 1000, 0, 120), (y, y + door, 0, z)]
    spans.append((y, y + door, z + door, 120))
    walls = [
        Box((500.2, south, low), (500.5, north, high))
        for south, north, low, high in spans
        if south < north
    ]
    return World(walls, [(0, 0, 0), (1000, 1000, 120)])


def city(buildings, seed=0):
    """Blocks of turned houses and towers on plots of 30 m, and two opposite corners."""
    random, side = np.random.default_rng(seed), math.ceil(math.sqrt(buildings))
    plots = np.array(np.divmod(np.arange(buildings), side)).T
    centres = 30.0 * plots + 12.0 * (plots // 4) + random.uniform(27, 33, (buildings, 2))
    halves = random.uniform(7, 14, (buildings, 1, 2)) * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    turns = np.exp(1j * random.normal(0, 0.15, (buildings, 1)))
    corners = (halves[..., 0] + 1j * halves[..., 1]) * turns
    outlines = centres[:, None] + np.stack([corners.real, corners.imag], axis=-1)
    heights = np.minimum(random.lognormal(3.3, 0.7, buildings), 250)
    far = float(centres.max() + 30)
    return outlines, heights, [(0.0, 0.0, 10.0), (far, far, 10.0)]


def city_world(buildings):
    outlines, heights, ends = city(buildings)
    prisms = [Prism(ring, 0.0, top) for ring, top in zip(outlines, heights, strict=True)]
    return World(prisms, [(0, 0, 0), (*ends[1][:2], np.inf)]), ends
