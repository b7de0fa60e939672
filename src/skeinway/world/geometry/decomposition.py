"""Cutting footprints into convex polygons."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import InputError
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.world.obstacles import Prism

_BATCH = 10_000


def convex_rings(prisms: Sequence[Prism]) -> tuple[Floats, Ints, Ints]:
    """Anticlockwise convex rings that together cover each footprint exactly.

    They are given as all their corners, (corner, 2), how many each has, and the prism of each.
    """
    footprints = np.array([prism.footprint for prism in prisms], dtype=object)
    for index in np.flatnonzero(
        ~shapely.is_valid(footprints) | ~(shapely.area(footprints) > 0)
    ).tolist():
        raise InputError(
            f"The outline of {prisms[index].name} crosses itself or encloses no area. "
            "List its corners in order around the edge."
        )
    parts = []
    for first in range(0, len(footprints), _BATCH):  # Shapely's triangles take much memory.
        batch = footprints[first : first + _BATCH]
        hulls = shapely.orient_polygons(shapely.convex_hull(batch))
        is_convex = shapely.area(hulls) - shapely.area(batch) <= 1e-12 * shapely.length(hulls)
        corners = shapely.get_coordinates(hulls[is_convex])
        counts = shapely.get_num_coordinates(hulls[is_convex]).astype(np.int64) - 1
        corners = np.delete(corners, np.cumsum(counts + 1) - 1, axis=0)
        parts.append((corners, counts, first + np.flatnonzero(is_convex)))
        if not is_convex.all():
            corners, counts, owners = _cut(batch[~is_convex])
            parts.append((corners, counts, first + np.flatnonzero(~is_convex)[owners]))
    corners, counts, owners = map(np.concatenate, zip(*parts, strict=True))
    return corners, counts, owners


def _cut(footprints: NDArray[np.object_]) -> tuple[Floats, Ints, Ints]:
    """Edge 3t + k of triangle t starts at its corner k."""
    collections = shapely.constrained_delaunay_triangles(footprints)
    triangles = shapely.get_coordinates(collections).reshape(-1, 4, 2)[:, :3]
    (ax, ay), (bx, by) = (triangles[:, 1:] - triangles[:, :1]).transpose(1, 2, 0)
    triangles = np.where((ax * by < ay * bx)[:, None, None], triangles[:, ::-1], triangles)
    owners = np.repeat(np.arange(len(footprints)), 3 * shapely.get_num_geometries(collections))
    starts = np.ascontiguousarray(triangles).reshape(-1, 2)
    ends = np.roll(triangles, -1, axis=1).reshape(-1, 2)
    keys = np.sort(np.hstack([starts, ends]).view(np.complex128), axis=1)
    order = np.lexsort([keys[:, 0], keys[:, 1], owners])
    is_twin = (keys[order[1:]] == keys[order[:-1]]).all(axis=1) & (np.diff(owners[order]) == 0)
    edges, counts = _merged(starts, order[:-1][is_twin], order[1:][is_twin])
    return starts[edges], counts, owners[edges[np.cumsum(counts) - counts]]


@allocating_kernel
def _merged(starts: Floats, diagonals: Ints, twins: Ints) -> tuple[Ints, Ints]:
    """Remove each diagonal whose two sides form a convex ring (Hertel and Mehlhorn 1983).

    The result is the edges of the rings, in order, and how many each has.
    """
    following, preceding = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    for edge in range(len(starts)):
        following[edge] = edge - edge % 3 + (edge + 1) % 3
        preceding[following[edge]] = edge
    is_left = np.ones(len(starts), np.bool_)
    for index in range(len(diagonals)):
        one, other = diagonals[index], twins[index]
        joints = (preceding[one], following[other]), (preceding[other], following[one])
        if _turns_left(starts, following, joints[0]) and _turns_left(starts, following, joints[1]):
            is_left[one] = is_left[other] = False
            for before, after in joints:
                following[before], preceding[after] = after, before
    return _rings(following, is_left)


@allocating_kernel
def _rings(following: Ints, is_left: Flags) -> tuple[Ints, Ints]:
    edges, counts = np.empty(len(following), np.int64), np.zeros(len(following), np.int64)
    taken = rings = 0
    for edge in range(len(following)):
        rings += int(is_left[edge])
        while is_left[edge]:
            edges[taken], is_left[edge] = edge, False
            counts[rings - 1] += 1
            taken, edge = taken + 1, following[edge]
    return edges[:taken], counts[:rings]


@kernel
def _turns_left(starts: Floats, following: Ints, joint: tuple[int, int]) -> bool:
    """Whether the way from one edge into another turns left or runs straight on."""
    a, b, c = starts[joint[0]], starts[joint[1]], starts[following[joint[1]]]
    first, second = (b[0] - a[0], b[1] - a[1]), (c[0] - b[0], c[1] - b[1])
    turn = first[0] * second[1] - first[1] * second[0]
    return bool(turn > 0 or (turn == 0 and first[0] * second[0] + first[1] * second[1] > 0))
