"""The sea, from OpenStreetMap's coastlines, which have the water on their right."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats

_STEP = 1e-3
"""How far beside an edge its side is probed, as a share of its length."""


def sea_within(coast: Sequence[BaseGeometry], places: Floats | None) -> list[BaseGeometry]:
    """What the coast cuts off on its right, of the rectangle round some places, (n, 2)."""
    corners = [shapely.get_coordinates(line) for line in coast]
    starts = np.vstack([each[:-1] for each in corners])
    edges = np.vstack([np.diff(each, axis=0) for each in corners])
    frame = shapely.MultiPoint(np.vstack(corners) if places is None else places).envelope
    if not frame.area or not len(edges):
        return []
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([frame.boundary, *coast])]))
    middles, right = starts + edges / 2, _STEP * edges[:, ::-1] * (1, -1)
    return [
        face
        for face in faces
        if shapely.contains_xy(face, *(middles + right).T).sum()
        > shapely.contains_xy(face, *(middles - right).T).sum()
    ]
