"""A whole training run: rounds of the learner, an evaluation after each, and the best weights."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.progress import Progress, silent
from skeinway.learning.dqn.actor import EpisodeStats
from skeinway.learning.dqn.devices import find_device
from skeinway.learning.dqn.evaluation import Evaluation, evaluate
from skeinway.learning.dqn.learner import Learner, Weights, random_weights
from skeinway.learning.dqn.migration import upgrade_arrays
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.mdp.state import octile_distance
from skeinway.learning.mdp.tasks import TaskBatch, TaskSplit
from skeinway.learning.namespace import Array
from skeinway.learning.network import DenseLayer
from skeinway.learning.recipes import Recipe


class Round(NamedTuple):
    """One point of the learning curve. Counts and seconds run from the start of training."""

    updates: int
    moves: int
    episodes: int
    seconds: float
    loss: float
    episode_reward: float
    """The round's reward over the number of episodes that ended in it."""
    episode_arrival: float
    """The share of those episodes that arrived, exploring as they went."""
    trial_arrival: float
    """The share of the evaluation's episodes, or trials, that arrived."""
    trial_stretch: float
    """The mean length of the evaluation's routes that arrived, over their octile distance."""
    first_trial_length: float
    """In cells, or infinite if it did not arrive. On one lattice, this is the given query."""


class Training(NamedTuple):
    policy: GreedyPolicy
    """The weights that the recipe keeps."""
    final: GreedyPolicy
    """The last round's weights."""
    curve: list[Round]
    kept: Round
    """The round that `policy` is from."""


class Snapshot(NamedTuple):
    """All that the rest of a run depends on, besides its recipe, tasks and device."""

    arrays: dict[str, Array]
    """The learner's state and the weights to keep, by name, in NumPy's own types."""
    curve: list[Round]
    kept: int
    """The index in `curve` of the round that those weights are from."""


def _evaluation_scores(tasks: TaskBatch, evaluation: Evaluation) -> tuple[float, float, float]:
    arrived, lengths = np.asarray(evaluation.arrived), np.asarray(evaluation.length, np.float64)
    stretches = (lengths / np.maximum(octile_distance(tasks.goals - tasks.starts), 1))[arrived]
    return (
        float(arrived.mean()),
        float(stretches.mean()) if arrived.any() else math.inf,
        float(lengths[0]) if arrived[0] else math.inf,
    )


def _episode_scores(stats: EpisodeStats) -> tuple[float, float]:
    ended = max(int(stats.episodes), 1)
    return float(stats.reward) / ended, int(stats.arrivals) / ended


def merit(recipe: Recipe, scores: Round) -> tuple[float, float, float]:
    """Orders rounds: by a short route on the given query, then by all trials' arrival and length.

    An agent on one lattice is there to fly that query; random worlds have none. Its length is
    rounded because the same moves in another order add up differently in float32.
    """
    given = 0.0 if recipe.worlds else round(scores.first_trial_length, 2)
    return -given, scores.trial_arrival, -scores.trial_stretch


def should_keep(recipe: Recipe, later: Round, kept: Round) -> bool:
    """Whether a later round's weights are to be kept instead."""
    return not recipe.keep_best or merit(recipe, later) >= merit(recipe, kept)


def seeded_start(recipe: Recipe, seed: int) -> tuple[Weights, Array]:
    """A run's first weights and random key."""
    rng = np.random.default_rng(seed)
    return random_weights(recipe, rng), rng.integers(2**32, size=2, dtype=np.uint32)


def next_round(
    recipe: Recipe,
    split: TaskSplit,
    curve: list[Round],
    began: float,
    stats: EpisodeStats,
    loss: Array,
    evaluation: Evaluation,
) -> Round:
    """The point that follows a curve, in a run that began at a time on `time.perf_counter`."""
    number = len(curve) + 1
    if not math.isfinite(loss):
        raise NoFlightError(
            f"Training by the recipe '{recipe.name}' diverged in round {number}. "
            "Lower its learning rate, or check that its reward is finite."
        )
    scores = _evaluation_scores(split.evaluation, evaluation)
    episodes = int(stats.episodes) + (curve[-1].episodes if curve else 0)
    stretches = number * recipe.stretches_per_round
    moves = stretches * recipe.stretch * recipe.environments
    counts = stretches * recipe.updates_per_stretch, moves, episodes, time.perf_counter() - began
    return Round(*counts, float(loss), *_episode_scores(stats), *scores)


class Trainer:
    """A run, round by round. Given a snapshot, it goes on exactly as that run would have."""

    def __init__(
        self,
        recipe: Recipe,
        split: TaskSplit,
        seed: int,
        device: str = "cpu",
        snapshot: Snapshot | None = None,
    ) -> None:
        self._began = time.perf_counter()
        self._recipe, self._split, self._device = recipe, split, find_device(device)
        learner = Learner(recipe, "float32" if device == "cpu" else "bfloat16")
        weights, key = seeded_start(recipe, seed)
        self._kept, self._kept_layers = 0, weights.means
        self._tables, weights, key = jax.device_put((split, weights, key), self._device)
        self._state = jax.jit(learner.initial_state)(self._tables.training, weights, key)
        self._run_round = jax.jit(learner.run_round, donate_argnums=1)
        self._evaluate = jax.jit(partial(evaluate, recipe.design))
        self.curve: list[Round] = []
        if snapshot is not None:
            self._restore(snapshot)

    @property
    def is_finished(self) -> bool:
        return len(self.curve) >= self._recipe.rounds

    @property
    def policy(self) -> GreedyPolicy:
        """The weights as they are now."""
        layers = tuple(DenseLayer(*map(np.array, layer)) for layer in self._state.online.means)
        return GreedyPolicy(self._recipe.design, layers)

    def run_round(self) -> Round:
        recipe, number = self._recipe, len(self.curve) + 1
        with jax.disable_jit(not recipe.compiled):
            self._state, stats, loss = self._run_round(self._tables.training, self._state)
        evaluation = self._evaluate(self._tables.evaluation, self._state.online.means)
        scores = next_round(recipe, self._split, self.curve, self._began, stats, loss, evaluation)
        self.curve.append(scores)
        if should_keep(recipe, scores, self.curve[self._kept]):
            self._kept, self._kept_layers = number - 1, self.policy.layers
        return scores

    def finish(
        self, progress: Progress = silent, after_round: Callable[[], None] = lambda: None
    ) -> Training:
        """Run the rounds that are left."""
        stage = f"Training {self._recipe.name}"
        progress(stage, len(self.curve) / self._recipe.rounds)
        while not self.is_finished:
            self.run_round()
            after_round()
            progress(stage, len(self.curve) / self._recipe.rounds)
        kept = GreedyPolicy(self._recipe.design, self._kept_layers)
        return Training(kept, self.policy, self.curve, self.curve[self._kept])

    def snapshot(self) -> Snapshot:
        leaves = _named_leaves(self._tree())
        arrays = {name: _storable(np.array(leaf)) for name, leaf in leaves.items()}
        return Snapshot(arrays, list(self.curve), self._kept)

    def _tree(self) -> dict[str, Any]:
        return {"state": self._state, "kept": self._kept_layers}

    def _restore(self, snapshot: Snapshot) -> None:
        leaves = _named_leaves(self._tree())
        arrays = upgrade_arrays(snapshot.arrays, leaves)
        if _layout(leaves) != _layout(arrays):
            raise InputError(
                "The checkpoint's arrays do not fit this learner. Resume with the versions of "
                "skeinway and Optax that wrote it, or delete it to start again."
            )
        stored = [arrays[name].view(leaf.dtype) for name, leaf in leaves.items()]
        tree = jax.tree.unflatten(jax.tree.structure(self._tree()), stored)
        # A copy, because each round writes over the state that it is given.
        self._state = jax.tree.map(jnp.copy, jax.device_put(tree["state"], self._device))
        self._kept, self._kept_layers = snapshot.kept, tree["kept"]
        self.curve = list(snapshot.curve)
        self._began -= self.curve[-1].seconds if self.curve else 0.0


def _named_leaves(tree: Any) -> dict[str, Array]:
    """By names such as `state.online.means.0.bias`. So renaming a field breaks checkpoints."""
    name = partial(jax.tree_util.keystr, simple=True, separator=".")
    return {name(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def _storable(array: Array) -> Array:
    """NumPy lacks bfloat16, so that is kept as its bits."""
    return array.view(np.uint16) if array.dtype.name == "bfloat16" else array


def _layout(arrays: Mapping[str, Array]) -> dict[str, tuple[Any, int]]:
    return {name: (array.shape, array.dtype.itemsize) for name, array in arrays.items()}


def train(
    recipe: Recipe, split: TaskSplit, seed: int, device: str = "cpu", progress: Progress = silent
) -> Training:
    """Train by a recipe. On a CPU, the same arguments give the same weights."""
    return Trainer(recipe, split, seed, device).finish(progress)
