"""Which moves may be made, by the map and the latest scan. A set of moves has a bit for each."""

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, add, along, row, scale, sub
from skeinway.navigation.lidar.range_image import RangeImage
from skeinway.navigation.local.shield import Shield, least_gap, proves
from skeinway.navigation.mapping.integration import Viewpoint, as_place
from skeinway.navigation.mapping.local_map import (
    PROVEN,
    Known,
    LocalMap,
    is_allowed,
    is_inside,
    is_open,
    mark,
    place_to_read,
)
from skeinway.world.lattice import MOVES, Cell, moved

_DIRECTIONS = MOVES.astype(np.float64)
_ANY_DIRECTION = -2.0


@kernel
def _from_drone(view: Viewpoint, cell: Cell) -> Vec:
    """In metres."""
    return scale(sub(as_place(cell), view.at), view.step)


@kernel
def open_moves(local_map: LocalMap, known: Known | None, cell: Cell) -> int:
    """The bits of the moves from a cell that the map leaves open."""
    bits = 0
    for move in range(len(MOVES)):
        bits |= is_open(local_map, known, cell, move) << move
    return bits


@kernel
def safe_moves(
    local_map: LocalMap, view: Viewpoint, image: RangeImage, shield: Shield, cell: Cell, moves: int
) -> int:
    """Those of some moves that were flown before or that a whole scan proves. It bars the rest."""
    flown, corner = (
        local_map.words[place_to_read(local_map, cell)] >> PROVEN,
        _from_drone(view, cell),
    )
    for move in range(len(MOVES)):
        is_in_doubt = (moves & ~flown) >> move & 1
        if is_in_doubt and not proves(shield, image, corner, _from_drone(view, moved(cell, move))):
            moves ^= 1 << move
            mark(local_map, cell, move, 0)
    return moves


@kernel
def best_dodge(
    local_map: LocalMap,
    known: Known | None,
    view: Viewpoint,
    image: RangeImage,
    growth: float,
    cell: Cell,
) -> int:
    """The move that leaves most room if every return comes to meet it, or -1 if staying does."""
    skipped, best = view.step / 2, -1
    here = add(_from_drone(view, cell), (0.0, 0.0, 1e-6))
    most = least_gap(image, here, 0.0, 0.0, _ANY_DIRECTION) - growth * skipped
    for move in range(len(MOVES)):
        if is_inside(local_map, moved(cell, move)) and is_allowed(known, cell, move):
            end = along(here, row(_DIRECTIONS, move), view.step)
            gap = least_gap(image, end, skipped, growth, _ANY_DIRECTION)
            if gap > most:
                best, most = move, gap
    return best


@kernel
def stays_open(local_map: LocalMap, known: Known | None, start: Cell, moves: Ints) -> bool:
    """Whether a route, given by its moves, is still open."""
    for move in moves:
        if not is_open(local_map, known, start, move):
            return False
        start = moved(start, move)
    return True
