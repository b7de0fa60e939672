"""`skeinway/Route-v0`: one drone that moves over a lattice to its goal."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from skeinway.core.arrays import Flags, Ints
from skeinway.envs.base import MissionSource, RecipeSource, RouteProblem, valid_actions
from skeinway.envs.render import RENDERING, valid_render_mode
from skeinway.learning.mdp.environment import Episodes
from skeinway.learning.namespace import Array


class RouteEnv(gymnasium.Env[Array, Any]):
    """The learner's own decision process, in NumPy.

    `mission` gives the world, the start and the goal; the default is the RNDQN paper's ten boxes.
    `recipe` gives the observation, the reward and the time-outs. An action is one of the 26 moves.
    An episode terminates on arrival or on an illegal move, and is truncated on a time-out. With
    `random_starts`, three episodes in four leave from a random cell.
    """

    metadata = RENDERING

    def __init__(
        self,
        mission: MissionSource = None,
        recipe: RecipeSource = "rndqn",
        random_starts: bool = True,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = valid_render_mode(render_mode)
        self.problem = RouteProblem(mission, recipe, random_starts)
        self.observation_space = self.problem.observation_space()
        self.action_space = self.problem.action_space()
        self._cells: list[Ints] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._cells = []
        queries = self.problem.draw_queries(self.np_random, 1)
        return self._enter(self.problem.start(self.problem.tasks, queries))

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._require_reset()
        actions = valid_actions(action, ())[None]
        episodes, outcome = self.problem.move(
            self.problem.tasks, self._episodes, self._observation, actions
        )
        observation, info = self._enter(episodes)
        reward, terminated, truncated, arrived = (field.item() for field in outcome)
        return observation, float(reward), terminated, truncated, info | {"is_success": arrived}

    def action_masks(self) -> Flags:
        """Whether each action is a legal move, (26,), by the name that sb3-contrib asks for."""
        self._require_reset()
        return np.array(self._observation.legal[0])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require_reset()
        return self.problem.renderer.of(np.array(self._cells), self._episodes.state.goal[0])

    def _enter(self, episodes: Episodes) -> tuple[Array, dict[str, Any]]:
        self._episodes = episodes
        self._observation = self.problem.observe(self.problem.tasks, episodes)
        self._cells.append(episodes.state.cell[0])
        mask, position = self.action_masks(), self.problem.lattice.points(self._cells[-1])
        info = {"action_mask": mask.astype(np.int8), "position": position}
        return self._observation.features[0], info

    def _require_reset(self) -> None:
        if not self._cells:
            raise ResetNeeded("Call reset() first.")
