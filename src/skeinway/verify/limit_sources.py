"""Which limits apply, when several sources each state some."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from skeinway.core.errors import InputError, suggestion
from skeinway.core.limits import Limits

_NAMES = tuple(field.name for field in fields(Limits))
_COMPONENTS = ("acceleration_xy", "acceleration_z")
_REFINEMENTS = {"acceleration": _COMPONENTS, "climb": ("ascent",)}


def resolve_limits(*sources: Mapping[str, float | None]) -> Limits:
    """Take each limit from the first source that states it, or else from the defaults.

    A source that states `acceleration` or `climb` also overrides what later sources say of their
    parts. Defaults give way to what is stated: components of acceleration replace its magnitude,
    and a ceiling below the usual minimum altitude leaves none.
    """
    stated: dict[str, Any] = {}
    for source in reversed(sources):
        for name in source:
            if name not in _NAMES:
                raise InputError(f"There is no limit '{name}'. {suggestion(name, _NAMES)}")
            for part in _REFINEMENTS.get(name, ()):
                stated.pop(part, None)
        stated.update(source)
    defaults = Limits()
    if "acceleration" not in stated and any(stated.get(name) for name in _COMPONENTS):
        stated["acceleration"] = None
        stated |= {name: defaults.acceleration for name in _COMPONENTS if stated.get(name) is None}
    if stated.get("ceiling", defaults.ceiling) <= defaults.min_altitude:
        stated.setdefault("min_altitude", 0.0)
    return Limits(**stated)
