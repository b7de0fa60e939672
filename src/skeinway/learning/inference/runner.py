"""The `PolicyRunner`s of a Q-network. A drone's state changes in place, by compiled calls.

`mdp.state` has the same state as arrays, for training. A test holds the two equal.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.learning.inference.observation_numba import fill_observation
from skeinway.learning.inference.quantised_mlp import QuantisedMLP, best_quantised_action
from skeinway.learning.mdp.observation import OBSERVERS, RAY_ORDERS, feature_count
from skeinway.learning.mdp.ray_sensor import Ranges
from skeinway.learning.mdp.state import State
from skeinway.learning.network import Layers, NetworkConfig, greedy_action
from skeinway.world.lattice import MOVES, Cell

_CELL, _GOAL, _CLOSEST, _SHAPE = range(4)
"""The rows of a runner's `marks`."""
_FEATURES = feature_count("local")


class _Runner(ABC):
    def __init__(self, design: NetworkConfig) -> None:
        self._design = design
        self._observer = OBSERVERS[design.observer]
        self._marks = np.zeros((4, 3), np.int64)
        self._trail = np.zeros((3, self._observer.memory), np.int64)
        self._moves = self._stalled = 0

    def reset(self, start: Cell, goal: Cell, shape: Cell) -> None:
        _reset(self._marks, self._trail, start, goal, shape)
        self._moves = self._stalled = 0

    def act(self, ranges: Ranges) -> int | None:
        """The move of highest Q, or None once its patience has run out."""
        if len(ranges) != self._observer.rays:
            raise InputError(f"This policy needs {self._observer.rays} ranges, not {len(ranges)}.")
        return None if self._stalled >= self._design.patience else self._best_move(ranges)

    @abstractmethod
    def _best_move(self, ranges: Ranges) -> int: ...

    def advance(self, move: int) -> None:
        self._moves += 1
        self._stalled = 0 if _advance(self._marks, self._trail, move) else self._stalled + 1

    @property
    def state(self) -> State:
        """A copy of its state."""
        cell, goal, closest, _ = self._marks.copy()
        counts = np.array([self._moves, self._stalled])
        return State(cell, goal, self._trail.copy(), closest, *counts)


class NumpyRunner(_Runner):
    """Runs the array code of training, so it suits any observer."""

    def __init__(self, design: NetworkConfig, layers: Layers) -> None:
        super().__init__(design)
        self._layers = layers

    def _best_move(self, ranges: Ranges) -> int:
        observation = self._observer.observe(self.state, ranges, self._marks[_SHAPE])
        return int(observation.moves[greedy_action(self._design, self._layers, observation)])


class CompiledRunner(_Runner):
    """Observes and chooses in one compiled call. It suits only the observer `local`."""

    def __init__(self, design: NetworkConfig, mlp: QuantisedMLP) -> None:
        super().__init__(design)
        self._mlp = mlp[:]

    def _best_move(self, ranges: Ranges) -> int:
        return _choose(self._mlp, self._marks, self._trail, self._moves, self._stalled, ranges)


@kernel
def _reset(marks: Ints, trail: Ints, start: Cell, goal: Cell, shape: Cell) -> None:
    for axis in range(3):
        marks[_CELL, axis] = marks[_CLOSEST, axis] = start[axis]
        marks[_GOAL, axis], marks[_SHAPE, axis] = goal[axis], shape[axis]
        for age in range(trail.shape[1]):
            trail[axis, age] = start[axis]


@kernel
def _advance(marks: Ints, trail: Ints, move: int) -> bool:
    """True if the drone comes nearer to the goal than ever."""
    cell, goal, closest, gain = marks[_CELL], marks[_GOAL], marks[_CLOSEST], 0
    for axis in range(3):
        later = cell[axis]
        for age in range(trail.shape[1]):
            trail[axis, age], later = later, trail[axis, age]
        cell[axis] += MOVES[move, axis]
        gain += (goal[axis] - closest[axis]) ** 2 - (goal[axis] - cell[axis]) ** 2
    if gain > 0:
        closest[0], closest[1], closest[2] = cell[0], cell[1], cell[2]
    return gain > 0


@allocating_kernel
def _choose(
    mlp: tuple[Any, ...], marks: Ints, trail: Ints, moves: int, stalled: int, ranges: Ranges
) -> int:
    """It takes a `QuantisedMLP` as a plain tuple, which Numba reads sooner."""
    cell, goal, closest, shape = marks[_CELL], marks[_GOAL], marks[_CLOSEST], marks[_SHAPE]
    features, legal = np.empty(_FEATURES, np.float32), np.empty(len(MOVES), np.bool_)
    frame = fill_observation(cell, goal, trail, closest, shape, ranges, moves, stalled, features)
    for action in range(len(MOVES)):
        legal[action] = ranges[RAY_ORDERS[frame, action]] > 0
    action = best_quantised_action(QuantisedMLP(*mlp), features, legal)
    return int(RAY_ORDERS[frame, action])
