"""Seeded missions of 2 to 1,000 drones with random shapes and limits, for which a flight exists.

Every pose is in the open, and the way between them is wide enough for one drone at a time: a forest
leaves a lane free, each wall has a gap, and a city has its streets and its lower roofs.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from skeinway import Box, Cylinder, Fly, Form, Land, Limits, Mission, Takeoff, World
from skeinway.mission.schema.shapes import ShapeSection, layout_for
from skeinway.shapes.flat_layouts import shape_offsets

COMPACT_SHAPES = ("triangle", "grid", "sphere", "cube")
THIN_SHAPES = ("circle", "helix", "v", "line")


def random_limits(random):
    return Limits(
        clearance=random.uniform(0.5, 3),
        separation=random.uniform(1.5, 3),
        speed=random.uniform(3, 12),
        climb=random.uniform(1, 4),
        acceleration=random.uniform(1.5, 6),
        downwash=random.choice([1, 1, 1, 1.5]),
        ceiling=250,
    )


def random_shape(random, drones, limits):
    """Half of the shapes have slots only 1.15 times the separation apart."""
    name = random.choice(COMPACT_SHAPES + THIN_SHAPES * (drones <= 40))
    spacing = limits.separation * limits.downwash * random.choice([1.15, random.uniform(1.15, 2)])
    section = ShapeSection(shape=str(name), spacing=float(spacing))
    return layout_for(section, Path(), drones, spacing, upright=bool(random.integers(2))).offsets


def forest(random, width, top):
    count = int(width / 4)
    bases = np.column_stack(
        [random.uniform(6, 94, count), random.uniform(-width, width - 20, count)]
    )
    return [
        Cylinder((x, y, 0), random.uniform(1, 6), random.uniform(0.5, 2) * top) for x, y in bases
    ]


def walls(random, width, top, limits):
    obstacles = []
    for x in (20, 80):
        gap = 2 * limits.clearance + random.uniform(1, 6) * limits.separation
        y = random.uniform(-0.7 * width, 0.7 * width - gap)
        obstacles += [
            Box((x, -width, 0), (x + 0.2, y, top)),
            Box((x, y + gap, 0), (x + 0.2, width, top)),
        ]
    return obstacles


def open_place(random, city, offsets, limits, near):
    """A place among the buildings, or just above them, where every slot is free."""
    for height in np.arange(limits.min_altitude + 1 - offsets[:, 2].min(), 400, 0.25):
        at = np.array([*np.clip(near + random.uniform(-120, 120, 2), -330, 330), height])
        if city.distances(at + offsets).min() > limits.clearance + 0.5:
            return at
    raise ValueError("The city has no room for this formation.")


def random_show(seed, city=None):
    random = np.random.default_rng(seed)
    drones, limits = round(2 * 500 ** random.random()), random_limits(random)
    first, second = (random_shape(random, drones, limits) for _ in range(2))
    if city and seed % 3 == 2:
        start = open_place(random, city, first, limits, np.zeros(2))
        middle, end = (
            open_place(random, city, shape, limits, start[:2]) for shape in (first, second)
        )
        tops = [
            (at + shape)[:, 2].max()
            for at, shape in ((start, first), (middle, first), (end, second))
        ]
        limits = replace(limits, ceiling=max(*tops, 40) + 5)
        return Mission(city, limits, start, first, (Fly(middle), Form(second, end)))
    pads = shape_offsets("grid", drones, random.uniform(1.2, 4))
    radius = max(np.abs(shape).max() for shape in (first, second, pads)) + 6
    width, top = radius + 30, 2 * radius + 40
    obstacles = walls(random, width, top, limits) if seed % 3 else forest(random, width, top)
    world = World(obstacles, [(-2 * radius, -width, 0), (100 + 2 * radius, width, top)])
    west, east = np.array([-radius, 0, radius + 5]), np.array([100 + radius, 0, radius + 5])
    if random.integers(2):
        return Mission(world, limits, west, first, (Fly(east), Form(second, west)))
    steps = (
        Takeoff(5),
        Form(first, west),
        Fly(east),
        Form(second, east),
        Land("own" if random.integers(2) else "any"),
    )
    return Mission(world, limits, west * (1, 1, 0), pads, steps)
