"""Heights on a grid of cells: pooled, filled, sampled, and merged into few columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from skeinway.core.arrays import Floats
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.world.ground.terrain import Terrain

MOST_CELLS = 25_000_000
MOST_COLUMNS = 300_000
STEP = 0.5
"""Metres by which the cells of one column may differ. Its top is that of the highest."""


class Cells(NamedTuple):
    heights: Floats
    """(row, column). NaN is unknown."""
    placement: Floats
    """(2, 3): takes (column, row, 1) to x and y. A cell reaches from its index to the next."""

    @property
    def sides(self) -> Floats:
        """(2,): a cell's lengths along a row and along a column."""
        sides: Floats = np.hypot(*self.placement[:, :2])
        return sides

    def places(self, columns: ArrayLike, rows: ArrayLike) -> Floats:
        """The x and y, (..., 2), at some columns and rows."""
        places: Floats = np.stack(np.broadcast_arrays(columns, rows, 1.0), -1) @ self.placement.T
        return places

    def outline(self) -> Floats:
        """(4, 2)."""
        rows, columns = self.heights.shape
        return self.places([0, columns, columns, 0], [0, 0, rows, rows])

    def terrain(self) -> Terrain:
        """With a height at the centre of each cell. An unknown one is that of the nearest."""
        return Terrain(filled(self.heights), self.placement @ _shift(0.5))

    def coarser(self, heights: Floats, factor: int) -> "Cells":
        return Cells(heights, self.placement * (factor, factor, 1))


def _shift(cells: float) -> Floats:
    return np.array([[1.0, 0.0, cells], [0.0, 1.0, cells], [0.0, 0.0, 1.0]])


def empty_cells(lower: Floats, upper: Floats, sides: Floats | float) -> Cells:
    """Unknown cells along the axes that cover a rectangle."""
    columns, rows = (np.floor((upper - lower) / sides) + 1).astype(int)
    placement = np.column_stack([np.eye(2) * sides, lower])
    return Cells(np.full((rows, columns), np.nan), placement)


def finest_side(lower: Floats, upper: Floats, most: int = MOST_CELLS) -> float:
    """The side of the smallest cells of which about `most` cover a rectangle."""
    width, depth = upper - lower
    return float(max(math.sqrt(width * depth / most), (width + depth) / most))


def pooled(heights: Floats, factor: int) -> Floats:
    """The greatest height of each block of cells. It is unknown if any in the block is."""
    for axis in (0, 1) if factor > 1 else ():
        heights = np.maximum.reduceat(heights, np.arange(0, heights.shape[axis], factor), axis)
    return heights


def filled(heights: Floats) -> Floats:
    """With the nearest known height for each unknown one."""
    if not (is_unknown := np.isnan(heights)).any():
        return heights
    nearest = ndimage.distance_transform_edt(
        is_unknown, return_distances=False, return_indices=True
    )
    return np.asarray(heights[nearest[0], nearest[1]])


def at_corners(cells: Cells) -> Cells:
    """Cells centred on the corners of these, whose terrain is nowhere beneath them."""
    padded = np.pad(cells.heights, 1, mode="edge")
    across = np.maximum(padded[:, 1:], padded[:, :-1])
    return Cells(np.maximum(across[1:], across[:-1]), cells.placement @ _shift(-0.5))


def sampled(heights: Floats, columns: Floats, rows: Floats, *, is_smooth: bool) -> Floats:
    """The heights at some places: bilinear between the cells' centres, or that of the cell.

    Over a cell beyond the edge, a smooth height is unknown, and any other is -inf.
    """
    values: Floats = ndimage.map_coordinates(
        heights, [rows - 0.5, columns - 0.5], order=1 if is_smooth else 0, mode="nearest"
    )
    depth, width = heights.shape
    is_beyond = (columns < -1) | (columns > width + 1) | (rows < -1) | (rows > depth + 1)
    values[is_beyond] = np.nan if is_smooth else -np.inf
    return values


def mosaic(parts: Sequence[Cells]) -> Cells:
    """Several grounds as one, as fine as the finest. Where they overlap, the highest counts."""
    if len(parts) == 1:
        return parts[0]
    corners = np.vstack([part.outline() for part in parts])
    lower, upper = corners.min(axis=0), corners.max(axis=0)
    side = max(min(part.sides.min() for part in parts), finest_side(lower, upper))
    whole = empty_cells(lower, upper, side)
    for part in parts:
        reach = (part.outline() - lower) / side
        (west, south), (east, north) = reach.min(axis=0).astype(int), reach.max(axis=0).astype(int)
        window = whole.heights[south : north + 1, west : east + 1]
        y, x = np.ogrid[: window.shape[0], : window.shape[1]]
        x, y = lower[0] + (west + x + 0.5) * side, lower[1] + (south + y + 0.5) * side
        inverse = np.linalg.inv([*part.placement, (0.0, 0.0, 1.0)])[:2]
        columns, rows = (a * x + b * y + c for a, b, c in inverse)
        np.fmax(window, sampled(part.heights, columns, rows, is_smooth=True), out=window)
    return whole


def columns_under(tops: Floats, most: int = MOST_COLUMNS) -> tuple[Floats, int]:
    """Columns that cover the cells whose top is not -inf, and how many cells a side were pooled.

    A row of the result has the first column and row, the column and row past the last, and the top.
    """
    factor, (depth, width) = 1, tops.shape
    while not len(columns := _merged(np.array(tops, order="C"), most)) and tops.max() > -np.inf:
        tops, factor = pooled(tops, 2), factor * 2
    columns[:, :4] = np.minimum(columns[:, :4] * factor, (width, depth, width, depth))
    return columns, factor


@allocating_kernel
def _merged(tops: Floats, most: int) -> Floats:
    """Grow each column along its row, then over the next rows; none if they are too many.

    The cells that a column takes become -inf.
    """
    found, count = np.empty((most, 5)), 0
    for near in range(tops.shape[0]):
        for left in range(tops.shape[1]):
            if tops[near, left] == -np.inf:
                continue
            if count == most:
                return found[:0]
            right, far, top = _largest_block(tops, left, near)
            tops[near:far, left:right] = -np.inf
            found[count] = float(left), float(near), float(right), float(far), top
            count += 1
    return found[:count]


@kernel
def _largest_block(tops: Floats, left: int, near: int) -> tuple[int, int, float]:
    """The column and the row past a block whose tops are within a step, and the highest of them."""
    span, right, far = (tops[near, left], tops[near, left]), left + 1, near + 1
    while right < tops.shape[1] and _fits(_span(tops, near, right, right + 1, span)):
        span, right = _span(tops, near, right, right + 1, span), right + 1
    while far < tops.shape[0] and _fits(_span(tops, far, left, right, span)):
        span, far = _span(tops, far, left, right, span), far + 1
    return right, far, span[1]


@kernel
def _span(
    tops: Floats, row: int, left: int, right: int, span: tuple[float, float]
) -> tuple[float, float]:
    """The least and the greatest of a span and of a part of a row."""
    least, most = span
    for column in range(left, right):
        least, most = min(least, tops[row, column]), max(most, tops[row, column])
    return least, most


@kernel
def _fits(span: tuple[float, float]) -> bool:
    return span[1] <= span[0] + STEP


def cells_of_faces(triangles: Floats, lower: Floats, upper: Floats, side: float) -> Cells:
    """The height of the highest face over each cell's centre; where none is, of a corner in it."""
    cells = empty_cells(lower, upper, side)
    local = (triangles - (*lower, 0.0)) / (side, side, 1.0)
    column, row = local.reshape(-1, 3)[:, :2].astype(int).T
    corners = cells.heights.copy()
    np.fmax.at(corners, (row, column), local[..., 2].ravel())
    _draw_faces(local - (0.5, 0.5, 0.0), cells.heights)
    return cells._replace(heights=np.where(np.isnan(cells.heights), corners, cells.heights))


@kernel
def _draw_faces(triangles: Floats, heights: Floats) -> None:
    """The triangles' x and y are columns and rows, whole at the cells' centres."""
    for face in triangles:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = face[0], face[1], face[2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        for row in range(math.ceil(min(ay, by, cy)), math.floor(max(ay, by, cy)) + 1):
            for column in range(math.ceil(min(ax, bx, cx)), math.floor(max(ax, bx, cx)) + 1):
                u = ((column - ax) * (cy - ay) - (row - ay) * (cx - ax)) / area
                v = ((bx - ax) * (row - ay) - (by - ay) * (column - ax)) / area
                height = az + u * (bz - az) + v * (cz - az)
                if u >= 0 and v >= 0 and u + v <= 1 and not heights[row, column] > height:
                    heights[row, column] = height
