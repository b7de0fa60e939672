"""Poisson-disk thinning: choosing points that keep a minimum distance from many candidates.

It is dart throwing (Cook, 1986) over a hashed grid, with the candidates in order of preference.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, dot, row, sub
from skeinway.shapes.base import ROUNDING

Packing = TypeVar("Packing", Floats, Ints)

_NONE = -1
_TAKEN = -1.0
_BUCKETS = 1 << 16
_MOST_TRIALS = 24
_SPARE = 0.002
"""A packing with this share of points too many is near enough."""


def thin_points(candidates: Floats, distance: float) -> Ints:
    """Which candidates, (n, 3), stay if each in turn must be `distance` from all those kept."""
    kept, earlier = np.empty((2, len(candidates)), np.int64)
    latest = np.full(_BUCKETS, _NONE)
    candidates = np.ascontiguousarray(candidates, np.float64)
    count = _thin(candidates, float(distance) * (1 - ROUNDING), kept, latest, earlier)
    return np.asarray(kept[:count])


def evenly(total: int, count: int) -> Ints:
    """`count` of the numbers below `total`, at even steps."""
    return np.asarray((2 * np.arange(count) + 1) * total // (2 * count), np.int64)


def sweep_order(points: Floats) -> Ints:
    """An order in which thinning packs tightly, since each point settles against earlier ones."""
    return np.argsort(points @ (0.1, -1.0, 0.01), kind="stable")


def farthest_points(points: Floats, count: int) -> Ints:
    """Which `count` of the points to keep so that they, and the gaps of the rest, lie evenly."""
    fewer = min(count, len(points) - count)
    gaps = np.full(len(points), np.inf)
    # On a lattice many points tie, and in their own order one side would win every tie.
    order = np.random.default_rng(0).permutation(len(points))
    _take_farthest(points[order], fewer, gaps)
    return np.sort(order[(gaps == _TAKEN) == (fewer == count)])


def widest_packing(
    pack: Callable[[float], Packing], count: int, distance: float, least: float
) -> Packing:
    """What `pack` gives at the widest distance that makes `count` or more; `distance` is a guess.

    There are fewer if even the `least` distance gives fewer.
    """
    enough: tuple[float, Packing] | None = None
    too_wide: tuple[float, int] | None = None
    for _ in range(_MOST_TRIALS):
        distance = max(distance, least)
        points = pack(distance)
        if len(points) >= count:
            enough = distance, points
        else:
            too_wide = distance, len(points)
        if 0 <= len(points) - count <= _SPARE * count or (not enough and distance == least):
            break
        if enough and too_wide:
            if too_wide[0] < enough[0] * (1 + _SPARE / 4):
                break
            share = math.log(len(enough[1]) / count) / math.log(len(enough[1]) / too_wide[1])
            distance = enough[0] * (too_wide[0] / enough[0]) ** min(max(share, 0.2), 0.8)
        else:
            distance *= (len(points) / count) ** 0.7 * (1.02 if enough else 0.98)
    return enough[1] if enough else points


@kernel
def _take_farthest(points: Floats, count: int, gaps: Floats) -> None:
    """Mark points as taken in `gaps`, each time the one that is farthest from all taken so far."""
    farthest = len(points) - 1
    for _ in range(count):
        point, widest = row(points, farthest), _TAKEN
        gaps[farthest] = _TAKEN
        for index in range(len(points)):
            gaps[index] = min(gaps[index], _squared_distance(point, row(points, index)))
            if gaps[index] > widest:
                farthest, widest = index, gaps[index]


@kernel
def _bucket(x: int, y: int, z: int) -> int:
    return (x * 73856093 + y * 19349663 + z * 83492791) % _BUCKETS


@kernel
def _cell(value: float, distance: float) -> int:
    """Cells are twice the distance wide, so that all within it of a point lie in eight of them."""
    return math.floor(value / (2.0 * distance))


@kernel
def _squared_distance(a: Vec, b: Vec) -> float:
    return dot(sub(a, b), sub(a, b))


@kernel
def _blocker(points: Floats, point: Vec, distance: float, latest: Ints, earlier: Ints) -> int:
    """A kept point within the distance. Each bucket is a chain from `latest` through `earlier`."""
    x, y, z = point
    left, low, back = (
        _cell(x - distance, distance),
        _cell(y - distance, distance),
        _cell(z - distance, distance),
    )
    for corner in range(8):
        other: int = latest[_bucket(left + corner % 2, low + corner // 2 % 2, back + corner // 4)]
        while other != _NONE:
            if _squared_distance(point, row(points, other)) < distance * distance:
                return other
            other = earlier[other]
    return _NONE


@kernel
def _thin(points: Floats, distance: float, kept: Ints, latest: Ints, earlier: Ints) -> int:
    count, blocker = 0, _NONE
    for index in range(len(points)):
        point = row(points, index)
        if (
            blocker != _NONE
            and _squared_distance(point, row(points, blocker)) < distance * distance
        ):
            continue
        blocker = _blocker(points, point, distance, latest, earlier)
        if blocker == _NONE:
            bucket = _bucket(
                _cell(point[0], distance), _cell(point[1], distance), _cell(point[2], distance)
            )
            earlier[index], latest[bucket] = latest[bucket], index
            kept[count] = index
            count += 1
    return count
