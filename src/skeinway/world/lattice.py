"""The 26-neighbour lattice: a conservative view of free space, worked out as it is asked for.

Its points are the whole multiples of the step within the box; where the box is too thin to hold
one, they lie on its upper face. A move is legal only if its whole segment keeps the clearance, so
no wall is too thin to be seen. What is worked out is kept in a table of bounded size, so a lattice
over a large map costs no more than one over a small map.
"""

import hashlib
import itertools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Flags, Floats, Ints, Position
from skeinway.core.errors import InputError
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.spatial.bvh import END, START, item_at
from skeinway.core.vectors import Vec, along, as_vec, clamp, distance, dot, norm, row, sub
from skeinway.world.free_space import Space, sees
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.distance import least_distance, next_near, piece_is_clear

MOVES: Ints = np.array([move for move in itertools.product((-1, 0, 1), repeat=3) if any(move)])
"""(26, 3). The opposite of move k is move 25 - k."""
MOVE_LENGTHS: Floats = np.linalg.norm(MOVES, axis=1)
MAX_POINTS = 1 << 34
MAX_TABLE_POINTS = 300_000_000
EMPTY = 1 << 27
"""Set in a point's `legal_moves` if no obstacle bars any move among its neighbours."""

Cell: TypeAlias = tuple[int, int, int]

_DIRECTIONS = MOVES.astype(np.float64)
_BACKWARD, _FORWARD = (1 << np.arange(len(MOVES))) @ np.array([MOVES < 0, MOVES > 0])
"""(axis,) each: the bits of the moves that go that way."""
_FREE = 1 << 26
_OWNER_SHIFT = 28
_SLOT_BITS = 23
_SCATTER = 2654435761
_ATTACH_CELLS = 2


def as_cell(indices: ArrayLike) -> Cell:
    """A cell from Python in the one type that kernels are compiled for."""
    x, y, z = np.asarray(indices, np.int64).tolist()
    return x, y, z


class Grid(NamedTuple):
    """A lattice as kernels see it. They name a point by its index in C order."""

    space: Space
    step: float
    corner: Vec
    """The first point, in steps."""
    shape: Cell
    moves: Ints
    """(slot,): a bit for each legal move, _FREE, EMPTY, and then 1 + the point that they are of.

    Far-apart points of a large lattice share a slot, which holds the last that was asked for.
    """


@kernel
def index_of(grid: Grid, cell: Cell) -> int:
    """The index of a cell. It is linear, so it also gives the change that a move makes."""
    return (cell[0] * grid.shape[1] + cell[1]) * grid.shape[2] + cell[2]


@kernel
def cell_of(grid: Grid, index: int) -> Cell:
    column, z = divmod(index, grid.shape[2])
    x, y = divmod(column, grid.shape[1])
    return x, y, z


@kernel
def point_of(grid: Grid, index: int) -> Vec:
    x, y, z = cell_of(grid, index)
    step = grid.step
    point = (grid.corner[0] + x) * step, (grid.corner[1] + y) * step, (grid.corner[2] + z) * step
    return clamp(point, grid.space.lower, grid.space.upper)


@kernel
def moved(cell: Cell, move: int) -> Cell:
    return cell[0] + MOVES[move, 0], cell[1] + MOVES[move, 1], cell[2] + MOVES[move, 2]


@kernel
def neighbour(grid: Grid, index: int, move: int) -> int:
    return index + index_of(grid, (MOVES[move, 0], MOVES[move, 1], MOVES[move, 2]))


@kernel
def _moves_within_box(grid: Grid, index: int) -> int:
    cell = cell_of(grid, index)
    legal = _FREE - 1
    for axis in range(3):
        if cell[axis] == 0:
            legal &= ~_BACKWARD[axis]
        if cell[axis] == grid.shape[axis] - 1:
            legal &= ~_FORWARD[axis]
    return legal


@rare_kernel
def _test_moves(grid: Grid, index: int) -> int:
    """The bits of the legal moves from a point, _FREE if it is, and EMPTY if nothing is near."""
    solids, point = grid.space.solids, point_of(grid, index)
    least = least_distance(grid.space.clearance)
    legal = _moves_within_box(grid, index) | EMPTY
    leaf = next_near(solids, START, point, least + grid.step)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        away = sub(point, nearest_point(solids, piece, point))
        gap = norm(away)
        if gap < least:
            return 0
        legal &= ~EMPTY
        for move in range(len(MOVES)):
            direction = row(_DIRECTIONS, move)
            # The piece lies behind its tangent plane, which most moves stay well clear of.
            if legal >> move & 1 and gap + grid.step * dot(away, direction) / gap < least:
                end = along(point, direction, grid.step)
                if not piece_is_clear(solids, piece, point, end, least):
                    legal ^= 1 << move
        leaf = next_near(solids, leaf, point, least + grid.step)
    return legal | _FREE


@kernel
def legal_moves(grid: Grid, index: int) -> int:
    """Bit k is set if move k is legal from this point. Of the higher bits, only EMPTY is public."""
    slot = (index + (index >> _SLOT_BITS) * _SCATTER) & (len(grid.moves) - 1)
    entry: int = grid.moves[slot]
    if entry >> _OWNER_SHIFT != index + 1:
        entry = grid.moves[slot] = _test_moves(grid, index) | (index + 1) << _OWNER_SHIFT
    return entry


@kernel
def is_open(grid: Grid, index: int) -> bool:
    """Whether no obstacle bars any move from a point."""
    return legal_moves(grid, index) & (_FREE - 1) == _moves_within_box(grid, index)


@kernel
def _cells_near(grid: Grid, point: Vec, axis: int, reach: int) -> tuple[int, int]:
    below = math.floor(point[axis] / grid.step - grid.corner[axis])
    return max(below - reach + 1, 0), min(below + reach + 1, grid.shape[axis])


@kernel
def nearest_visible(grid: Grid, point: Vec) -> int:
    """The nearest lattice point with a move that a point sees within two cells, or -1."""
    nearest, best = -1, math.inf
    for reach in range(1, _ATTACH_CELLS + 1):
        for x in range(*_cells_near(grid, point, 0, reach)):
            for y in range(*_cells_near(grid, point, 1, reach)):
                for z in range(*_cells_near(grid, point, 2, reach)):
                    index = index_of(grid, (x, y, z))
                    candidate = point_of(grid, index)
                    gap = distance(point, candidate)
                    usable = gap < best and legal_moves(grid, index) & (_FREE - 1)
                    if usable and sees(grid.space, point, candidate):
                        nearest, best = index, gap
        if nearest >= 0:
            break
    return nearest


@kernel
def _fill_table(grid: Grid, table: NDArray[np.uint32]) -> None:
    for index in range(len(table)):
        table[index] = legal_moves(grid, index) & (2 * _FREE - 1)


def _first_multiples(space: Space, step: float) -> list[int]:
    return [math.ceil(low / step - 1e-9) for low in space.lower]


def lattice_shape(space: Space, step: float) -> Cell:
    """The number of lattice points along each axis."""
    spans = zip(_first_multiples(space, step), space.upper, strict=True)
    x, y, z = (max(math.floor(high / step + 1e-9) - first + 1, 1) for first, high in spans)
    return x, y, z


class Lattice:
    """The lattice of one step over a free space. A cell is a point's three indices, from 0."""

    def __init__(self, space: Space, step: float) -> None:
        self.space = space
        self.step = step
        self.shape = lattice_shape(space, step)
        slots = 1 << min((self._count(MAX_POINTS) - 1).bit_length(), _SLOT_BITS)
        corner = as_vec(_first_multiples(space, step))
        self.grid = Grid(space, step, corner, self.shape, np.zeros(slots, np.int64))

    def _count(self, most: int) -> int:
        count = math.prod(self.shape)
        if count > most:
            raise InputError(
                f"A lattice of step {self.step:g} m would have {count:,} points here, and the most "
                f"is {most:,}. Use a larger cell or smaller bounds."
            )
        return count

    def index(self, cell: ArrayLike) -> int:
        return int(np.ravel_multi_index(tuple(np.asarray(cell)), self.shape))

    def cells(self, indices: ArrayLike) -> Ints:
        return np.stack(np.unravel_index(np.asarray(indices), self.shape), axis=-1)

    def points(self, cells: ArrayLike) -> Floats:
        """The positions of cells, (..., 3), in metres."""
        points = (np.asarray(cells, np.float64) + self.grid.corner) * self.step
        return np.clip(points, self.space.lower, self.space.upper)

    def attach(self, point: Position) -> Ints | None:
        """The cell where a route from or to a free point joins the lattice, if there is one."""
        index = nearest_visible(self.grid, as_vec(point))
        return self.cells(index) if index >= 0 else None

    def _table(self) -> NDArray[np.uint32]:
        """The bits of each cell's legal moves, and _FREE: (x, y, z)."""
        table = np.empty(self._count(MAX_TABLE_POINTS), np.uint32)
        _fill_table(self.grid, table)
        return table.reshape(self.shape)

    def move_table(self) -> Flags:
        """Whether each move is legal from each cell: (x, y, z, 26)."""
        octets = self._table()[..., None].view(np.uint8)
        return np.unpackbits(octets, axis=-1, count=len(MOVES), bitorder="little").view(np.bool_)

    def free_table(self) -> Flags:
        """Whether each cell keeps the clearance: (x, y, z)."""
        return self._table() >= _FREE

    def fingerprint(self) -> str:
        """A hash of everything that decides the lattice's points, moves and distances."""
        solids = self.space.solids
        digest = hashlib.sha256(repr((self.step, self.space[1:])).encode())
        for array in (solids.corners, solids.first, solids.sizes, solids.owner):
            digest.update(array.tobytes())
        return digest.hexdigest()
