"""The `Backend` that compiles, for a CPU or a GPU: JAX and Optax."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax

from skeinway.learning.devices import find_device
from skeinway.learning.namespace import Array
from skeinway.learning.recipes import Recipe

split, fold_in, randint = jax.random.split, jax.random.fold_in, jax.random.randint
uniform, normal, gumbel = jax.random.uniform, jax.random.normal, jax.random.gumbel
scan, while_loop, stop_gradient = jax.lax.scan, jax.lax.while_loop, jax.lax.stop_gradient
jit, eval_shape = jax.jit, jax.eval_shape


def new_key(words: Array) -> Array:
    return words


def placed(tree: Any, device: str, *, copy: bool = False) -> Any:
    tree = jax.device_put(tree, find_device(device))
    return jax.tree.map(jnp.copy, tree) if copy else tree


def written(array: Array, slots: Array, values: Array, *, unique: bool = False) -> Array:
    return array.at[slots].set(values, unique_indices=unique)


def loss_and_gradient(learner: Any) -> Callable[..., Any]:
    return jax.value_and_grad(learner.loss, has_aux=True)


def start_optimiser(recipe: Recipe, weights: Any) -> Any:
    return _optimiser(recipe).init(weights)


def optimise(recipe: Recipe, weights: Any, gradient: Any, state: Any) -> tuple[Any, Any]:
    changes, state = _optimiser(recipe).update(gradient, state, weights)
    return optax.apply_updates(weights, changes), state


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
