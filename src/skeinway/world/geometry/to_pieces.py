"""Cutting obstacles into convex pieces."""

from collections.abc import Iterator, Sequence

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.world.geometry.convex_pieces import (
    BENEATH,
    FACE,
    Pieces,
    gathered,
    tilted_pieces,
    upright_pieces,
)
from skeinway.world.obstacles import Box, Boxes, Cylinder, Mesh, Obstacle, Prism


def pack(obstacles: Sequence[Obstacle]) -> Pieces:
    return gathered(list(_parts(obstacles)))


def _parts(obstacles: Sequence[Obstacle]) -> Iterator[Pieces]:
    """Small obstacles are cut a kind at a time, which spares a loop over NumPy calls."""
    numbered = list(enumerate(obstacles))
    yield _of_single_boxes({index: each for index, each in numbered if isinstance(each, Box)})
    yield _of_cylinders({index: each for index, each in numbered if isinstance(each, Cylinder)})
    if prisms := {index: each for index, each in numbered if isinstance(each, Prism)}:
        yield _of_prisms(prisms)
    for index, each in numbered:
        if isinstance(each, Boxes):
            yield _of_boxes(each, index)
        elif isinstance(each, Mesh):
            floors = np.full(len(each.triangles), np.nan) if each.floors is None else each.floors
            forms = np.where(np.isnan(floors), FACE, BENEATH)
            yield tilted_pieces(each.triangles, forms, floors, index)


def _rings(lower: Floats, upper: Floats) -> Floats:
    """The outlines of boxes, (box, 4, 2), anticlockwise."""
    x = np.column_stack([lower[:, 0], upper[:, 0], upper[:, 0], lower[:, 0]])
    y = np.column_stack([lower[:, 1], lower[:, 1], upper[:, 1], upper[:, 1]])
    return np.stack([x, y], axis=-1)


def _of_single_boxes(boxes: dict[int, Box]) -> Pieces:
    ends = np.array([(box.lower, box.upper) for box in boxes.values()], np.float64)
    lower, upper = ends.reshape(-1, 2, 3).swapaxes(0, 1)
    corners, counts = _rings(lower, upper).reshape(-1, 2), np.full(len(boxes), 4)
    return upright_pieces(corners, counts, lower[:, 2], upper[:, 2], list(boxes))


def _of_boxes(boxes: Boxes, owner: int) -> Pieces:
    rings = _rings(boxes.lower, boxes.upper)
    if boxes.placement is not None:
        turn, shift = boxes.placement[:, :2], boxes.placement[:, 2]
        rings = (rings if np.linalg.det(turn) > 0 else rings[:, ::-1]) @ turn.T + shift
    corners, counts = rings.reshape(-1, 2), np.full(len(rings), 4)
    return upright_pieces(corners, counts, boxes.lower[:, 2], boxes.upper[:, 2], owner)


def _of_cylinders(cylinders: dict[int, Cylinder]) -> Pieces:
    rows = [(*each.base, each.radius, each.height) for each in cylinders.values()]
    x, y, bottoms, radii, heights = np.array(rows, np.float64).reshape(-1, 5).T
    axes, counts = np.column_stack([x, y]), np.full(len(rows), 1)
    return upright_pieces(axes, counts, bottoms, bottoms + heights, list(cylinders), radii)


def _of_prisms(prisms: dict[int, Prism]) -> Pieces:
    from skeinway.world.geometry.decomposition import convex_rings  # Shapely is slow to import.

    corners, counts, owners = convex_rings(list(prisms.values()))
    bottoms, tops = np.array([(each.bottom, each.top) for each in prisms.values()])[owners].T
    return upright_pieces(corners, counts, bottoms, tops, np.array(list(prisms))[owners])
