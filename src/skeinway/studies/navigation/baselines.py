"""The two simple pilots that the policy is compared with. They fly behind the same shield."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.vectors import as_vec
from skeinway.fields.potential import attraction, repulsion
from skeinway.fields.total_force import CLASSICAL
from skeinway.navigation.local.perception import Perception
from skeinway.world.lattice import MOVE_LENGTHS, MOVES, Cell

PATIENCE = 32
"""Moves with no new nearest approach, after which they give up. Having no memory, they circle."""

_BITS = 1 << np.arange(len(MOVES))
_FACES = 6
_LEAST_GAP = 0.05
"""In cells."""


class GreedyDescent:
    """The allowed move that ends nearest to the goal."""

    def aim(self, around: Perception, goal: Cell) -> None:
        self._offset = np.subtract(goal, around.cell).astype(np.float64)
        self._nearest, self._stalled = math.hypot(*self._offset), 0

    def choose(self, around: Perception) -> int | None:
        if self._stalled >= PATIENCE or not around.moves:
            return None
        return int(np.where(around.moves & _BITS, self._merits(around), -np.inf).argmax())

    def note(self, move: int) -> None:
        self._offset -= MOVES[move]
        left = math.hypot(*self._offset)
        self._stalled = 0 if left < self._nearest else self._stalled + 1
        self._nearest = min(left, self._nearest)

    def _merits(self, around: Perception) -> Floats:
        merits: Floats = 2 * MOVES @ self._offset - MOVE_LENGTHS**2
        return merits


class PotentialField(GreedyDescent):
    """The allowed move that is most along the classical force, with a cell for a metre.

    The nearest return in each of six directions repels. The range of repulsion shrinks with the
    distance to the goal, or a goal beside an obstacle could never be reached.
    """

    def _merits(self, around: Perception) -> Floats:
        config, depths = around.config, around.image.nearest.reshape(_FACES, -1)
        reach = min(CLASSICAL.reach, math.hypot(*self._offset) / 2 - 1)
        force = np.array(attraction(CLASSICAL, as_vec(self._offset)))
        for face, pixel in enumerate(depths.argmin(axis=1).tolist()):
            gap = max((float(depths[face, pixel]) - config.clearance) / config.cell, _LEAST_GAP)
            if gap < reach:
                ray = around.image.nearest_ray[face * depths.shape[1] + pixel]
                force += repulsion(CLASSICAL, as_vec(-gap * around.rays.directions[ray]), reach)
        merits: Floats = MOVES @ force / MOVE_LENGTHS
        return merits
