"""The closest pair of a set of points."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import BVH, END, build_tree, item_at, next_overlap
from skeinway.core.vectors import add, horizontal_norm, norm, row, sub

_FAR = 1e300


def closest_pair(points: Floats) -> tuple[float, int, int]:
    """The least distance between two of the points, (n, 3), and which two. Infinite for one."""
    if len(points) < 2:
        return math.inf, 0, 0
    return closest_in_tree(build_tree(points, points), np.zeros(len(points), np.bool_), 0.0)


@kernel
def closest_in_tree(tree: BVH, is_low: Flags, apart: float) -> tuple[float, int, int]:
    """As `closest_pair`, for a tree whose boxes are points or empty. Of equals, it is the first.

    A pair does not count if either point `is_low` and the two are `apart` horizontally.
    """
    best = math.inf, -1, -1
    for own in range(len(tree.items), 2 * len(tree.items)):
        point, one, leaf = row(tree.lower, own), item_at(tree, own), own
        while point[0] < math.inf and best[0] > 0.0:  # Each looks only at the leaves after its own.
            least = min(best[0], _FAR) + 1e-9
            sideways = min(least, apart) if is_low[one] else least
            reach = sideways, sideways, least
            leaf = next_overlap(tree, leaf, sub(point, reach), add(point, reach))
            if leaf == END:
                break
            other, gap = item_at(tree, leaf), sub(point, row(tree.lower, leaf))
            if not (is_low[one] or is_low[other]) or horizontal_norm(gap) < apart - 1e-6:
                found = norm(gap), min(one, other), max(one, other)
                best = found if found < best else best
    return best
