"""Many episodes of `skeinway/Route-v0` in one call, compiled by JAX."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import jax
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from skeinway.core.arrays import Flags
from skeinway.core.errors import InputError
from skeinway.envs.base import MissionSource, Outcome, RecipeSource, RouteProblem, valid_actions
from skeinway.envs.render import RENDERING, valid_render_mode
from skeinway.learning.dqn.devices import find_device
from skeinway.learning.dqn.reward_checks import check_and_hash_terms
from skeinway.learning.mdp.environment import Episodes, restart_ended
from skeinway.learning.mdp.observation import Observation
from skeinway.learning.mdp.tasks import TaskBatch
from skeinway.learning.namespace import Array


class _State(NamedTuple):
    episodes: Episodes
    observation: Observation
    ended: Array
    """(episode,): whether the last step ended it."""


_Stepped = tuple[_State, Outcome, Array | None]
"""The last is the observation before any restart, where the caller could not otherwise see it."""


def _reset(problem: RouteProblem, tasks: TaskBatch, queries: Array) -> _State:
    episodes = problem.start(tasks, queries)
    return _State(episodes, problem.observe(tasks, episodes), jax.numpy.zeros(len(queries), bool))


def _step(
    problem: RouteProblem,
    waits: bool,
    tasks: TaskBatch,
    state: _State,
    actions: Array,
    queries: Array,
) -> _Stepped:
    """An episode restarts in the step that ends it or, if it `waits`, spends the next on that."""
    episodes, outcome = problem.move(tasks, state.episodes, state.observation, actions)
    if waits:
        outcome = Outcome(*(field * ~state.ended for field in outcome))
    last = None if waits else problem.observe(tasks, episodes).features
    ended = outcome.terminated | outcome.truncated
    restarted = state.ended if waits else ended
    episodes = restart_ended(episodes, problem.start(tasks, queries), restarted)
    return _State(episodes, problem.observe(tasks, episodes), ended), outcome, last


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
        self.problem: RouteProblem = RouteProblem(mission, recipe, random_starts)
        check_and_hash_terms(self.problem.recipe.reward)
        self.single_observation_space = self.problem.observation_space()
        self.single_action_space = self.problem.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._tasks: TaskBatch = jax.device_put(self.problem.tasks, find_device("cpu"))
        self._reset: Callable[..., _State] = jax.jit(partial(_reset, self.problem))
        waits = mode is AutoresetMode.NEXT_STEP
        self._step: Callable[..., _Stepped] = jax.jit(partial(_step, self.problem, waits))
        self._latest: _State | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("Episodes restart by themselves here, so there is no 'reset_mask'.")
        super().reset(seed=seed)
        self._latest = self._reset(self._tasks, self._queries())
        return np.array(self._state.observation.features), self._infos()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = valid_actions(actions, (self.num_envs,))
        self._latest, outcome, last = self._step(self._tasks, self._state, actions, self._queries())
        reward, terminated, truncated, arrived = map(np.array, outcome)
        ended = terminated | truncated
        ending = {"is_success": arrived, "_is_success": ended}
        if last is not None:
            ending = {"final_obs": np.array(last), "final_info": ending}
            ending |= {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        observations, infos = np.array(self._state.observation.features), self._infos() | ending
        return observations, reward.astype(np.float64), terminated, truncated, infos

    def action_masks(self) -> Flags:
        """Whether each action is a legal move, (episode, 26)."""
        return np.array(self._state.observation.legal)

    def render(self) -> Any:
        """A picture of each episode, with no trail."""
        if self.render_mode is None:
            return None
        state = self._state.episodes.state
        return tuple(
            map(self.problem.renderer.of, np.array(state.cell)[:, None], np.array(state.goal))
        )

    @property
    def _state(self) -> _State:
        if self._latest is None:
            raise ResetNeeded("Call reset() first.")
        return self._latest

    def _queries(self) -> Array:
        return self.problem.draw_queries(self.np_random, self.num_envs)

    def _infos(self) -> dict[str, Any]:
        masks = self.action_masks().view(np.int8)
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}


def _valid_mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP):
        if given in (mode, mode.value):
            return mode
    raise InputError(f"'autoreset_mode' must be 'NextStep' or 'SameStep', not {given!r}.")
