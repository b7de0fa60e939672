"""From the cells of a map to cells in the world: turned, or resampled where the grid bends."""

import math

import numpy as np
import shapely
from numpy.polynomial import polynomial
from scipy import ndimage

from skeinway.core.arrays import Floats
from skeinway.formats.maps.area import span_of
from skeinway.maps.georeference import Georeference, lattice_over
from skeinway.world.heightmaps.heightmap import Cells, empty_cells, finest_side, sampled

_BENT = 0.05
"""Metres, or the share of a cell if that is more, from which a grid is too bent to be turned."""
_TANGENT = 1000.0
"""Metres round the origin, where the part of a large map is fitted."""


def area_of_cells(georef: Georeference, cells: Cells) -> shapely.Polygon:
    """What a map's cells cover in the world."""
    outline = shapely.Polygon(cells.outline())
    if _is_bent(*fit_cells(georef, cells)):
        outline = shapely.segmentize(outline, outline.length / 128)
    return shapely.transform(outline, georef.placed)


def _controls(cells: Cells) -> Floats:
    return lattice_over(np.zeros(2), np.array(cells.heights.shape[::-1], np.float64))


def fit_cells(georef: Georeference, cells: Cells) -> tuple[Cells, float]:
    """Cells with the affine placement in the world that suits them, and its miss in metres."""
    controls = cells.places(*_controls(cells).T)
    affine, miss = georef.fit(controls)
    if georef.layer.part is not None:  # Any part of one map then puts its cells in the same places.
        for _ in range(3):
            near_origin = lattice_over(np.full(2, -_TANGENT), np.full(2, _TANGENT)) - affine[:, 2]
            affine = georef.fit(near_origin @ np.linalg.inv(affine[:, :2]).T)[0]
        misses = controls @ affine[:, :2].T + affine[:, 2] - georef.placed(controls)
        miss = float(np.hypot(*misses.T).max())
    return cells._replace(placement=affine @ np.vstack([cells.placement, (0, 0, 1)])), miss


def _is_bent(turned: Cells, miss: float) -> bool:
    return miss > _BENT * max(float(turned.sides.min()), 1.0)


def place_cells(georef: Georeference, cells: Cells, *, is_smooth: bool) -> tuple[Cells, float]:
    """A map's cells in the world, and their miss. A grid that the projection bends is resampled."""
    turned, miss = fit_cells(georef, cells)
    if not _is_bent(turned, miss):
        return turned, miss
    georef.assumptions["resampled_maps"] += 1
    controls = _controls(cells)
    places = georef.placed(cells.places(*controls.T))
    lower, upper = span_of(places)
    finest = float(turned.sides.min()) / (2 if is_smooth else 1)  # Which keeps more of each peak.
    side = max(float(f"{finest:.3g}"), finest_side(lower, upper))
    target = empty_cells((np.floor(lower / side) - 1) * side, upper + side, side)
    across = ((places - target.placement[:, 2]) / side - 0.5) / target.heights.shape[::-1]
    terms = polynomial.polyvander2d(across[:, 1], across[:, 0], [4, 4])
    y, x = (np.arange(count) / count for count in target.heights.shape)
    columns, rows = (
        polynomial.polygrid2d(y, x, weights.reshape(5, 5))
        for weights in np.linalg.lstsq(terms, controls)[0].T
    )
    heights = cells.heights
    if not is_smooth:  # A new cell takes the highest of all that it may overlap.
        reach = math.ceil(0.75 * side / turned.sides.min())
        heights = ndimage.maximum_filter(
            np.where(np.isnan(heights), np.inf, heights), 2 * reach + 1
        )
        heights[heights == np.inf] = np.nan
    return target._replace(heights=sampled(heights, columns, rows, is_smooth=is_smooth)), 0.0
