"""Recipe files: YAML or JSON with `base`, the recipe to start from, and the fields that differ."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.formats.io.yaml import parse_yaml
from skeinway.learning.overrides import apply_overrides, flatten_overrides
from skeinway.learning.recipes import RECIPES, Recipe, recipe_named


def load_recipe(source: str | os.PathLike[str] | Recipe, /, **changes: Any) -> Recipe:
    """A recipe by its name or from a file, with any fields changed.

    `reward` takes names of rewards and of terms, and functions of `RewardInputs`.
    """
    if isinstance(source, Recipe):
        return apply_overrides(source, changes)
    if isinstance(source, str) and (source in RECIPES or not _is_path(source)):
        return apply_overrides(recipe_named(source), changes)
    subject = f"The recipe file '{source}'"
    fields = parse_yaml(read_bytes(source, "recipe file", MEGABYTE), subject)
    if not isinstance(fields, dict) or not isinstance(fields.get("base"), str):
        raise InputError(f"{subject} must name the recipe that it changes, as in 'base: tuned'.")
    return apply_overrides(
        recipe_named(fields.pop("base")), flatten_overrides(fields) | flatten_overrides(changes)
    )


def _is_path(text: str) -> bool:
    return bool(Path(text).suffix) or os.sep in text


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Texts of the form FIELD=VALUE, with each value in YAML. The last for a field holds."""
    changes = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        if not value.strip():
            raise InputError(f"The setting '{setting}' needs a value, as in 'discount=0.95'.")
        changes[name.strip()] = parse_yaml(os.fsencode(value), f"The setting '{setting}'")
    return changes
