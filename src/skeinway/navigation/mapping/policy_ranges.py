"""Reading the policy's ranges out of the map and the latest scan. Distances are in cells."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Singles
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.core.vectors import Vec, add, norm, sub
from skeinway.learning.mdp.ray_sensor import RAY_CELLS, REACH, STAIRCASES, Ranges
from skeinway.navigation.lidar.range_image import pixel_of, rays_along
from skeinway.navigation.mapping.integration import Viewpoint, as_place
from skeinway.navigation.mapping.local_map import (
    Known,
    LocalMap,
    MapWindow,
    Parts,
    is_allowed,
    joins,
    place_in,
    window_round,
)
from skeinway.world.lattice import Cell

_WELL_MAPPED = 5
"""Moves within which the map leaves no hole in a wall."""
_CENTRED = 0.1
"""A scan from so near a cell is read as if made at it, which errs by a quarter of a pixel."""

_MOVES = STAIRCASES.astype(np.uint8)
_IN_WINDOW = (RAY_CELLS + REACH).astype(np.uint8)
_DISTANCES = np.linalg.norm(RAY_CELLS, axis=-1).astype(np.float32)


@cache
def staircase_pixels() -> NDArray[np.uint16]:
    """(ray, REACH): the pixel in which each move of a ray ends, seen from the ray's start."""
    return rays_along(RAY_CELLS.reshape(-1, 3).astype(np.float64)).pixels.reshape(-1, REACH)


@kernel
def _offset(ray: int, count: int) -> Cell:
    x, y, z = _IN_WINDOW[ray, count, 0], _IN_WINDOW[ray, count, 1], _IN_WINDOW[ray, count, 2]
    return x - REACH, y - REACH, z - REACH


@kernel
def _open_along(
    local_map: LocalMap, known: Known | None, window: MapWindow, start: Cell, ray: int, most: int
) -> int:
    """How many moves of a ray are open, up to `most`, given that the first is."""
    word = 0
    for count in range(most):
        x, y, z = _IN_WINDOW[ray, count, 0], _IN_WINDOW[ray, count, 1], _IN_WINDOW[ray, count, 2]
        place, move = place_in(window, (x, y, z)), _MOVES[ray, count]
        if place < 0:
            return count
        last_word, word = word, local_map.words[place]
        if count > 0:
            x, y, z = _offset(ray, count - 1)
            cell = start[0] + x, start[1] + y, start[2] + z
            if not (joins(last_word, word, move) and is_allowed(known, cell, move)):
                return count
    return most


@kernel
def _hides(view: Viewpoint, seen: float, distance: float) -> bool:
    """Whether a pixel's farthest reading is a return from within a distance."""
    return (seen > 0) & (seen < min(view.limit, distance * view.step))


@kernel
def _in_sight_from_start(
    view: Viewpoint, farthest: Singles, pixels: NDArray[np.uint16], radius: float, ray: int
) -> int:
    """How many moves of a ray end in sight: over `radius` short of what the scan met there."""
    for count in range(_WELL_MAPPED, REACH):
        if _hides(view, farthest[pixels[ray, count]], _DISTANCES[ray, count] + radius):
            return count
    return REACH


@kernel
def _in_sight_from_aside(
    view: Viewpoint, farthest: Singles, to_start: Vec, radius: float, ray: int, most: int
) -> int:
    """The same, up to `most`, for a scan that was made on the way to the ray's start."""
    for count in range(_WELL_MAPPED, most):
        towards = add(to_start, as_place(_offset(ray, count)))
        if _hides(view, farthest[pixel_of(towards)], norm(towards) + radius):
            return count
    return most


@allocating_kernel
def fill_ranges(
    map_parts: Parts,
    known: Known | None,
    view_parts: Parts,
    farthest: Singles,
    pixels: NDArray[np.uint16],
    radius: float,
    start: Cell,
    first_moves: int,
    ranges: Ranges,
) -> None:
    """How many moves are open and in sight along each of the policy's rays."""
    local_map, view = LocalMap(*map_parts), Viewpoint(*view_parts)
    window, to_start = window_round(local_map, start, REACH), sub(as_place(start), view.at)
    is_centred = norm(to_start) <= _CENTRED
    for ray in range(len(ranges)):
        if not first_moves >> _MOVES[ray, 0] & 1:
            ranges[ray] = 0
        elif is_centred:
            most = _in_sight_from_start(view, farthest, pixels, radius, ray)
            ranges[ray] = _open_along(local_map, known, window, start, ray, most)
        else:
            most = _open_along(local_map, known, window, start, ray, REACH)
            ranges[ray] = _in_sight_from_aside(view, farthest, to_start, radius, ray, most)
