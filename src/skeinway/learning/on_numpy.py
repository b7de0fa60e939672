"""The `Backend` that needs no compiling: NumPy, on one CPU thread."""

import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from skeinway.learning.namespace import Array
from skeinway.learning.recipes import Recipe
from skeinway.learning.trees import leaves, mapped, refilled

_KEY_WORDS = 4
_MEAN_DECAY, _SQUARE_DECAY, _ADAM_FLOOR = 0.9, 0.999, 1e-8
"""Adam's beta1, beta2 and epsilon, as Optax has them."""
_LEAST_GRADIENT = 1e-15
"""Keeps the moments of an idle weight out of the subnormal range, where some CPUs are slow."""

_POOLS = ThreadpoolController()


class _Draws(threading.local):
    """One generator for each thread, since setting its state is far quicker than making one."""

    def __init__(self) -> None:
        self.rng = np.random.Generator(np.random.SFC64(0))

    def of(self, key: Array) -> np.random.Generator:
        self.rng.bit_generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": key},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return self.rng


_DRAWS = _Draws()


def new_key(words: Array) -> Array:
    return np.random.SFC64(words).random_raw(_KEY_WORDS)


def split(key: Array, shape: int | tuple[int, ...] = 2) -> Array:
    sizes = (shape,) if isinstance(shape, int) else shape
    return _DRAWS.of(key).bit_generator.random_raw((*sizes, _KEY_WORDS))


def fold_in(key: Array, number: int) -> Array:
    return new_key(key + np.uint64(number))


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    return _DRAWS.of(key).random(shape, np.float32)


def normal(key: Array, shape: tuple[int, ...]) -> Array:
    return _DRAWS.of(key).standard_normal(shape, np.float32)


def gumbel(key: Array, shape: tuple[int, ...]) -> Array:
    return -np.log(_DRAWS.of(key).standard_exponential(shape, np.float32))


def randint(key: Array, shape: tuple[int, ...], low: Array, high: Array) -> Array:
    return _DRAWS.of(key).integers(low, high, shape)


def scan(
    step: Callable[..., Any], carry: Any, rows: Any = None, *, length: int = 0
) -> tuple[Any, Any]:
    results = []
    for row in range(length) if rows is None else rows:
        carry, result = step(carry, row)
        results.append(result)
    return carry, mapped(lambda *arrays: np.array(arrays), *results)


def while_loop(goes_on: Callable[..., Any], step: Callable[..., Any], x: Any) -> Any:
    while goes_on(x):
        x = step(x)
    return x


def stop_gradient(array: Array) -> Array:
    return array


def eval_shape(function: Callable[[], Any]) -> Any:
    return function()


def written(array: Array, slots: Array, values: Array, *, unique: bool = False) -> Array:
    array[slots] = values
    return array


def loss_and_gradient(learner: Any) -> Any:
    return learner.backpropagate


class _Adam(NamedTuple):
    """The moments of all weights share one axis, so that a step takes few calls."""

    steps: Array
    mean: Array
    square: Array


def start_optimiser(recipe: Recipe, weights: Any) -> _Adam:
    size = sum(leaf.size for leaf in leaves(weights))
    return _Adam(np.int32(0), np.zeros(size, np.float32), np.zeros(size, np.float32))


def optimise(recipe: Recipe, weights: Any, gradient: Any, state: _Adam) -> tuple[Any, _Adam]:
    slope = np.concatenate([leaf.ravel() for leaf in leaves(gradient)])
    if recipe.gradient_limit is not None:
        slope *= recipe.gradient_limit / max(math.sqrt(slope @ slope), recipe.gradient_limit)
    first, last = recipe.learning_rate
    rate = first + (last - first) * min(int(state.steps) / recipe.updates, 1)
    changes, state = _adam_step(slope, state, rate)
    stepped, start = [], 0
    for leaf in leaves(weights):
        stepped.append(leaf - changes[start : start + leaf.size].reshape(leaf.shape))
        start += leaf.size
    return refilled(weights, stepped), state


def _adam_step(slope: Array, state: _Adam, rate: float) -> tuple[Array, _Adam]:
    """Adam: rate m / (sqrt(v) + epsilon), for the unbiased running means m of g and v of g^2.

    It works in place, and the state holds the sums without their factors of 1 - beta.
    """
    steps, mean, square = int(state.steps) + 1, state.mean, state.square
    mean_scale = (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**steps)
    root_scale = math.sqrt((1 - _SQUARE_DECAY) / (1 - _SQUARE_DECAY**steps))
    slope += _LEAST_GRADIENT
    mean *= _MEAN_DECAY
    mean += slope
    square *= _SQUARE_DECAY
    square += np.square(slope, out=slope)
    changes = np.sqrt(square, out=slope)
    changes += _ADAM_FLOOR / root_scale
    np.divide(mean, changes, out=changes)
    changes *= rate * mean_scale / root_scale
    return changes, _Adam(np.int32(steps), mean, square)


def jit(function: Callable[..., Any], *, donate_argnums: Any = ()) -> Any:
    """Run as JAX's loops are: on one thread, so that sums keep their order, and with no warnings.

    The trainer reports a loss that is not finite.
    """

    def run(*arguments: Any) -> Any:
        with _POOLS.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
            return function(*arguments)

    return run


def placed(tree: Any, device: str, *, copy: bool = False) -> Any:
    return mapped(np.array, tree) if copy else tree
