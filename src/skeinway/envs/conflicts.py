"""Drones as obstacles to each other on one lattice. Arrays have the drone axis first."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Ints
from skeinway.learning.mdp.ray_sensor import RAY_CELLS, REACH, Ranges
from skeinway.world.lattice import Cell


def ranges_among(cells: Ints, ranges: Ranges, present: Flags, shape: Cell) -> Ranges:
    """The ranges, (drone, ray), with each ray ended before any cell that holds a present drone."""
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    indices, occupied = cells @ strides, np.zeros(math.prod(shape), np.bool_)
    occupied[indices[present]] = True
    # An index is wrong only once its ray has left the lattice, which is beyond the ray's range.
    along = indices[:, None, None] + RAY_CELLS[: ranges.shape[1]] @ strides
    met = occupied.take(along, mode="clip")
    return np.minimum(ranges, np.where(met.any(-1), met.argmax(-1), REACH)).astype(np.uint8)


def right_of_way(cells: Ints, moves: Ints, order: Ints) -> tuple[Flags, Flags]:
    """Which drones are in a conflict, and which of them must hold, of those listed in `order`.

    Two moves into free cells conflict if they end in one cell or cross, which lattice moves do
    only at their middles. Of two such drones, the earlier in `order` goes.
    """
    in_conflict, held = np.zeros((2, len(cells)), np.bool_)
    claims: dict[tuple[int, ...], int] = {}
    for drone in order.tolist():
        # In half cells. A middle has an odd coordinate, so it never equals an end.
        points = [tuple((2 * cells[drone] + halves * moves[drone]).tolist()) for halves in (1, 2)]
        if rivals := [claims[point] for point in points if point in claims]:
            in_conflict[[drone, *rivals]] = held[drone] = True
        else:
            claims |= dict.fromkeys(points, drone)
    return in_conflict, held
