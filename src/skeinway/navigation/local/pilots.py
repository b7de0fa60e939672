"""Pilots: what chooses the next move, among those that the shield allows."""

import math
from typing import Protocol

import numpy as np

from skeinway.learning.inference.policy import Policy, choose_legal_move
from skeinway.navigation.local.astar import FOUND
from skeinway.navigation.local.perception import Perception
from skeinway.world.lattice import Cell


class Pilot(Protocol):
    def aim(self, around: Perception, goal: Cell) -> None:
        """Start towards a goal."""

    def choose(self, around: Perception) -> int | None:
        """One of `around.moves`, or None to give up. It need not be made."""

    def note(self, move: int) -> None:
        """A move is being made, whoever chose it."""


class PolicyPilot:
    """A network, until it runs out of patience."""

    def __init__(self, policy: Policy) -> None:
        self._runner = policy.new_runner()
        self._ranges = np.empty(policy.rays, np.uint8)

    def aim(self, around: Perception, goal: Cell) -> None:
        self._runner.reset(around.cell, goal, around.shape)

    def choose(self, around: Perception) -> int | None:
        around.sense(self._ranges)
        return choose_legal_move(self._runner, self._ranges)

    def note(self, move: int) -> None:
        self._runner.advance(move)


class SearchPilot:
    """A shortest route on the map, searched for anew only when the map bars it.

    A map that is always being cleared would let it shuttle between two closed ways. So while it
    comes no nearer to the goal, it lets the map be cleared only after 1, 2, 4... moves.
    """

    def __init__(self) -> None:
        self.outcome = FOUND
        """That of the latest search."""

    def aim(self, around: Perception, goal: Cell) -> None:
        self._goal, self._moves = goal, np.zeros(0, np.int64)
        self._nearest, self._stalled = math.inf, 0

    def choose(self, around: Perception) -> int | None:
        if not (len(self._moves) and around.stays_open(self._moves)):
            self.outcome, self._moves = around.route(self._goal)
        left = math.dist(around.cell, self._goal)
        if left < self._nearest:
            self._nearest, self._stalled = left, 0
        around.may_clear = self._stalled.bit_count() <= 1
        return int(self._moves[0]) if len(self._moves) else None

    def note(self, move: int) -> None:
        self._stalled += 1
        is_as_planned = len(self._moves) and self._moves[0] == move
        self._moves = self._moves[1:] if is_as_planned else self._moves[:0]
