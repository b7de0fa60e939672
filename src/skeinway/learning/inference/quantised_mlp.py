"""`network.greedy_action` for one observation, compiled.

The time goes on fetching weights. So they are kept in 16 bits, and those that would meet a zero, as
most of a rectified layer's values are, are never read.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Ints, Singles
from skeinway.core.jit import allocating_kernel, fused_kernel, kernel
from skeinway.learning.network import DenseLayer, Layers, NetworkConfig
from skeinway.world.lattice import MOVES

Shorts: TypeAlias = NDArray[np.int16]
Places: TypeAlias = NDArray[np.uint64]
"""Indices. Without a sign they need no test for a negative one, so loops over them vectorise."""

_LARGEST = 2**15 - 1
_AT_ONCE = 4
"""Rows of weights in one pass over a layer's outputs."""


class QuantisedMLP(NamedTuple):
    """A network in a form for which one compiled function serves every design."""

    weights: Shorts
    """Layer after layer, a row for each input. Each is a whole number of its row's unit."""
    units_and_biases: Singles
    """Layer after layer, the unit of each row and then the bias of each output."""
    widths: Ints
    """The number of outputs of each layer."""
    normalised: bool
    masked: bool


def quantise(design: NetworkConfig, layers: Layers) -> QuantisedMLP:
    layers = *layers[:-1], _advantages(design, layers[-1])
    weights, singles = [], []
    for weight, bias in layers:
        units = np.maximum(abs(weight).max(axis=1), 1e-20) / _LARGEST
        weights.append(np.rint(weight / units[:, None]).astype(np.int16).ravel())
        singles.append(np.concatenate([units, bias]))
    return QuantisedMLP(
        np.concatenate(weights),
        np.concatenate(singles, dtype=np.float32),
        np.array([len(layer.bias) for layer in layers]),
        design.normalised,
        design.masked,
    )


def _advantages(design: NetworkConfig, last: DenseLayer) -> DenseLayer:
    """The mean of the quantiles, less a dueling head's value, which is the same for every move."""
    parts = (part.reshape(*part.shape[:-1], design.quantiles, -1) for part in last)
    return DenseLayer(*(part.mean(-2)[..., : len(MOVES)] for part in parts))


@kernel
def _list_rows(inputs: Singles, units: Singles, width: int, rows: Places, factors: Singles) -> int:
    """List where each row that counts starts, and its factor. Idle rows fill the last pass."""
    count = 0
    for number in range(len(inputs)):
        place = np.uint64(count)
        rows[place], factors[place] = number * width, inputs[number] * units[number]
        count += inputs[number] != 0
    for idle in range(count, count + _AT_ONCE):
        rows[idle], factors[idle] = 0, 0
    return count


@fused_kernel
def _add_four_rows(weights: Shorts, rows: Places, factors: Singles, outputs: Singles) -> None:
    first, second, third, fourth = rows[0], rows[1], rows[2], rows[3]
    a, b, c, d = factors[0], factors[1], factors[2], factors[3]
    for output in range(np.uint64(len(outputs))):
        outputs[output] = (
            outputs[output]
            + a * np.float32(weights[first + output])
            + b * np.float32(weights[second + output])
            + c * np.float32(weights[third + output])
            + d * np.float32(weights[fourth + output])
        )


@fused_kernel
def _rectify(values: Singles, normalised: bool) -> None:
    squares = np.float32(0)
    for number in range(len(values)):
        squares += values[number] * values[number]
    scale = np.float32(1 / np.sqrt(squares / len(values) + 1e-6) if normalised else 1.0)
    for number in range(len(values)):
        values[number] = max(values[number] * scale, np.float32(0))


@kernel
def _add_products(
    weights: Shorts,
    units: Singles,
    inputs: Singles,
    outputs: Singles,
    rows: Places,
    factors: Singles,
) -> None:
    """`weights` and `units` start with this layer's. `rows` and `factors` are room to work in."""
    for at in range(0, _list_rows(inputs, units, len(outputs), rows, factors), _AT_ONCE):
        _add_four_rows(weights, rows[at:], factors[at:], outputs)


@kernel
def _best_action(values: Singles, legal: Flags, masked: bool) -> int:
    best, highest = 0, -np.inf
    for action in range(len(legal)):
        if values[action] > highest and (legal[action] or not masked):
            best, highest = action, values[action]
    return best


@allocating_kernel
def best_quantised_action(mlp: QuantisedMLP, features: Singles, legal: Flags) -> int:
    """The action of highest value."""
    weights, singles, inputs = mlp.weights, mlp.units_and_biases, features
    room = max(len(features), mlp.widths.max()) + _AT_ONCE
    rows, factors = np.empty(room, np.uint64), np.empty(room, np.float32)
    for layer, width in enumerate(mlp.widths):
        outputs = singles[len(inputs) : len(inputs) + width].copy()
        _add_products(weights, singles, inputs, outputs, rows, factors)
        if layer < len(mlp.widths) - 1:
            _rectify(outputs, mlp.normalised)
        weights, singles = weights[len(inputs) * width :], singles[len(inputs) + width :]
        inputs = outputs
    return _best_action(inputs, legal, mlp.masked)
