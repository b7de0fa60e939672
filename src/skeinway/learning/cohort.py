"""Training many seeds of one recipe in one program.

One small network leaves a GPU waiting for its next launch. A cohort shares every launch.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from skeinway.learning.course import Courses
from skeinway.learning.devices import find_device
from skeinway.learning.learner import Learner
from skeinway.learning.policy import Policy
from skeinway.learning.recipes import Recipe
from skeinway.learning.training import Round, Training, next_round, replaces, seeded_start
from skeinway.learning.trial import run_trial


def train_cohort(
    recipe: Recipe, courses: Sequence[Courses], seeds: Sequence[int], device: str
) -> list[Training]:
    """What `train` gives on a CPU for each seed on its own courses, but for rounding.

    The courses must have the same shapes. All arithmetic is in full float32, on a GPU too.
    """
    began, learner = time.perf_counter(), Learner(recipe)
    members = [(own, *seeded_start(recipe, seed)) for own, seed in zip(courses, seeds, strict=True)]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *members)
    tables, weights, keys = jax.device_put(stacked, find_device(device))
    run_round = jax.jit(jax.vmap(learner.run_round), donate_argnums=1)
    try_out = jax.jit(jax.vmap(partial(run_trial, recipe.design)))
    trainings: dict[int, Training] = {}
    with jax.default_matmul_precision("float32"):
        state = jax.jit(jax.vmap(learner.initial_state))(tables.training, weights, keys)
        for _ in range(recipe.rounds):
            state, tallies, losses = run_round(tables.training, state)
            means = state.online.means
            outcomes = jax.device_get((means, tallies, losses, try_out(tables.trial, means)))
            for member, own in enumerate(courses):
                layers, *outcome = _member(outcomes, member)
                so_far = trainings.get(member)
                scores = next_round(recipe, own, so_far.curve if so_far else [], began, *outcome)
                trainings[member] = _extended(recipe, so_far, Policy(recipe.design, layers), scores)
    return list(trainings.values())


def _member(stacked: Any, index: int) -> Any:
    """A copy, because a view would keep the whole cohort's arrays alive."""
    return jax.tree.map(lambda leaf: leaf[index].copy(), stacked)


def _extended(recipe: Recipe, so_far: Training | None, policy: Policy, scores: Round) -> Training:
    curve = [*so_far.curve, scores] if so_far else [scores]
    if so_far is None or replaces(recipe, scores, so_far.kept):
        return Training(policy, policy, curve, scores)
    return so_far._replace(final=policy, curve=curve)
