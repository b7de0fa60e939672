"""Zeros that stand for no data, as tools leave them in the seams and round the edges of rasters."""

import numpy as np
from scipy import ndimage

from skeinway.core.arrays import Flags, Floats
from skeinway.world.heightmaps.heightmap import filled

_SHORE, _SHORE_SLOPE = 2.0, 0.25
"""Land meets true zeros somewhere with a step of at most so many metres, or at this slope."""
_CLIFF = 30.0


def zero_voids(heights: Floats, side: float, *, has_walls: bool) -> Flags:
    """The cells of exactly 0 that the heights round them do not lead down to.

    Those are a patch that lies beneath all its neighbours and, on bare ground, any cell whose
    nearest other height is a cliff above it. `side` is that of a cell, in metres.
    """
    is_zero = heights == 0
    is_other = ~is_zero & np.isfinite(heights)
    if not (is_zero.any() and is_other.any()):
        return np.zeros(heights.shape, np.bool_)
    patches, count = ndimage.label(is_zero)
    beside = ndimage.minimum_filter(np.where(is_other, np.abs(heights), np.inf), 3)
    steps = np.full(count + 1, np.inf)
    np.minimum.at(steps, patches[is_zero], beside[is_zero])
    is_void = (steps > max(_SHORE, _SHORE_SLOPE * side))[patches]
    if not has_walls:
        is_void |= np.abs(filled(np.where(is_other, heights, np.nan))) > _CLIFF + side
    return np.asarray(is_zero & is_void)
