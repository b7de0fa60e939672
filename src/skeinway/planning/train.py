"""A user's own training run, with its folder: checkpoints, logs, weights and curve."""

import csv
import hashlib
import io
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.progress import Progress, silent
from skeinway.formats.io.atomic_folder import PREVIOUS, HeldFolder, held, require_folder
from skeinway.formats.training.recipes import load_recipe
from skeinway.formats.training.tensorboard import require_tensorboard, tensorboard_log
from skeinway.learning.mdp.tasks import TaskSplit, query_tasks, random_tasks
from skeinway.learning.recipes import Recipe
from skeinway.mission.load import MissionSource, as_mission
from skeinway.mission.model import Mission
from skeinway.planning.plan import training_query
from skeinway.policies.jax_cache import keep_compiled_loops
from skeinway.policies.store import encode_training

if TYPE_CHECKING:
    from skeinway.learning.dqn.trainer import Snapshot, Trainer, Training

WEIGHTS = "weights.safetensors"
CURVE = "curve.csv"
CHECKPOINT = "checkpoint.safetensors"
LOGS = "tensorboard"

_WORK_PER_CHECKPOINT = 20
"""Training goes on for this many times as long as the last checkpoint took, before the next."""


def train(
    mission: MissionSource | None,
    recipe: str | os.PathLike[str] | Recipe = "tuned",
    folder: str | os.PathLike[str] | None = None,
    *,
    seed: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    tensorboard: bool = False,
    progress: Progress = silent,
) -> "Training":
    """Train on a mission's first fly step or, with no mission, on the recipe's random worlds.

    `folder` gets the weights and the curve at the end, and holds a checkpoint until then. `resume`
    goes on from that checkpoint if there is one. The seed defaults to the mission's, or 0.
    """
    from skeinway.learning.dqn.devices import find_device
    from skeinway.learning.dqn.reward_checks import check_and_hash_terms
    from skeinway.learning.dqn.trainer import Trainer

    mission = None if mission is None else as_mission(mission)
    recipe, seed = load_recipe(recipe), _seed(seed, mission)
    _require_match(recipe, mission)
    if folder is None and (resume or tensorboard):
        raise InputError("'resume' and 'tensorboard' need a folder. Give one.")
    if folder is not None:
        for each in (Path(folder), Path(folder, PREVIOUS)):
            require_folder(each, [WEIGHTS, CURVE])
    if tensorboard:
        require_tensorboard()
    find_device(device)
    run = {"recipe": recipe.description(), "seed": seed, "device": str(device)}
    run["reward_hash"] = check_and_hash_terms(recipe.reward)
    run["mission_hash"], split = _problem(recipe, mission, seed, progress)
    keep_compiled_loops()
    if folder is None:
        return Trainer(recipe, split(), seed, device, None).finish(progress)
    with held(Path(folder), "train", wait=False) as output:
        snapshot = _snapshot(output.path / CHECKPOINT, run, resume)
        trainer = Trainer(recipe, split(), seed, device, snapshot)
        training = _finish_in(output.path, trainer, run, tensorboard, progress)
        _save(training, encode_training(training, recipe, seed), output, tensorboard)
        _discard_checkpoint(output.path)
    return training


def _seed(seed: int | None, mission: Mission | None) -> int:
    if seed is None:
        return 0 if mission is None else mission.seed
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return int(seed)


def _require_match(recipe: Recipe, mission: Mission | None) -> None:
    subject = f"The recipe '{recipe.name}' trains on"
    if recipe.worlds and mission is not None:
        raise InputError(f"{subject} random worlds. Leave the mission out.")
    if not recipe.worlds and mission is None:
        raise InputError(f"{subject} a mission's world. Name a mission file.")


def _problem(
    recipe: Recipe, mission: Mission | None, seed: int, progress: Progress
) -> tuple[str, Callable[[], TaskSplit]]:
    """A hash of what training takes from the mission, and the means to build the tasks."""
    if mission is None:
        return "", partial(random_tasks, recipe.mdp, seed, progress)
    lattice, start, goal = training_query(mission)
    query = f"{lattice.fingerprint()} {start.tolist()} {goal.tolist()}"
    split = partial(query_tasks, recipe.mdp, lattice, start, goal, seed)
    return hashlib.sha256(query.encode()).hexdigest(), split


def _snapshot(checkpoint: Path, run: dict[str, Any], resume: bool) -> "Snapshot | None":
    from skeinway.formats.training.checkpoint import read_checkpoint

    if not checkpoint.exists():
        return None
    if not resume:
        raise InputError(
            f"'{checkpoint}' holds an unfinished run. Go on with it by --resume, "
            "or delete it to start again."
        )
    return read_checkpoint(checkpoint, run)


def _finish_in(
    folder: Path, trainer: "Trainer", run: dict[str, Any], tensorboard: bool, progress: Progress
) -> "Training":
    from skeinway.formats.training.checkpoint import write_checkpoint

    due = 0.0

    def after_round() -> None:
        nonlocal due
        if log:
            log(trainer.curve)
        if (began := time.monotonic()) >= due and not trainer.is_finished:
            write_checkpoint(folder / CHECKPOINT, trainer.snapshot(), run)
            due = time.monotonic() + _WORK_PER_CHECKPOINT * (time.monotonic() - began)

    with ExitStack() as stack:
        log = stack.enter_context(tensorboard_log(folder / LOGS)) if tensorboard else None
        try:
            return trainer.finish(progress, after_round)
        except NoFlightError:  # It would only diverge again, and be in the way of the next try.
            _discard_checkpoint(folder)
            raise


def _save(training: "Training", weights: bytes, folder: HeldFolder, is_logged: bool) -> None:
    """Write the weights and the curve, and remove earlier logs. A pair there moves to previous/."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([training.kept._fields, *training.curve])
    files = {WEIGHTS: weights, CURVE: table.getvalue().encode()}
    logs = sorted((folder.path / LOGS).glob("events.out.tfevents.*"), key=os.path.getmtime)
    earlier, staged = [folder.path / name for name in files], folder.stage(files)
    if all(map(Path.is_file, earlier)):
        folder.keep(earlier, [folder.path / PREVIOUS / name for name in files])
    folder.replace(earlier + (logs[:-1] if is_logged else logs), staged)


def _discard_checkpoint(folder: Path) -> None:
    """Delete the checkpoint, and any half-written one that a killed run left."""
    for file in (folder / CHECKPOINT, *folder.glob(f".{CHECKPOINT}.*.partial")):
        file.unlink(missing_ok=True)
