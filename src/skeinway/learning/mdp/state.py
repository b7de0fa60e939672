"""The state of the decision process: a drone that takes one of 26 moves at a time.

Distances are in lattice cells, and time is in moves.
"""

import math
from typing import NamedTuple

from skeinway.learning.namespace import Array, namespace

EPISODE_MOVES = 500
"""T in the RNDQN paper: the most moves in one training episode."""


class State(NamedTuple):
    """Where a drone is, where it is bound, and what it remembers of its way."""

    cell: Array
    """(..., 3), 32-bit integers."""
    goal: Array
    """(..., 3)."""
    trail: Array
    """(..., 3, memory): earlier cells, the latest first. The start fills the unused places."""
    closest: Array
    """(..., 3): the cell nearest to the goal so far."""
    moves: Array
    """(...): moves made."""
    stalled: Array
    """(...): moves made since `closest` last changed."""


def initial_state(start: Array, goal: Array, memory: int) -> State:
    """A drone at rest, which will remember its last `memory` cells."""
    xp = namespace(start)
    zero = xp.zeros_like(start[..., 0])
    return State(start, goal, xp.repeat(start[..., None], memory, axis=-1), start, zero, zero)


def advance(state: State, move: Array) -> State:
    """The state after a move, (..., 3). The caller judges whether the move is legal."""
    xp = namespace(state.cell)
    cell = state.cell + xp.asarray(move, dtype=state.cell.dtype)
    nearer = ((state.goal - cell) ** 2).sum(-1) < ((state.goal - state.closest) ** 2).sum(-1)
    return State(
        cell=cell,
        goal=state.goal,
        trail=xp.concatenate([state.cell[..., None], state.trail[..., :-1]], axis=-1),
        closest=xp.where(nearer[..., None], cell, state.closest),
        moves=state.moves + 1,
        stalled=(state.stalled + 1) * ~nearer,
    )


def heading(state: State) -> Array:
    """The last move, (..., 3); zero before the first."""
    return state.cell - state.trail[..., 0]


def has_arrived(state: State) -> Array:
    return (state.cell == state.goal).all(-1)


def octile_distance(offset: Array) -> Array:
    """The length of the shortest lattice route along an offset, (..., 3), with nothing in the way.

    With the sizes of the components sorted as a >= b >= c, that route takes c moves along three
    axes, b - c along two and a - b along one.
    """
    xp = namespace(offset)
    sizes = abs(offset)
    x, y, z = sizes[..., 0], sizes[..., 1], sizes[..., 2]
    a, c = xp.maximum(xp.maximum(x, y), z), xp.minimum(xp.minimum(x, y), z)
    b = x + y + z - a - c
    return a + (math.sqrt(2) - 1) * b + (math.sqrt(3) - math.sqrt(2)) * c
