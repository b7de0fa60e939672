"""Evaluating the greedy policy on all queries at once, as `roll_out` would fly each."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from skeinway.learning.mdp.environment import Episodes, act, observe, start_episodes
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.state import has_arrived
from skeinway.learning.mdp.tasks import TaskBatch
from skeinway.learning.namespace import Array, length
from skeinway.learning.network import Layers, NetworkConfig, greedy_action


class Evaluation(NamedTuple):
    """Each field is (query,)."""

    arrived: Array
    length: Array
    """Of the route, in cells."""


class _Rollouts(NamedTuple):
    episodes: Episodes
    going: Array
    evaluation: Evaluation


def evaluate(design: NetworkConfig, tasks: TaskBatch, layers: Layers) -> Evaluation:
    observer = OBSERVERS[design.observer]

    def move(rollouts: _Rollouts) -> _Rollouts:
        episodes, going, evaluation = rollouts
        observation = observe(tasks, observer, episodes)
        episodes, step = act(
            tasks, episodes, observation, greedy_action(design, layers, observation)
        )
        going &= ~step.crashed
        evaluation = Evaluation(
            evaluation.arrived | (going & step.arrived),
            evaluation.length + going * length(step.move),
        )
        going &= ~step.arrived & (episodes.state.stalled < design.patience)
        return _Rollouts(episodes, going, evaluation)

    episodes = start_episodes(tasks, observer, jnp.arange(len(tasks.starts)))
    there = has_arrived(episodes.state)
    rollouts = _Rollouts(episodes, ~there, Evaluation(there, jnp.zeros(len(there))))
    flown: _Rollouts = jax.lax.while_loop(lambda rollouts: rollouts.going.any(), move, rollouts)
    return flown.evaluation
