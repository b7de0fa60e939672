"""The policies behind the learned planners: shipped with the package, or trained and cached."""

import hashlib
import json
import os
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
from skeinway.core.progress import Progress, silent
from skeinway.formats.io.files import write_atomically
from skeinway.formats.training.weights import encode_weights, read_weights
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.inference.policy import Policy
from skeinway.learning.mdp.tasks import TaskSplit, query_tasks
from skeinway.learning.recipes import LEARNED, TUNED, Recipe, recipe_named
from skeinway.policies.jax_cache import keep_compiled_loops
from skeinway.routing.names import TRAINED_HERE
from skeinway.routing.planners import PolicySource, require_planner
from skeinway.world.lattice import Lattice

if TYPE_CHECKING:
    from skeinway.learning.dqn.trainer import Training

Weights: TypeAlias = str | os.PathLike[str] | Policy
"""A file that `train` wrote, or a policy in memory."""

SHIPPED = Path(__file__).with_name("learned.safetensors")

_TRAINER = Path(__file__).parents[1] / "learning" / "dqn" / "trainer.py"


@cache
def shipped_policy() -> GreedyPolicy:
    return read_weights(SHIPPED).policy


def policy_for(
    planner: str,
    lattice: Lattice,
    start_cell: ArrayLike,
    goal_cell: ArrayLike,
    seed: int = 0,
    progress: Progress = silent,
) -> GreedyPolicy:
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
    split = query_tasks(recipe.mdp, lattice, start_cell, goal_cell, seed)
    training = train_agent(recipe, split, seed, progress=progress)
    with suppress(OSError, InputError):  # A cache that cannot be written costs only time.
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(entry, encode_training(training, recipe, seed))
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
        on_one_lattice = isinstance(policy, GreedyPolicy) and policy.design.observer == "paper"
        recipe = {"worlds": not on_one_lattice}
    if recipe.get("worlds"):
        return LEARNED.name
    return str(recipe["name"]) if recipe.get("name") in TRAINED_HERE else TUNED.name


def _cache_entry(recipe: Recipe, lattice: Lattice, ends: list[ArrayLike], seed: int) -> Path:
    query = lattice.fingerprint(), np.array(ends).tolist()
    key = json.dumps([*query, recipe.description(), int(seed), source_hash(_TRAINER)])
    digest = hashlib.sha256(key.encode()).hexdigest()[:24]
    return cache_folder("agents") / f"{recipe.name}-{digest}.safetensors"


def train_agent(
    recipe: Recipe, split: TaskSplit, seed: int, device: str = "cpu", progress: Progress = silent
) -> "Training":
    from skeinway.learning.dqn.trainer import train

    keep_compiled_loops()
    return train(recipe, split, seed, device, progress)


def encode_training(training: "Training", recipe: Recipe, seed: int) -> bytes:
    record = {"recipe": recipe.description(), "seed": int(seed), "updates": training.kept.updates}
    return encode_weights(training.policy, record | {"checksum": _checksum(training.policy)})


def _checksum(policy: GreedyPolicy) -> int:
    tensors = (np.asarray(tensor, np.float32) for layer in policy.layers for tensor in layer)
    return zlib.crc32(b"".join(tensor.tobytes() for tensor in tensors))
