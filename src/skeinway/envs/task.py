"""What the environments share: the problem, its spaces and its moves."""

import os
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.formats.recipes import load_recipe
from skeinway.learning.course import Course, query_courses
from skeinway.learning.environment import Episodes, act, has_timed_out, observe, start_episodes
from skeinway.learning.namespace import Array
from skeinway.learning.observation import OBSERVERS, View, feature_count
from skeinway.learning.recipes import Recipe
from skeinway.learning.rewards import Step, crash_penalty, total_reward
from skeinway.mission.loading import as_mission
from skeinway.mission.model import Mission
from skeinway.mission.planning import training_query
from skeinway.routing.planners import training_problem
from skeinway.studies.scenes import TEN_BOXES
from skeinway.world.lattice import MOVES

MissionSource: TypeAlias = Mission | str | os.PathLike[str] | None
RecipeSource: TypeAlias = Recipe | str | os.PathLike[str]

_LARGEST_FEATURE = 2.0


class Outcome(NamedTuple):
    """Of one move in each episode. Every field is (episode,)."""

    reward: Array
    terminated: Array
    truncated: Array
    arrived: Array


class Task:
    """A mission's first fly step, with a recipe's observation, reward and time-outs.

    Its functions of episodes are pure, and take the course in NumPy or in JAX.
    """

    def __init__(self, mission: MissionSource, recipe: RecipeSource, random_starts: bool) -> None:
        self.recipe = _with_crashes_punished(load_recipe(recipe))
        self._observer = OBSERVERS[self.recipe.design.observer]
        if mission is None:
            self.lattice, start, goal = training_problem(TEN_BOXES.query())
        else:
            self.lattice, start, goal = training_query(as_mission(mission))
        course = query_courses(self.recipe, self.lattice, start, goal, seed=0).training
        # The first query is the mission's own.
        self.course = course if random_starts else course._replace(starts=course.starts[:1])

    def observation_space(self) -> Box:
        shape = (feature_count(self.recipe.design.observer),)
        return Box(-_LARGEST_FEATURE, _LARGEST_FEATURE, shape, np.float32)

    def action_space(self) -> "Discrete[np.int64]":
        return Discrete(len(MOVES))

    def draw_queries(self, rng: np.random.Generator, count: int) -> Array:
        return rng.integers(len(self.course.starts), size=count, dtype=np.int32)

    def start(self, course: Course, queries: Array) -> Episodes:
        return start_episodes(course, self._observer, queries)

    def look(self, course: Course, episodes: Episodes) -> View:
        return observe(course, self._observer, episodes)

    def move(
        self, course: Course, episodes: Episodes, view: View, actions: Array
    ) -> tuple[Episodes, Outcome]:
        episodes, step = act(course, episodes, view, actions)
        return episodes, self.judge(episodes, step)

    def judge(self, episodes: Episodes, step: Step) -> Outcome:
        """The outcome of the step that led to the episodes."""
        terminated = step.arrived | step.crashed
        truncated = has_timed_out(self.recipe, episodes) & ~terminated
        reward = total_reward(self.recipe.reward, step)
        return Outcome(reward, terminated, truncated, step.arrived)


def _with_crashes_punished(recipe: Recipe) -> Recipe:
    """A masked recipe never crashes, so its reward may leave a crash free. Other agents do."""
    if not recipe.design.masked or crash_penalty in recipe.reward:
        return recipe
    return replace(recipe, reward=(*recipe.reward, crash_penalty))


def valid_actions(actions: Any, shape: tuple[int, ...]) -> Ints:
    array = np.asarray(actions)
    is_whole = array.shape == shape and array.dtype.kind in "iu"
    if not (is_whole and array.min() >= 0 and array.max() < len(MOVES)):
        wanted = f"{shape[0]} whole numbers" if shape else "one whole number"
        raise InputError(f"A step takes {wanted} from 0 to {len(MOVES) - 1}, not {actions!r}.")
    return array.astype(np.int32)


def valid_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InputError(f"There is no render mode '{mode}'. Use 'rgb_array'.")
    return mode
