"""Many episodes of `skeinway/Route-v0` in one call, compiled by JAX."""

from collections.abc import Callable
from functools import cached_property, partial
from numbers import Integral
from typing import Any, NamedTuple

import jax
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from skeinway.core.arrays import Flags
from skeinway.core.errors import InputError
from skeinway.envs.picture import RENDERING, Picture
from skeinway.envs.task import (
    MissionSource,
    Outcome,
    RecipeSource,
    Task,
    valid_actions,
    valid_render_mode,
)
from skeinway.learning.course import Course
from skeinway.learning.devices import find_device
from skeinway.learning.environment import Episodes, restarted
from skeinway.learning.namespace import Array
from skeinway.learning.observation import View
from skeinway.learning.terms import checked_terms_hash


class _State(NamedTuple):
    episodes: Episodes
    view: View
    ended: Array
    """(episode,): whether the last step ended it."""


_Stepped = tuple[_State, Outcome, Array | None]
"""The last is the observation before any restart, where the caller could not otherwise see it."""


def _reset(task: Task, course: Course, queries: Array) -> _State:
    episodes = task.start(course, queries)
    return _State(episodes, task.look(course, episodes), jax.numpy.zeros(len(queries), bool))


def _step_then_wait(
    task: Task, course: Course, state: _State, actions: Array, queries: Array
) -> _Stepped:
    """An episode that has ended spends its next step on restarting."""
    episodes, outcome = task.move(course, state.episodes, state.view, actions)
    outcome = Outcome(*(field * ~state.ended for field in outcome))
    episodes = restarted(episodes, task.start(course, queries), state.ended)
    ended = outcome.terminated | outcome.truncated
    return _State(episodes, task.look(course, episodes), ended), outcome, None


def _step_and_restart(
    task: Task, course: Course, state: _State, actions: Array, queries: Array
) -> _Stepped:
    """An episode restarts in the step that ends it."""
    episodes, outcome = task.move(course, state.episodes, state.view, actions)
    last, ended = task.look(course, episodes).features, outcome.terminated | outcome.truncated
    episodes = restarted(episodes, task.start(course, queries), ended)
    return _State(episodes, task.look(course, episodes), ended), outcome, last


_STEPS = {AutoresetMode.NEXT_STEP: _step_then_wait, AutoresetMode.SAME_STEP: _step_and_restart}


class RouteVectorEnv(VectorEnv[Array, Array, Array]):
    """`RouteEnv` with an episode axis first. It takes and gives NumPy arrays, on one CPU thread."""

    def __init__(
        self,
        num_envs: int = 1,
        mission: MissionSource = None,
        recipe: RecipeSource = "rndqn",
        random_starts: bool = True,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if not isinstance(num_envs, Integral) or num_envs < 1:
            raise InputError(f"'num_envs' must be a whole number above 0, not {num_envs!r}.")
        mode = _valid_mode(autoreset_mode)
        self.num_envs, self.render_mode = int(num_envs), valid_render_mode(render_mode)
        self.metadata = RENDERING | {"autoreset_mode": mode}
        self.task: Task = Task(mission, recipe, random_starts)
        checked_terms_hash(self.task.recipe.reward)
        self.single_observation_space = self.task.observation_space()
        self.single_action_space = self.task.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._course: Course = jax.device_put(self.task.course, find_device("cpu"))
        self._reset: Callable[..., _State] = jax.jit(partial(_reset, self.task))
        self._step: Callable[..., _Stepped] = jax.jit(partial(_STEPS[mode], self.task))
        self._latest: _State | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("Episodes restart by themselves here, so there is no 'reset_mask'.")
        super().reset(seed=seed)
        self._latest = self._reset(self._course, self._queries())
        return np.array(self._state.view.features), self._infos()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = valid_actions(actions, (self.num_envs,))
        self._latest, outcome, last = self._step(
            self._course, self._state, actions, self._queries()
        )
        reward, terminated, truncated, arrived = map(np.array, outcome)
        ended = terminated | truncated
        ending = {"is_success": arrived, "_is_success": ended}
        if last is not None:
            ending = {"final_obs": np.array(last), "final_info": ending}
            ending |= {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        observations, infos = np.array(self._state.view.features), self._infos() | ending
        return observations, reward.astype(np.float64), terminated, truncated, infos

    def action_masks(self) -> Flags:
        """Whether each action is a legal move, (episode, 26)."""
        return np.array(self._state.view.legal)

    def render(self) -> Any:
        """A picture of each episode, with no trail."""
        if self.render_mode is None:
            return None
        walker = self._state.episodes.walker
        return tuple(map(self._picture.of, np.array(walker.cell)[:, None], np.array(walker.goal)))

    @cached_property
    def _picture(self) -> Picture:
        return Picture(self.task.lattice)

    @property
    def _state(self) -> _State:
        if self._latest is None:
            raise ResetNeeded("Call reset() first.")
        return self._latest

    def _queries(self) -> Array:
        return self.task.draw_queries(self.np_random, self.num_envs)

    def _infos(self) -> dict[str, Any]:
        masks = self.action_masks().view(np.int8)
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}


def _valid_mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode in _STEPS:
        if given in (mode, mode.value):
            return mode
    raise InputError(f"'autoreset_mode' must be 'NextStep' or 'SameStep', not {given!r}.")
