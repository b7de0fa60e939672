"""The points of an airborne scan as cells, so that nothing passes between them."""

import math

import numpy as np
from scipy import ndimage

from skeinway.core.arrays import Floats
from skeinway.world.ground.ground_range import LOW
from skeinway.world.heightmaps.heightmap import Cells, at_corners, empty_cells, filled

WIDEST_GAP = 10.0
"""Metres. A wider patch with no point stays unknown."""

_FINEST = 0.5
_POINTS_A_CELL = 4


def side_for(places: Floats) -> float:
    """The side of cells that hold about four of some points, (n, 2), in quarters of a metre."""
    lower = places.min(axis=0)
    side = max(float(np.ptp(places, axis=0).max()) / 16, _FINEST)
    for _ in range(3):  # Each round measures more closely the area that the points cover.
        column, row = ((places - lower) / side).astype(np.int64).T
        area = len(np.unique(row * (column.max() + 1) + column)) * side**2
        side = max(min(math.sqrt(_POINTS_A_CELL * area / len(places)), side), _FINEST)
    return math.ceil(4 * side) / 4


def highest_points(points: Floats, lower: Floats, upper: Floats, sides: Floats) -> Cells:
    """The highest of some points, (n, 3), in each cell of a rectangle and of a rim round it."""
    cells = empty_cells(lower - sides, upper + sides, sides)
    column, row = ((points[:, :2] - cells.placement[:, 2]) / sides).astype(np.int64).T
    np.fmax.at(cells.heights.reshape(-1), row * cells.heights.shape[1] + column, points[:, 2])
    return cells


def gaps_closed(heights: Floats, side: float) -> Floats:
    """Fill narrow gaps from their rims inwards, each cell with the highest beside it."""
    reach, is_empty = max(WIDEST_GAP / 2 / side, 2.0), np.isnan(heights)
    is_remote = ndimage.distance_transform_edt(is_empty) > reach
    is_gap = is_empty.copy()
    if is_remote.any():
        is_gap &= ndimage.distance_transform_edt(~is_remote) > reach
    tops = np.where(is_empty, -np.inf, heights)
    for _ in range(math.ceil(reach)):
        if not (is_open := is_gap & (tops == -np.inf)).any():
            break
        tops[is_open] = ndimage.maximum_filter(tops, 3)[is_open]
    return np.where(tops == -np.inf, np.nan, tops)


def ground_of_scan(ground: Cells, surface: Floats) -> Cells:
    """A ground that covers the highest ground point of each cell, and what lies low on it."""
    heights = filled(ground.heights)
    is_low = surface <= heights + LOW
    return at_corners(ground._replace(heights=np.where(is_low, np.fmax(surface, heights), heights)))
