"""The state of the decision process: a walker that takes one of 26 moves at a time.

Distances are in lattice cells, and time is in moves.
"""

import math
from typing import NamedTuple

from skeinway.learning.namespace import Array, namespace

EPISODE_MOVES = 500
"""T in the RNDQN paper: the most moves in one training episode."""


class Walker(NamedTuple):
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


def begin(start: Array, goal: Array, memory: int) -> Walker:
    """A walker at rest, which will remember its last `memory` cells."""
    xp = namespace(start)
    zero = xp.zeros_like(start[..., 0])
    return Walker(start, goal, xp.repeat(start[..., None], memory, axis=-1), start, zero, zero)


def advance(walker: Walker, move: Array) -> Walker:
    """The walker after a move, (..., 3). The caller judges whether the move is legal."""
    xp = namespace(walker.cell)
    cell = walker.cell + xp.asarray(move, dtype=walker.cell.dtype)
    nearer = ((walker.goal - cell) ** 2).sum(-1) < ((walker.goal - walker.closest) ** 2).sum(-1)
    return Walker(
        cell=cell,
        goal=walker.goal,
        trail=xp.concatenate([walker.cell[..., None], walker.trail[..., :-1]], axis=-1),
        closest=xp.where(nearer[..., None], cell, walker.closest),
        moves=walker.moves + 1,
        stalled=(walker.stalled + 1) * ~nearer,
    )


def heading(walker: Walker) -> Array:
    """The last move, (..., 3); zero before the first."""
    return walker.cell - walker.trail[..., 0]


def has_arrived(walker: Walker) -> Array:
    return (walker.cell == walker.goal).all(-1)


def open_distance(offset: Array) -> Array:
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
