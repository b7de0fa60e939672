"""Layers that keep the drones of close pads apart: as few as may be, and as close together."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import build_tree, overlaps

_NONE = -1
_ON_LATTICE = 1e-3
"""Metres from a point of a lattice within which a pad counts as on it."""
_MOST_LATTICE_LAYERS = 200
_ORDERS_TRIED = 12


class ClosePairs(NamedTuple):
    """Each pair of points once."""

    first: Ints
    second: Ints
    distances: Floats

    @classmethod
    def of(cls, points: Floats, apart: float) -> "ClosePairs":
        """Those of some points, (n, 3), that are less than `apart`."""
        first, second = overlaps(build_tree(points, points + apart)).astype(np.int64).T
        distances = np.linalg.norm(points[first] - points[second], axis=1)
        return cls._make(each[distances < apart] for each in (first, second, distances))


def layers(points: Floats, apart: float) -> Ints:
    """A layer from 0 for each point, (n, 3), such that points of one layer are `apart` or more.

    It is the better of two graph colourings. One repeats a pattern over the points that lie on a
    lattice, and the other is free.
    """
    first, second, _ = ClosePairs.of(points, apart)
    free = np.full(len(points), _NONE)
    if not len(first):
        return np.zeros_like(free)
    patterned = _lattice_layers(points[:, :2], apart)
    patterned[first[patterned[first] == patterned[second]]] = _NONE
    ends = np.concatenate([first, second])
    neighbours = np.concatenate([second, first])[np.argsort(ends, kind="stable")]
    degrees = np.bincount(ends, minlength=len(points))
    starts = np.cumulative_sum(degrees, include_initial=True)
    for chosen in patterned, free:
        seen = np.zeros((len(points), max(degrees.max(), chosen.max()) + 1), np.bool_)
        _colour_by_saturation(starts, neighbours, chosen, seen, degrees.copy())
    numbered = (np.unique(chosen, return_inverse=True)[1] for chosen in (patterned, free))
    return min(numbered, key=np.max)


def _lattice_layers(points: Floats, apart: float) -> Ints:
    """For points, (n, 2), the cosets of the densest sublattice whose own points are `apart`.

    The lattice is that of the most central point and its neighbours. Points off it get no layer.
    """
    offsets = points - points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
    nearest = offsets[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")[1:]]
    areas = np.abs(nearest @ (nearest[0, 1], -nearest[0, 0]))
    is_aside = areas > nearest[0] @ nearest[0] / 2
    fewest = math.sqrt(3) / 2 * apart**2 / areas[is_aside][0] if is_aside.any() else math.inf
    if fewest > _MOST_LATTICE_LAYERS:
        return np.full(len(points), _NONE)
    basis = np.array([nearest[0], nearest[is_aside][0]])
    cells = np.rint(offsets @ np.linalg.inv(basis)).astype(np.int64)
    is_on = np.linalg.norm(cells @ basis - offsets, axis=1) <= _ON_LATTICE
    return np.where(is_on, _cosets(cells, _densest_sublattice(basis, apart, fewest)), _NONE)


def _cosets(cells: Ints, sublattice: tuple[int, int, int]) -> Ints:
    """The coset of each cell, (n, 2), in the sublattice with the basis (a, 0), (b, d)."""
    a, b, d = sublattice
    rows, within = np.divmod(cells[:, 1], d)
    cosets: Ints = within * a + (cells[:, 0] - b * rows) % a
    return cosets


def _densest_sublattice(basis: Floats, apart: float, fewest: float) -> tuple[int, int, int]:
    """In Hermite normal form. Of those with the fewest cosets, its points are farthest apart."""
    spans = np.ceil(1.5 * apart * np.linalg.norm(np.linalg.inv(basis), axis=0)).astype(np.int64)
    cells = np.mgrid[-spans[0] : spans[0] + 1, : spans[1] + 1].reshape(2, -1).T
    cells = cells[cells.any(axis=1)]
    lengths = np.linalg.norm(cells @ basis, axis=1)

    def shortest(sublattice: tuple[int, int, int]) -> float:
        return float(lengths[_cosets(cells, sublattice) == 0].min(initial=math.inf))

    def widest(count: int) -> tuple[int, int, int]:
        divisors = (a for a in range(1, count + 1) if count % a == 0)
        return max(((a, b, count // a) for a in divisors for b in range(a)), key=shortest)

    candidates = map(widest, itertools.count(max(math.floor(fewest), 1)))
    return next(each for each in candidates if shortest(each) >= apart)


@kernel
def _colour_by_saturation(
    starts: Ints, neighbours: Ints, chosen: Ints, seen: Flags, urgencies: Ints
) -> None:
    """Finish a colouring by Brélaz's DSATUR (Communications of the ACM 22, 1979).

    The point whose neighbours have the most layers goes next, and takes the lowest that they lack.
    `seen`, (point, layer), starts empty, and `urgencies` as the count of each point's neighbours.
    """
    for point in range(len(chosen)):
        if chosen[point] != _NONE:
            _announce(starts, neighbours, chosen, seen, urgencies, point)
    point = int(urgencies.argmax())
    while chosen[point] == _NONE:
        chosen[point] = seen[point].argmin()
        _announce(starts, neighbours, chosen, seen, urgencies, point)
        point = int(urgencies.argmax())


@kernel
def _announce(
    starts: Ints, neighbours: Ints, chosen: Ints, seen: Flags, urgencies: Ints, point: int
) -> None:
    urgencies[point] = -1
    for other in neighbours[starts[point] : starts[point + 1]]:
        if chosen[other] == _NONE and not seen[other, chosen[point]]:
            seen[other, chosen[point]] = True
            urgencies[other] += len(chosen)


def stack(points: Floats, layer: Ints, apart: float) -> Floats:
    """A height from 0 for each of some level points, (n, 3), that puts other layers `apart`.

    Layers whose points are far aside need little height between them, so the order matters.
    """
    first, second, distances = ClosePairs.of(points, apart)
    gaps = np.zeros((layer.max() + 1,) * 2)
    np.maximum.at(gaps, (layer[first], layer[second]), np.sqrt(apart**2 - distances**2))
    gaps = np.maximum(gaps, gaps.T)
    stacks = (_stack_from(gaps, lowest) for lowest in range(min(len(gaps), _ORDERS_TRIED)))
    heights: Floats = min(stacks, key=np.max)[layer]
    return heights


def _stack_from(gaps: Floats, lowest: int) -> Floats:
    """The height of each layer, where the next is always the one that can lie lowest."""
    heights, floors, layer = np.zeros(len(gaps)), np.zeros(len(gaps)), lowest
    for _ in gaps:
        heights[layer], floors[layer] = floors[layer], math.inf
        floors = np.maximum(floors, heights[layer] + gaps[layer])
        layer = int(floors.argmin())
    return heights


def least_stack(points: Floats, apart: float) -> float:
    """A height that any layers of some level points need, from the most in one small square."""
    _, counts = np.unique(np.floor(2 * points / apart), axis=0, return_counts=True)
    return float(counts.max() - 1) * apart / math.sqrt(2)
