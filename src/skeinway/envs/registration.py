"""Registering with Gymnasium, whichever of the two packages is imported first.

Gymnasium has no plug-ins, and importing it imports NumPy, which `import skeinway` must not. So
where it is not yet imported, a finder waits for that and then registers. The manual promises
that the two imports may come in either order. Gymnasium and NumPy take 0.16 s to import.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ROUTE = "skeinway/Route-v0"


def register_environments() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    elif _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def _register(gymnasium: ModuleType) -> None:
    if ROUTE not in gymnasium.registry:
        gymnasium.register(
            ROUTE,
            entry_point="skeinway.envs.route:RouteEnv",
            vector_entry_point="skeinway.envs.vector:RouteVectorEnv",
        )


class _Finder:
    """Finds Gymnasium as the other finders do, and has it loaded by a `_Loader`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and _Loader(spec.loader)
                return spec  # type: ignore[no-any-return]
        return None


class _Loader:
    """Gymnasium's own loader, which registers afterwards and leaves no trace of itself."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)
        if _FINDER in sys.meta_path:
            sys.meta_path.remove(_FINDER)


_FINDER = _Finder()
