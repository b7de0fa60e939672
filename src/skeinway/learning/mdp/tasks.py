"""Tasks: lattices with start and goal queries, and the lookup tables that training reads.

Geometry is worked out here, once, by the world's compiled queries. Training only looks it up.
"""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import NoRouteError, place
from skeinway.core.jit import kernel
from skeinway.core.progress import Progress, silent
from skeinway.learning.mdp.config import MDPConfig
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.ray_sensor import Ranges, range_table
from skeinway.learning.mdp.rewards import MOST_OBSTACLES_IN_RANGE, REPULSION_RANGE, needs_distances
from skeinway.learning.namespace import Array
from skeinway.world.geometry.distance import obstacle_distances
from skeinway.world.lattice import MOVES, Grid, Lattice, legal_moves, neighbour
from skeinway.world.random_worlds import random_scene

_Result = TypeVar("_Result")

_ALIGNMENT = 64
_STARTS = 4096
_GIVEN_START_EVERY = 4
_EVALUATION_STARTS = 64
_QUERIES_PER_WORLD = 4096
_TRAINING_WORLDS_PER_EVALUATION_WORLD = 16
_EVALUATIONS_PER_WORLD = 32


class Purpose(IntEnum):
    """Part of every random seed, so that no world or query serves two purposes."""

    TRAINING = 0
    EVALUATION = 1
    BENCHMARK = 2


class Task(NamedTuple):
    """A lattice and queries on it."""

    lattice: Lattice
    starts: Ints
    """(query, 3)."""
    goals: Ints


class TaskBatch(NamedTuple):
    """Many tasks as arrays. The cells of all worlds share one axis, world after world."""

    ranges: Array
    """(cell, ray)."""
    obstacle_distances: Array
    """(cell, n), in cells. n is 0 where the reward does not ask."""
    shapes: Array
    """(world, 3)."""
    first_cells: Array
    """(world,)."""
    worlds: Array
    """(query,)."""
    starts: Array
    """(query, 3)."""
    goals: Array
    """(query, 3)."""


class TaskSplit(NamedTuple):
    training: TaskBatch
    evaluation: TaskBatch
    """What the policy is evaluated on after each round."""


@kernel
def _flood_fill(grid: Grid, source: int, reached: Flags, queue: Ints) -> None:
    reached[source], queue[0] = True, source
    done, count = 0, 1
    while done < count:
        legal = legal_moves(grid, queue[done])
        for move in range(len(MOVES)):
            if legal >> move & 1 and not reached[neighbour(grid, queue[done], move)]:
                queue[count] = neighbour(grid, queue[done], move)
                reached[queue[count]] = True
                count += 1
        done += 1


def connected_cells(lattice: Lattice, index: int) -> Ints:
    """The indices of the cells that legal moves join to a cell, itself included."""
    reached = np.zeros(math.prod(lattice.shape), np.bool_)
    _flood_fill(lattice.grid, index, reached, np.empty(len(reached), np.int64))
    return np.flatnonzero(reached)


def largest_region(lattice: Lattice) -> Ints:
    """The indices of the largest set of free cells that legal moves join."""
    left, largest = lattice.free_table().ravel(), np.empty(0, np.int64)
    while left.sum() > len(largest):
        region = connected_cells(lattice, int(left.argmax()))
        left[region] = False
        largest = max(largest, region, key=len)
    return largest


def random_queries(lattice: Lattice, count: int, rng: Generator) -> tuple[Ints, Ints]:
    """Starts and other cells as goals, (count, 3) each, drawn evenly from the largest region.

    There are none if that has fewer than two cells.
    """
    region = largest_region(lattice)
    if len(region) < 2:
        return np.empty((0, 3), np.int64), np.empty((0, 3), np.int64)
    starts = rng.integers(len(region), size=count)
    goals = (starts + rng.integers(1, len(region), size=count)) % len(region)
    return lattice.cells(region[starts]), lattice.cells(region[goals])


def _distance_table(lattice: Lattice) -> Floats:
    points = lattice.points(lattice.cells(np.arange(math.prod(lattice.shape))))
    reach, solids = REPULSION_RANGE * lattice.step, lattice.space.solids
    return obstacle_distances(solids, points, reach, MOST_OBSTACLES_IN_RANGE) / lattice.step


def _aligned_table(rows: int, columns: int) -> Ranges:
    """An empty table that JAX can use on the CPU without a copy. It may take many gigabytes."""
    buffer = np.empty(rows * columns + _ALIGNMENT, np.uint8)
    return buffer[-buffer.ctypes.data % _ALIGNMENT :][: rows * columns].reshape(rows, columns)


def _in_threads(
    work: Callable[[int], _Result], count: int, stage: str, progress: Progress
) -> list[_Result]:
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(work, range(count)):
            results.append(result)
            progress(stage, len(results) / count)
    return results


def build_tasks(mdp: MDPConfig, tasks: Sequence[Task], progress: Progress = silent) -> TaskBatch:
    """Tabulate the ranges of every cell and, if the reward needs them, its obstacle distances."""
    shapes = np.array([task.lattice.shape for task in tasks], np.int32)
    edges = np.cumsum([0, *shapes.prod(axis=1)])
    rays, repels = OBSERVERS[mdp.observer].rays, needs_distances(mdp.reward)
    ranges = _aligned_table(edges[-1], rays)
    distances = np.empty((edges[-1], MOST_OBSTACLES_IN_RANGE * repels), np.float32)

    def fill(world: int) -> None:
        rows = slice(edges[world], edges[world + 1])
        ranges[rows] = range_table(tasks[world].lattice, rays)
        if repels:
            distances[rows] = _distance_table(tasks[world].lattice)

    _in_threads(fill, len(tasks), "Casting rays", progress)
    return TaskBatch(
        ranges=ranges,
        obstacle_distances=distances,
        shapes=shapes,
        first_cells=edges[:-1].astype(np.int32),
        worlds=np.arange(len(tasks), dtype=np.int32).repeat([len(task.starts) for task in tasks]),
        starts=np.concatenate([task.starts for task in tasks], dtype=np.int32),
        goals=np.concatenate([task.goals for task in tasks], dtype=np.int32),
    )


def query_tasks(
    mdp: MDPConfig, lattice: Lattice, start_cell: ArrayLike, goal_cell: ArrayLike, seed: int
) -> TaskSplit:
    """Tasks with one goal. A quarter of the episodes, and the first evaluation, use the start.

    The others leave from random cells, so that the agent meets the goal early on.
    """
    start, goal = lattice.index(start_cell), lattice.index(goal_cell)
    region = connected_cells(lattice, goal)
    if start not in region:
        raise NoRouteError(
            f"No route joins {place(lattice.points(start_cell))} to "
            f"{place(lattice.points(goal_cell))} on the lattice of step {lattice.step:g} m, so no "
            "agent can learn one. Move the goal, lower the clearance or use the planner 'search'."
        )
    others = region[region != goal] if len(region) > 1 else region
    starts = np.random.default_rng([Purpose.TRAINING, seed]).choice(others, _STARTS)
    evaluated = np.random.default_rng([Purpose.EVALUATION, seed]).choice(others, _EVALUATION_STARTS)
    starts[::_GIVEN_START_EVERY] = evaluated[0] = start
    goals = lattice.cells(np.full(_STARTS, goal))
    training = build_tasks(mdp, [Task(lattice, lattice.cells(starts), goals)])
    evaluation = training._replace(
        worlds=training.worlds[:_EVALUATION_STARTS],
        starts=lattice.cells(evaluated).astype(np.int32),
        goals=training.goals[:_EVALUATION_STARTS],
    )
    return TaskSplit(training, evaluation)


def random_tasks(mdp: MDPConfig, seed: int, progress: Progress = silent) -> TaskSplit:
    """Tasks on a mix of random worlds. No evaluation world is trained on."""
    kinds = [kind for kind, count in mdp.worlds for _ in range(count)]
    jobs = [(kind, _QUERIES_PER_WORLD, Purpose.TRAINING) for kind in kinds]
    for kind in kinds[::_TRAINING_WORLDS_PER_EVALUATION_WORLD]:
        jobs.append((kind, _EVALUATIONS_PER_WORLD, Purpose.EVALUATION))

    def build(number: int) -> Task:
        kind, queries, purpose = jobs[number]
        rng = np.random.default_rng([purpose, seed, number])
        lattice = random_scene(kind, rng).lattice()
        return Task(lattice, *random_queries(lattice, queries, rng))

    tasks = _in_threads(build, len(jobs), "Building worlds", progress)
    training = build_tasks(mdp, tasks[: len(kinds)], progress)
    return TaskSplit(training, build_tasks(mdp, tasks[len(kinds) :]))
