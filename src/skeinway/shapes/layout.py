"""From a shape to a slot for every drone: its scale, the surplus drones, and the way it faces."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Flags, Floats
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.shapes.base import Shape, ShapePoints, SizeLimits
from skeinway.shapes.poisson_disk import evenly

SOUTH = 180.0


class Layout(NamedTuple):
    offsets: Floats
    """(drone, 3), metres from the centre."""
    colours: Colours | None
    """(drone, 3), or None where the shape has none of its own."""
    lit: Flags
    """(drone,): False for surplus drones that wait dark."""

    def turned(self, *, upright: bool, facing: float = SOUTH) -> "Layout":
        """From a shape's own frame to world axes, for an audience at a compass bearing.

        A layout that is not upright lies face up, with its foot towards the audience.
        """
        angle = math.radians(facing - SOUTH)
        cos, sin = round(math.cos(angle), 15), round(math.sin(angle), 15)
        right, away, up = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        axes = [right, up, -away] if upright else [right, away, up]
        return self._replace(offsets=self.offsets @ np.array(axes))


def lay_out(
    shape: Shape, count: int, limits: SizeLimits, *, dark: bool, hollow: bool = False
) -> Layout:
    """A slot for each drone, in the shape's own frame.

    Drones for which it has no place wait `dark` behind it, or else repeat it: first inside it, if
    it is `hollow`, and then behind.
    """
    points, extent, colours = _in_metres(shape.spread(count, limits), limits)
    if hollow and not dark:
        points = _with_inner_shells(shape, points, extent, count, limits.spacing)
    shown = len(points)
    if dark:
        points = np.vstack([points, _waiting_block(count - shown, extent, limits.spacing)])
        colours = None if colours is None else np.pad(colours, ((0, count - shown), (0, 0)))
    else:
        whole, rest = divmod(count, shown)
        repeated = np.concatenate([np.tile(np.arange(shown), whole), evenly(shown, rest)])
        points = points[repeated]
        points[:, 2] -= np.arange(count) // shown * (extent[2] + limits.spacing)
        colours = None if colours is None else colours[repeated]
    if count > shown:
        points[:, 2] -= (points[:, 2].min() + points[:, 2].max()) / 2
    return Layout(points, colours, np.arange(count) < (shown if dark else count))


def _in_metres(shape: ShapePoints, limits: SizeLimits) -> ShapePoints:
    """Scaled to the size; where that sets no bound, to the spacing."""
    scale = limits.scale(shape.extent)
    if math.isinf(scale):
        scale = limits.spacing / closest_pair(shape.points)[0]
    return ShapePoints(shape.points * scale, shape.extent * scale, shape.colours)


def _with_inner_shells(
    shape: Shape, points: Floats, extent: Floats, count: int, spacing: float
) -> Floats:
    while len(points) < count and (extent := extent - 2 * spacing).min() > 0:
        limits = SizeLimits(spacing, extent)
        points = np.vstack(
            [points, _in_metres(shape.spread(count - len(points), limits), limits).points]
        )
    return points


def _waiting_block(count: int, extent: Floats, spacing: float) -> Floats:
    """Grids one behind another, within the width and height of a shape and behind it."""
    columns, rows = (int(side / spacing) + 1 for side in extent[:2])
    layer, place = np.divmod(np.arange(count), min(columns * rows, max(count, 1)))
    row, column = np.divmod(place, columns)
    across, up = column - column.max(initial=0) / 2, row - row.max(initial=0) / 2
    return np.column_stack([across * spacing, up * spacing, -extent[2] / 2 - (layer + 1) * spacing])
