"""NumPy's hand-written derivatives and Adam, against JAX and Optax."""

import os
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest

from skeinway.learning import learner as learner_module
from skeinway.learning import on_jax, on_numpy
from skeinway.learning.course import query_courses
from skeinway.learning.exploration import sample_noise
from skeinway.learning.learner import Learner, random_weights
from skeinway.learning.network import Design
from skeinway.learning.recipes import DQN
from skeinway.learning.replay import Transition
from skeinway.learning.training import Trainer
from skeinway.learning.trees import leaves, mapped, named_leaves
from tests.learning.lattices import GOAL, QUICK, START, WORDS, walled


def assert_close(found, expected):
    for ours, theirs in zip(leaves(found), leaves(expected), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("design", "fields"),
    [
        ({}, {}),
        ({"normalised": True, "dueling": True}, {"double": True, "gap_share": 0.5}),
        ({"quantiles": 3, "dueling": True}, {"noise": "factorised", "relative_above": 0.5}),
    ],
)
def test_backpropagation_gives_the_gradient_that_jax_does(design, fields, monkeypatch):
    recipe = replace(DQN, design=Design(hidden=(7, 5), **design), **fields)
    rng, learner = np.random.default_rng(0), Learner(recipe)
    online, target = random_weights(recipe, rng), random_weights(recipe, rng)
    features = rng.standard_normal((2, 9, recipe.design.layer_shapes[0][0]), np.float32)
    allowed, (reward, discount, emphasis) = rng.random((2, 9, 26)) < 0.7, rng.random((3, 9), "f")
    moves = rng.integers(26, size=9), 4 * reward - 2, discount
    batch = Transition(features[0], allowed[0], *moves, features[1], allowed[1])
    noise = sample_noise(online.means, on_numpy.new_key(WORDS), factorised=True)
    monkeypatch.setattr(learner_module, "sample_noise", lambda *_, **__: noise)
    found, expected = (
        on.jit(on.loss_and_gradient(learner))(online, target, batch, emphasis, on.new_key(WORDS))
        for on in (on_numpy, on_jax)
    )
    assert_close(found, expected)
    assert all(slopes.dtype == np.float32 and slopes.any() for slopes in leaves(found[1]))


@pytest.mark.parametrize("limit", [None, 1.0])
def test_adam_takes_the_steps_that_optax_does(limit):
    short = {"rounds": 1, "stretches_per_round": 4, "design": Design(hidden=(3,))}
    recipe = replace(DQN, learning_rate=(0.1, 0.02), gradient_limit=limit, **short)

    def stepped(on):
        rng = np.random.default_rng(0)
        weights = random_weights(recipe, rng)
        state, step = (
            on.start_optimiser(recipe, weights),
            on.jit(lambda *x: on.optimise(recipe, *x)),
        )
        for size in (1.0, 0.01, 0.0, 5.0, 1e-8):
            gradient = mapped(lambda x, s=size: s * rng.standard_normal(x.shape, "f"), weights)
            weights, state = step(weights, gradient, state)
        return weights

    for found, expected in zip(*map(leaves, map(stepped, (on_numpy, on_jax))), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_trees_find_the_arrays_that_jax_does_in_the_state_of_muon():
    recipe = replace(DQN, optimiser="muon", gradient_limit=1.0, design=Design(hidden=(3,)))
    state = on_jax.start_optimiser(recipe, random_weights(recipe, np.random.default_rng(0)))
    expected = jax.tree.leaves_with_path(state)
    names = {jax.tree_util.keystr(path, simple=True, separator="."): id(x) for path, x in expected}
    assert {name: id(x) for name, x in named_leaves(state).items()} == names
    assert list(map(id, named_leaves(state).values())) == list(map(id, leaves(state)))


@pytest.mark.parametrize("compiled", [False, True])
def test_a_snapshot_goes_on_to_the_same_weights_and_is_left_as_it_was(compiled):
    short = {"stretches_per_round": 5, "rounds": 2, "priority_exponent": 0.5, "stretch": 1}
    recipe = replace(QUICK, compiled=compiled, **short)
    courses = query_courses(recipe, walled(), START, GOAL, seed=0)
    unbroken = Trainer(recipe, courses, seed=0)
    unbroken.run_round()
    snapshot = unbroken.snapshot()
    before = mapped(np.array, snapshot.arrays)
    resumed = Trainer(recipe, courses, seed=0, snapshot=snapshot)
    np.testing.assert_equal(resumed.finish().final.layers, unbroken.finish().final.layers)
    np.testing.assert_equal(snapshot.arrays, before)


def test_the_discount_rises_to_the_recipes_by_half_way():
    short = {"stretches_per_round": 4, "rounds": 1, "stretch": 1}
    recipe = replace(QUICK, first_discount=0.5, discount=0.9, **short)
    trainer = Trainer(recipe, query_courses(recipe, walled(), START, GOAL, seed=0), seed=0)
    trainer.run_round()
    discounts = trainer.snapshot().arrays["state.replay.transitions.discount"]
    by_stretch = discounts.reshape(-1, recipe.environments)[:4]
    assert by_stretch.max(-1) == pytest.approx([0.5, 0.7, 0.9, 0.9])


WITHOUT_JAX = """
import hashlib, sys
sys.modules["jax"] = None
from dataclasses import replace
from skeinway.learning.course import query_courses
from skeinway.learning.recipes import TUNED
from skeinway.mission.agents import train_agent
from skeinway.world.world import World
recipe = replace(TUNED, batch=2000, stretches_per_round=2, rounds=1)
lattice = World([], [(0, 0, 0), (9, 7, 2)]).airspace(0).lattice(1)
training = train_agent(recipe, query_courses(recipe, lattice, (1, 1, 1), (8, 1, 1), 0), 0)
print(hashlib.sha256(training.final.layers[0].weight).hexdigest())
"""


def test_tuned_trains_without_jax_and_alike_with_any_number_of_threads():
    def digest(threads):
        environment = os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}
        return subprocess.check_output([sys.executable, "-c", WITHOUT_JAX], env=environment)

    assert digest(1) == digest(4)
