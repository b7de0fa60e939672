"""The ground: heights on a grid, with bilinear patches between them and level beyond its edges."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, dot

Pair: TypeAlias = tuple[float, float]

ON_GROUND = 2e-4
"""Metres up to which a drone counts as on the ground."""


class Ground(NamedTuple):
    """A terrain as kernels see it. They name a place by its column and row, with fractions."""

    heights: Floats
    """(row, column)."""
    to_column: Vec
    """Its product with (x, y, 1) is the column."""
    to_row: Vec
    lowest: float
    highest: float


class Terrain:
    """Heights of the ground, (row, column), in metres.

    `placement`, (2, 3), takes a height's (column, row, 1) to its x and y; `to_grid` is its inverse.
    """

    def __init__(self, heights: ArrayLike, placement: ArrayLike) -> None:
        self.heights = np.ascontiguousarray(heights, np.float64)
        self.placement = np.array(placement, np.float64)
        if self.heights.ndim != 2 or not self.heights.size or not np.isfinite(self.heights).all():
            raise InputError("A terrain's heights must be a table of finite numbers.")
        is_finite = self.placement.shape == (2, 3) and np.isfinite(self.placement).all()
        if not (is_finite and np.linalg.det(self.placement[:, :2])):
            raise InputError("A terrain's placement must be finite, (2, 3), with cells of area.")
        self.to_grid = np.linalg.inv([*self.placement, (0.0, 0.0, 1.0)])[:2]
        to_column, to_row = self.to_grid.tolist()
        lowest, highest = float(self.heights.min()), float(self.heights.max())
        self.ground = Ground(self.heights, tuple(to_column), tuple(to_row), lowest, highest)

    @property
    def is_flat(self) -> bool:
        """Whether the ground is at z = 0 everywhere."""
        return self.ground.lowest == self.ground.highest == 0.0

    def under(self, points: ArrayLike) -> Floats:
        """The height of the ground under each point, (..., 2) or (..., 3)."""
        array = np.asarray(points, np.float64)
        heights = np.zeros(array.shape[:-1])
        if not self.is_flat:
            places = np.ascontiguousarray(array[..., :2]).reshape(-1, 2)
            _fill_heights(self.ground, places, heights.reshape(-1))
        return heights

    def altitudes(self, points: ArrayLike) -> Floats:
        """How far each point, (..., 3), is above the ground."""
        altitudes: Floats = np.asarray(points, np.float64)[..., 2] - self.under(points)
        return altitudes

    def pad_heights(self, points: Floats) -> Floats:
        """The z at which a drone stands under each point. NaN for a point of NaN.

        On a slope that is a hair above the ground, so that six decimals never put it under it.
        """
        heights = self.under(np.nan_to_num(points)) + (0.0 if self.is_flat else ON_GROUND / 2)
        return np.where(np.isnan(points[..., 0]), np.nan, heights.round(6))

    def pads(self, points: Floats) -> Floats:
        """Where drones stand under some points: (..., 3)."""
        return np.concatenate([points[..., :2], self.pad_heights(points)[..., None]], axis=-1)


FLAT = Terrain([[0.0]], np.eye(2, 3))


@kernel
def grid_place(ground: Ground, x: float, y: float) -> Pair:
    """The column and the row of a position."""
    return dot(ground.to_column, (x, y, 1.0)), dot(ground.to_row, (x, y, 1.0))


@kernel
def _neighbours(place: float, count: int) -> tuple[int, int, float]:
    """The grid lines on either side of a place, and how far it is from the first to the second."""
    place = min(max(place, 0.0), count - 1.0)
    before = int(place)
    return before, min(before + 1, count - 1), place - before


@kernel
def height_at(ground: Ground, column: float, row: float) -> float:
    heights = ground.heights
    left, right, across = _neighbours(column, heights.shape[1])
    near, far, along = _neighbours(row, heights.shape[0])
    first: float = heights[near, left] + across * (heights[near, right] - heights[near, left])
    second: float = heights[far, left] + across * (heights[far, right] - heights[far, left])
    return first + along * (second - first)


@kernel
def altitude(ground: Ground, point: Vec) -> float:
    column, row = grid_place(ground, point[0], point[1])
    return point[2] - height_at(ground, column, row)


@kernel
def _fill_heights(ground: Ground, places: Floats, heights: Floats) -> None:
    for index in range(len(places)):
        column, row = grid_place(ground, places[index, 0], places[index, 1])
        heights[index] = height_at(ground, column, row)


@kernel
def mean_slopes(ground: Ground, columns: Pair, rows: Pair) -> Pair:
    """The rise for each column and for each row of a plane that suits a block's four corners."""
    a, b = height_at(ground, columns[0], rows[0]), height_at(ground, columns[1], rows[0])
    c, d = height_at(ground, columns[0], rows[1]), height_at(ground, columns[1], rows[1])
    width, depth = max(columns[1] - columns[0], 1e-6), max(rows[1] - rows[0], 1e-6)
    return (b - a + d - c) / (2 * width), (c - a + d - b) / (2 * depth)


@kernel
def _next_line(place: float, end: float, count: int) -> float:
    """The next grid line after a place, or `end` if that comes first; then infinity."""
    if place >= end:
        return math.inf
    line = max(math.floor(place) + 1.0, 0.0)
    return min(line, end) if line < count else end


@kernel
def relief(ground: Ground, columns: Pair, rows: Pair, slopes: Pair, enough: float) -> Pair:
    """The least and greatest height in a block, less a plane that is 0 at its first corner.

    Both lie where grid lines cross each other or the block's edges. The scan stops early once the
    two differ by more than `enough`.
    """
    least, most, row = math.inf, -math.inf, rows[0]
    while row < math.inf and most - least <= enough:
        column = columns[0]
        while column < math.inf:
            plane = slopes[0] * (column - columns[0]) + slopes[1] * (row - rows[0])
            height = height_at(ground, column, row) - plane
            least, most = min(least, height), max(most, height)
            column = _next_line(column, columns[1], ground.heights.shape[1])
        row = _next_line(row, rows[1], ground.heights.shape[0])
    return least, most
