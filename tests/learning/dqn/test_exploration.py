import jax
import numpy as np
import pytest

from skeinway.learning.dqn.exploration import (
    epsilon_greedy,
    factorised_noise,
    initial_sigmas,
    noisy_layer,
    sample_noise,
)
from skeinway.learning.network import DenseLayer
from tests.learning.lattices import KEY


def test_epsilon_greedy_spreads_epsilon_evenly_over_the_allowed_actions():
    allowed = np.tile([True, False, True, True], (20_000, 1))
    actions = jax.jit(epsilon_greedy)(np.full(20_000, 2), allowed, 0.3, KEY)
    shares = np.bincount(actions) / 20_000
    assert shares == pytest.approx([0.1, 0, 0.8, 0.1], abs=0.01)
    assert shares[1] == 0


def test_a_noisy_layer_by_hand():
    noise = factorised_noise(np.array([4.0, -9.0]), np.array([-0.25]))
    assert (noise.weight.tolist(), noise.bias.tolist()) == ([[-1], [1.5]], [-0.5])
    mean = DenseLayer(np.array([[10.0], [20.0]]), np.array([30.0]))
    layer = noisy_layer(mean, DenseLayer(np.array([[1.0], [2.0]]), np.array([4.0])), noise)
    assert (layer.weight.tolist(), layer.bias.tolist()) == ([[9], [23]], [28])


@pytest.mark.parametrize(("factorised", "rank", "size"), [(True, 1, 0.798), (False, 100, 1.0)])
def test_sampled_weights_scatter_about_their_means_by_sigma(factorised, rank, size):
    """Factorised noise has rank one, and the standard deviation E|x| = sqrt(2 / pi)."""
    means = (DenseLayer(np.ones((400, 100), np.float32), np.ones(100, np.float32)),)
    draw = jax.jit(lambda key: sample_noise(means, key, factorised=factorised))(KEY)
    noise = np.asarray(noisy_layer(means[0], initial_sigmas(means, 0.7)[0], draw[0]).weight) - 1
    assert noise.std() == pytest.approx(size * 0.7 / 20, rel=0.1)
    assert abs(noise.mean()) < 0.002
    assert np.linalg.matrix_rank(noise, tol=1e-3) == rank
