"""`network.greedy_action` for one view, compiled.

Most of a rectified layer's values are zero, and the weights that they meet are never read. The
time goes on fetching weights, so that makes this quicker than the matrix products alone.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Ints
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.learning.network import Design, Layers

Singles: TypeAlias = NDArray[np.float32]


class Reflex(NamedTuple):
    """A network in a form for which one compiled function serves every design."""

    weights: Singles
    """Layer after layer, the rows of its weights and then its biases."""
    widths: Ints
    """The number of outputs of each layer."""
    normalised: bool
    masked: bool
    quantiles: int


def reflex_of(design: Design, layers: Layers) -> Reflex:
    weights = np.concatenate([part.ravel() for layer in layers for part in layer], dtype=np.float32)
    widths = np.array([len(layer.bias) for layer in layers])
    return Reflex(weights, widths, design.normalised, design.masked, design.quantiles)


@kernel
def _apply_layer(weights: Singles, inputs: Singles, outputs: Singles) -> None:
    """`weights` start with this layer's."""
    width = len(outputs)
    for output in range(width):
        outputs[output] = weights[len(inputs) * width + output]
    for number in range(len(inputs)):
        value, row = inputs[number], weights[number * width :]
        if value != 0:
            for output in range(width):
                outputs[output] += value * row[output]


@kernel
def _rectify(values: Singles, normalised: bool) -> None:
    squares = 0.0
    for value in values:
        squares += value * value
    scale = np.float32((squares / len(values) + 1e-6) ** -0.5 if normalised else 1.0)
    for number in range(len(values)):
        values[number] = max(values[number] * scale, np.float32(0))


@kernel
def _best_action(outputs: Singles, legal: Flags, masked: bool, quantiles: int) -> int:
    """A dueling head adds the same to every move, so the advantages alone decide."""
    best, highest = 0, -np.inf
    for action in range(len(legal)):
        value = 0.0
        for quantile in range(quantiles):
            value += outputs[quantile * (len(outputs) // quantiles) + action]
        if value > highest and (legal[action] or not masked):
            best, highest = action, value
    return best


@allocating_kernel
def reflex_action(
    weights: Singles,
    widths: Ints,
    normalised: bool,
    masked: bool,
    quantiles: int,
    features: Singles,
    legal: Flags,
) -> int:
    """The action of highest value. It takes a `Reflex` spread out, which Numba reads sooner."""
    inputs = features
    for layer, width in enumerate(widths):
        outputs = np.empty(width, np.float32)
        _apply_layer(weights, inputs, outputs)
        if layer < len(widths) - 1:
            _rectify(outputs, normalised)
        weights, inputs = weights[(len(inputs) + 1) * width :], outputs
    return _best_action(inputs, legal, masked, quantiles)
