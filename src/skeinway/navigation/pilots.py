"""Pilots: what chooses the next move, among those that the shield allows."""

import math
from typing import Protocol

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.jit import kernel
from skeinway.learning.policy import Policy
from skeinway.learning.process import Walker, begin
from skeinway.navigation.replanning import FOUND
from skeinway.navigation.surroundings import Surroundings
from skeinway.world.lattice import MOVES, Cell

_MOVE_NUMBERS = {tuple(move): number for number, move in enumerate(MOVES.tolist())}


class Pilot(Protocol):
    def aim(self, around: Surroundings, goal: Cell) -> None:
        """Start towards a goal."""

    def choose(self, around: Surroundings) -> int | None:
        """One of `around.moves`, or None to give up. It need not be made."""

    def note(self, move: int) -> None:
        """A move is being made, whoever chose it."""


@kernel
def _advance_in_place(cell: Ints, goal: Ints, trail: Ints, closest: Ints, move: int) -> bool:
    """`process.advance` for one walker's arrays, compiled. True if it came nearest."""
    gain = 0
    for axis in range(3):
        for age in range(trail.shape[1] - 1, 0, -1):
            trail[axis, age] = trail[axis, age - 1]
        trail[axis, 0] = cell[axis]
        cell[axis] += MOVES[move, axis]
        gain += (goal[axis] - closest[axis]) ** 2 - (goal[axis] - cell[axis]) ** 2
    for axis in range(3 * (gain > 0)):
        closest[axis] = cell[axis]
    return gain > 0


class PolicyPilot:
    """A network, until it runs out of patience."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def aim(self, around: Surroundings, goal: Cell) -> None:
        ends = np.array([around.cell, goal], np.int32)
        walker = begin(ends[0], ends[1], self._policy.observer.memory)
        self._walker = walker._replace(closest=ends[0].copy(), moves=0, stalled=0)

    def choose(self, around: Surroundings) -> int | None:
        policy = self._policy
        if self._walker.stalled >= policy.design.patience:
            return None
        move = policy.decide(self._walker, around.ranges(policy.observer.rays), around.shape)
        return None if move is None else _MOVE_NUMBERS[tuple(move.tolist())]

    def note(self, move: int) -> None:
        cell, goal, trail, closest, moves, stalled = self._walker
        is_nearer = _advance_in_place(cell, goal, trail, closest, move)
        self._walker = Walker(
            cell, goal, trail, closest, moves + 1, 0 if is_nearer else stalled + 1
        )


class SearchPilot:
    """A shortest route on the chart, searched for anew only when the chart bars it.

    A chart that is always being cleared would let it shuttle between two closed ways. So while it
    comes no nearer to the goal, it lets the chart be cleared only after 1, 2, 4... moves.
    """

    def __init__(self) -> None:
        self.outcome = FOUND
        """That of the latest search."""

    def aim(self, around: Surroundings, goal: Cell) -> None:
        self._goal, self._moves = goal, np.zeros(0, np.int64)
        self._nearest, self._stalled = math.inf, 0

    def choose(self, around: Surroundings) -> int | None:
        if not (len(self._moves) and around.stays_open(self._moves)):
            self.outcome, self._moves = around.route(self._goal)
        left = math.dist(around.cell, self._goal)
        self._nearest, self._stalled = (
            min(left, self._nearest),
            self._stalled * (left >= self._nearest),
        )
        around.may_clear = self._stalled.bit_count() <= 1
        return int(self._moves[0]) if len(self._moves) else None

    def note(self, move: int) -> None:
        self._stalled += 1
        is_as_planned = len(self._moves) and self._moves[0] == move
        self._moves = self._moves[1:] if is_as_planned else self._moves[:0]
