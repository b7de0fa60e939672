"""Training many seeds of one recipe in one program.

One small network leaves a GPU waiting for its next launch. Here the seeds share each launch.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from skeinway.learning.dqn.devices import find_device
from skeinway.learning.dqn.evaluation import evaluate
from skeinway.learning.dqn.learner import Learner
from skeinway.learning.dqn.trainer import Round, Training, next_round, seeded_start, should_keep
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.mdp.tasks import TaskSplit
from skeinway.learning.recipes import Recipe


def train_seeds(
    recipe: Recipe, splits: Sequence[TaskSplit], seeds: Sequence[int], device: str
) -> list[Training]:
    """What `train` gives on a CPU for each seed on its own tasks, but for rounding.

    The tasks must have the same shapes. All arithmetic is in full float32, on a GPU too.
    """
    began, learner = time.perf_counter(), Learner(recipe)
    members = [(own, *seeded_start(recipe, seed)) for own, seed in zip(splits, seeds, strict=True)]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *members)
    tables, weights, keys = jax.device_put(stacked, find_device(device))
    run_round = jax.jit(jax.vmap(learner.run_round), donate_argnums=1)
    evaluate_all = jax.jit(jax.vmap(partial(evaluate, recipe.design)))
    trainings: dict[int, Training] = {}
    with jax.default_matmul_precision("float32"):
        state = jax.jit(jax.vmap(learner.initial_state))(tables.training, weights, keys)
        for _ in range(recipe.rounds):
            state, stats, losses = run_round(tables.training, state)
            means = state.online.means
            outcomes = jax.device_get(
                (means, stats, losses, evaluate_all(tables.evaluation, means))
            )
            for member, own in enumerate(splits):
                layers, *outcome = _member(outcomes, member)
                so_far = trainings.get(member)
                scores = next_round(recipe, own, so_far.curve if so_far else [], began, *outcome)
                trainings[member] = _add_round(
                    recipe, so_far, GreedyPolicy(recipe.design, layers), scores
                )
    return list(trainings.values())


def _member(stacked: Any, index: int) -> Any:
    """A copy, because a view would keep every seed's arrays alive."""
    return jax.tree.map(lambda leaf: leaf[index].copy(), stacked)


def _add_round(
    recipe: Recipe, so_far: Training | None, policy: GreedyPolicy, scores: Round
) -> Training:
    curve = [*so_far.curve, scores] if so_far else [scores]
    if so_far is None or should_keep(recipe, scores, so_far.kept):
        return Training(policy, policy, curve, scores)
    return so_far._replace(final=policy, curve=curve)
