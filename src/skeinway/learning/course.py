"""Courses: lattices reduced to tables, with the queries to be flown on them.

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
from skeinway.learning.namespace import Array
from skeinway.learning.observation import OBSERVERS
from skeinway.learning.rays import Ranges, range_table
from skeinway.learning.recipes import Recipe
from skeinway.learning.rewards import MOST_OBSTACLES_IN_RANGE, REPULSION_RANGE, needs_distances
from skeinway.world.distance import obstacle_distances
from skeinway.world.generate import random_scene
from skeinway.world.lattice import MOVES, Grid, Lattice, legal_moves, neighbour

_Result = TypeVar("_Result")

_ALIGNMENT = 64
_STARTS = 4096
_GIVEN_START_EVERY = 4
_TRIAL_STARTS = 64
_QUERIES_PER_WORLD = 4096
_TRAINING_WORLDS_PER_TRIAL_WORLD = 16
_TRIALS_PER_WORLD = 32


class Purpose(IntEnum):
    """Part of every random seed, so that no world or query serves two purposes."""

    TRAINING = 0
    TRIAL = 1
    BENCHMARK = 2


class Site(NamedTuple):
    """A lattice and queries on it."""

    lattice: Lattice
    starts: Ints
    """(query, 3)."""
    goals: Ints


class Course(NamedTuple):
    """The cells of all worlds share one axis, world after world."""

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


class Courses(NamedTuple):
    training: Course
    trial: Course
    """What the policy is tried on after each round."""


@kernel
def _flood(grid: Grid, source: int, reached: Flags, queue: Ints) -> None:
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


def joined_to(lattice: Lattice, index: int) -> Ints:
    """The indices of the cells that legal moves join to a cell, itself included."""
    reached = np.zeros(math.prod(lattice.shape), np.bool_)
    _flood(lattice.grid, index, reached, np.empty(len(reached), np.int64))
    return np.flatnonzero(reached)


def largest_region(lattice: Lattice) -> Ints:
    """The indices of the largest set of free cells that legal moves join."""
    left, largest = lattice.free_table().ravel(), np.empty(0, np.int64)
    while left.sum() > len(largest):
        region = joined_to(lattice, int(left.argmax()))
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


def course_on(recipe: Recipe, sites: Sequence[Site], progress: Progress = silent) -> Course:
    """The tables that a recipe needs of some lattices, with their queries."""
    shapes = np.array([site.lattice.shape for site in sites], np.int32)
    edges = np.cumsum([0, *shapes.prod(axis=1)])
    rays, repels = OBSERVERS[recipe.design.observer].rays, needs_distances(recipe.reward)
    ranges = _aligned_table(edges[-1], rays)
    distances = np.empty((edges[-1], MOST_OBSTACLES_IN_RANGE * repels), np.float32)

    def fill(world: int) -> None:
        rows = slice(edges[world], edges[world + 1])
        ranges[rows] = range_table(sites[world].lattice, rays)
        if repels:
            distances[rows] = _distance_table(sites[world].lattice)

    _in_threads(fill, len(sites), "Casting rays", progress)
    return Course(
        ranges=ranges,
        obstacle_distances=distances,
        shapes=shapes,
        first_cells=edges[:-1].astype(np.int32),
        worlds=np.arange(len(sites), dtype=np.int32).repeat([len(site.starts) for site in sites]),
        starts=np.concatenate([site.starts for site in sites], dtype=np.int32),
        goals=np.concatenate([site.goals for site in sites], dtype=np.int32),
    )


def query_courses(
    recipe: Recipe, lattice: Lattice, start_cell: ArrayLike, goal_cell: ArrayLike, seed: int
) -> Courses:
    """Courses to one goal. A quarter of the episodes and the first trial leave from the start.

    The others leave from random cells, so that the agent meets the goal early on.
    """
    start, goal = lattice.index(start_cell), lattice.index(goal_cell)
    region = joined_to(lattice, goal)
    if start not in region:
        raise NoRouteError(
            f"No route joins {place(lattice.points(start_cell))} to "
            f"{place(lattice.points(goal_cell))} on the lattice of step {lattice.step:g} m, so no "
            "agent can learn one. Move the goal, lower the clearance or use the planner 'search'."
        )
    others = region[region != goal] if len(region) > 1 else region
    starts = np.random.default_rng([Purpose.TRAINING, seed]).choice(others, _STARTS)
    trials = np.random.default_rng([Purpose.TRIAL, seed]).choice(others, _TRIAL_STARTS)
    starts[::_GIVEN_START_EVERY] = trials[0] = start
    goals = lattice.cells(np.full(_STARTS, goal))
    training = course_on(recipe, [Site(lattice, lattice.cells(starts), goals)])
    trial = training._replace(
        worlds=training.worlds[:_TRIAL_STARTS],
        starts=lattice.cells(trials).astype(np.int32),
        goals=training.goals[:_TRIAL_STARTS],
    )
    return Courses(training, trial)


def random_courses(recipe: Recipe, seed: int, progress: Progress = silent) -> Courses:
    """Courses on the recipe's mix of random worlds. No trial world is trained on."""
    kinds = [kind for kind, count in recipe.worlds for _ in range(count)]
    jobs = [(kind, _QUERIES_PER_WORLD, Purpose.TRAINING) for kind in kinds]
    for kind in kinds[::_TRAINING_WORLDS_PER_TRIAL_WORLD]:
        jobs.append((kind, _TRIALS_PER_WORLD, Purpose.TRIAL))

    def build(number: int) -> Site:
        kind, queries, purpose = jobs[number]
        rng = np.random.default_rng([purpose, seed, number])
        lattice = random_scene(kind, rng).lattice()
        return Site(lattice, *random_queries(lattice, queries, rng))

    sites = _in_threads(build, len(jobs), "Building worlds", progress)
    training = course_on(recipe, sites[: len(kinds)], progress)
    return Courses(training, course_on(recipe, sites[len(kinds) :]))
