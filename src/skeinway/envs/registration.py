"""Registering with Gymnasium, whichever of the two packages is imported first.

Gymnasium has no plug-ins, and importing it imports NumPy, which `import skeinway` must not. So
where it is not yet imported, a finder waits for that and then registers. The manual promises
that the two imports may come in either order. Gymnasium and NumPy take 0.16 s to import.
"""

import sys
from copy import copy
from functools import partial
from typing import Any

ROUTE = "skeinway/Route-v0"


def register_environments() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    elif _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def _register(gymnasium: Any) -> None:
    if ROUTE not in gymnasium.registry:
        gymnasium.register(
            ROUTE,
            entry_point="skeinway.envs.route:RouteEnv",
            vector_entry_point="skeinway.envs.vector:RouteVectorEnv",
        )


class _Finder:
    """Finds Gymnasium as the other finders do, with a loader that registers afterwards."""

    def find_spec(self, name: str, *where: Any) -> Any:
        if name != "gymnasium":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, *where)
            if spec and spec.loader:
                loader, spec.loader = spec.loader, copy(spec.loader)
                spec.loader.exec_module = partial(self._load, loader)
                return spec
        return None

    def _load(self, loader: Any, gymnasium: Any) -> None:
        gymnasium.__loader__ = gymnasium.__spec__.loader = loader
        loader.exec_module(gymnasium)
        _register(gymnasium)
        if self in sys.meta_path:
            sys.meta_path.remove(self)


_FINDER: Any = _Finder()
