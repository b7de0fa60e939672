"""Layers that keep close points apart, by greedy graph colouring."""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import BVH, END, START, build_tree, item_at, next_leaf
from skeinway.core.vectors import distance, row


def layers(points: Floats, apart: float) -> Ints:
    """A layer from 0 for each point, such that points of one layer are `apart` or more."""
    chosen, taken_for = np.full((2, len(points)), -1)
    _choose_layers(
        build_tree(points, points), np.ascontiguousarray(points), apart, chosen, taken_for
    )
    return np.asarray(chosen)


@kernel
def _choose_layers(tree: BVH, points: Floats, apart: float, chosen: Ints, taken_for: Ints) -> None:
    """Give each point in turn the lowest layer that no near point has."""
    for index in range(len(points)):
        point = row(points, index)
        leaf = next_leaf(tree, START, point, point, apart)
        while leaf != END:
            other = item_at(tree, leaf)
            if other < index and distance(point, row(points, other)) < apart:
                taken_for[chosen[other]] = index
            leaf = next_leaf(tree, leaf, point, point, apart)
        chosen[index] = 0
        while taken_for[chosen[index]] == index:
            chosen[index] += 1
