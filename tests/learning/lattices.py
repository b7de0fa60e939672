"""Small lattices, a recipe that trains on them in moments, and a policy that needs no training."""

from dataclasses import replace

import numpy as np

from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.network import DenseLayer, NetworkConfig
from skeinway.learning.recipes import TUNED
from skeinway.world.lattice import MOVES
from skeinway.world.obstacles import Box
from skeinway.world.world import World

KEY = np.array([1, 2], np.uint32)
START, GOAL = (1, 1, 1), (8, 1, 1)
QUICK = replace(
    TUNED,
    design=replace(TUNED.design, hidden=(48,)),
    environments=64,
    batch=128,
    updates_per_stretch=4,
    stretches_per_round=100,
    rounds=4,
)


def lattice_of(*obstacles, size=(9, 7, 2), step=1):
    return World(obstacles, [(0, 0, 0), size]).airspace(0).lattice(step)


def walled(until=4):
    """A wall between START and GOAL, from y = 0. At 7 it closes the way."""
    return lattice_of(Box((4, 0, 0), (5, until, 2)))


def always(move, **design):
    """A policy that values moves by their nearness to one move, whatever it sees."""
    design = NetworkConfig(hidden=(), **design)
    values = -np.linalg.norm(MOVES - move, axis=1).astype(np.float32)
    return GreedyPolicy(design, (DenseLayer(np.zeros(design.layer_shapes[0], np.float32), values),))
