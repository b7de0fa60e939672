"""A tree of boxes in space and time. It is laid out and walked like the tree of `boxtree`."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec

TIME = 3
"""The axis of time, after x, y and z."""


class SpaceTimeBVH(NamedTuple):
    lower: Floats
    """(node, 4). An empty node has its lower corner above its upper one."""
    upper: Floats
    items: Ints
    """(leaf,): the item in each leaf, or -1."""


def build_time_tree(lower: Floats, upper: Floats, centres: Floats) -> SpaceTimeBVH:
    """Index boxes, (item, 4), by halving each node along the widest axis of its `centres`.

    Those are finite, and have their times scaled to metres.
    """
    count = len(lower)
    leaves = 1 << max(count - 1, 0).bit_length()
    places = np.full((4, leaves), np.nan, np.float32)  # NaN sorts last.
    places[:, :count], order = centres.T, np.arange(leaves)
    for level in range(leaves.bit_length() - 2):
        nodes = places.reshape(4, 1 << level, -1)
        widths = np.fmax.reduce(nodes, axis=2) - np.fmin.reduce(nodes, axis=2)
        keys = nodes[np.nan_to_num(widths).argmax(axis=0), np.arange(1 << level)]
        halved = np.argpartition(keys, keys.shape[1] // 2, axis=1)
        halved = (halved + np.arange(0, leaves, keys.shape[1])[:, None]).ravel()
        places, order = places.take(halved, axis=1), order[halved]
    items = np.where(order < count, order, -1)
    tree = SpaceTimeBVH(np.full((2 * leaves, 4), np.inf), np.full((2 * leaves, 4), -np.inf), items)
    for corners, given, outer in (tree.lower, lower, np.minimum), (tree.upper, upper, np.maximum):
        corners[leaves:][items >= 0] = given[items[items >= 0]]
        for level in reversed(range(leaves.bit_length() - 1)):
            children = corners[2 << level : 4 << level]
            corners[1 << level : 2 << level] = outer(children[::2], children[1::2])
    return tree


@kernel
def next_during(
    tree: SpaceTimeBVH, after: int, lower: Vec, upper: Vec, span: tuple[float, float], reach: float
) -> int:
    """The next leaf whose box comes within the finite `reach` of a box, during a span of time."""
    node, skips = (after, True) if after else (1, False)
    while True:
        if skips:
            while node & 1:
                node >>= 1
            if not node:
                return node
            node += 1
        squared = 0.0
        for axis in range(3):
            gap = max(tree.lower[node, axis] - upper[axis], lower[axis] - tree.upper[node, axis])
            squared += max(gap, 0.0) ** 2
        is_then = tree.lower[node, TIME] <= span[1] and tree.upper[node, TIME] >= span[0]
        skips = not (is_then and squared <= reach * reach)
        if not skips:
            if node >= len(tree.items):
                return node
            node *= 2
