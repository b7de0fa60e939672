"""The sensed map: for each lattice cell, the moves that are known to be barred and to be safe.

Cells are kept in bricks of 8 x 8 x 8, which a hash table finds. A brick exists only once something
is written to it, so the bounds cost nothing. What is not barred counts as open.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, kernel, rare_kernel
from skeinway.core.vectors import Vec
from skeinway.world.free_space import Space, sees
from skeinway.world.lattice import MOVES, Cell, moved

SIDE = 8
BRICK = SIDE**3
SHUT = 1 << 26
"""In a cell's word: it is too near an obstacle. Each bit below bars one move."""
PROVEN = 32
"""The first of a word's bits for the moves that have been flown, and so stay safe."""
LAST_MOVE = len(MOVES) - 1
MOST_CELLS = 1 << 22
"""Along each axis."""

_MIXER = 0x61C8864680B583EB
_SPARE = 9
"""Bricks beyond those of the bounds: the empty one, and the eight that search keeps in hand."""
_OUTSIDE = -1 << 40


class LocalMap(NamedTuple):
    """Brick 0 stays empty, and stands for all that do not exist."""

    shape: Cell
    table: Ints
    """(4 brick, 2): a key, or 0, and its brick."""
    corners: Ints
    """(brick, 3): each brick's first cell."""
    used: Ints
    """(1,): the bricks in use."""
    words: Ints
    """(brick * BRICK,)."""
    stamps: NDArray[np.uint32]
    """Like `words`: four bits for each eighth of a cell, for the surest return taken from it."""


Parts: TypeAlias = tuple[Any, ...]
"""A named tuple as a plain one, `local_map[:]`, which Numba takes from Python in half the time."""


class Known(NamedTuple):
    """What need not be sensed, and where the lattice lies in it."""

    space: Space
    origin: Vec
    step: float


class MapWindow(NamedTuple):
    """The cells round one, in a form that finds their words with no hashing."""

    codes: Ints
    """(axis, offset): a cell's three add up to BRICK times its entry in `firsts`, and its place in
    its brick. Beyond the bounds they add up to less than 0."""
    firsts: Ints
    """The first place of each brick."""


def empty_map(shape: Cell, bricks: int = 64) -> LocalMap:
    """`bricks` is a power of two."""
    return LocalMap(
        shape,
        np.zeros((4 * bricks, 2), np.int64),
        np.zeros((bricks, 3), np.int64),
        np.ones(1, np.int64),
        np.zeros(bricks * BRICK, np.int64),
        np.zeros(bricks * BRICK, np.uint32),
    )


def with_room(local_map: LocalMap, bricks: int) -> LocalMap:
    """The same map, or a larger copy, in which so many more bricks fit, or all that can exist."""
    used = local_map.used.item()
    if used + bricks <= len(local_map.corners):
        return local_map
    needed = min(used + bricks, math.prod(-(-n // SIDE) for n in local_map.shape) + _SPARE)
    if needed <= len(local_map.corners):
        return local_map
    larger = empty_map(local_map.shape, 1 << needed.bit_length())
    _add_bricks(larger, local_map.corners[1:used])
    larger.words[: used * BRICK] = local_map.words[: used * BRICK]
    larger.stamps[: used * BRICK] = local_map.stamps[: used * BRICK]
    return larger


@kernel
def cell_at(cells: Ints, index: int) -> Cell:
    return cells[index, 0], cells[index, 1], cells[index, 2]


@kernel
def is_inside(local_map: LocalMap, cell: Cell) -> bool:
    x, y, z = local_map.shape
    return 0 <= cell[0] < x and 0 <= cell[1] < y and 0 <= cell[2] < z


@kernel
def _row_of(local_map: LocalMap, cell: Cell) -> tuple[int, int]:
    """The row of the table that holds a cell's brick, or would; and its key."""
    key = (cell[0] >> 3 << 40 | cell[1] >> 3 << 20 | cell[2] >> 3) + 1
    mask = len(local_map.table) - 1
    at = (key ^ key >> 29) * _MIXER >> 36 & mask
    while local_map.table[at, 0] != key and local_map.table[at, 0] != 0:
        at = at + 1 & mask
    return at, key


@kernel
def _within_brick(cell: Cell) -> int:
    return (cell[0] & 7) << 6 | (cell[1] & 7) << 3 | cell[2] & 7


@kernel
def place_to_read(local_map: LocalMap, cell: Cell) -> int:
    """The index of a cell's word."""
    place: int = local_map.table[_row_of(local_map, cell)[0], 1] * BRICK + _within_brick(cell)
    return place


@kernel
def place_to_write(local_map: LocalMap, cell: Cell) -> int:
    """The index of a cell's word, in a brick that is added if need be. There must be room."""
    at, key = _row_of(local_map, cell)
    if local_map.table[at, 0] == 0:
        local_map.table[at, 0], local_map.table[at, 1] = key, local_map.used[0]
        for axis in range(3):
            local_map.corners[local_map.used[0], axis] = cell[axis] & -SIDE
        local_map.used[0] += 1
    place: int = local_map.table[at, 1] * BRICK + _within_brick(cell)
    return place


@kernel
def _bricks_near(middle: int, reach: int, count: int) -> tuple[int, int]:
    """Along one axis: the first brick within reach of a cell, and how many there are."""
    first = max(middle - reach, 0) >> 3
    return first, (min(middle + reach, count - 1) >> 3) - first + 1


@allocating_kernel
def window_round(local_map: LocalMap, cell: Cell, reach: int) -> MapWindow:
    x, wide = _bricks_near(cell[0], reach, local_map.shape[0])
    y, deep = _bricks_near(cell[1], reach, local_map.shape[1])
    z, high = _bricks_near(cell[2], reach, local_map.shape[2])
    codes, firsts = np.empty((3, 2 * reach + 1), np.int64), np.empty((wide, deep, high), np.int64)
    for axis, (first, stride) in enumerate(((x, deep * high), (y, high), (z, 1))):
        for offset in range(2 * reach + 1):
            at = cell[axis] + offset - reach
            code = ((at >> 3) - first) * stride * BRICK + ((at & 7) << 6 - 3 * axis)
            codes[axis, offset] = code if 0 <= at < local_map.shape[axis] else _OUTSIDE
    for i, j, k in np.ndindex(firsts.shape):
        firsts[i, j, k] = place_to_read(local_map, (SIDE * (x + i), SIDE * (y + j), SIDE * (z + k)))
    return MapWindow(codes, firsts.ravel())


@kernel
def place_in(window: MapWindow, at: Cell) -> int:
    """`place_to_read` for a cell counted from the window's corner, or -1 beyond the bounds."""
    code = window.codes[0, at[0]] + window.codes[1, at[1]] + window.codes[2, at[2]]
    return int(window.firsts[code >> 9] + (code & BRICK - 1)) if code >= 0 else -1


@kernel
def _add_bricks(local_map: LocalMap, corners: Ints) -> None:
    for index in range(len(corners)):
        place_to_write(local_map, cell_at(corners, index))


@kernel
def cell_of_place(local_map: LocalMap, place: int) -> Cell:
    x, y, z = cell_at(local_map.corners, place >> 9)
    return x + (place >> 6 & 7), y + (place >> 3 & 7), z + (place & 7)


@kernel
def joins(here: int, there: int, move: int) -> bool:
    """Whether a move is open, by the words of its two ends. A shut cell may be left."""
    barred = here >> move & 1 | there & (SHUT | 1 << LAST_MOVE - move)
    return barred == 0 or here >> PROVEN + move & 1 == 1


@rare_kernel
def _is_clear_of(known: Known, cell: Cell, move: int) -> bool:
    (x, y, z), step = known.origin, known.step
    start = x + step * cell[0], y + step * cell[1], z + step * cell[2]
    there = moved(cell, move)
    return sees(known.space, start, (x + step * there[0], y + step * there[1], z + step * there[2]))


@kernel
def is_allowed(known: Known | None, cell: Cell, move: int) -> bool:
    if known is None:
        return True
    return _is_clear_of(known, cell, move)


@kernel
def is_open(local_map: LocalMap, known: Known | None, cell: Cell, move: int) -> bool:
    """Whether nothing that is sensed or known bars a move."""
    there = moved(cell, move)
    if not is_inside(local_map, there):
        return False
    ends = (
        local_map.words[place_to_read(local_map, cell)],
        local_map.words[place_to_read(local_map, there)],
    )
    return joins(ends[0], ends[1], move) and is_allowed(known, cell, move)


@kernel
def mark(local_map: LocalMap, cell: Cell, move: int, first_bit: int) -> None:
    """Note at both its ends that a move is barred or, with PROVEN for the first bit, safe."""
    local_map.words[place_to_write(local_map, cell)] |= 1 << first_bit + move
    local_map.words[place_to_write(local_map, moved(cell, move))] |= (
        1 << first_bit + LAST_MOVE - move
    )


@kernel
def mark_as_flown(parts: Parts, cell: Cell, move: int) -> None:
    mark(LocalMap(*parts), cell, move, PROVEN)


@kernel
def is_shut(parts: Parts, cell: Cell) -> bool:
    local_map = LocalMap(*parts)
    return bool(local_map.words[place_to_read(local_map, cell)] & SHUT)
