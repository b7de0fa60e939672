from dataclasses import replace

import jax
import numpy as np
import pytest

from skeinway.learning.dqn.learner import Learner, Weights, random_weights
from skeinway.learning.dqn.replay import Transition
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.learning.network import DenseLayer, NetworkConfig
from skeinway.learning.recipes import DQN, RNDQN
from tests.learning.lattices import GOAL, KEY, START, walled


def table(*rows):
    """A network that is a table of values, with a row for each one-hot state."""
    return Weights((DenseLayer(np.array(rows), np.zeros(2)),), ())


@pytest.mark.parametrize(
    ("fields", "error", "weight"),
    [
        ({}, 1 + 0.5 * 20 - 2, 0.5),
        ({"double": True}, 1 + 0.5 * 10 - 2, 0.5),
        ({"gap_share": 0.5}, 1 + 0.5 * 20 - 0.5 * (6 - 2) - 2, 0.5),
        ({"relative_above": 2.0}, 1 + 0.5 * 20 - 2, 0.5 / (1 + 6 / 2)),
    ],
)
def test_the_loss_by_hand_and_that_only_the_taken_action_learns(fields, error, weight):
    online, target = table([2.0, 6.0], [4.0, 3.0]), table([50.0, 70.0], [10.0, 20.0])
    values = [1.0, 0.0], [True, True], 0, 1.0, 0.5, [0.0, 1.0], [True, True]
    batch = Transition(*(np.array([value]) for value in values))
    measure = jax.jit(jax.value_and_grad(Learner(replace(DQN, **fields)).loss, has_aux=True))
    (loss, errors), gradient = measure(online, target, batch, np.array([0.5]), jax.random.key(0))
    assert (loss, errors.tolist()) == (weight * error**2, [error])
    assert gradient.means[0].weight.tolist() == [[-2 * weight * error, 0], [0, 0]]


def test_rounds_learn_noise_and_priorities_and_copy_the_target_on_its_period():
    small = {"design": NetworkConfig(hidden=(8,)), "environments": 4, "batch": 8, "capacity": 16}
    recipe = replace(RNDQN, stretches_per_round=1, target_period=2, target_rate=1.0, **small)
    learner, tasks = Learner(recipe), query_tasks(recipe.mdp, walled(), START, GOAL, 0).training
    initial, run = random_weights(recipe, np.random.default_rng(0)), jax.jit(learner.run_round)
    one = run(tasks, jax.jit(learner.initial_state)(tasks, initial, KEY))[0]
    two = run(tasks, one)[0]

    def same(first, second):
        return jax.tree.all(jax.tree.map(np.array_equal, first, second))

    assert same(one.target, initial)
    assert same(two.target, two.online)
    assert not same(one.online.sigmas, initial.sigmas)
    priorities = np.asarray(two.replay.priorities)
    assert len(set(priorities[:8])) > 2
    assert not priorities[8:].any()
