"""Finding the pairs of drones that are near enough to constrain each other in one tick."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import BoxTree, item_at
from skeinway.core.jit import kernel

_DEEPEST_STACK = 256


class Pairs(NamedTuple):
    """Near pairs, and each drone's linked list of its own. Pair k has the ends 2k and 2k + 1."""

    ends: Ints
    """(2 * capacity,): the drone at each end."""
    planes: Floats
    """(capacity, 4): a unit normal n and a bound b. Stop points keep n . (first - second) >= b."""
    head: Ints
    """(drone,): the drone's first end, or -1."""
    following: Ints
    """(2 * capacity,): the same drone's next end, or -1."""
    stack: Ints


def pairs_for(drones: int, capacity: int) -> Pairs:
    ends, following = np.empty((2, 2 * capacity), np.int64)
    stack = np.empty((_DEEPEST_STACK, 2), np.int64)
    return Pairs(ends, np.empty((capacity, 4)), np.empty(drones, np.int64), following, stack)


@kernel
def _overlap(tree: BoxTree, a: int, b: int) -> bool:
    meets = True
    for axis in range(3):
        meets &= tree.lower[a, axis] <= tree.upper[b, axis]
        meets &= tree.lower[b, axis] <= tree.upper[a, axis]
    return meets


@kernel
def find_overlaps(tree: BoxTree, pairs: Pairs) -> int:
    """List every pair of items whose boxes overlap. The count may exceed what was stored."""
    leaves, stack, count = len(tree.items), pairs.stack, 0
    for parent in range(1, leaves):
        stack[0, 0], stack[0, 1] = 2 * parent, 2 * parent + 1
        depth = int(_overlap(tree, 2 * parent, 2 * parent + 1))
        while depth:
            depth -= 1
            a, b = stack[depth, 0], stack[depth, 1]
            if a < leaves:
                for child in range(4):
                    left, right = 2 * a + (child >> 1), 2 * b + (child & 1)
                    stack[depth, 0], stack[depth, 1] = left, right
                    depth += _overlap(tree, left, right)
                continue
            if count < len(pairs.planes):
                pairs.ends[2 * count], pairs.ends[2 * count + 1] = (
                    item_at(tree, a),
                    item_at(tree, b),
                )
            count += 1
    return count


@kernel
def link(pairs: Pairs, pair: int) -> None:
    """Add a pair to the lists of both its drones."""
    for end in (2 * pair, 2 * pair + 1):
        drone = pairs.ends[end]
        pairs.following[end], pairs.head[drone] = pairs.head[drone], end
