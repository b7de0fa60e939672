"""Gathering experience: every environment explores for a stretch of moves."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from skeinway.learning.course import Course
from skeinway.learning.environment import (
    Episodes,
    act,
    has_timed_out,
    observe,
    restarted,
    start_episodes,
)
from skeinway.learning.exploration import epsilon_greedy
from skeinway.learning.namespace import Array
from skeinway.learning.network import Layers, allowed_actions, best_action, q_values
from skeinway.learning.observation import OBSERVERS, View
from skeinway.learning.recipes import Recipe
from skeinway.learning.replay import Transition
from skeinway.learning.rewards import total_reward
from skeinway.learning.targets import multi_step_returns


class Tally(NamedTuple):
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


def random_episodes(recipe: Recipe, course: Course, key: Array) -> Episodes:
    queries = jax.random.randint(key, (recipe.environments,), 0, len(course.starts))
    return start_episodes(course, OBSERVERS[recipe.design.observer], queries)


def _restart(
    recipe: Recipe, course: Course, episodes: Episodes, ended: Array, key: Array
) -> Episodes:
    return restarted(episodes, random_episodes(recipe, course, key), ended)


def _look(recipe: Recipe, course: Course, episodes: Episodes, precision: str) -> View:
    view = observe(course, OBSERVERS[recipe.design.observer], episodes)
    return view._replace(features=view.features.astype(precision))


def _transitions(recipe: Recipe, discount: Array, moves: _Move, last: View) -> Transition:
    """From (time, environment) moves and the view after the last of them."""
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


def explore(
    recipe: Recipe,
    precision: str,
    course: Course,
    layers: Layers,
    epsilon: Array,
    discount: Array,
    episodes: Episodes,
    key: Array,
) -> tuple[Episodes, Transition, Tally]:
    """One stretch, which gives a transition for each move of each environment.

    An arrival or a crash ends an episode at once. A time-out is no true end, and the state that
    it leaves keeps its value; so it takes effect after the stretch, once that state is recorded.
    """

    def move(episodes: Episodes, keys: Array) -> tuple[Episodes, _Move]:
        view = _look(recipe, course, episodes, precision)
        allowed = allowed_actions(recipe.design, view)
        values = q_values(recipe.design, layers, view.features)
        greedy = action = best_action(values, allowed)
        if recipe.temperature:
            noise = jax.random.gumbel(jax.random.fold_in(keys[0], 1), values.shape)
            action = best_action(values + recipe.temperature * noise, allowed)
        action = epsilon_greedy(action, allowed, epsilon, keys[0])
        episodes, step = act(course, episodes, view, action)
        reward, ended = total_reward(recipe.reward, step), step.arrived | step.crashed
        made = _Move(view.features, allowed, action, action == greedy, reward, step.arrived, ended)
        return _restart(recipe, course, episodes, ended, keys[1]), made

    keys = jax.random.split(key, (recipe.stretch + 1, 2))
    episodes, moves = jax.lax.scan(move, episodes, keys[1:])
    transitions = _transitions(recipe, discount, moves, _look(recipe, course, episodes, precision))
    timed_out = has_timed_out(recipe, episodes)
    tally = Tally(moves.ended.sum() + timed_out.sum(), moves.arrived.sum(), moves.reward.sum())
    return _restart(recipe, course, episodes, timed_out, keys[0, 0]), transitions, tally
