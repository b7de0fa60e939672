"""The policies behind the learned planners: shipped with the package, or trained and cached."""

import csv
import hashlib
import io
import json
import os
import time
import warnings
import zlib
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.cache import cache_folder
from skeinway.core.errors import InputError
from skeinway.core.jit import source_hash
from skeinway.core.kernel_cache import UNUSED_DAYS
from skeinway.core.progress import Progress, silent
from skeinway.formats.files import write_atomically
from skeinway.formats.folders import HeldFolder
from skeinway.formats.weights import encode_weights, read_weights
from skeinway.learning.course import Courses, query_courses
from skeinway.learning.policy import Policy
from skeinway.learning.recipes import LEARNED, TUNED, Recipe, recipe_named
from skeinway.routing.names import TRAINED_HERE
from skeinway.routing.planners import PolicySource, require_planner
from skeinway.world.lattice import Lattice

if TYPE_CHECKING:
    from skeinway.learning.training import Training

Weights: TypeAlias = str | os.PathLike[str] | Policy
"""A file that `train` wrote, or a policy in memory."""

SHIPPED = Path(__file__).with_name("learned.safetensors")
WEIGHTS = "weights.safetensors"
CURVE = "curve.csv"

_LEARNING = Path(__file__).parents[1] / "learning"
_TRAINING_SOURCES = "training.py", "on_jax.py", "on_numpy.py"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
"""How an entry begins where JAX has that library to pack it with."""


@cache
def shipped_policy() -> Policy:
    return read_weights(SHIPPED).policy


def policy_for(
    planner: str,
    lattice: Lattice,
    start_cell: ArrayLike,
    goal_cell: ArrayLike,
    seed: int = 0,
    progress: Progress = silent,
) -> Policy:
    """The shipped policy for `learned`; otherwise an agent trained for this query, once.

    Raises NoRouteError, without training, if the lattice does not join the two cells.
    """
    if planner == LEARNED.name:
        return shipped_policy()
    recipe = recipe_named(planner)
    if recipe.worlds:
        raise InputError(f"The recipe '{planner}' trains on random worlds, and is not a planner.")
    entry = _cache_entry(recipe, lattice, [start_cell, goal_cell], seed)
    with suppress(InputError):  # A missing or damaged entry is trained anew.
        policy, record = read_weights(entry)
        if record.get("checksum") == _checksum(policy):
            return policy
    courses = query_courses(recipe, lattice, start_cell, goal_cell, seed)
    training = train_agent(recipe, courses, seed, progress=progress)
    with suppress(OSError, InputError):  # A cache that cannot be written costs only time.
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(entry, _encode(training, recipe, seed))
    return training.policy


def planner_and_policies(
    planner: str | None, default: str, weights: Weights | None, seed: int, progress: Progress
) -> tuple[str, PolicySource]:
    """The planner to use, and where its networks come from: `weights`, or else `policy_for`."""
    if weights is None:
        policies = partial(policy_for, seed=seed, progress=progress)
        return require_planner(planner or default), policies
    policy, record = (weights, {}) if isinstance(weights, Policy) else read_weights(weights)
    planner = require_planner(planner or _planner_of(policy, record.get("recipe")))
    if planner not in ("auto", LEARNED.name, *TRAINED_HERE):
        raise InputError(f"The planner '{planner}' uses no weights. Leave out one or the other.")
    return planner, lambda *_: policy


def _planner_of(policy: Policy, recipe: Any) -> str:
    """The planner that flies on the kind of lattice on which a policy was trained."""
    if not isinstance(recipe, dict):
        recipe = {"worlds": policy.design.observer == LEARNED.design.observer}
    if recipe.get("worlds"):
        return LEARNED.name
    return str(recipe["name"]) if recipe.get("name") in TRAINED_HERE else TUNED.name


def _cache_entry(recipe: Recipe, lattice: Lattice, ends: list[ArrayLike], seed: int) -> Path:
    query = lattice.fingerprint(), np.array(ends).tolist()
    sources = [source_hash(_LEARNING / name) for name in _TRAINING_SOURCES]
    key = json.dumps([*query, recipe.description(), int(seed), sources])
    digest = hashlib.sha256(key.encode()).hexdigest()[:24]
    return cache_folder("agents") / f"{recipe.name}-{digest}.safetensors"


def train_agent(
    recipe: Recipe, courses: Courses, seed: int, device: str = "cpu", progress: Progress = silent
) -> "Training":
    from skeinway.learning.training import train

    if recipe.needs_jax(device):
        keep_compiled_loops()
    return train(recipe, courses, seed, device, progress)


def keep_compiled_loops() -> None:
    """Keep JAX's compiled loops in our cache, unless the caller keeps them somewhere."""
    import jax

    config: Any = jax.config
    if not config.jax_compilation_cache_dir:
        config.update("jax_compilation_cache_dir", str(cache_folder("jax")))
        config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        delete_unusable_loops(cache_folder("jax"))


def delete_unusable_loops(folder: Path) -> None:
    """JAX writes an entry in place, so a kill may cut one short, and it never replaces one."""
    for entry in folder.glob("*-cache"):
        with suppress(OSError):
            is_old = time.time() - entry.stat().st_mtime > UNUSED_DAYS * 86_400
            if is_old or _is_damaged(entry.read_bytes()):
                entry.unlink()


def _is_damaged(entry: bytes) -> bool:
    try:
        zlib.decompress(entry)
    except zlib.error:
        return not entry.startswith(_ZSTANDARD)
    return False


def _encode(training: "Training", recipe: Recipe, seed: int) -> bytes:
    record = {"recipe": recipe.description(), "seed": int(seed), "updates": training.kept.updates}
    return encode_weights(training.policy, record | {"checksum": _checksum(training.policy)})


def _checksum(policy: Policy) -> int:
    tensors = (np.asarray(tensor, np.float32) for layer in policy.layers for tensor in layer)
    return zlib.crc32(b"".join(tensor.tobytes() for tensor in tensors))


def save_training(training: "Training", recipe: Recipe, seed: int, folder: HeldFolder) -> None:
    """Write the weights and their learning curve, in place of any earlier pair."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([training.kept._fields, *training.curve])
    files = {WEIGHTS: _encode(training, recipe, seed), CURVE: table.getvalue().encode()}
    folder.replace([folder.path / name for name in files], folder.stage(files))
