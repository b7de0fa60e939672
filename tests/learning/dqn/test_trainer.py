import math
import os
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest

from skeinway.core.errors import InputError, NoFlightError
from skeinway.learning.dqn.devices import find_device
from skeinway.learning.dqn.trainer import Round, Trainer, merit, train
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.search.astar import astar
from tests.learning.lattices import GOAL, QUICK, START, walled


def length(cells):
    return np.linalg.norm(np.diff(cells, axis=0), axis=1).sum()


@pytest.fixture(scope="module")
def split():
    return query_tasks(QUICK.mdp, walled(), START, GOAL, seed=0)


@pytest.fixture(scope="module")
def training(split):
    return train(QUICK, split, seed=0)


def test_q_learning_finds_a_short_way_round_a_wall(training):
    cells, arrived = roll_out(training.policy, walled(), START, GOAL)
    assert arrived
    assert length(cells) <= 1.1 * length(astar(walled(), START, GOAL))


def test_the_trial_flies_as_a_policy_does(split, training):
    routes = [roll_out(training.final, walled(), start, GOAL) for start in split.evaluation.starts]
    assert training.curve[-1].trial_arrival == np.mean([route.arrived for route in routes])
    assert training.curve[-1].first_trial_length == pytest.approx(length(routes[0].cells))


def test_the_curve_counts_updates_and_moves_and_the_best_round_is_kept(training):
    assert [(point.updates, point.moves) for point in training.curve[:2]] == [
        (400, 12_800),
        (800, 25_600),
    ]
    assert merit(QUICK, training.kept) == max(merit(QUICK, point) for point in training.curve)


def ranked(arrival, stretch, first, recipe=QUICK):
    return merit(recipe, Round(*[0] * 7, arrival, stretch, first))


def test_the_round_with_the_shortest_route_on_the_given_query_ranks_first():
    assert ranked(0.5, 1.3, 20) > ranked(1, 1.1, 30) > ranked(1, 1, math.inf)


def test_the_other_trials_decide_between_routes_that_differ_only_by_rounding():
    assert ranked(1, 1.1, 20.00001) > ranked(1, 1.2, 20) > ranked(0.9, 1, 19.99999)


def test_on_random_worlds_the_first_trial_counts_like_any_other():
    recipe = replace(QUICK, worlds=(("open", 1),))
    assert ranked(0.9, 1.2, math.inf, recipe) > ranked(0.8, 1.1, 20, recipe)


def test_a_snapshot_goes_on_to_the_same_weights_and_is_left_as_it_was(split, training):
    halted = Trainer(QUICK, split, seed=0)
    halted.run_round()
    snapshot = halted.snapshot()
    before = {name: array.copy() for name, array in snapshot.arrays.items()}
    resumed = Trainer(QUICK, split, seed=0, snapshot=snapshot).finish()
    np.testing.assert_equal(resumed.final.layers, training.final.layers)
    np.testing.assert_equal(snapshot.arrays, before)


def test_the_discount_rises_to_the_recipes_by_half_way(split):
    short = {"stretches_per_round": 4, "rounds": 1, "stretch": 1}
    recipe = replace(QUICK, first_discount=0.5, discount=0.9, **short)
    trainer = Trainer(recipe, split, seed=0)
    trainer.run_round()
    discounts = trainer.snapshot().arrays["state.replay.transitions.discount"]
    by_stretch = discounts.reshape(-1, recipe.environments)[:4]
    assert by_stretch.max(-1) == pytest.approx([0.5, 0.7, 0.9, 0.9])


def test_without_jit_a_reward_term_sees_numbers_and_divergence_is_an_error(split):
    seen = []

    def endless(step):
        if not isinstance(step.moves, jax.core.Tracer):
            seen.append(step.moves.max().item())
        return step.moves * math.inf

    short = {"stretches_per_round": 2, "updates_per_stretch": 1, "stretch": 1}
    with pytest.raises(NoFlightError, match="diverged in round 1"):
        train(replace(QUICK, reward=(endless,), compiled=False, **short), split, seed=0)
    assert seen == [0, 1]


def test_a_missing_device_is_named():
    with pytest.raises(InputError, match="no 'abacus' device"):
        find_device("abacus")


LONG_SUMS = """
import hashlib, jax, numpy as np
from skeinway.learning.dqn.devices import find_device
jax.numpy.ones(1)
x = np.random.default_rng(0).normal(size=(8192, 48)).astype("float32")
sums = jax.jit(lambda x: x.T @ x + (x * x).sum(0) + x.sum())
print(hashlib.sha256(np.asarray(sums(jax.device_put(x, find_device("cpu"))))).hexdigest())
"""


def test_sums_on_the_cpu_device_do_not_depend_on_the_number_of_threads():
    def digest(threads):
        environment = os.environ | {"PJRT_NPROC": str(threads)}
        return subprocess.check_output([sys.executable, "-c", LONG_SUMS], env=environment)

    assert digest(1) == digest(4)
