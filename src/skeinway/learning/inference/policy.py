"""What planners and the navigator need of a policy, and flying one over a lattice."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Ints
from skeinway.learning.mdp.ray_sensor import Ranges, ranges_at
from skeinway.world.lattice import MOVES, Cell, Lattice, as_cell


class PolicyRunner(Protocol):
    """A policy at work for one drone, with whatever it remembers of its flight."""

    def reset(self, start: Cell, goal: Cell, shape: Cell) -> None:
        """Begin a flight on a lattice of this shape."""

    def act(self, ranges: Ranges) -> int | None:
        """An index in `MOVES`, or None to give up, as it must if it makes no progress."""

    def advance(self, move: int) -> None:
        """Record a move that is made. It need not be the one that `act` chose."""


@runtime_checkable
class Policy(Protocol):
    """Chooses moves from ranges. It holds no flight's state, so many drones may share it."""

    @property
    def rays(self) -> int:
        """How many of `RAYS` it senses along: at least the first 26, which are the moves."""

    def new_runner(self) -> PolicyRunner: ...


class Rollout(NamedTuple):
    cells: Ints
    """(n, 3), from the start. Every move is legal; cells may recur."""
    arrived: bool


def choose_legal_move(runner: PolicyRunner, ranges: Ranges) -> int | None:
    """The runner's move, or None if it gives up or would crash. No policy is trusted with that."""
    move = runner.act(ranges)
    return move if move is not None and 0 <= move < len(MOVES) and ranges[move] else None


def roll_out(
    policy: Policy, lattice: Lattice, start_cell: ArrayLike, goal_cell: ArrayLike
) -> Rollout:
    """Follow a policy, with no search, until it arrives, gives up or would crash."""
    cells, goal = [np.asarray(start_cell, np.int64)], as_cell(goal_cell)
    runner, rays = policy.new_runner(), policy.rays
    runner.reset(as_cell(start_cell), goal, lattice.shape)
    while as_cell(cells[-1]) != goal:
        move = choose_legal_move(runner, ranges_at(lattice, cells[-1], rays))
        if move is None:
            return Rollout(np.array(cells), False)
        runner.advance(move)
        cells.append(cells[-1] + MOVES[move])
    return Rollout(np.array(cells), True)
