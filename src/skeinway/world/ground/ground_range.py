"""The lowest and the highest ground under things that stand on a terrain."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import kernel
from skeinway.world.ground.terrain import Ground, Pair, Terrain, relief

LOW = 0.5
"""Metres over a known ground up to which grass, kerbs and noise are a part of it."""

_STRIDE = 0.25
"""Of a terrain's cell. An outline is followed in boxes of this size."""


def ground_under_outlines(terrain: Terrain, corners: Floats, counts: Ints) -> Floats:
    """(outline, 2), for closed outlines whose corners, (corner, 2), follow each other.

    The range may take in the ground of an outline's holes and bays.
    """
    ranges = np.zeros((len(counts), 2))
    if not terrain.is_flat:
        first = np.cumulative_sum(counts, dtype=np.int64, include_initial=True)
        places = corners @ terrain.to_grid[:, :2].T + terrain.to_grid[:, 2]
        _fill_outlines(terrain.ground, places, first, ranges)
    return ranges


def highest_under_cells(terrain: Terrain, placement: Floats, wanted: Flags) -> Floats:
    """(row, column), for the wanted cells of a grid; 0 for the others."""
    highest = np.zeros(wanted.shape)
    if not terrain.is_flat:
        to_grid = terrain.to_grid @ np.vstack([placement, (0, 0, 1)])
        _fill_cells(terrain.ground, to_grid, wanted, highest)
    return highest


@kernel
def _widened(ground: Ground, known: Pair, a: Pair, b: Pair) -> Pair:
    """A range, with the ground in the box between two places of the grid."""
    columns, rows = (min(a[0], b[0]), max(a[0], b[0])), (min(a[1], b[1]), max(a[1], b[1]))
    least, most = relief(ground, columns, rows, (0.0, 0.0), math.inf)
    return min(known[0], least), max(known[1], most)


@kernel
def _along_edges(ground: Ground, places: Floats) -> Pair:
    known = math.inf, -math.inf
    for index in range(len(places) - 1):
        x, y = places[index, 0], places[index, 1]
        across, along = places[index + 1, 0] - x, places[index + 1, 1] - y
        steps = int(math.hypot(across, along) / _STRIDE) + 1
        for step in range(steps):
            start = x + across * step / steps, y + along * step / steps
            end = start[0] + across / steps, start[1] + along / steps
            known = _widened(ground, known, start, end)
    return known


@kernel
def _crossings(places: Floats, row: float) -> Pair:
    """The first and the last column at which an outline crosses a row."""
    first, last = math.inf, -math.inf
    for index in range(len(places) - 1):
        a, b = places[index], places[index + 1]
        if (a[1] <= row) != (b[1] <= row):
            column = a[0] + (row - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            first, last = min(first, column), max(last, column)
    return first, last


@kernel
def _fill_outlines(ground: Ground, places: Floats, first: Ints, ranges: Floats) -> None:
    """A bilinear ground has its extremes on the outline, or on a row of the grid within it."""
    for index in range(len(ranges)):
        outline = places[first[index] : first[index + 1]]
        known, near, far = _along_edges(ground, outline), math.inf, -math.inf
        for corner in range(len(outline)):
            near, far = min(near, outline[corner, 1]), max(far, outline[corner, 1])
        for row in range(max(math.ceil(near), 0), min(math.floor(far) + 1, len(ground.heights))):
            left, right = _crossings(outline, float(row))
            if left <= right:
                known = _widened(ground, known, (left, float(row)), (right, float(row)))
        ranges[index, 0], ranges[index, 1] = known


@kernel
def _fill_cells(ground: Ground, to_grid: Floats, wanted: Flags, highest: Floats) -> None:
    across = (abs(to_grid[0, 0]) + abs(to_grid[0, 1])) / 2
    along = (abs(to_grid[1, 0]) + abs(to_grid[1, 1])) / 2
    for row in range(wanted.shape[0]):
        for column in range(wanted.shape[1]):
            if wanted[row, column]:
                x = to_grid[0, 0] * (column + 0.5) + to_grid[0, 1] * (row + 0.5) + to_grid[0, 2]
                y = to_grid[1, 0] * (column + 0.5) + to_grid[1, 1] * (row + 0.5) + to_grid[1, 2]
                first, last = (x - across, y - along), (x + across, y + along)
                highest[row, column] = _widened(ground, (math.inf, -math.inf), first, last)[1]
