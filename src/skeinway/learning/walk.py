"""One walker that a network steers. Its state changes in place, with one compiled call a step.

`process` has the same state as arrays, for training. A test holds the two equal.
"""

from typing import Any

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.learning.glance import fill_features
from skeinway.learning.network import Design, Layers, greedy_action
from skeinway.learning.observation import OBSERVERS, RAY_ORDERS, feature_count
from skeinway.learning.process import Walker
from skeinway.learning.rays import Ranges
from skeinway.learning.reflex import Reflex, reflex_action
from skeinway.world.lattice import MOVES, Cell

_CELL, _GOAL, _CLOSEST, _SHAPE = range(4)
"""The rows of a walk's marks."""
_FEATURES = feature_count("local")
_CRASH = -1


class Walk:
    """`Policy.walk` makes one, and `begin` starts it."""

    def __init__(self, design: Design, layers: Layers, reflex: Reflex) -> None:
        self._design, self._layers, self._reflex = design, layers, reflex[:]
        self._observer = OBSERVERS[design.observer]
        self._marks = np.zeros((4, 3), np.int64)
        self._trail = np.zeros((3, self._observer.memory), np.int64)
        self._moves = self._stalled = 0

    def begin(self, start: Cell, goal: Cell, shape: Cell) -> None:
        _begin(self._marks, self._trail, start, goal, shape)
        self._moves = self._stalled = 0

    def choose(self, ranges: Ranges) -> int | None:
        """The index of the move that it values most; None if it would crash, or has no patience."""
        if len(ranges) != self._observer.rays:
            raise InputError(f"This policy needs {self._observer.rays} ranges, not {len(ranges)}.")
        if self._stalled >= self._design.patience:
            return None
        if self._design.observer != "local":  # It flies one query, which would not repay compiling.
            view = self._observer.view(self.walker, ranges, self._marks[_SHAPE])
            action = greedy_action(self._design, self._layers, view)
            return int(view.moves[action]) if view.legal[action] else None
        move = _choose(self._reflex, self._marks, self._trail, self._moves, self._stalled, ranges)
        return None if move == _CRASH else move

    def advance(self, move: int) -> None:
        self._moves += 1
        self._stalled = 0 if _advance(self._marks, self._trail, move) else self._stalled + 1

    @property
    def walker(self) -> Walker:
        """A copy of its state."""
        cell, goal, closest, _ = self._marks.copy()
        counts = np.array([self._moves, self._stalled])
        return Walker(cell, goal, self._trail.copy(), closest, *counts)


@kernel
def _begin(marks: Ints, trail: Ints, start: Cell, goal: Cell, shape: Cell) -> None:
    for axis in range(3):
        marks[_CELL, axis] = marks[_CLOSEST, axis] = start[axis]
        marks[_GOAL, axis], marks[_SHAPE, axis] = goal[axis], shape[axis]
        for age in range(trail.shape[1]):
            trail[axis, age] = start[axis]


@kernel
def _advance(marks: Ints, trail: Ints, move: int) -> bool:
    """True if the walker comes nearer to the goal than ever."""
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
    reflex: tuple[Any, ...], marks: Ints, trail: Ints, moves: int, stalled: int, ranges: Ranges
) -> int:
    """It takes a `Reflex` as a plain tuple, which Numba reads sooner."""
    cell, goal, closest, shape = marks[_CELL], marks[_GOAL], marks[_CLOSEST], marks[_SHAPE]
    features, legal = np.empty(_FEATURES, np.float32), np.empty(len(MOVES), np.bool_)
    frame = fill_features(cell, goal, trail, closest, shape, ranges, moves, stalled, features)
    for action in range(len(MOVES)):
        legal[action] = ranges[RAY_ORDERS[frame, action]] > 0
    action = reflex_action(Reflex(*reflex), features, legal)
    return int(RAY_ORDERS[frame, action]) if legal[action] else _CRASH
