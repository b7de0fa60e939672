"""Formation shapes: slots that lie flat, centred on the virtual leader."""

import math
from collections.abc import Callable

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, suggestion


def _line(count: int) -> Floats:
    """From west to east."""
    return np.column_stack([np.arange(count), np.zeros(count)])


def _grid(count: int) -> Floats:
    """As near to square as the count allows, filled row by row from the south."""
    rows, columns = np.divmod(np.arange(count), math.ceil(math.sqrt(count)))
    return np.column_stack([columns, rows]).astype(np.float64)


def _triangle(count: int) -> Floats:
    """Equilateral and filled, with its tip to the north. A short last row fills the middle."""
    index = np.arange(count)
    rows = ((np.sqrt(8 * index + 1) - 1) / 2).astype(np.int64)
    columns = index - rows * (rows + 1) // 2
    skipped = (rows + 1 - np.bincount(rows)[rows]) // 2
    return np.column_stack([columns + skipped - rows / 2, -rows * math.sqrt(3) / 2])


def _vee(count: int) -> Floats:
    """Two arms at a right angle, with the tip to the north."""
    across = np.arange(count) - count // 2
    return np.column_stack([across / math.sqrt(2), -np.abs(across) / math.sqrt(2)])


def _circle(count: int) -> Floats:
    """Clockwise from the north."""
    angles = np.arange(count) * math.tau / count
    radius = 0.5 / math.sin(math.pi / max(count, 2))
    return np.column_stack([radius * np.sin(angles), radius * np.cos(angles)])


SHAPES: dict[str, Callable[[int], Floats]] = {
    "triangle": _triangle,
    "v": _vee,
    "line": _line,
    "grid": _grid,
    "circle": _circle,
}


def shape_offsets(shape: str, count: int, spacing: float) -> Floats:
    """The slots of a shape, (count, 3), at least `spacing` metres apart and with a mean of zero."""
    if shape not in SHAPES:
        raise InputError(f"There is no shape '{shape}'. {suggestion(shape, SHAPES)}")
    flat = SHAPES[shape](count) * spacing
    return np.column_stack([flat - flat.mean(axis=0), np.zeros(count)])
