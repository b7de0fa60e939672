"""The cells from which a goal may be reached by one last straight move."""

import itertools
import math
from functools import cached_property

from skeinway.core.vectors import Vec
from skeinway.navigation.local.perception import Perception
from skeinway.world.lattice import Cell

_FARTHEST = math.sqrt(3) + 1e-9
"""Cells from an entry cell to its goal, so that the last move is no longer than others."""


class GoalCells:
    """The nearest comes first. It nearly always does, so the others are found only if need be."""

    def __init__(self, around: Perception, goal: Vec) -> None:
        self._around, self._goal = around, around.place(goal)
        self._refused: set[Cell] = set()
        (x, y, z), (wide, deep, high) = self._goal, around.shape
        self._nearest = min(round(x), wide - 1), min(round(y), deep - 1), min(round(z), high - 1)

    def refuse(self, entry: Cell) -> None:
        self._refused.add(entry)

    def best(self) -> Cell | None:
        """The cell to make for. Among moving obstacles, one that is shut may yet open."""
        if self._is_open(self._nearest):
            return self._nearest
        otherwise = self._nearest if self._around.config.obstacle_speed else None
        return next(filter(self._is_open, self._all), otherwise)

    def _is_open(self, entry: Cell) -> bool:
        around = self._around
        return entry not in self._refused and (entry == around.cell or not around.is_shut(entry))

    @cached_property
    def _all(self) -> list[Cell]:
        x, y, z = (
            range(max(math.ceil(at - _FARTHEST), 0), min(math.floor(at + _FARTHEST) + 1, n))
            for at, n in zip(self._goal, self._around.shape, strict=True)
        )
        gaps = sorted((math.dist(cell, self._goal), cell) for cell in itertools.product(x, y, z))
        return [cell for gap, cell in gaps if gap <= _FARTHEST]
