"""The range sensor: how many moves a drone could make along each of a set of rays.

The first 26 rays are the moves themselves. The others run between those, as staircases of moves
that follow a straight line as closely as the lattice allows.
"""

import itertools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.world.lattice import MOVES, Grid, Lattice, legal_moves, neighbour

Ranges: TypeAlias = NDArray[np.uint8]

REACH = 32
"""The most moves that a ray counts."""

_BLOCK = 2048


def _mirror_images(*directions: tuple[int, int, int]) -> list[tuple[int, ...]]:
    """Each direction with every choice of signs, and with x and y exchanged."""
    return sorted(
        {
            (sx * a, sy * b, sz * z)
            for x, y, z in directions
            for a, b in ((x, y), (y, x))
            for sx, sy, sz in itertools.product((-1, 1), repeat=3)
        }
    )


RAYS: Ints = np.vstack(
    [MOVES, _mirror_images((5, 1, 0), (5, 2, 0), (3, 2, 0), (5, 0, 2), (2, 2, 1))]
)
"""(66, 3): 32 level directions, 8 each at about 20 and 40 degrees up and down, and the vertical."""


def indices_in(vectors: Ints, table: Ints) -> Ints:
    """The row of `table`, (n, 3), that equals each vector, (..., 3)."""
    rows: Ints = (vectors[..., None, :] == table).all(-1).argmax(-1)
    return rows


def _staircases(rays: Ints) -> Ints:
    """The moves along each ray, as indices: (ray, REACH)."""
    line = np.arange(REACH + 1)[:, None] * (rays / abs(rays).max(-1, keepdims=True))[:, None]
    cells = (np.sign(line) * np.floor(abs(line) + 0.5)).astype(np.int64)
    return indices_in(np.diff(cells, axis=1), MOVES)


STAIRCASES = _staircases(RAYS)
RAY_CELLS: Ints = MOVES[STAIRCASES].cumsum(axis=1)
"""(ray, REACH, 3): where each move of a ray ends, from its start."""


@kernel
def _cast_rays(grid: Grid, start: int, ranges: Ranges) -> None:
    for ray in range(len(ranges)):
        at, count = start, 0
        while count < REACH and legal_moves(grid, at) >> STAIRCASES[ray, count] & 1:
            at, count = neighbour(grid, at, STAIRCASES[ray, count]), count + 1
        ranges[ray] = count


def ranges_at(lattice: Lattice, cell: Ints, rays: int) -> Ranges:
    """The ranges along the first so many `RAYS` from one cell: (ray,)."""
    ranges = np.empty(rays, np.uint8)
    _cast_rays(lattice.grid, lattice.index(cell), ranges)
    return ranges


@allocating_kernel
def _cast_from_all(grid: Grid, legal: Ranges, table: Ranges) -> None:
    """From a block of cells at once, which vectorises. `legal`, (26, cell), holds 0 or 1.

    A cell whose next step lies beyond the ends of `legal` has already met the bounds.
    """
    for first in range(0, len(table), _BLOCK):
        block = table[first : first + _BLOCK]
        for ray in range(table.shape[1]):
            going, counts, at = np.ones(len(block), np.uint8), np.zeros(len(block), np.uint8), first
            for move in STAIRCASES[ray]:
                skipped = max(-at, 0)
                _step(legal[move, at + skipped :], going[skipped:], counts[skipped:])
                at = neighbour(grid, at, move)
            for cell in range(len(block)):
                block[cell, ray] = counts[cell]


@kernel
def _step(legal: Ranges, going: Ranges, counts: Ranges) -> None:
    for cell in range(min(len(going), len(legal))):
        going[cell] &= legal[cell]
        counts[cell] += going[cell]


def range_table(lattice: Lattice, rays: int) -> Ranges:
    """`ranges_at` for every cell, by its index: (cell, ray)."""
    legal = lattice.move_table().view(np.uint8).reshape(-1, len(MOVES))
    table = np.empty((len(legal), rays), np.uint8)
    _cast_from_all(lattice.grid, np.ascontiguousarray(legal.T), table)
    return table
