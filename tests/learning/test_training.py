import math
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from skeinway.core.errors import InputError, NoFlightError
from skeinway.learning.course import query_courses
from skeinway.learning.devices import find_device
from skeinway.learning.policy import roll_out
from skeinway.learning.training import Round, merit, train
from skeinway.search.astar import astar
from tests.learning.lattices import GOAL, QUICK, START, walled


def length(cells):
    return np.linalg.norm(np.diff(cells, axis=0), axis=1).sum()


@pytest.fixture(scope="module")
def courses():
    return query_courses(QUICK, walled(), START, GOAL, seed=0)


@pytest.fixture(scope="module", params=[False, True], ids=["numpy", "jax"])
def training(courses, request):
    return train(replace(QUICK, compiled=request.param), courses, seed=0)


def test_q_learning_finds_a_short_way_round_a_wall(training):
    cells, arrived = roll_out(training.policy, walled(), START, GOAL)
    assert arrived
    assert length(cells) <= 1.1 * length(astar(walled(), START, GOAL))


def test_the_trial_flies_as_a_policy_does(courses, training):
    routes = [roll_out(training.final, walled(), start, GOAL) for start in courses.trial.starts]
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


def test_divergence_is_an_error(courses):
    recipe = replace(QUICK, reward=(lambda step: step.moves * math.inf,), stretch=1)
    with pytest.raises(NoFlightError, match="diverged in round 1"):
        train(recipe, courses, seed=0)


def test_a_missing_device_is_named():
    with pytest.raises(InputError, match="no 'abacus' device"):
        find_device("abacus")


LONG_SUMS = """
import hashlib, jax, numpy as np
from skeinway.learning.devices import find_device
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
