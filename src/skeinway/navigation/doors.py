"""The cells from which a goal may be reached by one last straight move."""

import itertools
import math
from collections.abc import Iterator

from skeinway.core.vectors import Vec
from skeinway.navigation.surroundings import Surroundings
from skeinway.world.lattice import Cell

_FARTHEST = math.sqrt(3) + 1e-9
"""Cells from a door to its goal, so that the last move is no longer than others."""


class Doors:
    """The nearest comes first. It nearly always does, so the others are found only if need be."""

    def __init__(self, around: Surroundings, goal: Vec) -> None:
        self._around, self._shape = around, around.shape.tolist()
        self._goal = ((goal - around.origin) / around.setup.cell).tolist()
        self._refused: set[Cell] = set()
        x, y, z = (min(round(at), n - 1) for at, n in zip(self._goal, self._shape, strict=True))
        self._cells: list[Cell] = [(x, y, z)]
        self._has_all = False

    def refuse(self, door: Cell) -> None:
        self._refused.add(door)

    def best(self) -> Cell | None:
        """The cell to make for. Among moving obstacles, one that is shut may yet open."""
        around = self._around
        for door in self._in_order():
            if door not in self._refused and (door == around.cell or not around.is_shut(door)):
                return door
        return self._cells[0] if around.setup.obstacle_speed else None

    def _in_order(self) -> Iterator[Cell]:
        yield self._cells[0]
        if not self._has_all:
            x, y, z = (
                range(max(math.ceil(at - _FARTHEST), 0), min(math.floor(at + _FARTHEST) + 1, n))
                for at, n in zip(self._goal, self._shape, strict=True)
            )
            gaps = sorted((math.dist(c, self._goal), c) for c in itertools.product(x, y, z))
            self._cells += [cell for gap, cell in gaps if gap <= _FARTHEST]
            self._has_all = True
        yield from self._cells[1:]
