"""Changing a recipe by plain data, as a file or a command line gives it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from skeinway.core.errors import InputError, suggestion
from skeinway.learning.mdp.rewards import reward_of
from skeinway.learning.network import NetworkConfig
from skeinway.learning.recipes import Recipe

_DESIGN = get_type_hints(NetworkConfig)
_FIELDS = get_type_hints(Recipe) | _DESIGN
_SCHEDULES = ("learning_rate", "epsilon")


def apply_overrides(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """A recipe with some fields replaced.

    The design's fields go by their own names, as `design.NAME`, or in a mapping under `design`.
    """
    values = {name: _value(name, value) for name, value in flatten_overrides(changes).items()}
    design = replace(
        values.pop("design", recipe.design),
        **{name: values.pop(name) for name in _DESIGN if name in values},
    )
    return replace(recipe, design=design, **values)


def flatten_overrides(changes: Mapping[str, Any]) -> dict[str, Any]:
    """The same changes, with each of the design's fields under its own name."""
    flat: dict[str, Any] = {}
    for key, value in changes.items():
        if key == "design" and isinstance(value, Mapping):
            flat |= flatten_overrides(value)
        else:
            flat[str(key).removeprefix("design.")] = value
    return flat


def _value(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        raise InputError(f"A recipe has no field '{name}'. {suggestion(name, _FIELDS)}")
    if name == "reward":
        return reward_of(value)
    if name == "design" and isinstance(value, NetworkConfig):
        return value
    plain = value
    if name in _SCHEDULES and isinstance(value, int | float):
        plain = value, value
    elif name == "worlds" and isinstance(value, Mapping):
        plain = list(value.items())
    try:
        # Strict JSON takes a list for a tuple and 1 for 1.0, but neither true nor "1" for 1.
        text = json.dumps(plain, default=_plain)
        return TypeAdapter(_FIELDS[name]).validate_json(text, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "The list is too short" if fault["type"] == "missing" else fault["msg"]
        raise InputError(f"The recipe's '{name}' cannot be {value!r}. {cause}.") from error


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's. Anything else as a mapping, which no field takes."""
    return value.tolist() if hasattr(value, "tolist") else {"object": repr(value)}
