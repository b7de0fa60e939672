"""A world from straight above: the top of whatever stands on each cell of a grid."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import (
    FORM,
    NORMAL,
    TOP,
    UPRIGHT,
    Solids,
    piece_boxes,
    pieces_of,
)


def tops_from_above(solids: Solids, corner: Floats, side: float, shape: tuple[int, int]) -> Floats:
    """(row, column), with -inf where nothing stands. `corner` is the first cell's centre."""
    tops = np.full(shape, -np.inf)
    if len(solids.owner):
        boxes = np.hstack([ends[:, :2] - corner for ends in piece_boxes(pieces_of(solids))]) / side
        _draw(solids, boxes, (float(corner[0]), float(corner[1])), side, tops)
    return tops


@kernel
def _draw(
    solids: Solids, boxes: Floats, corner: tuple[float, float], side: float, tops: Floats
) -> None:
    for piece in range(len(boxes)):
        west, south, east, north = boxes[piece]
        for row in range(max(round(south), 0), min(round(north) + 1, tops.shape[0])):
            for column in range(max(round(west), 0), min(round(east) + 1, tops.shape[1])):
                x, y = corner[0] + column * side, corner[1] + row * side
                top = _height_over(solids, piece, x, y)
                near = nearest_point(solids, piece, (x, y, min(top, 1e6)))
                if math.hypot(near[0] - x, near[1] - y) <= side / 2:
                    tops[row, column] = max(tops[row, column], top if top > 1e6 else near[2])


@kernel
def _height_over(solids: Solids, piece: int, x: float, y: float) -> float:
    """Of a piece's top, or of a tilted face's plane."""
    sizes, anchor = solids.sizes[piece], solids.corners[solids.first[piece]]
    if sizes[FORM] == UPRIGHT or sizes[NORMAL + 2] < 0.05:
        return float(sizes[TOP])
    rise = sizes[NORMAL] * (anchor[0] - x) + sizes[NORMAL + 1] * (anchor[1] - y)
    return float(anchor[2] + rise / sizes[NORMAL + 2])
