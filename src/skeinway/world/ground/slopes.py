"""How steep a terrain is, patch by patch, and from what slope it is an obstacle.

A patch is the bilinear surface between four neighbouring heights. A rim of patches round the grid
holds the ground that runs on level beyond its edges.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import kernel
from skeinway.world.ground.terrain import Terrain

STEEP = math.tan(math.radians(35))
"""Ground with a greater slope is always an obstacle. Over gentler ground, the default minimum
altitude of 2.5 m keeps the default clearance of 2 m."""

_GENTLE = math.tan(math.radians(10))
_BASELINE = 1.5
"""The least distance, in metres, over which a slope is measured. A kerb is then no cliff."""


def obstacle_slope(clearance: float, min_altitude: float) -> float:
    """The slope above which ground is an obstacle to a drone that moves sideways.

    At `min_altitude` over a slope s, the ground reaches the drone's level min_altitude / s away.
    """
    return min(max(min_altitude / clearance, _GENTLE), STEEP) if clearance else STEEP


class Slopes(NamedTuple):
    values: Floats
    """(patch row, patch column): the greatest rise for each metre."""
    columns: Floats
    """(patch column + 1,): the grid's lines between the patches."""
    rows: Floats

    def exceed(self, slope: float, columns: Floats, rows: Floats) -> Flags:
        """Whether blocks hold a steeper patch. Each has a first and a last column and row."""
        sums = np.pad((self.values > slope).cumsum(0, np.int32).cumsum(1, np.int32), (1, 0))
        (left, right), (near, far) = _patches(self.columns, columns), _patches(self.rows, rows)
        counts = sums[far, right] - sums[far, left] - sums[near, right] + sums[near, left]
        return np.asarray(counts > 0)


def _patches(lines: Floats, spans: Floats) -> tuple[Ints, Ints]:
    """The first patch that each span, (n, 2), overlaps, and the one after its last."""
    inner = lines[1:-1]
    return np.searchsorted(inner, spans[:, 0], "right"), np.searchsorted(inner, spans[:, 1]) + 1


def slopes_of(terrain: Terrain, region: Floats) -> Slopes:
    """The rim is wide enough to cover a rectangle, (2, 2)."""
    to_grid, (depth, width) = terrain.to_grid, terrain.heights.shape
    corners = np.array([(x, y, 1.0) for x in region[:, 0] for y in region[:, 1]])
    columns, rows = (
        np.r_[min(places.min(), 0) - 1, np.arange(count), max(places.max(), count - 1) + 1]
        for places, count in zip(to_grid @ corners.T, (width, depth), strict=True)
    )
    across, along = np.ceil(_BASELINE / np.hypot(*terrain.placement[:, :2]) - 0.01).clip(1)
    metric = np.abs(to_grid[:, :2] @ to_grid[:, :2].T)
    values = np.empty((depth + 1, width + 1))
    _fill_slopes(terrain.heights, int(across), int(along), metric, values)
    return Slopes(values, columns, rows)


@kernel
def _height(heights: Floats, row: int, column: int) -> float:
    depth, width = heights.shape
    height: float = heights[min(max(row, 0), depth - 1), min(max(column, 0), width - 1)]
    return height


@kernel
def _rise(heights: Floats, row: int, column: int, down: int, right: int, cells: int) -> float:
    """The rise for each cell along one edge, or over the steepest run of `cells` that holds it."""
    own = abs(_height(heights, row + down, column + right) - _height(heights, row, column))
    run = 0.0
    for back in range(cells):
        first = _height(heights, row - back * down, column - back * right)
        last = _height(heights, row + (cells - back) * down, column + (cells - back) * right)
        run = max(run, abs(last - first) / cells)
        if run >= own:
            return own
    return run


@kernel
def _fill_slopes(heights: Floats, across: int, along: int, metric: Floats, slopes: Floats) -> None:
    """A bilinear patch is steepest at a corner, where its gradient is that of the two edges."""
    for row in range(-1, heights.shape[0]):
        for column in range(-1, heights.shape[1]):
            u = v = 0.0
            for side in range(2):
                u = max(u, _rise(heights, row + side, column, 0, 1, across))
                v = max(v, _rise(heights, row, column + side, 1, 0, along))
            squared = metric[0, 0] * u * u + 2 * metric[0, 1] * u * v + metric[1, 1] * v * v
            slopes[row + 1, column + 1] = math.sqrt(squared)
