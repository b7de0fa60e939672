"""Converting the arrays of a checkpoint of format version 1, which skeinway 0.1.0 wrote."""

from collections.abc import Mapping

import numpy as np

from skeinway.learning.namespace import Array

_OPTIMISER = "state.optimiser."
_ADAM_MOMENTS = {".mu.": ("mean", 0.9), ".nu.": ("square", 0.999)}
"""For each of Optax's moments, its stored name and its decay rate beta."""


def upgrade_arrays(stored: Mapping[str, Array], like: Mapping[str, Array]) -> Mapping[str, Array]:
    """The stored arrays with today's names, which `like` has. Newer checkpoints are unchanged."""
    arrays = {
        name.replace(".walker.", ".state.").replace(".spreads.", ".sigmas."): array
        for name, array in stored.items()
    }
    return _convert_numpy_state(arrays, like) if _OPTIMISER + "steps" in arrays else arrays


def _convert_numpy_state(
    stored: Mapping[str, Array], like: Mapping[str, Array]
) -> dict[str, Array]:
    """From the NumPy learner that trained `tuned`, to the state and types of JAX and Optax.

    It kept each of Adam's moments as one flat array, without its factor 1 - beta. Its random
    generator was another, so that state can only seed a JAX key.
    """
    arrays = dict(stored) | {"state.key": stored["state.key"].view(np.uint32)[:2]}
    arrays |= {name: stored[_OPTIMISER + "steps"] for name in like if name.endswith(".count")}
    for moment, (old_name, beta) in _ADAM_MOMENTS.items():
        names = [name for name in like if moment in name]
        ends = np.cumsum([like[name].size for name in names])
        parts = np.split((1 - beta) * stored[_OPTIMISER + old_name], ends[:-1])
        for name, part in zip(names, parts, strict=True):
            arrays[name] = part.reshape(like[name].shape)
    return {name: np.asarray(arrays[name], leaf.dtype) for name, leaf in like.items()}
