"""Deep Q-learning (Mnih et al. 2015). Acting, replay and updates run in one JAX loop."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from skeinway.learning.dqn.actor import EpisodeStats, collect_experience, random_episodes
from skeinway.learning.dqn.exploration import initial_sigmas, noisy_layer, sample_noise
from skeinway.learning.dqn.losses import (
    action_gap,
    double_q_target,
    q_target,
    quantile_loss,
    quantile_target,
    soft_update,
)
from skeinway.learning.dqn.replay import (
    Replay,
    Transition,
    add_transitions,
    draw_by_priority,
    empty_replay,
    importance_weights,
    priority,
    update_priorities,
)
from skeinway.learning.mdp.environment import Episodes
from skeinway.learning.mdp.tasks import TaskBatch
from skeinway.learning.namespace import Array, pick
from skeinway.learning.network import Layers, q_values, quantile_values, random_layers
from skeinway.learning.recipes import Recipe

_IMPORTANCE_EXPONENT = (0.4, 1.0)
"""beta, at the start and at the end. Ours."""


class Weights(NamedTuple):
    means: Layers
    sigmas: Layers
    """NoisyNet's standard deviation of each weight; empty if the recipe has no noise."""


class LearnerState(NamedTuple):
    """All that the rest of a run depends on. Field names, nested too, are checkpoint keys."""

    online: Weights
    target: Weights
    optimiser: Any
    replay: Replay
    episodes: Episodes
    updates: Array
    key: Array


_Fit: TypeAlias = tuple[Array, Array, Array]
"""The losses and the TD errors, each (batch,), and Q in the first states, (batch, 26)."""


def random_weights(recipe: Recipe, rng: np.random.Generator) -> Weights:
    means = random_layers(recipe.design, rng)
    return Weights(means, initial_sigmas(means, recipe.sigma) if recipe.noise else ())


def _interpolate(ends: tuple[float, float], share: Array) -> Array:
    return ends[0] + (ends[1] - ends[0]) * jnp.minimum(share, 1)


def _optimiser(recipe: Recipe) -> Any:
    rate = optax.linear_schedule(*recipe.learning_rate, recipe.updates)
    if recipe.optimiser == "muon":
        # Scaled to take steps of Adam's size. Its steps are all alike, so weights need a decay.
        optimiser = optax.contrib.muon(rate, consistent_rms=0.2, weight_decay=0.02)
    else:
        optimiser = optax.adam(rate)
    if recipe.gradient_limit is None:
        return optimiser
    return optax.chain(optax.clip_by_global_norm(recipe.gradient_limit), optimiser)


@dataclass(frozen=True)
class Learner:
    """The pure functions that train by a recipe. `precision` is that of the hidden layers."""

    recipe: Recipe
    precision: str = "float32"

    def initial_state(self, tasks: TaskBatch, weights: Weights, key: Array) -> LearnerState:
        key, episode_key = jax.random.split(key)
        episodes = random_episodes(self.recipe, tasks, episode_key)
        stretch = self.recipe, self.precision, tasks, weights.means, 0.0, 0.0, episodes, key
        example = jax.eval_shape(lambda: collect_experience(*stretch)[1])
        replay = empty_replay(self.recipe.capacity, example)
        optimiser = _optimiser(self.recipe).init(weights)
        return LearnerState(weights, weights, optimiser, replay, episodes, jnp.int32(0), key)

    def run_round(
        self, tasks: TaskBatch, state: LearnerState
    ) -> tuple[LearnerState, EpisodeStats, Array]:
        """The state after one round, what happened in its episodes, and its mean loss."""
        state, (stats, losses) = jax.lax.scan(
            lambda state, _: self._run_stretch(tasks, state),
            state,
            length=self.recipe.stretches_per_round,
        )
        return state, EpisodeStats(*(field.sum() for field in stats)), losses.mean()

    def _run_stretch(
        self, tasks: TaskBatch, state: LearnerState
    ) -> tuple[LearnerState, tuple[EpisodeStats, Array]]:
        recipe = self.recipe
        keys = jax.random.split(state.key, 3 + recipe.updates_per_stretch)
        epsilon = _interpolate(recipe.epsilon, 2 * self._share_done(state))
        discount = recipe.discount
        if recipe.first_discount is not None:
            discount = _interpolate((recipe.first_discount, discount), 2 * self._share_done(state))
        layers = self._sample_network(state.online, keys[1])
        episodes, transitions, stats = collect_experience(
            recipe, self.precision, tasks, layers, epsilon, discount, state.episodes, keys[2]
        )
        replay = add_transitions(state.replay, transitions)
        state = state._replace(replay=replay, episodes=episodes, key=keys[0])
        state, losses = jax.lax.scan(self._update, state, keys[3:])
        return state, (stats, losses)

    def _update(self, state: LearnerState, key: Array) -> tuple[LearnerState, Array]:
        recipe, replay = self.recipe, state.replay
        draw_key, noise_key = jax.random.split(key)
        slots, importance = self._sample_batch(state, draw_key)
        batch = Transition(
            *(field.take(slots, axis=0, mode="clip") for field in replay.transitions)
        )
        (loss, errors), gradient = jax.value_and_grad(self.loss, has_aux=True)(
            state.online, state.target, batch, importance, noise_key
        )
        changes, optimiser = _optimiser(recipe).update(gradient, state.optimiser, state.online)
        online = optax.apply_updates(state.online, changes)
        updates = state.updates + 1
        rate = jnp.float32(recipe.target_rate) * (updates % recipe.target_period == 0)
        target = jax.tree.map(lambda old, new: soft_update(old, new, rate), state.target, online)
        if recipe.priority_exponent:
            priorities = priority(errors, recipe.priority_exponent)
            replay = update_priorities(replay, slots, priorities)
        state = state._replace(online=online, target=target, optimiser=optimiser)
        return state._replace(replay=replay, updates=updates), loss

    def loss(
        self, online: Weights, target: Weights, batch: Transition, importance: Array, key: Array
    ) -> tuple[Array, Array]:
        """The weighted mean of the transitions' losses, and each TD error."""
        online_key, target_key = jax.random.split(key)
        measure = self._quantile_fit if self.recipe.design.quantiles > 1 else self._square_fit
        layers = self._sample_network(online, online_key)
        losses, errors, values = measure(layers, self._sample_network(target, target_key), batch)
        return (self._scale_by_value(importance, values, batch) * losses).mean(), errors

    def _square_fit(self, online: Layers, target: Layers, batch: Transition) -> _Fit:
        """The papers' loss, (y - Q(s, a))^2."""
        recipe, design = self.recipe, self.recipe.design
        values = q_values(design, online, batch.features)
        later = q_values(design, target, batch.next_features)
        if recipe.double:
            choice = q_values(design, online, batch.next_features)
            y = double_q_target(batch.reward, batch.discount, later, choice, batch.next_allowed)
        else:
            y = q_target(batch.reward, batch.discount, later, batch.next_allowed)
        if recipe.gap_share:
            y -= recipe.gap_share * action_gap(values, batch.action, batch.allowed)
        y, taken = jax.lax.stop_gradient(y), pick(values, batch.action)
        return (y - taken) ** 2, y - taken, values

    def _quantile_fit(self, online: Layers, target: Layers, batch: Transition) -> _Fit:
        """Quantile regression, with RNDQN's TD error r + gamma max E[Z(s', a')] - E[Z(s, a)]."""
        recipe, design = self.recipe, self.recipe.design
        quantiles = quantile_values(design, online, batch.features)
        later = quantile_values(design, target, batch.next_features)
        values, taken = quantiles.mean(-2), pick(quantiles, batch.action[:, None])
        choice = q_values(design, online, batch.next_features) if recipe.double else later.mean(-2)
        y = quantile_target(batch.reward, batch.discount, later, choice, batch.next_allowed)
        if recipe.gap_share:
            y -= recipe.gap_share * action_gap(values, batch.action, batch.allowed)[:, None]
        y = jax.lax.stop_gradient(y)
        return quantile_loss(taken, y), (y - taken).sum(-1) / taken.shape[-1], values

    def _scale_by_value(self, importance: Array, values: Array, batch: Transition) -> Array:
        """The importance weights, lessened in states of large value if the recipe asks for that."""
        if not self.recipe.relative_above:
            return importance
        size = abs(jnp.where(batch.allowed, values, -np.inf).max(-1))
        return jax.lax.stop_gradient(importance / (1 + size / self.recipe.relative_above))

    def _sample_batch(self, state: LearnerState, key: Array) -> tuple[Array, Array]:
        """A batch of slots of the replay, and the weight of each in the loss."""
        batch, replay = self.recipe.batch, state.replay
        if not self.recipe.priority_exponent:
            return jax.random.randint(key, (batch,), 0, replay.size), jnp.ones(batch, "float32")
        slots = draw_by_priority(replay.priorities, jax.random.uniform(key, (batch,)))
        exponent = _interpolate(_IMPORTANCE_EXPONENT, self._share_done(state))
        return slots, importance_weights(replay.priorities[slots], exponent)

    def _sample_network(self, weights: Weights, key: Array) -> Layers:
        """One draw of the noisy network, or the network itself if it has no noise."""
        if not self.recipe.noise:
            return weights.means
        noise = sample_noise(weights.means, key, factorised=self.recipe.noise == "factorised")
        return tuple(map(noisy_layer, *weights, noise))

    def _share_done(self, state: LearnerState) -> Array:
        return state.updates / self.recipe.updates
