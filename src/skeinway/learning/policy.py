"""A trained policy, and flying it over a lattice with no need of JAX."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.learning.glance import glance
from skeinway.learning.namespace import Array
from skeinway.learning.network import Design, Layers, greedy_action
from skeinway.learning.observation import OBSERVERS, Observer
from skeinway.learning.process import Walker, advance, begin, has_arrived
from skeinway.learning.rays import Ranges, ranges_at
from skeinway.learning.reflex import Reflex, reflex_action, reflex_of
from skeinway.world.lattice import MOVES, Lattice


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

    def decide(self, walker: Walker, ranges: Ranges, shape: Array) -> Ints | None:
        """The next move, (3,), from the ranges that a walker senses; None if it would crash."""
        if self.design.observer == "local":
            view = glance(walker, ranges, shape)
            action = reflex_action(*self._reflex, view.features, view.legal)
        else:  # Such an agent flies one query, which would not repay compiling.
            view = self.observer.view(walker, ranges, shape)
            action = greedy_action(self.design, self.layers, view)
        return MOVES[view.moves[action]] if view.legal[action] else None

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
    start, goal = np.asarray(start_cell, np.int32), np.asarray(goal_cell, np.int32)
    walker, shape = begin(start, goal, policy.observer.memory), np.array(lattice.shape, np.int32)
    cells = [start]
    while not has_arrived(walker) and walker.stalled < policy.design.patience:
        move = policy.decide(walker, ranges_at(lattice, walker.cell, policy.observer.rays), shape)
        if move is None:
            break
        walker = advance(walker, move)
        cells.append(walker.cell)
    return Rollout(np.array(cells, np.int64), bool(has_arrived(walker)))
