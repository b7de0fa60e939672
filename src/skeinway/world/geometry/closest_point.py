"""The nearest point of one convex piece. No other query knows the forms that a piece can have."""

import math

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec, along, cross, distance, dot, nearest_on_segment, row, sub
from skeinway.world.geometry.convex_pieces import (
    BOTTOM,
    FACE,
    FORM,
    INFLATION,
    NORMAL,
    RADIUS,
    TOP,
    UPRIGHT,
    Solids,
)


@kernel
def _nearest_in_ring(solids: Solids, piece: int, x: float, y: float) -> tuple[float, float]:
    """The point of a piece's convex polygon that is nearest to (x, y)."""
    last = solids.first[piece + 1] - 1
    from_x, from_y = solids.corners[last, 0], solids.corners[last, 1]
    best, best_x, best_y = math.inf, x, y
    for corner in range(solids.first[piece], last + 1):
        edge_x, edge_y = solids.corners[corner, 0] - from_x, solids.corners[corner, 1] - from_y
        if edge_x * (y - from_y) <= edge_y * (x - from_x):  # The point is outside this edge.
            share = ((x - from_x) * edge_x + (y - from_y) * edge_y) / max(
                edge_x**2 + edge_y**2, 1e-300
            )
            share = min(max(share, 0.0), 1.0)
            near_x, near_y = from_x + share * edge_x, from_y + share * edge_y
            squared = (x - near_x) ** 2 + (y - near_y) ** 2
            if squared < best:
                best, best_x, best_y = squared, near_x, near_y
        from_x, from_y = solids.corners[corner, 0], solids.corners[corner, 1]
    return best_x, best_y


@kernel
def _nearest_in_column(solids: Solids, piece: int, point: Vec) -> Vec:
    x, y = _nearest_in_ring(solids, piece, point[0], point[1])
    radius = solids.sizes[piece, RADIUS]
    if radius > 0.0:
        share = radius / max(math.sqrt((point[0] - x) ** 2 + (point[1] - y) ** 2), radius)
        x, y = x + share * (point[0] - x), y + share * (point[1] - y)
    return x, y, min(max(point[2], solids.sizes[piece, BOTTOM]), solids.sizes[piece, TOP])


@rare_kernel
def _nearest_on_face(corners: Floats, first: int, after: int, normal: Vec, point: Vec) -> Vec:
    """The point of a flat convex face, with the corners from `first` up to `after`."""
    start = row(corners, after - 1)
    best, nearest = math.inf, along(point, normal, dot(sub(start, point), normal))
    for corner in range(first, after):
        end = row(corners, corner)
        if dot(cross(sub(end, start), sub(point, start)), normal) <= 0.0:
            candidate = nearest_on_segment(point, start, end)
            if distance(point, candidate) < best:
                best, nearest = distance(point, candidate), candidate
        start = end
    return nearest


@kernel
def _nearest_when_tilted(solids: Solids, piece: int, point: Vec, in_column: Vec) -> Vec:
    """The column's nearest point if it is on the solid side of the face; if not, the face's."""
    sizes, first = solids.sizes, solids.first[piece]
    normal = sizes[piece, NORMAL], sizes[piece, NORMAL + 1], sizes[piece, NORMAL + 2]
    height = dot(normal, sub(in_column, row(solids.corners, first)))
    if sizes[piece, FORM] != FACE and sizes[piece, FORM] * height <= 0.0:
        return in_column
    return _nearest_on_face(solids.corners, first, solids.first[piece + 1], normal, point)


@kernel
def nearest_point(solids: Solids, piece: int, point: Vec) -> Vec:
    """The point of a convex piece that is nearest to `point`, moved towards it by the inflation."""
    nearest = _nearest_in_column(solids, piece, point)
    if solids.sizes[piece, FORM] != UPRIGHT:
        nearest = _nearest_when_tilted(solids, piece, point, nearest)
    inflation = solids.sizes[piece, INFLATION]
    if inflation != 0.0 and nearest != point:
        return along(nearest, sub(point, nearest), min(inflation / distance(point, nearest), 1.0))
    return nearest
