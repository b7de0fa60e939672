"""Open water. Drones may fly over it, but no pad may lie on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry


class Water(NamedTuple):
    area: "BaseGeometry"
    """Polygonal, in the world's metres."""
    name: str = "water"


def water_under(waters: Sequence[Water], points: Floats) -> Ints:
    """For each point, (n, 2) or (n, 3), the index of a water that it lies over, or -1."""
    found = np.full(len(points), -1)
    if waters:
        import shapely  # It is slow to import.

        tree = shapely.STRtree([water.area for water in waters])
        wet, which = tree.query(shapely.points(points[:, :2]), predicate="intersects")
        found[wet] = which
    return found
