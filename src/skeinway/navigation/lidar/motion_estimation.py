"""What moves, and how fast, from successive scans alone.

A return that lies where an earlier scan saw through has come there since. It and the returns that
adjoin it are taken for one body. The body's velocity is the one that best carries it back onto
what the earlier scans met. Nothing is followed from one estimate to the next, so no error lasts.
"""

import math
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Floats, Ints, Singles
from skeinway.core.jit import allocating_kernel, kernel, rare_kernel
from skeinway.core.motion import TICK
from skeinway.core.vectors import ZERO, Vec, along, distance, dot, lerp, norm, row, set_row, sub
from skeinway.navigation.lidar.range_image import RangeImage
from skeinway.navigation.lidar.scanner import Scanner

_AGES = 2, 4, 8, 14
"""Ticks: the earlier scans that one is compared with."""
_SIDE = 192
_NEIGHBOURS = 3
"""Rays round a direction. The nearest that answered stands for it."""
_SIDES = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
_BLUR = 0.015
"""Radians: about how far a direction is from its nearest ray."""
_LINK = 0.12
"""Returns adjoin within this share of their distance, and the noise. It is two pixels."""
_SAMPLES = 12
"""Of a body's new returns, and again of all its returns."""
_HIDDEN = 0.5
"""The misfit of a place that a scan could not see. One that it met has 0, and a free one 1."""
_PRIOR = 0.03
"""The misfit of the top speed itself. It settles what scans cannot, such as a wall's sliding."""
_CLEAR_GAIN = 0.06
"""The least fall in misfit that shows a body to move."""
_FEWEST = 4
"""New returns that a body's velocity must leave unexplained, for it to be taken as two."""
_GRID = 3
"""Velocities that are tried along an axis, between none and the top speed."""
_REFINEMENTS = 3


class Returns(NamedTuple):
    points: Floats
    """(n, 3)."""
    velocities: Floats
    """(n, 3): in m/s, and zero for what has not been seen to move."""


class Past(NamedTuple):
    """Some earlier scans."""

    readings: Singles
    """(scan, ray)."""
    origins: Floats
    """(scan, 3)."""
    ages: Floats
    """(scan,): in seconds."""
    rays: NDArray[np.int32]
    """(2, _SIDE, _SIDE, _NEIGHBOURS): the rays nearest to each direction, on an octahedron."""
    noise: float
    limit: float
    """Metres from which a reading is no return."""
    top_speed: float


class MotionEstimator:
    """The latest scans of a level scanner, one a tick. Obstacles move at up to `top_speed`."""

    def __init__(self, scanner: Scanner, top_speed: float) -> None:
        self._scanner, self._top_speed = scanner, top_speed
        self._scans: deque[tuple[Vec, Singles]] = deque(maxlen=_AGES[-1] + 1)

    def take(self, position: Vec, readings: Singles) -> None:
        self._scans.appendleft((position, readings))

    def returns(self, image: RangeImage, within: float) -> Returns:
        """The nearest return in each pixel of the latest scan, up to a distance."""
        scanner, position = self._scanner, self._scans[0][0]
        is_near = image.nearest < min(within, scanner.range)
        # The least of several readings is short by most of the noise.
        distances = image.nearest[is_near, None] / (1 - 0.7 * scanner.noise)
        points = position + distances * scanner.directions[image.nearest_ray[is_near]]
        ages = [age for age in _AGES if age < len(self._scans)]
        if not (ages and self._top_speed):
            return Returns(points, np.zeros_like(points))
        origins, readings = zip(*(self._scans[age] for age in ages), strict=True)
        scans = np.array(readings), np.array(origins), TICK * np.array(ages)
        past = Past(*scans, _nearest_rays(scanner), scanner.noise, scanner.range, self._top_speed)
        return Returns(points, _velocities(past, position, points))


@lru_cache(maxsize=4)
def _nearest_rays(scanner: Scanner) -> NDArray[np.int32]:
    from scipy.spatial import KDTree

    middles = (np.arange(_SIDE) + 0.5) * 2 / _SIDE - 1
    sign, x, y = np.meshgrid([1, -1], middles, middles, indexing="ij")
    ways = np.stack([x, y, sign * np.maximum(1 - abs(x) - abs(y), 0)], axis=-1)
    ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
    return np.asarray(KDTree(scanner.directions).query(ways, _NEIGHBOURS)[1], np.int32)


@kernel
def _reading(past: Past, scan: int, way: Vec) -> float:
    """In a direction. NaN if the rays round it were all dropped."""
    zoom = 0.499999 * _SIDE / max(abs(way[0]) + abs(way[1]) + abs(way[2]), 1e-12)
    across, along_y = int(_SIDE / 2 + zoom * way[0]), int(_SIDE / 2 + zoom * way[1])
    for neighbour in range(_NEIGHBOURS):
        reading = past.readings[scan, past.rays[int(way[2] < 0), across, along_y, neighbour]]
        if reading > 0:
            return float(np.float64(reading))
    return math.nan


@kernel
def _leeway(past: Past, away: float) -> float:
    """How far along its ray a reading may be from a place on the surface that it met."""
    return (1.5 * past.noise + _BLUR) * away + 0.5 * past.top_speed * TICK


@kernel
def _saw_through(past: Past, scan: int, point: Vec) -> bool:
    """Whether the rays on every side of a point passed it. One ray may just miss an edge."""
    way = sub(point, row(past.origins, scan))
    beyond = (1 + past.noise + _BLUR) * norm(way)
    for side in range(len(_SIDES)):
        aside = along(way, row(_SIDES, side), 2 * _BLUR * norm(way))
        if not _reading(past, scan, aside) > beyond:
            return False
    return beyond < past.limit


@kernel
def _is_new(past: Past, position: Vec, point: Vec) -> bool:
    """Whether an earlier scan saw through a return, and the farthest that it may truly be."""
    farthest = lerp(position, point, 1 + 1.5 * past.noise + _BLUR)
    for scan in range(len(past.ages)):
        if _saw_through(past, scan, point) and _saw_through(past, scan, farthest):
            return True
    return False


@kernel
def _misfit(past: Past, point: Vec, velocity: Vec) -> float:
    """From 0 to 1: how ill the earlier scans bear out that a point has had a velocity."""
    total = 0.0
    for scan in range(len(past.ages)):
        way = sub(along(point, velocity, -past.ages[scan]), row(past.origins, scan))
        away = norm(way)
        error = (_reading(past, scan, way) - away) / _leeway(past, away)
        total += _HIDDEN if math.isnan(error) else min(error**2 / 2, 1.0 if error > 0 else _HIDDEN)
    return total / len(past.ages)


@rare_kernel
def _body_misfit(past: Past, samples: Floats, velocity: Vec, enough: float) -> float:
    """The mean for some points, or else anything from `enough` up."""
    total = _PRIOR * dot(velocity, velocity) / past.top_speed**2
    for index in range(len(samples)):
        if total >= enough:
            break
        total += _misfit(past, row(samples, index), velocity) / len(samples)
    return total


@kernel
def _gain(past: Past, samples: Floats, velocity: Vec) -> float:
    """How much better a velocity fits some points than standing does."""
    standing = _body_misfit(past, samples, ZERO, math.inf)
    return standing - _body_misfit(past, samples, velocity, math.inf)


@kernel
def _best_velocity(past: Past, samples: Floats) -> Vec:
    """The best of a coarse grid, and then of ever finer ones round it."""
    best, least = ZERO, _body_misfit(past, samples, ZERO, math.inf)
    spacing, count = past.top_speed / _GRID, _GRID
    for _ in range(1 + _REFINEMENTS):
        middle = best
        for x in range(-count, count + 1):
            for y in range(-count, count + 1):
                for z in range(-count, count + 1):
                    velocity = along(middle, (float(x), float(y), float(z)), spacing)
                    if norm(velocity) <= 1.1 * past.top_speed:
                        misfit = _body_misfit(past, samples, velocity, least)
                        if misfit < least:
                            best, least = velocity, misfit
        spacing, count = spacing / 2, 1
    return best


@kernel
def _gather(points: Floats, links: Floats, seed: int, is_taken: Flags, body: Ints) -> int:
    """Fill `body` with the returns that adjoining ones tie to a seed, and count them."""
    body[0], is_taken[seed], count, done = seed, True, 1, 0
    while done < count:
        point, link = row(points, body[done]), links[body[done]]
        for other in range(len(points)):
            apart = sub(row(points, other), point)
            if not is_taken[other] and dot(apart, apart) <= link * link:
                body[count], is_taken[other] = other, True
                count += 1
        done += 1
    return count


@allocating_kernel
def _spread(indices: Ints) -> Ints:
    return indices[:: -(-len(indices) // _SAMPLES)]


@allocating_kernel
def _explain(past: Past, points: Floats, is_new: Flags, body: Ints, velocities: Floats) -> Ints:
    """Give a body's returns its velocity, where that fits best. Returns those still unexplained."""
    samples = points[np.concatenate((_spread(body[is_new[body]]), _spread(body)))]
    velocity = _best_velocity(past, samples)
    if _gain(past, samples, velocity) < _CLEAR_GAIN:
        return body[:0]
    # A body may adjoin something that stands, or be a small part of it.
    is_whole = _gain(past, points[_spread(body)], velocity) > _CLEAR_GAIN / 2
    misfits = np.empty(len(body))
    for number, index in enumerate(body):
        point, so_far = row(points, index), row(velocities, index)
        misfits[number] = _misfit(past, point, velocity)
        needed = 0.0 if so_far != ZERO else -1.0 if is_new[index] else _HIDDEN * (0.5 - is_whole)
        if _misfit(past, point, so_far) - misfits[number] > needed:
            set_row(velocities, index, velocity)
    unexplained: Ints = body[misfits > 0.8 * _HIDDEN]
    return unexplained


@allocating_kernel
def _velocities(past: Past, position: Vec, points: Floats) -> Floats:
    count = len(points)
    velocities, links = np.zeros((count, 3)), np.empty(count)
    is_new, is_taken = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for index in range(count):
        is_new[index] = _is_new(past, position, row(points, index))
        links[index] = (_LINK + past.noise) * distance(row(points, index), position)
    room = np.empty(count, np.int64)
    for seed in np.flatnonzero(is_new):
        if is_taken[seed]:
            continue
        body = room[: _gather(points, links, int(seed), is_taken, room)]
        rest = _explain(past, points, is_new, body, velocities)
        if is_new[rest].sum() >= _FEWEST:
            _explain(past, points, is_new, rest, velocities)
    return velocities
