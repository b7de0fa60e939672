"""A spatial hash of points that come and go, to find those near a segment.

Distances are those between drones: heights count divided by the downwash.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import (
    Vec,
    along,
    distance,
    dot,
    highest,
    lowest,
    nearest_on_segment,
    row,
    set_row,
    sub,
)
from skeinway.fleet.roadmap.graph import NONE
from skeinway.world.free_space import Space, sees

_ROUNDING = 1e-9


class Rules(NamedTuple):
    """What a path must keep: the space's clearance, and a separation from drones at rest."""

    space: Space
    separation: float
    downwash: float

    def padded(self, metres: float) -> "Rules":
        """The rules for paths that drones may leave by so much."""
        space = self.space._replace(clearance=self.space.clearance + metres)
        return Rules(space, self.separation + 2 * metres, self.downwash)

    def squash(self, points: Floats) -> Floats:
        """Points, (n, 3), in the coordinates in which the separation is a sphere."""
        return np.column_stack([points[:, :2], points[:, 2] / self.downwash])


class Occupancy(NamedTuple):
    """Each bucket is a doubly linked list of items, from the one placed last."""

    cell: float
    downwash: float
    points: Floats
    """(item, 3), squashed."""
    keys: Ints
    """(item,): its cell, or NONE if it is absent."""
    heads: Ints
    after: Ints
    before: Ints
    found: Ints
    """What the last search found."""


def empty_occupancy(items: int, cell: float, downwash: float) -> Occupancy:
    keys, heads = np.full(items, NONE), np.full(2 << items.bit_length(), NONE)
    after, before, found = np.empty((3, items), np.int64)
    return Occupancy(cell, downwash, np.empty((items, 3)), keys, heads, after, before, found)


def occupancy_of(points: Floats, cell: float, downwash: float) -> Occupancy:
    """With item i at point i. Each bucket lists its items in rising order."""
    occupancy = empty_occupancy(len(points), cell, downwash)
    _place_all(occupancy, np.ascontiguousarray(points))
    return occupancy


@kernel
def _place_all(occupancy: Occupancy, points: Floats) -> None:
    for item in range(len(points) - 1, -1, -1):
        put(occupancy, item, row(points, item))


@rare_kernel
def is_clear(space: Space, a: Vec, b: Vec) -> bool:
    """`sees`, compiled once for all the kernels of this package."""
    return sees(space, a, b)


@kernel
def squashed(point: Vec, downwash: float) -> Vec:
    return point[0], point[1], point[2] / downwash


@kernel
def segment_gap(a: Vec, b: Vec, c: Vec, d: Vec) -> float:
    """The least distance between the segments a-b and c-d (Ericson 2005, section 5.1.9)."""
    one, other, offset = sub(b, a), sub(d, c), sub(a, c)
    skew = dot(one, one) * dot(other, other) - dot(one, other) ** 2
    share = dot(one, other) * dot(other, offset) - dot(one, offset) * dot(other, other)
    near = along(a, one, min(max(share / skew, 0.0), 1.0) if skew > 0.0 else 0.0)
    far = nearest_on_segment(near, c, d)
    return distance(far, nearest_on_segment(far, a, b))


@kernel
def _cell(occupancy: Occupancy, point: Vec, shift: float) -> tuple[int, int, int]:
    x, y, z = point[0] + shift, point[1] + shift, point[2] + shift
    size = occupancy.cell
    return math.floor(x / size), math.floor(y / size), math.floor(z / size)


@kernel
def _key(x: int, y: int, z: int) -> int:
    """Twenty bits of each coordinate."""
    return (x & 0xFFFFF) << 40 | (y & 0xFFFFF) << 20 | z & 0xFFFFF


@kernel
def _bucket(occupancy: Occupancy, key: int) -> int:
    return ((key >> 40) * 73856093 + (key >> 20) * 19349663 + key) & len(occupancy.heads) - 1


@kernel
def remove(occupancy: Occupancy, item: int) -> None:
    if occupancy.keys[item] == NONE:
        return
    before, after = occupancy.before[item], occupancy.after[item]
    if before == NONE:
        occupancy.heads[_bucket(occupancy, occupancy.keys[item])] = after
    else:
        occupancy.after[before] = after
    if after != NONE:
        occupancy.before[after] = before
    occupancy.keys[item] = NONE


@kernel
def put(occupancy: Occupancy, item: int, point: Vec) -> None:
    """Place an item, or move it."""
    remove(occupancy, item)
    point = squashed(point, occupancy.downwash)
    set_row(occupancy.points, item, point)
    x, y, z = _cell(occupancy, point, 0.0)
    occupancy.keys[item] = _key(x, y, z)
    bucket = _bucket(occupancy, occupancy.keys[item])
    head = occupancy.heads[bucket]
    occupancy.before[item], occupancy.after[item], occupancy.heads[bucket] = NONE, head, item
    if head != NONE:
        occupancy.before[head] = item


@kernel
def _note(occupancy: Occupancy, count: int, item: int, a: Vec, b: Vec, reach: float) -> int:
    point = row(occupancy.points, item)
    if distance(point, nearest_on_segment(point, a, b)) >= reach - _ROUNDING:
        return count
    occupancy.found[count] = item
    return count + 1


@rare_kernel
def find_below(occupancy: Occupancy, a: Vec, b: Vec, reach: float, below: int) -> int:
    """As `find`, for the items below a number. The buckets must be in rising order."""
    a, b = squashed(a, occupancy.downwash), squashed(b, occupancy.downwash)
    low, high = _cell(occupancy, lowest(a, b), -reach), _cell(occupancy, highest(a, b), reach)
    count = 0
    if (high[0] - low[0] + 1) * (high[1] - low[1] + 1) * (high[2] - low[2] + 1) > below:
        for item in range(below):
            if occupancy.keys[item] != NONE:
                count = _note(occupancy, count, item, a, b, reach)
        return count
    for x in range(low[0], high[0] + 1):
        for y in range(low[1], high[1] + 1):
            for z in range(low[2], high[2] + 1):
                key = _key(x, y, z)
                item = occupancy.heads[_bucket(occupancy, key)]
                while NONE < item < below:
                    if occupancy.keys[item] == key:
                        count = _note(occupancy, count, item, a, b, reach)
                    item = occupancy.after[item]
    return count


@kernel
def find(occupancy: Occupancy, a: Vec, b: Vec, reach: float) -> int:
    """Put the items within `reach` of the segment a-b in `found`, and return their number."""
    return find_below(occupancy, a, b, reach, len(occupancy.keys))


@kernel
def intruder(occupancy: Occupancy, a: Vec, b: Vec, reach: float, own: tuple[int, int]) -> int:
    """An item within `reach` of the segment a-b that is not one of its `own` two, or NONE."""
    for item in occupancy.found[: find(occupancy, a, b, reach)]:
        if item != own[0] and item != own[1]:
            return int(item)
    return NONE


@kernel
def is_vacant(occupancy: Occupancy, a: Vec, b: Vec, reach: float, own: int) -> bool:
    """Whether no item but one is within `reach` of the segment a-b."""
    return intruder(occupancy, a, b, reach, (own, own)) == NONE
