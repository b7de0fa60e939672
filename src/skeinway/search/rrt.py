"""The rapidly-exploring random tree (LaValle 1998).

It is the RNDQN paper's baseline, for which that gives no settings.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoRouteError, place
from skeinway.core.jit import kernel
from skeinway.core.polylines import without_repeats
from skeinway.core.vectors import Vec, add, as_vec, capped, distance, dot, row, set_row, sub
from skeinway.world.free_space import Space, sees

STEP_CELLS = 2.0
"""Ours: the paper's routes have 24 waypoints in 44 cells, which is about 2 cells an edge."""
GOAL_BIAS = 0.1
"""Ours: the share of the samples that are the goal itself."""

_BATCH = 500
_MOST_SAMPLES = 50_000


def rrt(space: Space, start: Floats, goal: Floats, step: float, seed: int) -> Floats:
    """The first route, (n, 3), that a tree with edges of at most `step` metres finds.

    Raises NoRouteError if its samples run out first.
    """
    rng, target = np.random.default_rng(seed), as_vec(goal)
    nodes, parents = np.empty((_MOST_SAMPLES + 1, 3)), np.empty(_MOST_SAMPLES + 1, np.int64)
    nodes[0], count = start, 1
    for _ in range(_MOST_SAMPLES // _BATCH):
        samples = rng.uniform(space.lower, space.upper, (_BATCH, 3))
        samples[rng.random(_BATCH) < GOAL_BIAS] = goal
        count, arrived = _grow(space, nodes, parents, count, samples, target, step)
        if arrived:
            return without_repeats(np.vstack([nodes[_branch(parents, count - 1)], goal]))
    raise NoRouteError(
        f"The random tree found no route from {place(start)} to {place(goal)} in "
        f"{_MOST_SAMPLES:,} samples. A route may exist: use the planner 'search'."
    )


def _branch(parents: Ints, leaf: int) -> list[int]:
    """The nodes from the root to a leaf."""
    branch = [leaf]
    while branch[-1]:
        branch.append(int(parents[branch[-1]]))
    return branch[::-1]


@kernel
def _nearest_node(nodes: Floats, count: int, point: Vec) -> int:
    nearest, least = 0, math.inf
    for index in range(count):
        offset = sub(row(nodes, index), point)
        if dot(offset, offset) < least:
            nearest, least = index, dot(offset, offset)
    return nearest


@kernel
def _reaches(space: Space, node: Vec, goal: Vec, step: float) -> bool:
    return distance(node, goal) <= step and sees(space, node, goal)


@kernel
def _grow(
    space: Space, nodes: Floats, parents: Ints, count: int, samples: Floats, goal: Vec, step: float
) -> tuple[int, bool]:
    """Extend the tree towards each sample: its new size, and whether its last node is in reach."""
    arrived = _reaches(space, row(nodes, count - 1), goal, step)
    for sample in range(len(samples)):
        if arrived:
            break
        parent = _nearest_node(nodes, count, row(samples, sample))
        near = row(nodes, parent)
        new = add(near, capped(sub(row(samples, sample), near), step))
        if sees(space, near, new):
            set_row(nodes, count, new)
            parents[count] = parent
            count, arrived = count + 1, _reaches(space, new, goal, step)
    return count, arrived
