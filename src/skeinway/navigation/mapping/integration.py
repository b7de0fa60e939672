"""Writing a scan into the map.

A return bars only the moves that surely pass within a radius of an obstacle: the farther it is, the
more its reading may err and the less it bars. So noise never closes a way that is truly open.
Places and distances are in cells.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec, along, dot, sub
from skeinway.learning.mdp.ray_sensor import REACH
from skeinway.navigation.lidar.range_image import PIXELS, RangeImage, Rays, direction_of, pixel_of
from skeinway.navigation.mapping.local_map import (
    BRICK,
    SHUT,
    SIDE,
    LocalMap,
    cell_of_place,
    place_to_read,
    place_to_write,
)
from skeinway.world.lattice import MOVE_LENGTHS, MOVES, Cell

HORIZON = 1.5 * REACH
"""Returns from farther away are not mapped."""

_HALF_MOVES = np.zeros((4, 32), np.float32)
"""Each move's direction and half its length. Idle columns make whole vectors of them."""
_HALF_MOVES[:, : len(MOVES)] = *(MOVES.T / MOVE_LENGTHS), MOVE_LENGTHS / 2
_BITS = (1 << np.arange(32)).astype(np.int32)
_HALF_DIAGONAL_SQUARED = 0.75
_LEVELS = 7
_LEVEL_BITS = 15


class Viewpoint(NamedTuple):
    """Where a scan was taken, and how to read it."""

    at: Vec
    step: float
    """Metres in a cell."""
    noise: float
    limit: float
    """Metres from which a reading is no return."""


@kernel
def as_place(cell: Cell) -> Vec:
    return float(cell[0]), float(cell[1]), float(cell[2])


@kernel
def _moves_through(towards: Vec, radius: float) -> int:
    """The bits of the moves whose first half comes within `radius` of a point."""
    x, y, z = np.float32(towards[0]), np.float32(towards[1]), np.float32(towards[2])
    bits, needed = np.int32(0), np.sqrt(np.float32(dot(towards, towards) - radius * radius))
    for move in range(_HALF_MOVES.shape[1]):
        ahead = x * _HALF_MOVES[0, move] + y * _HALF_MOVES[1, move] + z * _HALF_MOVES[2, move]
        is_near = (ahead > needed) & (needed < _HALF_MOVES[3, move])
        bits = np.int32(bits | (_BITS[move] if is_near else np.int32(0)))
    return int(bits)


@kernel
def _span(middle: float, half: float, count: int) -> tuple[int, int]:
    return max(math.ceil(middle - half), 0), min(math.floor(middle + half) + 1, count)


@rare_kernel
def _bar_round(local_map: LocalMap, point: Vec, radius: float) -> None:
    """Shut the cells within `radius` of a point, and bar the moves that pass that near."""
    outer = radius * radius + _HALF_DIAGONAL_SQUARED
    reach = math.sqrt(outer)
    ys, zs = _span(point[1], reach, local_map.shape[1]), _span(point[2], reach, local_map.shape[2])
    for x in range(*_span(point[0], reach, local_map.shape[0])):
        for y in range(*ys):
            for z in range(*zs):
                towards = sub(point, as_place((x, y, z)))
                if dot(towards, towards) <= radius * radius:
                    local_map.words[place_to_write(local_map, (x, y, z))] |= SHUT
                elif dot(towards, towards) <= outer:
                    place = place_to_write(local_map, (x, y, z))
                    if not local_map.words[place] & SHUT:
                        local_map.words[place] |= _moves_through(towards, radius)


@kernel
def _is_news(local_map: LocalMap, point: Vec, sureness: float) -> bool:
    """Note a return, unless one as sure has come from the same eighth of a cell.

    One from beyond the bounds is noted at the nearest cell within them.
    """
    x = min(max(math.floor(2 * point[0]), 0), 2 * local_map.shape[0] - 1)
    y = min(max(math.floor(2 * point[1]), 0), 2 * local_map.shape[1] - 1)
    z = min(max(math.floor(2 * point[2]), 0), 2 * local_map.shape[2] - 1)
    place = place_to_write(local_map, (x >> 1, y >> 1, z >> 1))
    shift, level = 4 * ((x & 1) << 2 | (y & 1) << 1 | z & 1), 1 + int(sureness * (_LEVELS - 1))
    stamps = np.int64(local_map.stamps[place])
    if stamps >> shift & _LEVEL_BITS >= level:
        return False
    local_map.stamps[place] = stamps & ~(_LEVEL_BITS << shift) | level << shift
    return True


@kernel
def _beyond_bounds(local_map: LocalMap, point: Vec) -> float:
    beyond = 0.0
    for axis in range(3):
        beyond = max(beyond, -point[axis], point[axis] - local_map.shape[axis] + 1)
    return beyond


@kernel
def integrate_scan(
    local_map: LocalMap, view: Viewpoint, rays: Rays, image: RangeImage, radius: float
) -> None:
    """Bar what is surely within `radius` of the nearest return in each pixel."""
    to_middle = 1 / (view.step * (1 - view.noise**2))
    longest = np.float32(min(view.limit, HORIZON / to_middle))
    for pixel in range(PIXELS):
        if image.nearest[pixel] < longest:
            away = image.nearest[pixel] * to_middle
            point = along(view.at, direction_of(rays, image.nearest_ray[pixel]), away)
            sure = radius - view.noise * away
            within = sure - _beyond_bounds(local_map, point)
            if within > 0 and _is_news(local_map, point, within / radius):
                _bar_round(local_map, point, sure)


@kernel
def forget_in_view(local_map: LocalMap, view: Viewpoint, image: RangeImage) -> None:
    """Open every cell in sight, so that only what this scan meets bars it again."""
    for x in range(*_bricks_in_view(local_map, view, 0)):
        for y in range(*_bricks_in_view(local_map, view, 1)):
            for z in range(*_bricks_in_view(local_map, view, 2)):
                first = place_to_read(local_map, (SIDE * x, SIDE * y, SIDE * z))
                if first:
                    _forget_in_brick(local_map, view, image, first)


@kernel
def _bricks_in_view(local_map: LocalMap, view: Viewpoint, axis: int) -> tuple[int, int]:
    return _span(view.at[axis] / SIDE, HORIZON / SIDE + 1, -(-local_map.shape[axis] // SIDE))


@kernel
def _forget_in_brick(local_map: LocalMap, view: Viewpoint, image: RangeImage, first: int) -> None:
    words, stamps = local_map.words[first : first + BRICK], local_map.stamps[first : first + BRICK]
    for index in range(BRICK):
        stamps[index] = 0
    for index in range(BRICK):
        if words[index] and _is_in_sight(local_map, view, image, first + index):
            words[index] = 0


@kernel
def _is_in_sight(local_map: LocalMap, view: Viewpoint, image: RangeImage, place: int) -> bool:
    towards = sub(as_place(cell_of_place(local_map, place)), view.at)
    seen = min(image.farthest[pixel_of(towards)], view.limit) / view.step
    return bool(dot(towards, towards) <= min(seen, HORIZON) ** 2)
