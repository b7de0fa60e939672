from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy.optimize import minimize

from skeinway.formats.training.weights import encode_weights, read_weights
from skeinway.learning.dqn.learner import Learner, Weights
from skeinway.learning.dqn.losses import quantile_loss
from skeinway.learning.dqn.replay import Transition
from skeinway.learning.dqn.trainer import train
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.learning.network import (
    DenseLayer,
    NetworkConfig,
    q_values,
    quantile_values,
    random_layers,
)
from skeinway.learning.recipes import DQN
from tests.learning.lattices import GOAL, QUICK, START, walled


@pytest.mark.parametrize("dueling", [False, True])
def test_q_is_the_mean_of_the_quantiles(dueling):
    design, rng = NetworkConfig(hidden=(8,), quantiles=5, dueling=dueling), np.random.default_rng(0)
    layers, features = random_layers(design, rng), rng.normal(size=(3, design.layer_shapes[0][0]))
    quantiles = quantile_values(design, layers, features)
    assert quantiles.shape == (3, 5, 26)
    assert q_values(design, layers, features) == pytest.approx(quantiles.mean(1), abs=1e-6)


def test_the_loss_is_least_at_the_quantiles_of_the_targets():
    targets = np.linspace(0, 800, 801)
    best = minimize(quantile_loss, np.zeros(4), args=(targets,), method="Powell").x
    assert best == pytest.approx([100, 300, 500, 700], abs=2)


@pytest.mark.parametrize(
    ("fields", "y"),
    [({}, [10, 12]), ({"double": True}, [-4, 16]), ({"gap_share": 0.5}, [8, 10])],
)
def test_the_td_error_is_between_means_and_the_next_move_is_chosen_by_its_mean(fields, y):
    def table(*rows):
        """A row for each one-hot state: both moves' first quantiles, then their second."""
        return Weights((DenseLayer(np.array(rows, float), np.zeros(4)),), ())

    online, target = table([1, 5, 3, 7], [4, 3, 4, 3]), table([9, 9, 9, 9], [-10, 18, 30, 22])
    values = [1.0, 0.0], [True, True], 0, 1.0, 0.5, [0.0, 1.0], [True, True]
    batch = Transition(*(np.array([value]) for value in values))
    learner = Learner(replace(DQN, design=NetworkConfig(quantiles=2), **fields))
    loss, errors = jax.jit(learner.loss)(online, target, batch, np.ones(1), jax.random.key(0))
    assert errors.tolist() == [np.mean(y) - 2]
    assert loss == pytest.approx(quantile_loss(np.array([1.0, 3.0]), np.array(y)))


def test_a_quantile_head_learns_the_way_and_flies_from_its_file(tmp_path):
    recipe = replace(QUICK, design=replace(QUICK.design, quantiles=4), rounds=2)
    training = train(recipe, query_tasks(recipe.mdp, walled(), START, GOAL, seed=0), seed=0)
    (tmp_path / "weights").write_bytes(encode_weights(training.policy, {}))
    assert roll_out(read_weights(tmp_path / "weights").policy, walled(), START, GOAL).arrived
