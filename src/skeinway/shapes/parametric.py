"""Shapes that a formula gives for any number of drones."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.shapes.base import ROUNDING, ShapePoints, SizeLimits
from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.shapes.poisson_disk import evenly

_HELIX_GAP = 2.5
"""Between turns, in spacings: enough for the eye to follow the line."""


class Pattern:
    """A shape whose points come closer as their number grows."""

    def sample(self, count: int, limits: SizeLimits) -> ShapePoints:
        raise NotImplementedError

    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        if limits.size is None or self._fits(count, limits):
            return self.sample(count, limits)
        fitting, too_many = 1, count
        while too_many - fitting > 1:
            middle = max(math.isqrt(fitting * too_many), fitting + 1)
            fitting, too_many = (
                (middle, too_many) if self._fits(middle, limits) else (fitting, middle)
            )
        return self.sample(fitting, limits)

    def _fits(self, count: int, limits: SizeLimits) -> bool:
        points, extent, _ = self.sample(count, limits)
        return closest_pair(points)[0] >= limits.least_distance(extent) * (1 - ROUNDING)


@dataclass(frozen=True)
class Flat(Pattern):
    """One of the flat formations."""

    name: str

    def sample(self, count: int, limits: SizeLimits) -> ShapePoints:
        return ShapePoints.around(shape_offsets(self.name, count, 1.0))


class Rectangle:
    """A grid that fills the size, whatever its proportions. It needs a size."""

    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        assert limits.size is not None
        width, height = limits.size[:2]
        most_columns, most_rows = (limits.size[:2] / limits.spacing * (1 + ROUNDING)).astype(
            int
        ) + 1
        count = min(count, int(most_columns) * int(most_rows))
        choices = np.arange(math.ceil(count / most_rows), min(most_columns, count) + 1)
        with np.errstate(divide="ignore"):
            distances = np.minimum(width / (choices - 1), height / (np.ceil(count / choices) - 1))
        rows, columns = np.divmod(np.arange(count), choices[distances.argmax()])
        across, up = columns * width / max(columns.max(), 1), rows * height / max(rows.max(), 1)
        return ShapePoints.around(np.column_stack([across, up]))


class SphereSpiral(Pattern):
    """A spiral from pole to pole, whose turns are as far apart as its points."""

    def sample(self, count: int, limits: SizeLimits) -> ShapePoints:
        # The cap that each pole keeps to itself, in points. It was tuned for the widest least gap.
        cap = 3.1 - 2.2 / math.sqrt(count)
        heights = 1 - 2 * (np.arange(count - 2) + cap) / (count - 3 + 2 * cap)
        from_pole = np.arccos([1, *heights, -1][:count])
        points = _round_the_upright(math.sqrt(count * math.pi) * from_pole, np.sin(from_pole))
        points[:, 1] = np.cos(from_pole)
        return ShapePoints(points * (count > 1), np.full(3, 2.0))


class Cube(Pattern):
    """The corners, then the edges, then a square grid on each face."""

    def sample(self, count: int, limits: SizeLimits) -> ShapePoints:
        steps = max(math.ceil(math.sqrt(max(count - 2, 0) / 6)), 1)
        edges = _cube_part(steps, free_axes=1)
        points = np.vstack([_cube_part(steps, free_axes=0), edges])[:count]
        left = count - len(points)
        if left:
            faces = _cube_part(math.ceil(math.sqrt(left / 6)) + 1, free_axes=2)
            points = np.vstack([points, faces[evenly(len(faces), left)]])
        elif count > 8:
            points[8:] = edges[evenly(len(edges), count - 8)]
        return ShapePoints(points * (count > 1), np.full(3, 2.0))


@dataclass(frozen=True)
class Helix(Pattern):
    """One upright coil, as tall as it is wide unless the size says otherwise."""

    turns: float | None = None

    def sample(self, count: int, limits: SizeLimits) -> ShapePoints:
        tallness = 1.0 if limits.size is None else limits.size[1] / limits.size[::2].min()
        turns = self.turns or max(math.sqrt(count * tallness / (math.pi * _HELIX_GAP)), 1.0)
        shares = np.linspace(-0.5, 0.5, count)
        points = _round_the_upright(-math.tau * turns * shares, np.ones(count))
        points[:, 1] = 2 * tallness * shares
        return ShapePoints(points * (count > 1), np.array([2, 2 * tallness, 2]))


def _round_the_upright(angles: Floats, radii: Floats) -> Floats:
    return np.column_stack([radii * np.cos(angles), np.zeros(len(angles)), radii * np.sin(angles)])


def _cube_part(steps: int, free_axes: int) -> Floats:
    """Lattice points of the corners (no free axis), inside the edges (1) or in the faces (2)."""
    along = {False: np.array([-1.0, 1.0]), True: np.linspace(-1, 1, steps + 1)[1:-1]}
    parts = [
        np.stack(np.meshgrid(*(along[is_free] for is_free in free), indexing="ij"), axis=-1)
        for free in product((False, True), repeat=3)
        if sum(free) == free_axes
    ]
    return np.vstack([part.reshape(-1, 3) for part in parts])
