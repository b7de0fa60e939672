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


def evaluate(design: NetworkConfig, tasks: TaskBatch, layers: Layers) -> Evaluation:
    observer = OBSERVERS[design.observer]

    def move(carry: tuple[Array, Episodes, Evaluation]) -> tuple[Array, Episodes, Evaluation]:
        going, episodes, (arrived, flown) = carry
        observation = observe(tasks, observer, episodes)
        action = greedy_action(design, layers, observation)
        episodes, step = act(tasks, episodes, observation, action)
        going &= ~step.crashed
        evaluation = Evaluation(arrived | (going & step.arrived), flown + going * length(step.move))
        going &= ~step.arrived & (episodes.state.stalled < design.patience)
        return going, episodes, evaluation

    episodes = start_episodes(tasks, observer, jnp.arange(len(tasks.starts)))
    there = has_arrived(episodes.state)
    start = ~there, episodes, Evaluation(there, jnp.zeros(len(there)))
    evaluation: Evaluation = jax.lax.while_loop(lambda carry: carry[0].any(), move, start)[2]
    return evaluation
