"""A tree of bounding boxes: the spatial index for obstacles, and for drones among themselves.

The tree is complete and stored as a heap: node 1 is the root, and node n has the children 2n and
2n + 1. Each leaf holds one item, or nothing. A walk therefore needs no stack:

    leaf = next_leaf(tree, START, a, b, reach)
    while leaf != END:
        item = item_at(tree, leaf)
        ...
        leaf = next_leaf(tree, leaf, a, b, reach)
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int
from skeinway.core.vectors import ZERO, Vec, dot, highest, lowest, row, set_row, sub

START = END = plain_int(0)


class BVH(NamedTuple):
    lower: Floats
    """(node, 3). An empty node has its lower corner above its upper one."""
    upper: Floats
    items: Ints
    """(leaf,): the item in each leaf, or -1."""


def build_tree(lower: Floats, upper: Floats) -> BVH:
    """Index boxes given by their corners, (item, 3), halving each node along its widest axis."""
    count = len(lower)
    leaves = 1 << max(count - 1, 0).bit_length()
    items = np.full(leaves, -1, np.int64)
    items[:count] = np.arange(count)
    # Boxes may be infinitely tall, so their floors stand for their heights.
    centres = np.column_stack([(lower[:, :2] + upper[:, :2]) / 2, lower[:, 2]])
    _arrange(np.ascontiguousarray(centres), items)
    tree = BVH(np.full((2 * leaves, 3), np.inf), np.full((2 * leaves, 3), -np.inf), items)
    refit(tree, np.ascontiguousarray(lower), np.ascontiguousarray(upper))
    return tree


@kernel
def _widest_axis(centres: Floats, first: int, after: int) -> int:
    low = high = row(centres, first)
    for index in range(first + 1, after):
        low, high = lowest(low, row(centres, index)), highest(high, row(centres, index))
    x, y, z = sub(high, low)
    return 0 if x >= max(y, z) else 1 if y >= z else 2


@kernel
def _select(centres: Floats, items: Ints, first: int, last: int, middle: int, axis: int) -> None:
    """Reorder some rows so that none before `middle` is further along an axis than any after."""
    while first < last:
        pivot, left, right = centres[middle, axis], first, last
        while left <= right:
            while centres[left, axis] < pivot:
                left += 1
            while centres[right, axis] > pivot:
                right -= 1
            if left <= right:
                one, other = row(centres, left), row(centres, right)
                set_row(centres, left, other)
                set_row(centres, right, one)
                items[left], items[right] = items[right], items[left]
                left, right = left + 1, right - 1
        first, last = left if right < middle else first, right if middle < left else last


@kernel
def _arrange(centres: Floats, items: Ints) -> None:
    """Put the items, and their centres with them, in the order of the leaves."""
    width = len(items)
    while width > 2:
        for first in range(0, len(centres) - width // 2, width):
            after = min(first + width, len(centres))
            axis = _widest_axis(centres, first, after)
            _select(centres, items, first, after - 1, first + width // 2, axis)
        width //= 2


@kernel
def refit(tree: BVH, lower: Floats, upper: Floats) -> None:
    """Give the items new boxes. The tree stays right, and stays quick while they move little."""
    leaves = len(tree.items)
    for slot in range(leaves):
        if tree.items[slot] >= 0:
            set_row(tree.lower, leaves + slot, row(lower, tree.items[slot]))
            set_row(tree.upper, leaves + slot, row(upper, tree.items[slot]))
    for node in range(leaves - 1, 0, -1):
        left, right = 2 * node, 2 * node + 1
        set_row(tree.lower, node, lowest(row(tree.lower, left), row(tree.lower, right)))
        set_row(tree.upper, node, highest(row(tree.upper, left), row(tree.upper, right)))


@kernel
def item_at(tree: BVH, leaf: int) -> int:
    item: int = tree.items[leaf - len(tree.items)]
    return item


@kernel
def _node_after(node: int) -> int:
    """The first node past the subtree of `node`."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@kernel
def _segment_meets(tree: BVH, node: int, start: Vec, slowness: Vec, reach: float) -> bool:
    """Whether start + t / slowness, for some t in [0, 1], lies in a node grown by `reach`."""
    enter, leave = 0.0, 1.0
    for axis in range(3):
        low = (tree.lower[node, axis] - reach - start[axis]) * slowness[axis]
        high = (tree.upper[node, axis] + reach - start[axis]) * slowness[axis]
        forward = slowness[axis] > 0.0
        enter = max(enter, low if forward else high)
        leave = min(leave, high if forward else low)
    return enter <= leave


@kernel
def _inverse(value: float) -> float:
    return 1.0 / value if abs(value) > 1e-100 else 1e100


@kernel
def next_leaf(tree: BVH, after: int, a: Vec, b: Vec, reach: float) -> int:
    """The next leaf whose box, grown by `reach` along each axis, meets the segment a-b.

    `reach` must be finite, and may shrink during a walk.
    """
    span = sub(b, a)
    slowness = _inverse(span[0]), _inverse(span[1]), _inverse(span[2])
    node = _node_after(after) if after else 1
    while node:
        if not _segment_meets(tree, node, a, slowness, reach + 1e-9):
            node = _node_after(node)
        elif node < len(tree.items):
            node *= 2
        else:
            break
    return node


@kernel
def next_overlap(tree: BVH, after: int, lower: Vec, upper: Vec) -> int:
    """The next leaf whose box meets a finite box."""
    node = _node_after(after) if after else 1
    while node:
        meets = True
        for axis in range(3):
            meets &= (tree.lower[node, axis] <= upper[axis]) & (
                tree.upper[node, axis] >= lower[axis]
            )
        if not meets:
            node = _node_after(node)
        elif node < len(tree.items):
            node *= 2
        else:
            break
    return node


@kernel
def _squared_gap(tree: BVH, node: int, point: Vec) -> float:
    """From a point to a node's box. It is infinite for an empty node."""
    beyond = highest(sub(row(tree.lower, node), point), sub(point, row(tree.upper, node)))
    gaps = highest(beyond, ZERO)
    return dot(gaps, gaps)


@kernel
def next_nearest(tree: BVH, after: int, pending: int, point: Vec, reach: float) -> tuple[int, int]:
    """The next leaf whose box is within `reach` of a point, in a walk that takes the nearer child.

    So a reach that shrinks to each item found soon ends the walk. `pending` has a bit for each
    level whose other child is yet to come: it starts as START, and is returned with the leaf.
    """
    node, is_done = max(after, 1), after != START
    while True:
        if is_done:
            if not pending:
                return END, pending
            while not pending & 1:
                node, pending = node >> 1, pending >> 1
            node, pending = node ^ 1, pending ^ 1
        is_done = not _squared_gap(tree, node, point) <= reach * reach
        if not is_done:
            if node >= len(tree.items):
                return node, pending
            right = _squared_gap(tree, 2 * node + 1, point) < _squared_gap(tree, 2 * node, point)
            node, pending = 2 * node + right, 2 * pending + 1
