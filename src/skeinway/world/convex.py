"""Cutting footprints into convex polygons."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import shapely

from skeinway.core.errors import InputError
from skeinway.world.obstacles import Prism

Corner: TypeAlias = tuple[float, float]
Ring: TypeAlias = list[Corner]


def convex_rings(prisms: Sequence[Prism]) -> list[list[Ring]]:
    """For each prism, anticlockwise convex rings that together cover its footprint exactly."""
    footprints = np.array([prism.footprint for prism in prisms], dtype=object)
    for index in np.flatnonzero(
        ~shapely.is_valid(footprints) | ~(shapely.area(footprints) > 0)
    ).tolist():
        raise InputError(
            f"The outline of {prisms[index].name} crosses itself or encloses no area. "
            "List its corners in order around the edge."
        )
    parts, owners = shapely.get_parts(
        shapely.constrained_delaunay_triangles(footprints), return_index=True
    )
    corners = shapely.get_coordinates(shapely.orient_polygons(parts)).reshape(-1, 4, 2)[:, :3]
    triangles: list[list[Ring]] = [[] for _ in prisms]
    for owner, triangle in zip(owners.tolist(), corners.tolist(), strict=True):
        triangles[owner].append([(x, y) for x, y in triangle])
    return [_merge(rings) for rings in triangles]


def _merge(triangles: list[Ring]) -> list[Ring]:
    """Remove each diagonal whose two sides form a convex ring (Hertel and Mehlhorn)."""
    following = {
        (a, b): c for p, q, r in triangles for a, b, c in ((p, q, r), (q, r, p), (r, p, q))
    }
    preceding = {(b, c): a for (a, b), c in following.items()}
    for a, b in [edge for edge in following if edge[0] < edge[1] and edge[::-1] in following]:
        at_a = preceding[a, b], a, following[b, a]
        at_b = preceding[b, a], b, following[a, b]
        if _turns_left(*at_a) and _turns_left(*at_b):
            del following[a, b], following[b, a]
            for before, corner, after in (at_a, at_b):
                following[before, corner], preceding[corner, after] = after, before
    rings = []
    while following:
        edge, ring = next(iter(following)), []
        while edge in following:
            ring.append(edge[0])
            edge = edge[1], following.pop(edge)
        rings.append(ring)
    return rings


def _turns_left(a: Corner, b: Corner, c: Corner) -> bool:
    """Whether a-b-c turns left or runs straight on."""
    first, second = (b[0] - a[0], b[1] - a[1]), (c[0] - b[0], c[1] - b[1])
    turn = first[0] * second[1] - first[1] * second[0]
    return turn > 0 or (turn == 0 and first[0] * second[0] + first[1] * second[1] > 0)
