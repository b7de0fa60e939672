"""Courses: lattices reduced to tables, with the queries to be flown on them.

Geometry is worked out here, once, by the world's compiled queries. Training only looks it up.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from skeinway.core.arrays import Flags, Ints
from skeinway.core.errors import NoRouteError, place
from skeinway.core.jit import kernel
from skeinway.core.progress import Progress, silent
from skeinway.learning.namespace import Array
from skeinway.learning.observation import OBSERVERS
from skeinway.learning.rays import range_table
from skeinway.learning.recipes import Recipe
from skeinway.learning.rewards import REPULSION_RANGE, repulsion
from skeinway.world.distance import obstacle_distances
from skeinway.world.generate import random_scene
from skeinway.world.lattice import MOVES, Grid, Lattice, legal_moves, neighbour

_MOST_OBSTACLES_IN_RANGE = 8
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


def _distance_table(lattice: Lattice, recipe: Recipe) -> Array:
    count = math.prod(lattice.shape)
    if repulsion not in recipe.reward:
        return np.empty((count, 0), np.float32)
    points, reach = lattice.points(lattice.cells(np.arange(count))), REPULSION_RANGE * lattice.step
    distances = obstacle_distances(lattice.space.solids, points, reach, _MOST_OBSTACLES_IN_RANGE)
    return (distances / lattice.step).astype(np.float32)


def course_on(lattice: Lattice, recipe: Recipe, starts: ArrayLike, goals: ArrayLike) -> Course:
    """The course of one lattice, with the queries between given cells, (query, 3)."""
    cells = np.asarray(starts, np.int32)
    return Course(
        ranges=range_table(lattice, OBSERVERS[recipe.design.observer].rays),
        obstacle_distances=_distance_table(lattice, recipe),
        shapes=np.array([lattice.shape], np.int32),
        first_cells=np.zeros(1, np.int32),
        worlds=np.zeros(len(cells), np.int32),
        starts=cells,
        goals=np.asarray(goals, np.int32),
    )


def join(courses: list[Course]) -> Course:
    """One course from courses of one world each."""
    joined = Course(*map(np.concatenate, zip(*courses, strict=True)))
    cells = joined.shapes.prod(axis=1)
    return joined._replace(
        first_cells=(np.cumsum(cells) - cells).astype(np.int32),
        worlds=np.repeat(np.arange(len(courses), dtype=np.int32), [len(c.starts) for c in courses]),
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
    training = course_on(lattice, recipe, lattice.cells(starts), np.tile(goal_cell, (_STARTS, 1)))
    trial = training._replace(
        worlds=training.worlds[:_TRIAL_STARTS],
        starts=lattice.cells(trials).astype(np.int32),
        goals=training.goals[:_TRIAL_STARTS],
    )
    return Courses(training, trial)


def _random_course(recipe: Recipe, kind: str, queries: int, seeds: list[int]) -> Course:
    rng = np.random.default_rng(seeds)
    lattice = random_scene(kind, rng).lattice()
    return course_on(lattice, recipe, *random_queries(lattice, queries, rng))


def random_courses(recipe: Recipe, seed: int, progress: Progress = silent) -> Courses:
    """Courses on the recipe's mix of random worlds. No trial world is trained on."""
    kinds = [kind for kind, count in recipe.worlds for _ in range(count)]
    jobs = [(kind, _QUERIES_PER_WORLD, Purpose.TRAINING) for kind in kinds]
    for kind in kinds[::_TRAINING_WORLDS_PER_TRIAL_WORLD]:
        jobs.append((kind, _TRIALS_PER_WORLD, Purpose.TRIAL))

    def build(number: int) -> Course:
        kind, queries, purpose = jobs[number]
        return _random_course(recipe, kind, queries, [purpose, seed, number])

    built: list[Course] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for course in pool.map(build, range(len(jobs))):
            built.append(course)
            progress("Building worlds", len(built) / len(jobs))
    return Courses(join(built[: len(kinds)]), join(built[len(kinds) :]))
