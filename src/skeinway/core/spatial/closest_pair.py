"""The closest pair of a set of points."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import BVH, END, START, build_tree, item_at, next_leaf
from skeinway.core.vectors import distance, row


def closest_pair(points: Floats) -> tuple[float, int, int]:
    """The least distance between two of the points, (n, 3), and which two. Infinite for one."""
    if len(points) < 2:
        return math.inf, 0, 0
    return _closest_pair(build_tree(points, points), np.ascontiguousarray(points))


@kernel
def _closest_pair(tree: BVH, points: Floats) -> tuple[float, int, int]:
    least, first, second = distance(row(points, START), row(points, START + 1)), 0, 1
    for index in range(len(points)):
        point = row(points, index)
        leaf = next_leaf(tree, START, point, point, least)
        while leaf != END and least > 0.0:
            other = item_at(tree, leaf)
            if other > index and distance(point, row(points, other)) < least:
                least, first, second = distance(point, row(points, other)), index, other
            leaf = next_leaf(tree, leaf, point, point, least)
    return least, first, second
