"""What the environments share: the problem, its spaces and its moves."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.envs.render import Renderer
from skeinway.formats.training.recipes import load_recipe
from skeinway.learning.mdp.environment import Episodes, act, has_timed_out, observe, start_episodes
from skeinway.learning.mdp.observation import OBSERVERS, Observation, feature_count
from skeinway.learning.mdp.rewards import RewardInputs, crash_penalty, total_reward
from skeinway.learning.mdp.tasks import TaskBatch, query_tasks
from skeinway.learning.namespace import Array
from skeinway.learning.recipes import Recipe
from skeinway.mission.load import as_mission
from skeinway.mission.model import Mission
from skeinway.planning.plan import training_query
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


class RouteProblem:
    """A mission's first fly step, with a recipe's observation, reward and time-outs.

    Its functions of episodes are pure, and take the tasks in NumPy or in JAX.
    """

    def __init__(self, mission: MissionSource, recipe: RecipeSource, random_starts: bool) -> None:
        self.recipe = _add_crash_penalty(load_recipe(recipe))
        self.observer = OBSERVERS[self.recipe.design.observer]
        if mission is None:
            self.lattice, start, goal = training_problem(TEN_BOXES.query())
        else:
            self.lattice, start, goal = training_query(as_mission(mission))
        tasks = query_tasks(self.recipe.mdp, self.lattice, start, goal, seed=0).training
        # The first query is the mission's own.
        self.tasks = tasks if random_starts else tasks._replace(starts=tasks.starts[:1])

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.lattice)

    def observation_space(self) -> Box:
        shape = (feature_count(self.recipe.design.observer),)
        return Box(-_LARGEST_FEATURE, _LARGEST_FEATURE, shape, np.float32)

    def action_space(self) -> "Discrete[np.int64]":
        return Discrete(len(MOVES))

    def draw_queries(self, rng: np.random.Generator, count: int) -> Array:
        return rng.integers(len(self.tasks.starts), size=count, dtype=np.int32)

    def start(self, tasks: TaskBatch, queries: Array) -> Episodes:
        return start_episodes(tasks, self.observer, queries)

    def observe(self, tasks: TaskBatch, episodes: Episodes) -> Observation:
        return observe(tasks, self.observer, episodes)

    def move(
        self, tasks: TaskBatch, episodes: Episodes, observation: Observation, actions: Array
    ) -> tuple[Episodes, Outcome]:
        episodes, step = act(tasks, episodes, observation, actions)
        return episodes, self.score(episodes, step)

    def score(self, episodes: Episodes, step: RewardInputs) -> Outcome:
        """The outcome of the step that led to the episodes."""
        terminated = step.arrived | step.crashed
        truncated = has_timed_out(self.recipe.mdp, episodes) & ~terminated
        reward = total_reward(self.recipe.reward, step)
        return Outcome(reward, terminated, truncated, step.arrived)


def _add_crash_penalty(recipe: Recipe) -> Recipe:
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
