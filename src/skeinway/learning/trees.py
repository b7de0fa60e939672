"""Arrays nested in tuples and dictionaries, as `jax.tree` treats them but with no need of JAX."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from skeinway.learning.namespace import Array


def mapped(function: Callable[..., Array], tree: Any, *others: Any) -> Any:
    """The same nesting, with a function of the arrays at each place in the trees."""
    if isinstance(tree, tuple):
        branches = map(partial(mapped, function), tree, *others)
        return getattr(tree, "_make", tuple)(branches)
    if isinstance(tree, dict):
        return {key: mapped(function, tree[key], *(each[key] for each in others)) for key in tree}
    return function(tree, *others)


def leaves(tree: Any) -> list[Array]:
    if not isinstance(tree, tuple | dict):
        return [tree]
    branches = tree.values() if isinstance(tree, dict) else tree
    return [leaf for branch in branches for leaf in leaves(branch)]


def refilled(tree: Any, arrays: Iterable[Array]) -> Any:
    """The same nesting with other arrays, given in the order of `leaves`."""
    remaining = iter(arrays)
    return mapped(lambda _: next(remaining), tree)


def named_leaves(tree: Any, *path: str) -> dict[str, Array]:
    """The arrays in the order of `leaves`, by names such as `online.means.0.bias`."""
    if isinstance(tree, tuple):
        tree = dict(zip(getattr(tree, "_fields", range(len(tree))), tree, strict=True))
    if not isinstance(tree, dict):
        return {".".join(path): tree}
    branches = (named_leaves(branch, *path, str(key)) for key, branch in tree.items())
    return {name: array for branch in branches for name, array in branch.items()}
