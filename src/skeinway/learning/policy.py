"""A trained policy, and flying it over a lattice with no need of JAX."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.learning.network import Design, Layers
from skeinway.learning.observation import OBSERVERS, Observer
from skeinway.learning.rays import ranges_at
from skeinway.learning.reflex import Reflex, reflex_of
from skeinway.learning.walk import Walk
from skeinway.world.lattice import MOVES, Lattice, as_cell


@dataclass(frozen=True, eq=False)
class Policy:
    """A Q-network that always takes the move which it values most."""

    design: Design
    layers: Layers

    def __post_init__(self) -> None:
        found = [(layer.weight.shape, layer.bias.shape) for layer in self.layers]
        if found != [(shape, shape[1:]) for shape in self.design.layer_shapes]:
            raise InputError(
                f"The layers have the shapes {[weight for weight, _ in found]}, but the design "
                f"needs {self.design.layer_shapes}, each with a bias for every output."
            )

    @property
    def observer(self) -> Observer:
        return OBSERVERS[self.design.observer]

    def walk(self) -> Walk:
        """A new walker, steered by this policy."""
        return Walk(self.design, self.layers, self._reflex)

    @cached_property
    def _reflex(self) -> Reflex:
        return reflex_of(self.design, self.layers)


class Rollout(NamedTuple):
    cells: Ints
    """(n, 3), from the start. Every move is legal; cells may recur."""
    arrived: bool


def roll_out(
    policy: Policy, lattice: Lattice, start_cell: ArrayLike, goal_cell: ArrayLike
) -> Rollout:
    """Follow a policy, with no search, until it arrives, runs out of patience or would crash."""
    cells, goal, walk = [np.asarray(start_cell, np.int64)], as_cell(goal_cell), policy.walk()
    walk.begin(as_cell(start_cell), goal, lattice.shape)
    while as_cell(cells[-1]) != goal:
        move = walk.choose(ranges_at(lattice, cells[-1], policy.observer.rays))
        if move is None:
            return Rollout(np.array(cells), False)
        walk.advance(move)
        cells.append(cells[-1] + MOVES[move])
    return Rollout(np.array(cells), True)
