"""The one Q-learner. Moves, replay and updates run in one loop, on either `Backend`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skeinway.learning.backend import backend
from skeinway.learning.backpropagation import (
    layer_slopes,
    output_slopes,
    quantile_loss_slopes,
    square_loss_slopes,
)
from skeinway.learning.course import Course
from skeinway.learning.environment import Episodes
from skeinway.learning.experience import Tally, explore, random_episodes
from skeinway.learning.exploration import initial_spreads, noisy_layer, sample_noise
from skeinway.learning.namespace import Array, namespace, pick
from skeinway.learning.network import (
    Layers,
    Pass,
    by_move,
    by_quantile,
    forward,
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
from skeinway.learning.trees import mapped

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
    return ends[0] + (ends[1] - ends[0]) * namespace(share).minimum(share, 1)


@dataclass(frozen=True)
class Learner:
    """The pure functions that train by a recipe. `precision` is that of the hidden layers."""

    recipe: Recipe
    precision: str = "float32"

    def initial_state(self, course: Course, weights: Weights, key: Array) -> State:
        on, xp = backend(key), namespace(key)
        key, episode_key = on.split(key)
        episodes = random_episodes(self.recipe, course, episode_key)
        stretch = self.recipe, self.precision, course, weights.means, 0.0, 0.0, episodes, key
        example = on.eval_shape(lambda: explore(*stretch)[1])
        replay = empty_replay(self.recipe.capacity, example, xp)
        optimiser = on.start_optimiser(self.recipe, weights)
        return State(weights, weights, optimiser, replay, episodes, xp.int32(0), key)

    def run_round(self, course: Course, state: State) -> tuple[State, Tally, Array]:
        """The state after one round, what happened in its episodes, and its mean loss."""
        state, (tallies, losses) = backend(state.key).scan(
            lambda state, _: self._run_stretch(course, state),
            state,
            length=self.recipe.stretches_per_round,
        )
        return state, Tally(*(field.sum() for field in tallies)), losses.mean()

    def _run_stretch(self, course: Course, state: State) -> tuple[State, tuple[Tally, Array]]:
        recipe, on = self.recipe, backend(state.key)
        keys = on.split(state.key, 3 + recipe.updates_per_stretch)
        epsilon = _between(recipe.epsilon, 2 * self._share_done(state))
        discount = recipe.discount
        if recipe.first_discount is not None:
            discount = _between((recipe.first_discount, discount), 2 * self._share_done(state))
        layers, _ = self._sample(state.online, keys[1])
        episodes, transitions, tally = explore(
            recipe, self.precision, course, layers, epsilon, discount, state.episodes, keys[2]
        )
        replay = remember(state.replay, transitions)
        state = state._replace(replay=replay, episodes=episodes, key=keys[0])
        state, losses = on.scan(self._update, state, keys[3:])
        return state, (tally, losses)

    def _update(self, state: State, key: Array) -> tuple[State, Array]:
        recipe, replay, on = self.recipe, state.replay, backend(key)
        draw_key, noise_key = on.split(key)
        slots, emphasis = self._draw(state, draw_key)
        batch = Transition(
            *(field.take(slots, axis=0, mode="clip") for field in replay.transitions)
        )
        (loss, errors), gradient = on.loss_and_gradient(self)(
            state.online, state.target, batch, emphasis, noise_key
        )
        online, optimiser = on.optimise(recipe, state.online, gradient, state.optimiser)
        updates = state.updates + 1
        rate = namespace(key).float32(recipe.target_rate) * (updates % recipe.target_period == 0)
        target = mapped(lambda old, new: soft_update(old, new, rate), state.target, online)
        if recipe.priority_exponent:
            priorities = priority(errors, recipe.priority_exponent)
            replay = reprioritise(replay, slots, priorities)
        return State(online, target, optimiser, replay, state.episodes, updates, state.key), loss

    def loss(
        self, online: Weights, target: Weights, batch: Transition, emphasis: Array, key: Array
    ) -> tuple[Array, Array]:
        """The weighted mean of the transitions' losses, and each TD error."""
        online_key, target_key = backend(key).split(key)
        layers, _ = self._sample(online, online_key)
        _, fit = self._fit(layers, self._sample(target, target_key)[0], batch)
        return (self._relative(emphasis, fit, batch) * fit.losses).mean(), fit.errors

    def backpropagate(
        self, online: Weights, target: Weights, batch: Transition, emphasis: Array, key: Array
    ) -> tuple[tuple[Array, Array], Weights]:
        """`loss` and its gradient by the online weights, in NumPy."""
        design = self.recipe.design
        online_key, target_key = backend(key).split(key)
        layers, noise = self._sample(online, online_key)
        made, fit = self._fit(layers, self._sample(target, target_key)[0], batch)
        shares = self._relative(emphasis, fit, batch) / len(emphasis)
        loss_slopes = quantile_loss_slopes if design.quantiles > 1 else square_loss_slopes
        taken = shares[:, None] * loss_slopes(fit.taken, fit.targets)
        outputs = output_slopes(design, taken, batch.action, made.outputs)
        means = layer_slopes(design, layers, made, outputs)
        spreads = mapped(np.multiply, means, noise) if noise else ()
        return (shares @ fit.losses, fit.errors), Weights(means, spreads)

    def _fit(self, online: Layers, target: Layers, batch: Transition) -> tuple[Pass, _Fit]:
        made = forward(self.recipe.design, online, batch.features)
        measure = self._quantile_fit if self.recipe.design.quantiles > 1 else self._square_fit
        return made, measure(made.outputs, online, target, batch)

    def _square_fit(
        self, outputs: Array, online: Layers, target: Layers, batch: Transition
    ) -> _Fit:
        """The papers' loss, (y - Q(s, a))^2."""
        recipe, design = self.recipe, self.recipe.design
        values = by_move(design, outputs)
        later = q_values(design, target, batch.next_features)
        if recipe.double:
            choice = q_values(design, online, batch.next_features)
            y = double_q_target(batch.reward, batch.discount, later, choice, batch.next_allowed)
        else:
            y = q_target(batch.reward, batch.discount, later, batch.next_allowed)
        if recipe.gap_share:
            y -= recipe.gap_share * action_gap(values, batch.action, batch.allowed)
        y, taken = backend(y).stop_gradient(y), pick(values, batch.action)
        return _Fit((y - taken) ** 2, taken[:, None], y[:, None], values)

    def _quantile_fit(
        self, outputs: Array, online: Layers, target: Layers, batch: Transition
    ) -> _Fit:
        """Quantile regression, with RNDQN's TD error r + gamma max E[Z(s', a')] - E[Z(s, a)]."""
        recipe, design = self.recipe, self.recipe.design
        quantiles = by_quantile(design, outputs)
        later = quantile_values(design, target, batch.next_features)
        values, taken = quantiles.mean(-2), pick(quantiles, batch.action[:, None])
        choice = q_values(design, online, batch.next_features) if recipe.double else later.mean(-2)
        y = quantile_target(batch.reward, batch.discount, later, choice, batch.next_allowed)
        if recipe.gap_share:
            y -= recipe.gap_share * action_gap(values, batch.action, batch.allowed)[:, None]
        y = backend(y).stop_gradient(y)
        return _Fit(quantile_loss(taken, y), taken, y, values)

    def _relative(self, emphasis: Array, fit: _Fit, batch: Transition) -> Array:
        """The emphasis, lessened in states of large value if the recipe asks for that."""
        if not self.recipe.relative_above:
            return emphasis
        size = abs(namespace(fit.values).where(batch.allowed, fit.values, -np.inf).max(-1))
        return backend(size).stop_gradient(emphasis / (1 + size / self.recipe.relative_above))

    def _draw(self, state: State, key: Array) -> tuple[Array, Array]:
        """A batch of slots of the replay, and the weight of each in the loss."""
        batch, replay, on = self.recipe.batch, state.replay, backend(key)
        if not self.recipe.priority_exponent:
            return on.randint(key, (batch,), 0, replay.size), namespace(key).ones(batch, "float32")
        slots = draw_by_priority(replay.priorities, on.uniform(key, (batch,)))
        exponent = _between(_IMPORTANCE_EXPONENT, self._share_done(state))
        return slots, importance_weights(replay.priorities[slots], exponent)

    def _sample(self, weights: Weights, key: Array) -> tuple[Layers, Layers]:
        """One draw of the network, and the noise in it, if it has any."""
        if not self.recipe.noise:
            return weights.means, ()
        noise = sample_noise(weights.means, key, factorised=self.recipe.noise == "factorised")
        return tuple(map(noisy_layer, *weights, noise)), noise

    def _share_done(self, state: State) -> Array:
        return state.updates / self.recipe.updates
