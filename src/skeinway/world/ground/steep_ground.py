"""Steep ground as an obstacle: the distance to it from points and curves.

A terrain may have millions of steep patches. So only tiles of them are indexed, and a patch is cut
into triangles when a query comes near it. The triangles lie on or just above the ground.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import Cubic, bow, box_gaps, hull
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.spatial.bvh import BVH, END, START, build_tree, gaps_to, item_at, next_nearest
from skeinway.core.vectors import (
    Vec,
    cross,
    distance,
    highest,
    horizontal_norm,
    lerp,
    lowest,
    norm,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.world.geometry.convex_pieces import (
    BENEATH,
    NO_OWNER,
    NORMAL,
    TOP,
    Solids,
    indexed,
    tilted_pieces,
)
from skeinway.world.geometry.curve_distance import NO_GAPS, Gaps, add_piece
from skeinway.world.geometry.distance import FAR
from skeinway.world.ground.slopes import Slopes
from skeinway.world.ground.terrain import Ground, Pair, Terrain, height_at

NAME = "steep ground"
TOLERANCE = 0.01
"""Metres by which the triangles may lie above the ground."""

_MOST_TILES = 100_000
_WIDEST = 8.0
"""Cells. A curve that spans more is quicker to halve than to bound closely."""


class SteepGround(NamedTuple):
    """The patches of a terrain whose slope is above `slope`."""

    ground: Ground
    placement: Floats
    slopes: Slopes
    slope: float
    side: int
    """Of a tile, in patches."""
    tiles: Ints
    """(tile, 2): the first patch row and column of each that holds a steep patch."""
    tree: BVH
    """Its items are the tiles."""
    widest: float
    """Metres."""

    def scratch(self) -> Solids:
        """One piece, which a query overwrites with each triangle. No two threads may share it."""
        return indexed(tilted_pieces(np.eye(3)[None], BENEATH, self.ground.lowest - 1, NO_OWNER))

    def distances(self, points: Floats, reach: float) -> Floats:
        """From each point, (n, 3), or `reach` if that is less."""
        found = np.full(len(points), float(reach))
        if len(self.tiles):
            _fill_distances(self, self.scratch(), np.ascontiguousarray(points, np.float64), found)
        return found

    def least_distances(self, groups: Sequence[Floats]) -> Floats:
        """From the nearest of each group of points, (n, 3). NaN where there is none."""
        scratch = self.scratch()
        found = np.array([_least(self, scratch, np.array(each, np.float64)) for each in groups])
        return np.where(found < FAR, found, np.nan)


def steep_ground_of(terrain: Terrain, slopes: Slopes, slope: float) -> SteepGround:
    side = math.ceil(math.sqrt(slopes.values.size / _MOST_TILES))
    shape = [-(-count // side) for count in slopes.values.shape]
    lower, upper = np.full((*shape, 3), np.inf), np.full((*shape, 3), -np.inf)
    widest = _WIDEST * float(np.hypot(*terrain.placement[:, :2]).max())
    tiles, tree = np.empty((0, 2), np.int64), build_tree(np.empty((0, 3)), np.empty((0, 3)))
    steep = SteepGround(
        terrain.ground, terrain.placement, slopes, float(slope), side, tiles, tree, widest
    )
    if not (slopes.values > slope).any():
        return steep
    _fill_boxes(steep, lower, upper)
    is_used = np.isfinite(lower[..., 0])
    tiles = np.ascontiguousarray(np.argwhere(is_used) * side)
    return steep._replace(tiles=tiles, tree=build_tree(lower[is_used], upper[is_used]))


@kernel
def _point(steep: SteepGround, column: float, line: float) -> Vec:
    at = steep.placement
    x = at[0, 0] * column + at[0, 1] * line + at[0, 2]
    y = at[1, 0] * column + at[1, 1] * line + at[1, 2]
    return x, y, height_at(steep.ground, column, line)


@kernel
def _patch(steep: SteepGround, line: int, column: int) -> Cubic:
    """Its four corners, in order round it."""
    left, right = steep.slopes.columns[column], steep.slopes.columns[column + 1]
    near, far = steep.slopes.rows[line], steep.slopes.rows[line + 1]
    a, b = _point(steep, left, near), _point(steep, right, near)
    return a, b, _point(steep, right, far), _point(steep, left, far)


@kernel
def _box_under(steep: SteepGround, corners: Cubic) -> tuple[Vec, Vec]:
    lower, upper = hull(corners)
    return (lower[0], lower[1], steep.ground.lowest - 1), upper


@kernel
def _fill_boxes(steep: SteepGround, lower: Floats, upper: Floats) -> None:
    for line in range(steep.slopes.values.shape[0]):
        lows, highs = lower[line // steep.side], upper[line // steep.side]
        for column in range(steep.slopes.values.shape[1]):
            if steep.slopes.values[line, column] > steep.slope:
                low, high = _box_under(steep, _patch(steep, line, column))
                tile = column // steep.side
                set_row(lows, tile, lowest(row(lows, tile), low))
                set_row(highs, tile, highest(row(highs, tile), high))


@kernel
def _twist(corners: Cubic) -> float:
    """Four times the height of the first diagonal's middle over the patch."""
    return corners[0][2] - corners[1][2] + corners[2][2] - corners[3][2]


@kernel
def _part(corners: Cubic, across: Pair, along: Pair) -> Cubic:
    """The part of a patch between two shares of each side."""
    a, b, c, d = corners
    near = lerp(a, b, across[0]), lerp(a, b, across[1])
    far = lerp(d, c, across[0]), lerp(d, c, across[1])
    first, second = lerp(near[0], far[0], along[0]), lerp(near[1], far[1], along[0])
    return first, second, lerp(near[1], far[1], along[1]), lerp(near[0], far[0], along[1])


@kernel
def _set_triangle(scratch: Solids, corners: Cubic, half: int) -> None:
    """One half of a patch that is cut along its higher diagonal."""
    first = 2 * half + (_twist(corners) < 0.0)
    a, b, c = corners[first], corners[(first + 1) % 4], corners[(first + 2) % 4]
    normal = cross(sub(b, a), sub(c, a))
    if normal[2] < 0.0:
        b, c, normal = c, b, scale(normal, -1.0)
    for index, corner in enumerate((a, b, c)):
        set_row(scratch.corners, index, corner)
    scratch.sizes[0, TOP] = max(a[2], b[2], c[2])
    for axis in range(3):
        scratch.sizes[0, NORMAL + axis] = normal[axis] / norm(normal)


@kernel
def _box_gap(steep: SteepGround, corners: Cubic, box: tuple[Vec, Vec]) -> float:
    lower, upper = _box_under(steep, corners)
    return norm(box_gaps(box[0], box[1], lower, upper))


@rare_kernel
def _add_patch(
    gaps: Gaps, steep: SteepGround, scratch: Solids, patch: Cubic, curve: Cubic, reach: float
) -> Gaps:
    """Cutting each side into n parts divides the twist by n squared."""
    box, slack = hull(curve), bow(curve)
    count = max(math.ceil(math.sqrt(abs(_twist(patch)) / (4 * TOLERANCE))), 1)
    for line in range(count):
        along = line / count, (line + 1) / count
        for column in range(count):
            part = _part(patch, (column / count, (column + 1) / count), along)
            boxed = _box_gap(steep, part, box)
            for half in range(2 if boxed < min(reach, gaps[0]) else 0):
                _set_triangle(scratch, part, half)
                gaps = add_piece(gaps, scratch, 0, curve, slack, boxed, min(reach, gaps[0]))
    return gaps


@rare_kernel
def curve_gaps(steep: SteepGround, scratch: Solids, curve: Cubic, reach: float) -> Gaps:
    """Bound the distance to the steep ground that comes within a finite `reach`."""
    box, gaps, slopes = hull(curve), NO_GAPS, steep.slopes.values
    middle, radius = lerp(box[0], box[1], 0.5), distance(box[0], box[1]) / 2
    leaf, pending = next_nearest(steep.tree, START, START, middle, reach + radius)
    while leaf != END:
        if norm(gaps_to(steep.tree, leaf, box[0], box[1])) < reach:
            if horizontal_norm(sub(box[1], box[0])) > steep.widest:
                return math.inf, 0.0, math.inf, math.inf
            tile = item_at(steep.tree, leaf)
            near, left = steep.tiles[tile, 0], steep.tiles[tile, 1]
            for line in range(near, min(near + steep.side, slopes.shape[0])):
                for column in range(left, min(left + steep.side, slopes.shape[1])):
                    if slopes[line, column] > steep.slope:
                        patch = _patch(steep, line, column)
                        if _box_gap(steep, patch, box) < reach:
                            gaps = _add_patch(gaps, steep, scratch, patch, curve, reach)
                            reach = min(reach, gaps[0])
        leaf, pending = next_nearest(steep.tree, leaf, pending, middle, reach + radius)
    return gaps


@kernel
def _least(steep: SteepGround, scratch: Solids, points: Floats) -> float:
    least = FAR
    for index in range(len(points)):
        at = row(points, index)
        least = min(least, curve_gaps(steep, scratch, (at, at, at, at), least)[2])
    return least


@kernel
def _fill_distances(steep: SteepGround, scratch: Solids, points: Floats, found: Floats) -> None:
    for index in range(len(points)):
        at = row(points, index)
        gaps = curve_gaps(steep, scratch, (at, at, at, at), found[index])
        found[index] = min(found[index], gaps[2])
