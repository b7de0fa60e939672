"""The Q-network: a stack of dense layers, as plain arrays that NumPy or JAX can run."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.errors import InputError, suggestion
from skeinway.learning.mdp.observation import OBSERVERS, Observation, feature_count
from skeinway.learning.namespace import Array, namespace
from skeinway.world.lattice import MOVES


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """What it takes, besides the weights, to fly a policy."""

    observer: str = "paper"
    """A name in `OBSERVERS`."""
    hidden: tuple[int, ...] = (128, 256, 256)
    """The widths of the hidden layers. The default is the RNDQN paper's."""
    normalised: bool = False
    """Whether RMSNorm (Zhang and Sennrich 2019), with no gain, comes before each ReLU."""
    dueling: bool = False
    """Whether the last layer gives a state's value and each move's advantage apart."""
    quantiles: int = 1
    """If above 1, the last layer gives so many quantiles of each return, and Q is their mean."""
    masked: bool = False
    """Whether illegal moves are left out of the choice. If not, choosing one ends the route."""
    patience: int = 60
    """Moves without coming nearer to the goal than before, after which a route is given up."""

    def __post_init__(self) -> None:
        if self.observer not in OBSERVERS:
            raise InputError(
                f"There is no observer '{self.observer}'. {suggestion(self.observer, OBSERVERS)}"
            )
        sizes = *self.hidden, self.quantiles, self.patience
        if not all(isinstance(size, int) and size > 0 for size in sizes):
            raise InputError("'hidden', 'quantiles' and 'patience' must be whole numbers above 0.")

    @property
    def layer_shapes(self) -> list[tuple[int, int]]:
        """The numbers of inputs and outputs of each layer."""
        outputs = self.quantiles * (len(MOVES) + self.dueling)
        return list(pairwise([feature_count(self.observer), *self.hidden, outputs]))


class DenseLayer(NamedTuple):
    weight: Array
    """(input, output)."""
    bias: Array
    """(output,)."""


Layers: TypeAlias = tuple[DenseLayer, ...]


def random_layers(design: NetworkConfig, rng: np.random.Generator) -> Layers:
    """Weights and biases drawn evenly within 1 / sqrt(inputs) of zero."""

    def draw(inputs: int, *shape: int) -> Array:
        return (rng.uniform(-1, 1, shape) / np.sqrt(inputs)).astype(np.float32)

    return tuple(DenseLayer(draw(n, n, m), draw(n, m)) for n, m in design.layer_shapes)


def forward(design: NetworkConfig, layers: Layers, features: Array) -> Array:
    """Hidden layers run in the precision of the features, and the last in that of its weights."""
    xp, x = namespace(features), features
    for weight, bias in layers[:-1]:
        x = x @ xp.asarray(weight, dtype=features.dtype) + xp.asarray(bias, dtype=features.dtype)
        if design.normalised:
            x *= (((x * x).sum(-1) / x.shape[-1] + 1e-6) ** -0.5)[..., None]
        x = xp.maximum(x, 0)
    return x @ layers[-1].weight + layers[-1].bias


def _by_move(design: NetworkConfig, outputs: Array) -> Array:
    return dueling_values(outputs[..., -1:], outputs[..., :-1]) if design.dueling else outputs


def q_values(design: NetworkConfig, layers: Layers, features: Array) -> Array:
    """Q(s, a) for every move: (..., feature) gives (..., 26). With quantiles, RNDQN's E[Z(s, a)].

    The last layer is linear, so the mean of its weights gives the mean of the quantiles.
    """
    if design.quantiles > 1:
        parts = (part.reshape(*part.shape[:-1], design.quantiles, -1) for part in layers[-1])
        layers = *layers[:-1], DenseLayer(*(part.mean(-2) for part in parts))
    return _by_move(design, forward(design, layers, features))


def quantile_values(design: NetworkConfig, layers: Layers, features: Array) -> Array:
    """RNDQN, Z(s, a): (..., feature) gives (..., quantile, 26).

    Departure: the paper does not define Z. Here it is N equally likely returns, as in QR-DQN.
    """
    outputs = forward(design, layers, features)
    return _by_move(design, outputs.reshape(*outputs.shape[:-1], design.quantiles, -1))


def dueling_values(value: Array, advantages: Array) -> Array:
    """Q = V + A - mean(A) (Wang et al. 2016): (..., 1) and (..., 26) give (..., 26)."""
    return value + advantages - advantages.sum(-1, keepdims=True) / advantages.shape[-1]


def best_action(values: Array, allowed: Array) -> Array:
    """The index of the highest allowed value: (..., 26) twice gives (...)."""
    xp = namespace(values)
    return xp.where(allowed, values, -xp.inf).argmax(-1)


def allowed_actions(design: NetworkConfig, observation: Observation) -> Array:
    """The actions that a policy chooses among, (..., 26)."""
    return observation.legal | (not design.masked)


def greedy_action(design: NetworkConfig, layers: Layers, observation: Observation) -> Array:
    return best_action(
        q_values(design, layers, observation.features), allowed_actions(design, observation)
    )
