import math

import numpy as np

from skeinway.learning.mdp.ray_sensor import RAYS, REACH, range_table, ranges_at
from skeinway.world.obstacles import Box
from skeinway.world.random_worlds import random_scene
from skeinway.world.world import World


def walk(airspace, lattice, cell, ray):
    """Follow a ray cell by cell, asking the exact geometry about each move."""
    here = cell
    for count in range(REACH):
        line = (count + 1) * ray / abs(ray).max()
        there = cell + [int(math.copysign(math.floor(abs(x) + 0.5), x)) for x in line]
        inside = ((there >= 0) & (there < lattice.shape)).all()
        if not (inside and airspace.sees(lattice.points(here), lattice.points(there))):
            return count
        here = there
    return REACH


def test_ranges_on_demand_and_in_the_table_match_a_walk_through_the_geometry():
    rng = np.random.default_rng(1)
    scene = random_scene("walls", rng, (45, 30, 9))
    airspace, lattice = scene.world.airspace(scene.clearance), scene.lattice()
    table = range_table(scene.lattice(), len(RAYS))
    for cell in rng.permutation(np.argwhere(scene.lattice().free_table()))[:25]:
        expected = [walk(airspace, lattice, cell, ray) for ray in RAYS]
        assert ranges_at(lattice, cell, len(RAYS)).tolist() == expected
        assert table[lattice.index(cell)].tolist() == expected
    assert table.max() == REACH


def test_no_ray_passes_a_wall_that_is_thinner_than_a_cell():
    world = World([Box((4.4, 0, 0), (4.41, 40, 40))], [(0, 0, 0), (40, 40, 40)])
    ranges = ranges_at(world.airspace(0).lattice(1), np.array([2, 20, 20]), len(RAYS))
    assert (ranges * RAYS[:, 0] / abs(RAYS).max(axis=1)).max() < 2.5
