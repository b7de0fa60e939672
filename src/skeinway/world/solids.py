"""Obstacles packed for the compiled queries.

Every obstacle is a union of convex pieces of one kind: a convex polygon, grown by a radius and
raised between two heights. A box has four corners and no radius; a cylinder has one corner.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import BoxTree, build_tree
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism

RADIUS, BOTTOM, TOP = 0, 1, 2


class Solids(NamedTuple):
    corners: Floats
    """(corner, 2), anticlockwise within each piece."""
    first: Ints
    """(piece + 1,): piece k has the corners from first[k] up to first[k + 1]."""
    sizes: Floats
    """(piece, 3): RADIUS, BOTTOM and TOP."""
    owner: Ints
    """(piece,): the index of the obstacle that each piece belongs to."""
    tree: BoxTree
    """Its items are the pieces."""


class _Piece(NamedTuple):
    owner: int
    ring: list[tuple[float, float]]
    sizes: tuple[float, float, float]


def pack(obstacles: Sequence[Obstacle]) -> Solids:
    pieces = list(_pieces(obstacles))
    corners = np.array([xy for piece in pieces for xy in piece.ring], np.float64).reshape(-1, 2)
    first = np.cumsum([0, *(len(piece.ring) for piece in pieces)])
    sizes = np.array([piece.sizes for piece in pieces], np.float64).reshape(-1, 3)
    return indexed(corners, first, sizes, np.array([piece.owner for piece in pieces], np.int64))


def indexed(corners: Floats, first: Ints, sizes: Floats, owner: Ints) -> Solids:
    """Solids from their arrays, with the tree over them."""
    radii = sizes[:, [RADIUS]]
    lower = np.column_stack([np.minimum.reduceat(corners, first[:-1]) - radii, sizes[:, BOTTOM]])
    upper = np.column_stack([np.maximum.reduceat(corners, first[:-1]) + radii, sizes[:, TOP]])
    return Solids(corners, first, sizes, owner, build_tree(lower, upper))


def _pieces(obstacles: Sequence[Obstacle]) -> Iterator[_Piece]:
    prisms: dict[int, Prism] = {}
    for index, obstacle in enumerate(obstacles):
        match obstacle:
            case Box():
                (west, south, bottom), (east, north, top) = obstacle.lower, obstacle.upper
                ring = [(west, south), (east, south), (east, north), (west, north)]
                yield _Piece(index, ring, (0.0, bottom, top))
            case Cylinder():
                x, y, bottom = obstacle.base
                yield _Piece(index, [(x, y)], (obstacle.radius, bottom, bottom + obstacle.height))
            case Prism():
                prisms[index] = obstacle
    if prisms:
        from skeinway.world.convex import convex_rings  # Shapely is slow to import.

        for (index, prism), rings in zip(
            prisms.items(), convex_rings(list(prisms.values())), strict=True
        ):
            for ring in rings:
                yield _Piece(index, ring, (0.0, prism.bottom, prism.top))
