"""Shapes in three dimensions that are given as points or as triangles."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.shapes.base import ShapePoints, SizeLimits
from skeinway.shapes.poisson_disk import farthest_points, sweep_order, thin_points, widest_packing

_SAMPLES_PER_POINT = 16
_FEWEST_SAMPLES = 20_000


class Cloud(NamedTuple):
    """Given points, which are thinned where there are too many."""

    points: Floats
    """(n, 3), in the order in which they are preferred."""
    colours: Colours | None = None

    @classmethod
    def distinct(cls, points: Floats, colours: Colours | None) -> "Cloud":
        """A cloud without repeats, in an order that thins evenly."""
        points = ShapePoints.around(points).points
        chosen = sweep_order(points)
        chosen = chosen[thin_points(points[chosen], 1e-6 * (np.abs(points).max() or 1.0))]
        return cls(points[chosen], None if colours is None else colours[chosen])

    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        extent = np.ptp(self.points, axis=0)
        least = limits.least_distance(extent)
        if len(self.points) > count:
            distance = float(extent.max()) / math.sqrt(count)
            chosen = widest_packing(
                lambda distance: thin_points(self.points, distance), count, distance, least
            )
            chosen = chosen[farthest_points(self.points[chosen], min(count, len(chosen)))]
        else:
            chosen = thin_points(self.points, least) if least else np.arange(len(self.points))
        colours = None if self.colours is None else self.colours[chosen]
        return ShapePoints.around(self.points[chosen], colours)


class Surface(NamedTuple):
    """A mesh. Points go first on its creases, which tell the eye most, and then over its faces."""

    triangles: Floats
    """(face, corner, 3)."""
    colours: Colours | None
    """(face, corner, 3)."""
    creases: Ints
    """(crease, 2): a face, and the corner of it that lies opposite a sharp edge."""

    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        rng = np.random.default_rng(0)
        samples = max(_SAMPLES_PER_POINT * count, _FEWEST_SAMPLES)
        parts = [self._on_faces(samples, rng)]
        if len(self.creases):
            parts.insert(0, self._on_creases(samples // 2, rng))
        points = np.vstack([_blend(self.triangles, *part) for part in parts])
        if self.colours is None:
            return Cloud(points).spread(count, limits)
        colours = np.vstack([_blend(self.colours, *part) for part in parts])
        return Cloud(points, colours.round().astype(np.uint8)).spread(count, limits)

    def _on_faces(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        sides = self.triangles[:, 1:] - self.triangles[:, :1]
        areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
        return self._swept(_in_proportion(areas, count), rng.dirichlet(np.ones(3), count))

    def _on_creases(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        faces, opposite = self.creases.T
        ends = np.eye(3)[(opposite + 1) % 3], np.eye(3)[(opposite + 2) % 3]
        lengths = np.linalg.norm(_blend(self.triangles, faces, ends[1] - ends[0]), axis=1)
        chosen, shares = _in_proportion(lengths, count), rng.random((count, 1))
        return self._swept(faces[chosen], ends[0][chosen] * (1 - shares) + ends[1][chosen] * shares)

    def _swept(self, faces: Ints, weights: Floats) -> tuple[Ints, Floats]:
        order = sweep_order(_blend(self.triangles, faces, weights))
        return faces[order], weights[order]


def _in_proportion(sizes: Floats, count: int) -> Ints:
    """`count` indices, each as often as its share of the sizes."""
    totals = sizes.cumsum()
    return np.asarray(totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1]))


def _blend(at_corners: Floats | Colours, faces: Ints, weights: Floats) -> Floats:
    """Values inside faces, from those at their corners and weights (n, corner)."""
    return np.asarray(np.einsum("nc,ncv->nv", weights, at_corners[faces]))
