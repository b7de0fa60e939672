"""Heights that may be bare ground or may hold roofs and trees: what keeps the limits under both."""

import math

import numpy as np
from scipy import ndimage

from skeinway.core.arrays import Floats
from skeinway.world.heightmaps.heightmap import Cells, filled

WIDEST = 100.0
"""Metres across, of what may stand on the ground."""
CANOPY = 60.0
"""Metres. A forest can cover a whole raster, and nothing in the heights tells it from land."""
_COARSE = 15.0
"""Metres. In larger cells, hills have as many edges as a town, and enclose most of the land."""
_CORNER = 1.25
"""Metres by which a cell rises over the line between its neighbours, at the top of a storey."""


def lowest_ground(cells: Cells) -> Cells:
    """The ground without all that may stand on it: a forest, and what is narrow or has edges."""
    ground = _without_buildings(cells)
    return ground._replace(heights=np.minimum(ground.heights, cells.heights - CANOPY))


def _without_buildings(cells: Cells) -> Cells:
    ground = _opened(cells)
    if cells.sides.max() > _COARSE:
        return ground
    is_enclosed = ndimage.binary_fill_holes(np.isfinite(edge_tops(cells.heights)))
    outside = filled(np.where(is_enclosed, np.nan, ground.heights))
    return ground._replace(heights=np.where(outside < ground.heights, outside, ground.heights))


def _opened(cells: Cells) -> Cells:
    """Without all that is up to 100 m across: the morphological opening."""
    across, along = (math.ceil(WIDEST / 2 / side) for side in cells.sides)
    across, along = min(across, cells.heights.shape[1]), min(along, cells.heights.shape[0])
    padded = np.pad(filled(cells.heights), [(along, along), (across, across)], mode="edge")
    heights = ndimage.grey_opening(padded, (2 * along + 1, 2 * across + 1))
    heights = heights[along:-along, across:-across]
    return cells._replace(heights=np.where(np.isnan(cells.heights), np.nan, heights))


def edge_tops(heights: Floats) -> Floats:
    """The heights of the cells whose edges a terrain through their centres would cut off.

    All others are -inf.
    """
    is_edge = np.zeros(heights.shape, np.bool_)
    for flags, rows in ((is_edge, heights), (is_edge.T, heights.T)):
        flags[1:-1] |= rows[1:-1] - (rows[:-2] + rows[2:]) / 2 > _CORNER
    return np.where(is_edge, heights, -np.inf)
