"""What the learner needs besides an array namespace: loops, draws, writes and an optimiser.

JAX compiles a round into one loop. NumPy runs the same code call by call, and starts at once.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np

from skeinway.learning.namespace import Array
from skeinway.learning.recipes import Recipe


class Backend(Protocol):
    """The modules `on_jax` and `on_numpy`. A key gives the same draws whenever it is used."""

    def new_key(self, words: Array) -> Array: ...
    def split(self, key: Array, shape: int | tuple[int, ...] = 2) -> Array: ...
    def fold_in(self, key: Array, number: int) -> Array: ...
    def uniform(self, key: Array, shape: tuple[int, ...]) -> Array: ...
    def normal(self, key: Array, shape: tuple[int, ...]) -> Array: ...
    def gumbel(self, key: Array, shape: tuple[int, ...]) -> Array: ...
    def randint(self, key: Array, shape: tuple[int, ...], low: Array, high: Array) -> Array: ...

    def scan(
        self, step: Callable[..., Any], carry: Any, rows: Any = None, *, length: int | None = None
    ) -> tuple[Any, Any]: ...
    def while_loop(self, goes_on: Callable[..., Any], step: Callable[..., Any], x: Any) -> Any: ...
    def stop_gradient(self, array: Array) -> Array: ...

    def eval_shape(self, function: Callable[[], Any]) -> Any:
        """Something with the shapes and types of a function's results."""

    def written(self, array: Array, slots: Array, values: Array, *, unique: bool = False) -> Array:
        """The array with some rows replaced. The caller gives up the one that it passes."""

    def loss_and_gradient(self, learner: Any) -> Callable[..., Any]:
        """`Learner.loss`, with its gradient by the online weights as a second result."""

    def start_optimiser(self, recipe: Recipe, weights: Any) -> Any: ...
    def optimise(self, recipe: Recipe, weights: Any, gradient: Any, state: Any) -> tuple[Any, Any]:
        """The weights and the optimiser's state after a step. The caller gives up the old state."""

    def jit(self, function: Callable[..., Any], *, donate_argnums: Any = ()) -> Any: ...
    def placed(self, tree: Any, device: str, *, copy: bool = False) -> Any: ...


@cache
def load_backend(*, compiled: bool) -> Backend:
    return cast(Backend, import_module(f"skeinway.learning.{'on_jax' if compiled else 'on_numpy'}"))


def backend(array: Array) -> Backend:
    """The backend that an array belongs to."""
    return load_backend(compiled=not isinstance(array, np.ndarray | np.generic))
