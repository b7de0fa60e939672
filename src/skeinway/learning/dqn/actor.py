"""The actor, which collects experience: each environment makes `Recipe.stretch` moves."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from skeinway.learning.dqn.exploration import epsilon_greedy
from skeinway.learning.dqn.losses import multi_step_returns
from skeinway.learning.dqn.replay import Transition
from skeinway.learning.mdp.environment import (
    Episodes,
    act,
    has_timed_out,
    observe,
    restart_ended,
    start_episodes,
)
from skeinway.learning.mdp.observation import OBSERVERS, Observation
from skeinway.learning.mdp.rewards import total_reward
from skeinway.learning.mdp.tasks import TaskBatch
from skeinway.learning.namespace import Array
from skeinway.learning.network import Layers, allowed_actions, best_action, q_values
from skeinway.learning.recipes import Recipe


class EpisodeStats(NamedTuple):
    """Sums over some stretches."""

    episodes: Array
    """How many ended."""
    arrivals: Array
    reward: Array


class _Move(NamedTuple):
    features: Array
    allowed: Array
    action: Array
    greedy: Array
    reward: Array
    arrived: Array
    ended: Array


def random_episodes(recipe: Recipe, tasks: TaskBatch, key: Array) -> Episodes:
    queries = jax.random.randint(key, (recipe.environments,), 0, len(tasks.starts))
    return start_episodes(tasks, OBSERVERS[recipe.design.observer], queries)


def _observe(recipe: Recipe, tasks: TaskBatch, episodes: Episodes, precision: str) -> Observation:
    observation = observe(tasks, OBSERVERS[recipe.design.observer], episodes)
    return observation._replace(features=observation.features.astype(precision))


def _transitions(recipe: Recipe, discount: Array, moves: _Move, last: Observation) -> Transition:
    """From (time, environment) moves and the observation after the last of them."""
    returns = multi_step_returns(
        moves.reward / recipe.value_unit, discount * ~moves.ended, moves.greedy
    )
    landing = returns.landing, jnp.arange(recipe.environments)
    features = jnp.concatenate([moves.features, last.features[None]])
    allowed = jnp.concatenate([moves.allowed, allowed_actions(recipe.design, last)[None]])
    by_time = Transition(
        features=moves.features,
        allowed=moves.allowed,
        action=moves.action,
        reward=returns.reward.astype(jnp.float32),
        discount=returns.discount.astype(jnp.float32),
        next_features=features[landing],
        next_allowed=allowed[landing],
    )
    return Transition(*(field.reshape(-1, *field.shape[2:]) for field in by_time))


def collect_experience(
    recipe: Recipe,
    precision: str,
    tasks: TaskBatch,
    layers: Layers,
    epsilon: Array,
    discount: Array,
    episodes: Episodes,
    key: Array,
) -> tuple[Episodes, Transition, EpisodeStats]:
    """One stretch, which gives a transition for each move of each environment.

    An arrival or a crash ends an episode at once. A time-out is no true end, and the state that
    it leaves keeps its value; so it takes effect after the stretch, once that state is recorded.
    """

    def move(episodes: Episodes, keys: Array) -> tuple[Episodes, _Move]:
        observation = _observe(recipe, tasks, episodes, precision)
        allowed = allowed_actions(recipe.design, observation)
        values = q_values(recipe.design, layers, observation.features)
        greedy = action = best_action(values, allowed)
        if recipe.temperature:
            noise = jax.random.gumbel(jax.random.fold_in(keys[0], 1), values.shape)
            action = best_action(values + recipe.temperature * noise, allowed)
        action = epsilon_greedy(action, allowed, epsilon, keys[0])
        episodes, step = act(tasks, episodes, observation, action)
        reward, ended = total_reward(recipe.reward, step), step.arrived | step.crashed
        made = _Move(
            observation.features, allowed, action, action == greedy, reward, step.arrived, ended
        )
        return restart_ended(episodes, random_episodes(recipe, tasks, keys[1]), ended), made

    keys = jax.random.split(key, (recipe.stretch + 1, 2))
    episodes, moves = jax.lax.scan(move, episodes, keys[1:])
    last = _observe(recipe, tasks, episodes, precision)
    transitions = _transitions(recipe, discount, moves, last)
    timed_out = has_timed_out(recipe.mdp, episodes)
    stats = EpisodeStats(
        moves.ended.sum() + timed_out.sum(), moves.arrived.sum(), moves.reward.sum()
    )
    episodes = restart_ended(episodes, random_episodes(recipe, tasks, keys[0, 0]), timed_out)
    return episodes, transitions, stats
