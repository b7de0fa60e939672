"""The greedy policy of a trained Q-network."""

from dataclasses import dataclass
from functools import cached_property

from skeinway.core.errors import InputError
from skeinway.learning.inference.policy import PolicyRunner
from skeinway.learning.inference.quantised_mlp import QuantisedMLP, quantise
from skeinway.learning.inference.runner import CompiledRunner, NumpyRunner
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.network import Layers, NetworkConfig


@dataclass(frozen=True, eq=False)
class GreedyPolicy:
    """The `Policy` that always takes the move of highest Q."""

    design: NetworkConfig
    layers: Layers

    def __post_init__(self) -> None:
        found = [(layer.weight.shape, layer.bias.shape) for layer in self.layers]
        if found != [(shape, shape[1:]) for shape in self.design.layer_shapes]:
            raise InputError(
                f"The layers have the shapes {[weight for weight, _ in found]}, but the design "
                f"needs {self.design.layer_shapes}, each with a bias for every output."
            )

    @property
    def rays(self) -> int:
        return OBSERVERS[self.design.observer].rays

    def new_runner(self) -> PolicyRunner:
        if self.design.observer == "local":
            return CompiledRunner(self.design, self._mlp)
        return NumpyRunner(self.design, self.layers)  # One query would not repay compiling.

    @cached_property
    def _mlp(self) -> QuantisedMLP:
        return quantise(self.design, self.layers)
