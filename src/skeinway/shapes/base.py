"""What every shape gives: points, with x to the right, y up and z towards the audience."""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from skeinway.core.arrays import Colours, Floats

ROUNDING = 1e-12
"""The share by which points that are meant to be exactly a distance apart may fall short of it."""


class ShapePoints(NamedTuple):
    points: Floats
    """(n, 3), in any unit."""
    extent: Floats
    """(3,): the sides of a box that is centred on the origin and holds the points."""
    colours: Colours | None = None
    """(n, 3), where the shape has colours of its own."""

    @classmethod
    def around(cls, points: Floats, colours: Colours | None = None) -> Self:
        """Points, (n, 2) or (n, 3), centred in the least box that holds them."""
        points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
        lower, upper = points.min(axis=0), points.max(axis=0)
        return cls(points - (lower + upper) / 2, upper - lower, colours)


class SizeLimits(NamedTuple):
    """What a shape has to keep to, in metres."""

    spacing: float
    size: Floats | None = None
    """(3,): the box that it must fit, which is infinite along any free axis."""

    def scale(self, extent: Floats) -> float:
        """The factor that makes something of this extent just fit. Infinite if any would do."""
        if self.size is None:
            return math.inf
        solid = extent > ROUNDING * extent.max()
        return float((self.size[solid] / extent[solid]).min(initial=math.inf))

    def least_distance(self, extent: Floats) -> float:
        """The spacing in the units of a shape of this extent, once that is made to fit."""
        return self.spacing / self.scale(extent)


class Shape(Protocol):
    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        """From 1 to `count` even points: as many as keep the spacing when scaled to the size."""
        ...


def from_z_up(points: Floats) -> Floats:
    """Points in world axes, (n, 3), in the frame of a shape that is seen from the south."""
    return points[:, [0, 2, 1]] * (1, 1, -1)
