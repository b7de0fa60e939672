"""Seeded missions that are hard on followers."""

import numpy as np

from skeinway import Box, Cylinder, Fly, Limits, Mission, World
from skeinway.shapes.flat_layouts import shape_offsets

LIMITS = Limits(clearance=1, separation=1.5, speed=5, acceleration=3)
HEIGHT = 22


def crossing(obstacles, drones, *, length=100.0, shape="grid", spacing=2.5, limits=LIMITS):
    """A formation that flies east, past obstacles between x = 0 and x = `length`."""
    offsets = shape_offsets(shape, drones, spacing)
    radius = np.abs(offsets).max() + 6
    half_width = max(50, radius + 20)
    bounds = [(-2 * radius, -half_width, 0), (length + 2 * radius, half_width, HEIGHT)]
    start, goal = np.array([-radius, -5, 8.0]), np.array([length + radius, 5, 12.0])
    step = Fly(goal, keep_shape=False)
    return Mission(World(obstacles, bounds), limits, start, offsets, (step,))


def forest(seed, drones, **layout):
    """Up to 30 cylinders in a hectare. They may overlap, and most are too tall to overfly."""
    random = np.random.default_rng(seed)
    cylinders = []
    for _ in range(random.integers(15, 31)):
        radius = random.uniform(2, 6)
        base = random.uniform(radius, 100 - radius), random.uniform(-50, 50), 0
        cylinders.append(Cylinder(base, radius, random.uniform(12, 40)))
    return crossing(cylinders, drones, **layout)


def wall(x, south, north, thickness=2.0):
    return Box((x, south, 0), (x + thickness, north, HEIGHT))


def slot_through_cylinder(drones, **layout):
    """The leader's way is straight and open, and the slots to its side meet a cylinder."""
    return crossing([Cylinder((50, 3.5, 0), 1.5, HEIGHT)], drones, **layout)


def narrow_gap(drones, gap=4.0, **layout):
    return crossing([wall(50, -999, -gap / 2), wall(50, gap / 2, 999)], drones, **layout)


def u_trap(drones, **layout):
    sides = [Box((30, y, 0), (62, y + 2, HEIGHT)) for y in (-20, 18)]
    return crossing([wall(60, -20, 20), *sides], drones, **layout)


def thin_wall(drones, **layout):
    """A wall 2 cm thick, between the points of every lattice."""
    return crossing([wall(50.37, -30, 30, thickness=0.02)], drones, **layout)


TRAPS = (slot_through_cylinder, narrow_gap, u_trap, thin_wall)
