"""The band between two altitudes over a terrain, as the solid pieces beneath and above it.

The grid is cut into blocks that are nearly flat. Each gives a face that lies no lower than the
lower altitude, and one no higher than the upper. Planners then follow the ground by avoiding these
as they avoid obstacles. From a block with steep ground they keep the clearance as well.
"""

import itertools
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import allocating_kernel
from skeinway.world.geometry.convex_pieces import (
    ABOVE,
    BENEATH,
    INFLATION,
    NO_OWNER,
    Solids,
    gathered,
    indexed,
    pieces_of,
    tilted_pieces,
)
from skeinway.world.ground.slopes import Slopes
from skeinway.world.ground.steep_ground import TOLERANCE
from skeinway.world.ground.terrain import Ground, Terrain, mean_slopes, relief

GRAZE = 1e-6
"""The least clearance that a piece can have of its own. At 0, going through it would keep it."""

_FINEST = 0.5
"""Metres of the band that a block may give up at its floor, unless blocks would be too many."""
_MOST_BLOCKS = 150_000
_WIDEST_SHARE = 1 / 8
"""However many they are, blocks give up no more than this share of the band on each side."""
_CEILING_SHARE = 1 / 32
_DEPTH = 1000.0
"""Metres that the pieces reach beyond the band."""
_DIP, _RISE = 6, 7
"""Columns of a block: the ground's least and greatest height over its face."""


class Steepness(NamedTuple):
    """Which ground is an obstacle, and what drones keep from it."""

    slopes: Slopes
    slope: float
    clearance: float


class Band(NamedTuple):
    terrain: Terrain
    ceiling_ground: Terrain
    """What `highest` counts from."""
    lowest: float
    highest: float
    """May be infinite."""
    obstacles: Solids
    clearance: float
    """What is kept from the obstacles. To keep it from `solids` is also to stay in the band."""
    steep: Steepness

    def solids(self, box: Floats, *, is_generous: bool = False) -> Solids:
        """The obstacles, and what lies outside the altitudes within a box, (2, 3).

        They leave a little less than the band free or, for a proof, a little more.
        """
        lowest, highest, depth = self.lowest, self.highest, self.highest - self.lowest
        faces, blocks = _faces(self.terrain, box, _FINEST, _WIDEST_SHARE * depth)
        slopes, slope, clearance = self.steep
        is_steep = slopes.exceed(slope, blocks[:, [0, 2]], blocks[:, [1, 3]]) & (not is_generous)
        lifts = np.where(is_steep, max(lowest - clearance, TOLERANCE), lowest)
        faces[..., 2] += (blocks[:, _DIP if is_generous else _RISE] + lifts)[:, None]
        bottom = self.terrain.ground.lowest + lowest - _DEPTH
        parts = [tilted_pieces(faces, BENEATH, bottom, NO_OWNER)]
        parts[0].sizes[:, INFLATION] = np.maximum(is_steep * clearance, GRAZE) - self.clearance
        ground = self.ceiling_ground.ground
        if ground.lowest + highest < box[1, 2]:
            finest, widest = _CEILING_SHARE * depth, _WIDEST_SHARE * depth
            faces, blocks = _faces(self.ceiling_ground, box, finest, widest)
            faces[..., 2] += blocks[:, [_RISE if is_generous else _DIP]] + highest
            parts.append(tilted_pieces(faces, ABOVE, ground.highest + highest + _DEPTH, NO_OWNER))
            parts[1].sizes[:, INFLATION] = GRAZE - self.clearance
        return indexed(gathered([pieces_of(self.obstacles), *parts]))


def _faces(terrain: Terrain, box: Floats, finest: float, widest: float) -> tuple[Floats, Floats]:
    """Faces that cover a box, (block, 4, 3), and their rows of `_blocks`."""
    ground = terrain.ground
    places = np.array([(x, y, 1.0) for x, y in itertools.product(*box.T[:2])])
    columns, rows = places @ ground.to_column, places @ ground.to_row
    whole = np.floor([columns.min(), rows.min()]) - 1, np.ceil([columns.max(), rows.max()]) + 1
    tolerance = min(finest, widest)
    while True:
        most = _MOST_BLOCKS if tolerance < widest else np.iinfo(np.int64).max
        if len(blocks := _blocks(ground, tuple(np.ravel(whole).tolist()), tolerance, most)):
            break
        tolerance = min(2 * tolerance, widest)
    columns, rows = blocks[:, [0, 2, 2, 0]], blocks[:, [1, 1, 3, 3]]
    z = blocks[:, [4]] * (columns - columns[:, :1]) + blocks[:, [5]] * (rows - rows[:, :1])
    outlines = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ terrain.placement.T
    return np.dstack([outlines, z]), blocks


@allocating_kernel
def _blocks(
    ground: Ground, whole: tuple[float, float, float, float], tolerance: float, most: int
) -> Floats:
    """Halve a block until each part is within a tolerance of flat. None if that makes too many.

    A row has a block's first column and row, its last column and row, its slopes and its relief.
    Halves meet on grid lines down to a single cell, and below that where a cell is twisted.
    """
    pending, found, count = [whole], np.empty((1024, 8)), 0
    while pending:
        left, near, right, far = pending.pop()
        slopes = mean_slopes(ground, (left, right), (near, far))
        least, greatest = relief(ground, (left, right), (near, far), slopes, tolerance)
        if greatest - least <= tolerance:
            if count == most:
                return found[:0]
            if count == len(found):
                found = np.concatenate((found, found))
            found[count] = left, near, right, far, slopes[0], slopes[1], least, greatest
            count += 1
        elif right - left >= far - near:
            middle = left + ((right - left) // 2 or (right - left) / 2)
            pending += [(left, near, middle, far), (middle, near, right, far)]
        else:
            middle = near + ((far - near) // 2 or (far - near) / 2)
            pending += [(left, near, right, middle), (left, middle, right, far)]
    return found[:count]
