"""One spelling of array code for NumPy, which flies a policy, and JAX, which trains it."""

from typing import Any, TypeAlias

Array: TypeAlias = Any
"""A NumPy or JAX array. In docstrings, `...` stands for any batch axes, or none."""


def namespace(array: Array) -> Any:
    """The module that an array belongs to: `numpy` or `jax.numpy`."""
    return array.__array_namespace__()


def length(vectors: Array) -> Array:
    """Euclidean lengths: (..., 3) gives (...)."""
    return (vectors * vectors).sum(-1) ** 0.5


def pick(values: Array, index: Array) -> Array:
    """One entry of each row: (..., n) and (...) give (...)."""
    return namespace(values).take_along_axis(values, index[..., None], axis=-1)[..., 0]
