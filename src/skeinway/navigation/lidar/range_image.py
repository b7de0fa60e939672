"""One scan, sorted for its readers: a coarse depth image for the map, and the near returns.

The image has a pixel for each square of a cube round the drone. Distances are in metres.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints, Singles
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec
from skeinway.navigation.lidar.scanner import Scanner

_SIDE = 24
PIXELS = 6 * _SIDE * _SIDE

_RAY_BITS = 24
_INFINITY = 0x7F800000
"""Its bits."""
_NO_ANSWER = _INFINITY << _RAY_BITS
_TO_TOP = 2**31 - 1 - _INFINITY
_STRIDE = 4
"""Rays that follow one another often share a pixel, and each would wait for the last."""


class Rays(NamedTuple):
    """A scanner's rays in the world's axes."""

    directions: Singles
    """(ray, 3)."""
    pixels: NDArray[np.uint16]
    """(ray,)."""


class RangeImage(NamedTuple):
    """Arrays that each scan fills anew."""

    nearest: Singles
    """(pixel,): the least reading, at most the scanner's range; infinite if no ray answered."""
    nearest_ray: NDArray[np.int32]
    """(pixel,)."""
    farthest: Singles
    """(pixel,): the greatest reading; 0 if no ray answered."""
    near: Singles
    """(4, ray): x, y and z of each near return from the drone, and its distance. Each lies at the
    least distance that its reading allows."""
    counts: Ints
    """(1,): how many of those there are."""
    chosen: NDArray[np.uint32]
    """(ray + 1,): room for a list of rays."""
    keys: Ints
    """(pixel,): room for each pixel's least reading and its ray, as one number."""


def empty_image(rays: int) -> RangeImage:
    return RangeImage(
        np.empty(PIXELS, np.float32),
        np.zeros(PIXELS, np.int32),
        np.empty(PIXELS, np.float32),
        np.empty((4, rays), np.float32),
        np.zeros(1, np.int64),
        np.empty(rays + 1, np.uint32),
        np.empty(PIXELS, np.int64),
    )


@kernel
def pixel_of(direction: Vec) -> int:
    x, y, z = direction
    if abs(x) >= max(abs(y), abs(z)):
        face, depth, u, v = 0, x, y, z
    elif abs(y) >= abs(z):
        face, depth, u, v = 2, y, x, z
    else:
        face, depth, u, v = 4, z, x, y
    zoom = 0.499999 * _SIDE / max(abs(depth), 1e-12)
    across, up = int(_SIDE / 2 + zoom * u), int(_SIDE / 2 + zoom * v)
    return ((face + (depth < 0)) * _SIDE + across) * _SIDE + up


@kernel
def direction_of(rays: Rays, ray: int) -> Vec:
    x, y, z = rays.directions[ray, 0], rays.directions[ray, 1], rays.directions[ray, 2]
    return np.float64(x), np.float64(y), np.float64(z)


@kernel
def _fill_pixels(rays: Rays) -> None:
    for ray in range(len(rays.pixels)):
        rays.pixels[ray] = pixel_of(direction_of(rays, ray))


def rays_along(directions: Floats) -> Rays:
    rays = Rays(np.ascontiguousarray(directions, np.float32), np.empty(len(directions), np.uint16))
    _fill_pixels(rays)
    return rays


@lru_cache(maxsize=4)
def level_rays(scanner: Scanner) -> Rays:
    """The rays of a scanner whose axes are the world's."""
    return rays_along(scanner.directions)


@kernel
def _pool(rays: Rays, readings: Singles, least: Ints, greatest: NDArray[np.int32]) -> None:
    """Positive numbers are in the order of their bits, which compare without a branch.

    The bits are shifted, and wrap round, so that a dropped ray is neither least nor greatest.
    """
    bits = readings.view(np.uint32)
    for index in range(PIXELS):
        least[index], greatest[index] = _NO_ANSWER, _TO_TOP
    for first in range(_STRIDE):
        for ray in range(first, len(bits), _STRIDE):
            pixel, reading = rays.pixels[np.uint64(ray)], bits[np.uint64(ray)]
            least[pixel] = min(least[pixel], np.int64(np.uint32(reading - 1)) << _RAY_BITS | ray)
            greatest[pixel] = max(greatest[pixel], np.int32(reading + _TO_TOP))


@kernel
def _fill_image(rays: Rays, readings: Singles, limit: float, image: RangeImage) -> None:
    nearest, farthest = image.nearest.view(np.int32), image.farthest.view(np.int32)
    keys = image.keys
    _pool(rays, readings, keys, farthest)
    most = np.float32(limit).view(np.int32)
    for pixel in range(PIXELS):
        farthest[pixel] -= _TO_TOP
        image.nearest_ray[pixel] = keys[pixel] & (1 << _RAY_BITS) - 1
        least = min(np.int32((keys[pixel] >> _RAY_BITS) + 1), most)
        nearest[pixel] = least if keys[pixel] < _NO_ANSWER else _INFINITY


@kernel
def _fill_near(
    rays: Rays, readings: Singles, noise: float, chosen: Ints, image: RangeImage
) -> None:
    count = 0
    for ray in chosen:
        least = readings[ray] * np.float32(1 / (1 + noise))
        for axis in range(3):
            image.near[axis, count] = least * rays.directions[ray, axis]
        image.near[3, count] = least
        count += readings[ray] > 0
    image.counts[0] = count


@kernel
def _is_whole(readings: Singles, stand_ins: NDArray[np.int32], image: RangeImage) -> bool:
    """Whether every ray answered, or has a stand-in that did."""
    count = 0
    for ray in range(len(readings)):
        image.chosen[np.uint64(count)] = ray
        count += not readings[ray] > 0
    for index in range(count):
        for other in stand_ins[image.chosen[index]]:
            if readings[other] > 0:
                break
        else:
            return False
    return True


def look(scanner: Scanner, rays: Rays, readings: Singles, reach: float, image: RangeImage) -> bool:
    """Fill `image`, with the returns within `reach` as near. True if no direction went unseen."""
    _fill_image(rays, readings, scanner.range, image)
    (near,) = (readings <= reach * (1 + scanner.noise)).nonzero()
    _fill_near(rays, readings, scanner.noise, near, image)
    return bool(readings.min() > 0) or _is_whole(readings, scanner.cover.stand_ins, image)
