"""The derivatives of the loss, for NumPy, which cannot work them out as JAX does.

A slope is the derivative of the loss by the array that it is named after, and has its shape.
"""

import numpy as np

from skeinway.learning.namespace import Array
from skeinway.learning.network import Design, Layer, Layers, Pass
from skeinway.learning.targets import quantile_levels


def square_loss_slopes(taken: Array, targets: Array) -> Array:
    """Of (y - Q)^2, by Q."""
    return 2 * (taken - targets)


def quantile_loss_slopes(taken: Array, targets: Array) -> Array:
    """Of `quantile_loss`, by each quantile: (..., N) twice gives (..., N)."""
    levels, errors = quantile_levels(taken), targets[..., None, :] - taken[..., None]
    pulls = np.where(errors < 0, 1 - levels, levels) * errors.clip(-1, 1)
    return -pulls.mean(-1) / taken.shape[-1]


def output_slopes(design: Design, taken: Array, action: Array, outputs: Array) -> Array:
    """From the slopes of the taken actions' values, (batch, quantile), to (batch, output)."""
    slopes = np.zeros_like(outputs).reshape(*taken.shape, -1)
    slopes[np.arange(len(action)), :, action] = taken
    if design.dueling:
        slopes -= taken[..., None] / (slopes.shape[-1] - 1)
        slopes[..., -1] = taken
    return slopes.reshape(outputs.shape)


def normalisation_slopes(slopes: Array, scaled: Array, scale: Array) -> Array:
    """Back through y = s x, with s = 1 / rms(x): s (g - y mean(g y)), for the slopes g of y."""
    return scale * (slopes - scaled * (np.vecdot(slopes, scaled) / scaled.shape[-1])[..., None])


def layer_slopes(design: Design, layers: Layers, made: Pass, slopes: Array) -> Layers:
    """From the slopes of the outputs of a pass, (batch, output), to those of every layer."""
    found = []
    for depth in reversed(range(len(layers))):
        inputs = made.inputs[depth]
        found.append(Layer(inputs.T @ slopes, np.ones(len(slopes), slopes.dtype) @ slopes))
        if depth:
            slopes = slopes @ layers[depth].weight.T
            slopes *= inputs > 0
            if design.normalised:
                slopes = normalisation_slopes(slopes, *made.normalised[depth - 1])
    return tuple(reversed(found))
