"""Safe, flyable 3D trajectories for one drone or a formation of thousands.

The names here are imported when first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from skeinway.envs.registration import register_environments

register_environments()

if TYPE_CHECKING:
    from skeinway.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or (name != "api" and name in _api().__all__):
            return getattr(_api(), name)
        raise AttributeError(f"module 'skeinway' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return list(_api().__all__)

    def _api() -> object:
        return import_module("skeinway.api")
