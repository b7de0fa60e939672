"""The papers' two ways to explore: epsilon-greedy, and NoisyNet (Fortunato et al. 2018)."""

import jax
import jax.numpy as jnp
import numpy as np

from skeinway.learning.namespace import Array
from skeinway.learning.network import DenseLayer, Layers, best_action


def epsilon_greedy(greedy: Array, allowed: Array, epsilon: Array, key: Array) -> Array:
    """Formation paper: with probability epsilon any allowed action, and otherwise the greedy one.

    `greedy` is (n,) and `allowed` is (n, 26).
    """
    draws = jax.random.uniform(key, (len(greedy), allowed.shape[1] + 1))
    return jnp.where(draws[:, 0] < epsilon, best_action(draws[:, 1:], allowed), greedy)


def initial_sigmas(layers: Layers, sigma: float) -> Layers:
    """sigma / sqrt(inputs) for each weight and bias.

    Departure: the paper gives sigma alone, which unscaled would drown the signal in each layer.
    """
    return tuple(
        DenseLayer(*(np.full_like(part, sigma / np.sqrt(len(layer.weight))) for part in layer))
        for layer in layers
    )


def noisy_layer(mean: DenseLayer, sigma: DenseLayer, noise: DenseLayer) -> DenseLayer:
    """RNDQN: W = mu_W + sigma_W * eps_W and b = mu_b + sigma_b * eps_b."""
    return DenseLayer(
        mean.weight + sigma.weight * noise.weight, mean.bias + sigma.bias * noise.bias
    )


def factorised_noise(inputs: Array, outputs: Array) -> DenseLayer:
    """eps_W = f(u) f(v)' and eps_b = f(v), with f(x) = sign(x) sqrt|x|, from Gaussians u and v.

    Departure: the paper draws each entry on its own, which takes far more random numbers.
    """
    u, v = (jnp.sign(draws) * jnp.sqrt(abs(draws)) for draws in (inputs, outputs))
    return DenseLayer(u[:, None] * v, v)


def sample_noise(means: Layers, key: Array, *, factorised: bool) -> Layers:
    """One draw of eps for every layer."""
    shapes = [layer.weight.shape for layer in means]
    sizes = [size for n, m in shapes for size in (n if factorised else n * m, m)]
    draws = jnp.split(jax.random.normal(key, (sum(sizes),)), np.cumsum(sizes)[:-1])
    return tuple(
        factorised_noise(first, second) if factorised else DenseLayer(first.reshape(shape), second)
        for shape, first, second in zip(shapes, draws[::2], draws[1::2], strict=True)
    )
