"""Several drones on one lattice, each with its own goal, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Space

from skeinway.core.arrays import Flags, Ints
from skeinway.core.errors import InputError, place
from skeinway.envs.base import MissionSource, RecipeSource, RouteProblem, valid_actions
from skeinway.envs.conflicts import ranges_among, right_of_way
from skeinway.envs.render import RENDERING, valid_render_mode
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.mdp.environment import Episodes, act
from skeinway.learning.mdp.observation import feature_count
from skeinway.learning.mdp.state import initial_state
from skeinway.learning.mdp.tasks import connected_cells
from skeinway.learning.namespace import Array, pick
from skeinway.learning.network import best_action, q_values
from skeinway.policies.store import shipped_policy
from skeinway.world.lattice import MOVES

try:
    from pettingzoo import ParallelEnv
except ModuleNotFoundError as error:
    raise ImportError("Several drones need PettingZoo. Install skeinway[pettingzoo].") from error

CONFLICT_COST = 5.0
"""Ours: what each drone in a conflict pays. With the route-length reward, that many cells."""

ByAgent: TypeAlias = dict[str, Any]
Spaces: TypeAlias = dict[str, Space[Any]]


class DronesEnv(ParallelEnv):  # type: ignore[misc]
    """`RouteEnv` for several drones that move at once, and that end each other's rays.

    A move into a cell that holds a drone is masked. If it is taken, the drone holds its place and
    pays `CONFLICT_COST`. If moves end in one cell or cross, one drone, drawn by lot, goes; the
    others hold, and all pay. A drone leaves the lattice when its own episode ends.
    """

    metadata = RENDERING | {"name": "skeinway_drones_v0"}

    def __init__(
        self,
        mission: MissionSource = None,
        recipe: RecipeSource = "learned",
        drones: int = 8,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = valid_render_mode(render_mode)
        problem = RouteProblem(mission, recipe, random_starts=False)
        self.problem: RouteProblem = problem
        goal = problem.lattice.index(problem.tasks.goals[0])
        self._region = connected_cells(problem.lattice, goal)
        if not isinstance(drones, Integral) or not 0 < drones <= len(self._region) // 2:
            raise InputError(
                f"'drones' must be a whole number from 1 to {len(self._region) // 2:,}, which is "
                f"half the cells that they can reach, not {drones!r}."
            )
        self.possible_agents: list[str] = [f"drone_{number}" for number in range(drones)]
        self.agents: list[str] = []
        self.observation_spaces: Spaces = dict.fromkeys(
            self.possible_agents, problem.observation_space()
        )
        self.action_spaces: Spaces = {
            agent: problem.action_space() for agent in self.possible_agents
        }
        self.np_random: np.random.Generator = np.random.default_rng()
        self._cells: list[Ints] = []

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Starts and goals are random, unless `options` has "starts" and "goals", in metres."""
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        count = len(self.possible_agents)
        if options and options.keys() & {"starts", "goals"}:
            starts, goals = (self._given_cells(options, name) for name in ("starts", "goals"))
            if len(np.unique(starts, axis=0)) < count or (starts == goals).all(-1).any():
                raise InputError("Each drone needs a cell of its own to start in, not its goal's.")
        else:
            drawn = self.np_random.choice(self._region, (2, count), replace=False)
            starts, goals = self.problem.lattice.cells(drawn).astype(np.int32)
        self._cells, self._flying = [], np.ones(count, np.bool_)
        state = initial_state(starts, goals, self.problem.observer.memory)
        return self._enter(Episodes(np.zeros(count, np.int32), state), np.arange(count))

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        self._require_reset()
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise InputError(
                f"A step needs an action for each flying drone, and {missing[0]} has none."
            )
        drones, chosen = np.flatnonzero(self._flying), np.zeros(len(self._flying), np.int64)
        chosen[drones] = [valid_actions(actions[agent], ()) for agent in self.agents]
        in_conflict, held = self._settle(chosen)
        legal = self._observation.legal & (self._flying & ~held)[:, None]
        observation = self._observation._replace(legal=legal)
        episodes, step = act(self.problem.tasks, self._episodes, observation, chosen)
        step = step._replace(move=step.move * ~held[:, None], crashed=step.crashed & ~held)
        reward, terminated, truncated, arrived = self.problem.score(episodes, step)
        self._flying &= ~(terminated | truncated)
        observations, infos = self._enter(
            episodes, drones, is_success=arrived, conflict=in_conflict, held=held
        )
        results = reward - CONFLICT_COST * in_conflict, terminated, truncated
        rewards, terminations, truncations = (
            dict(zip(infos, field[drones].tolist(), strict=True)) for field in results
        )
        return observations, rewards, terminations, truncations, infos

    def render(self) -> Any:
        """Every drone's trail. The shading is for the layer of the first that still flies."""
        if self.render_mode is None:
            return None
        self._require_reset()
        order = np.argsort(~self._flying, kind="stable")
        trails = np.stack(self._cells, axis=1)
        return self.problem.renderer.of_several(trails[order], self._episodes.state.goal[order])

    def _settle(self, actions: Ints) -> tuple[Flags, Flags]:
        """Which drones are in a conflict, and which hold their places."""
        moves = pick(self._observation.moves, actions)
        legal = pick(self._observation.legal, actions)
        order = self.np_random.permutation(np.flatnonzero(self._flying & legal))
        in_conflict, held = right_of_way(self._episodes.state.cell, MOVES[moves], order)
        # With no legal move a drone must still name one, and is not made to crash by it.
        hemmed_in = ~self._observation.legal.any(-1)
        barred = ~legal & (pick(self._ranges_alone, moves) > 0) & ~hemmed_in
        return in_conflict | barred, held | barred | hemmed_in

    def _enter(self, episodes: Episodes, drones: Ints, **flags: Flags) -> tuple[ByAgent, ByAgent]:
        """Take up a new state, and give the observations and infos of some drones."""
        lattice, cells = self.problem.lattice, episodes.state.cell
        self._ranges_alone = self.problem.tasks.ranges[np.ravel_multi_index(cells.T, lattice.shape)]
        ranges = ranges_among(cells, self._ranges_alone, self._flying, lattice.shape)
        shapes = self.problem.tasks.shapes[episodes.world]
        self._episodes = episodes
        self._observation = self.problem.observer.observe(episodes.state, ranges, shapes)
        self._cells.append(cells)
        self.agents = [self.possible_agents[drone] for drone in np.flatnonzero(self._flying)]
        masks, positions = self._observation.legal.astype(np.int8), lattice.points(cells)
        observations, infos = {}, {}
        for drone in drones:
            agent = self.possible_agents[drone]
            observations[agent] = self._observation.features[drone]
            infos[agent] = {"action_mask": masks[drone], "position": positions[drone]}
            infos[agent] |= {name: bool(values[drone]) for name, values in flags.items()}
        return observations, infos

    def _given_cells(self, options: Mapping[str, Any], name: str) -> Array:
        lattice, count = self.problem.lattice, len(self.possible_agents)
        points = np.asarray(options.get(name, ()), np.float64)
        if points.shape != (count, 3) or not np.isfinite(points).all():
            raise InputError(f"'{name}' must be {count} points of three finite numbers each.")
        cells = []
        for point in points:
            cell = lattice.attach(point)
            if cell is None or lattice.index(cell) not in self._region:
                raise InputError(f"In '{name}', no drone can reach {place(point)}.")
            cells.append(cell)
        return np.array(cells, np.int32)

    def _require_reset(self) -> None:
        if not self._cells:
            raise ResetNeeded("Call reset() first.")


def policy_actions(
    observations: ByAgent, infos: ByAgent, policy: GreedyPolicy | None = None
) -> ByAgent:
    """The baseline: each drone's best legal action by one policy, by default the shipped one."""
    policy = policy or shipped_policy()
    if not observations:
        return {}
    features = np.stack(list(observations.values()))
    if features.shape[1] != feature_count(observer := policy.design.observer):
        raise InputError(
            f"This policy needs an environment whose recipe has the observer '{observer}'."
        )
    masks = np.stack([infos[agent]["action_mask"] for agent in observations])
    actions = best_action(q_values(policy.design, policy.layers, features), masks > 0)
    return dict(zip(observations, actions.tolist(), strict=True))
