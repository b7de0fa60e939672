"""Deep Q-learning (Mnih et al. 2015). Acting, replay and updates run in one JAX loop."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from skeinway.learning.course import Course
from skeinway.learning.environment import Episodes
from skeinway.learning.experience import Tally, explore, random_episodes
from skeinway.learning.exploration import initial_spreads, noisy_layer, sample_noise
from skeinway.learning.namespace import Array, pick
from skeinway.learning.network import (
    Layers,
    q_values,
    quantile_values,
    random_layers,
)
from skeinway.learning.recipes import Recipe
from skeinway.learning.replay import (
    Replay,
    Transition,
    draw_by_priority,
    empty_replay,
    importance_weights,
    priority,
    remember,
    reprioritise,
)
from skeinway.learning.targets import (
    action_gap,
    double_q_target,
    q_target,
    quantile_loss,
    quantile_target,
    soft_update,
)

_IMPORTANCE_EXPONENT = (0.4, 1.0)
"""beta, at the start and at the end. Ours."""


class Weights(NamedTuple):
    means: Layers
    spreads: Layers
    """The size of each weight's noise; empty if the recipe has none."""


class State(NamedTuple):
    """Everything that the rest of a training run depends on."""

    online: Weights
    target: Weights
    optimiser: Any
    replay: Replay
    episodes: Episodes
    updates: Array
    key: Array


class _Fit(NamedTuple):
    """How the online network fits a batch."""

    losses: Array
    """(batch,)."""
    taken: Array
    """(batch, quantile): the values of the actions taken."""
    targets: Array
    """(batch, quantile)."""
    values: Array
    """(batch, 26): Q in the first states."""

    @property
    def errors(self) -> Array:
        """(batch,): the TD errors."""
        return (self.targets - self.taken).sum(-1) / self.taken.shape[-1]


def random_weights(recipe: Recipe, rng: np.random.Generator) -> Weights:
    means = random_layers(recipe.design, rng)
    return Weights(means, initial_spreads(means, recipe.sigma) if recipe.noise else ())


def _between(ends: tuple[float, float], share: Array) -> Array:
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

    def initial_state(self, course: Course, weights: Weights, key: Array) -> State:
        key, episode_key = jax.random.split(key)
        episodes = random_episodes(self.recipe, course, episode_key)
        stretch = self.recipe, self.precision, course, weights.means, 0.0, 0.0, episodes, key
        example = jax.eval_shape(lambda: explore(*stretch)[1])
        replay = empty_replay(self.recipe.capacity, example)
        optimiser = _optimiser(self.recipe).init(weights)
        return State(weights, weights, optimiser, replay, episodes, jnp.int32(0), key)

    def run_round(self, course: Course, state: State) -> tuple[State, Tally, Array]:
        """The state after one round, what happened in its episodes, and its mean loss."""
        state, (tallies, losses) = jax.lax.scan(
            lambda state, _: self._run_stretch(course, state),
            state,
            length=self.recipe.stretches_per_round,
        )
        return state, Tally(*(field.sum() for field in tallies)), losses.mean()

    def _run_stretch(self, course: Course, state: State) -> tuple[State, tuple[Tally, Array]]:
        recipe = self.recipe
        keys = jax.random.split(state.key, 3 + recipe.updates_per_stretch)
        epsilon = _between(recipe.epsilon, 2 * self._share_done(state))
        discount = recipe.discount
        if recipe.first_discount is not None:
            discount = _between((recipe.first_discount, discount), 2 * self._share_done(state))
        layers = self._sample(state.online, keys[1])
        episodes, transitions, tally = explore(
            recipe, self.precision, course, layers, epsilon, discount, state.episodes, keys[2]
        )
        replay = remember(state.replay, transitions)
        state = state._replace(replay=replay, episodes=episodes, key=keys[0])
        state, losses = jax.lax.scan(self._update, state, keys[3:])
        return state, (tally, losses)

    def _update(self, state: State, key: Array) -> tuple[State, Array]:
        recipe, replay = self.recipe, state.replay
        draw_key, noise_key = jax.random.split(key)
        slots, emphasis = self._draw(state, draw_key)
        batch = Transition(
            *(field.take(slots, axis=0, mode="clip") for field in replay.transitions)
        )
        (loss, errors), gradient = jax.value_and_grad(self.loss, has_aux=True)(
            state.online, state.target, batch, emphasis, noise_key
        )
        changes, optimiser = _optimiser(recipe).update(gradient, state.optimiser, state.online)
        online = optax.apply_updates(state.online, changes)
        updates = state.updates + 1
        rate = jnp.float32(recipe.target_rate) * (updates % recipe.target_period == 0)
        target = jax.tree.map(lambda old, new: soft_update(old, new, rate), state.target, online)
        if recipe.priority_exponent:
            priorities = priority(errors, recipe.priority_exponent)
            replay = reprioritise(replay, slots, priorities)
        return State(online, target, optimiser, replay, state.episodes, updates, state.key), loss

    def loss(
        self, online: Weights, target: Weights, batch: Transition, emphasis: Array, key: Array
    ) -> tuple[Array, Array]:
        """The weighted mean of the transitions' losses, and each TD error."""
        online_key, target_key = jax.random.split(key)
        measure = self._quantile_fit if self.recipe.design.quantiles > 1 else self._square_fit
        fit = measure(self._sample(online, online_key), self._sample(target, target_key), batch)
        return (self._relative(emphasis, fit, batch) * fit.losses).mean(), fit.errors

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
        return _Fit((y - taken) ** 2, taken[:, None], y[:, None], values)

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
        return _Fit(quantile_loss(taken, y), taken, y, values)

    def _relative(self, emphasis: Array, fit: _Fit, batch: Transition) -> Array:
        """The emphasis, lessened in states of large value if the recipe asks for that."""
        if not self.recipe.relative_above:
            return emphasis
        size = abs(jnp.where(batch.allowed, fit.values, -np.inf).max(-1))
        return jax.lax.stop_gradient(emphasis / (1 + size / self.recipe.relative_above))

    def _draw(self, state: State, key: Array) -> tuple[Array, Array]:
        """A batch of slots of the replay, and the weight of each in the loss."""
        batch, replay = self.recipe.batch, state.replay
        if not self.recipe.priority_exponent:
            return jax.random.randint(key, (batch,), 0, replay.size), jnp.ones(batch, "float32")
        slots = draw_by_priority(replay.priorities, jax.random.uniform(key, (batch,)))
        exponent = _between(_IMPORTANCE_EXPONENT, self._share_done(state))
        return slots, importance_weights(replay.priorities[slots], exponent)

    def _sample(self, weights: Weights, key: Array) -> Layers:
        """One draw of the noisy network, or the network itself if it has no noise."""
        if not self.recipe.noise:
            return weights.means
        noise = sample_noise(weights.means, key, factorised=self.recipe.noise == "factorised")
        return tuple(map(noisy_layer, *weights, noise))

    def _share_done(self, state: State) -> Array:
        return state.updates / self.recipe.updates
