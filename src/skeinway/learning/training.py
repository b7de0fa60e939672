"""A whole training run: rounds of the learner, a trial after each, and the weights to keep."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from skeinway.core.errors import NoFlightError
from skeinway.core.progress import Progress, silent
from skeinway.learning.course import Course, Courses
from skeinway.learning.devices import find_device
from skeinway.learning.experience import Tally
from skeinway.learning.learner import Learner, random_weights
from skeinway.learning.network import Layer
from skeinway.learning.policy import Policy
from skeinway.learning.process import open_distance
from skeinway.learning.recipes import Recipe
from skeinway.learning.trial import Trial, run_trial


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
    trial_stretch: float
    """The mean length of the trial routes that arrived, relative to the open distance."""
    first_trial_length: float
    """In cells, or infinite if it did not arrive. On one lattice, this is the given query."""


class Training(NamedTuple):
    policy: Policy
    """The weights that the recipe keeps."""
    final: Policy
    """The last round's weights."""
    curve: list[Round]
    kept: Round
    """The round that `policy` is from."""


def _trial_scores(course: Course, trial: Trial) -> tuple[float, float, float]:
    arrived, lengths = np.asarray(trial.arrived), np.asarray(trial.length, np.float64)
    stretches = (lengths / np.maximum(open_distance(course.goals - course.starts), 1))[arrived]
    return (
        float(arrived.mean()),
        float(stretches.mean()) if arrived.any() else math.inf,
        float(lengths[0]) if arrived[0] else math.inf,
    )


def _episode_scores(tally: Tally) -> tuple[float, float]:
    ended = max(int(tally.episodes), 1)
    return float(tally.reward) / ended, int(tally.arrivals) / ended


def run_rounds(
    recipe: Recipe, courses: Courses, seed: int, device: str = "cpu"
) -> Iterator[tuple[Round, Policy]]:
    """Train, and yield the scores and the weights after each round."""
    began, episodes = time.perf_counter(), 0
    learner = Learner(recipe, "float32" if device == "cpu" else "bfloat16")
    rng = np.random.default_rng(seed)
    weights, key = random_weights(recipe, rng), rng.integers(2**32, size=2, dtype=np.uint32)
    (training, trial), weights, key = jax.device_put((courses, weights, key), find_device(device))
    state = jax.jit(learner.initial_state)(training, weights, key)
    run_round = jax.jit(learner.run_round, donate_argnums=1)
    try_out = jax.jit(partial(run_trial, recipe.design))
    for number in range(1, recipe.rounds + 1):
        state, tally, loss = run_round(training, state)
        if not math.isfinite(loss):
            raise NoFlightError(
                f"Training by the recipe '{recipe.name}' diverged in round {number}. "
                "Lower its learning rate, or check that its reward is finite."
            )
        scores = _trial_scores(courses.trial, try_out(trial, state.online.means))
        episodes += int(tally.episodes)
        moves = number * recipe.stretches_per_round * recipe.stretch * recipe.environments
        counts = int(state.updates), moves, episodes, time.perf_counter() - began
        layers = tuple(Layer(*map(np.array, layer)) for layer in state.online.means)
        policy = Policy(recipe.design, layers)
        yield Round(*counts, float(loss), *_episode_scores(tally), *scores), policy


def merit(scores: Round) -> tuple[bool, float, float]:
    """Orders rounds: by arrival on the first trial, then on all of them, then by short routes."""
    return math.isfinite(scores.first_trial_length), scores.trial_arrival, -scores.trial_stretch


def train(
    recipe: Recipe, courses: Courses, seed: int, device: str = "cpu", progress: Progress = silent
) -> Training:
    """Train by a recipe. On a CPU, the same arguments give the same weights."""
    stage = f"Training {recipe.name}"
    progress(stage, 0.0)
    curve: list[Round] = []
    kept: tuple[Round, Policy] | None = None
    for scores, policy in run_rounds(recipe, courses, seed, device):
        curve.append(scores)
        if kept is None or not recipe.keep_best or merit(scores) >= merit(kept[0]):
            kept = scores, policy
        progress(stage, len(curve) / recipe.rounds)
    assert kept is not None  # A recipe has at least one round.
    return Training(kept[1], policy, curve, kept[0])
