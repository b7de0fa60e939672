"""A bounding volume hierarchy of axis-aligned boxes (Ericson 2005, chapter 6).

It is the index for obstacles, for moving obstacles in space and time, and for drones.

The tree is complete and stored as a heap: node 1 is the root, and node n has the children 2n and
2n + 1. Each leaf holds one item, or nothing. A walk therefore needs no stack:

    leaf = next_leaf(tree, START, a, b, reach)
    while leaf != END:
        item = item_at(tree, leaf)
        ...
        leaf = next_leaf(tree, leaf, a, b, reach)
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import box_gaps
from skeinway.core.jit import kernel, plain_int
from skeinway.core.vectors import Vec, add, dot, highest, lowest, row, sub

START = END = plain_int(0)
TIME = 3
"""The axis of time, after x, y and z, in a tree that has one."""
Indices: TypeAlias = NDArray[np.uint32]
"""Unsigned, which spares a kernel the test for a negative index at each use."""
_EMPTY, _NO_ROOM = plain_int(0), plain_int(-1)
_ROWS_AN_ITEM = 32
"""The room that `overlaps` first tries with."""


class BVH(NamedTuple):
    lower: Floats
    """(node, axis). An empty node has its lower corner above its upper one."""
    upper: Floats
    items: Ints
    """(leaf,): the item in each leaf, or -1."""


def build_tree(lower: Floats, upper: Floats, centres: Floats | None = None) -> BVH:
    """Index boxes given by their corners, (item, axis), by a median split along the widest axis.

    Boxes in space and time need `centres`, which are finite and have their times scaled to metres.
    """
    count, axes = lower.shape
    leaves = 1 << max(count - 1, 0).bit_length()
    items = np.full(leaves, -1, np.int64)
    items[:count] = np.arange(count)
    if centres is None:  # Boxes may be infinitely tall, so their floors stand for their heights.
        centres = np.column_stack([(lower[:, :2] + upper[:, :2]) / 2, lower[:, 2]])
    _arrange(np.array(centres, order="C"), items)
    tree = BVH(np.full((2 * leaves, axes), np.inf), np.full((2 * leaves, axes), -np.inf), items)
    refit(tree, np.ascontiguousarray(lower), np.ascontiguousarray(upper))
    return tree


@kernel
def _widest_axis(centres: Floats, first: int, after: int) -> int:
    widest, most = 0, 0.0
    for axis in range(centres.shape[1]):
        low = high = centres[first, axis]
        for index in range(first + 1, after):
            low, high = min(low, centres[index, axis]), max(high, centres[index, axis])
        if high - low > most:
            widest, most = axis, high - low
    return widest


@kernel
def _select(centres: Floats, items: Ints, first: int, last: int, middle: int, axis: int) -> None:
    """Quickselect (Hoare 1961): no row before `middle` is further along an axis than any after."""
    while first < last:
        pivot, left, right = centres[middle, axis], first, last
        while left <= right:
            while centres[left, axis] < pivot:
                left += 1
            while centres[right, axis] > pivot:
                right -= 1
            if left <= right:
                for k in range(centres.shape[1]):
                    centres[left, k], centres[right, k] = centres[right, k], centres[left, k]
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
    for slot, item in enumerate(tree.items):
        if item >= 0:
            for axis in range(lower.shape[1]):
                tree.lower[leaves + slot, axis] = lower[item, axis]
                tree.upper[leaves + slot, axis] = upper[item, axis]
    for node in range(leaves - 1, 0, -1):
        for axis in range(lower.shape[1]):
            tree.lower[node, axis] = min(tree.lower[2 * node, axis], tree.lower[2 * node + 1, axis])
            tree.upper[node, axis] = max(tree.upper[2 * node, axis], tree.upper[2 * node + 1, axis])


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
    """Whether start + t / slowness, for some t in [0, 1], lies in a node inflated by `reach`."""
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
    """The next leaf whose box, inflated by `reach` along each axis, meets the segment a-b.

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
def next_within(tree: BVH, after: int, lower: Vec, upper: Vec, reach: float) -> int:
    """The next leaf whose box meets a box that is inflated by `reach` along each axis."""
    margin = reach, reach, reach
    return next_overlap(tree, after, sub(lower, margin), add(upper, margin))


@kernel
def gaps_to(tree: BVH, node: int, lower: Vec, upper: Vec) -> Vec:
    """From a box to a node's, along each axis. They are infinite for an empty node."""
    return box_gaps(lower, upper, row(tree.lower, node), row(tree.upper, node))


@kernel
def _squared_gap(tree: BVH, node: int, point: Vec) -> float:
    gaps = gaps_to(tree, node, point, point)
    return dot(gaps, gaps)


@kernel
def next_during(
    tree: BVH, after: int, lower: Vec, upper: Vec, span: tuple[float, float], reach: float
) -> int:
    """The next leaf whose box comes within the finite `reach` of a box, during a span of time."""
    node = _node_after(after) if after else 1
    while node:
        gaps = gaps_to(tree, node, lower, upper)
        is_then = tree.lower[node, TIME] <= span[1] and tree.upper[node, TIME] >= span[0]
        if not (is_then and dot(gaps, gaps) <= reach * reach):
            node = _node_after(node)
        elif node < len(tree.items):
            node *= 2
        else:
            break
    return node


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


def overlaps(tree: BVH) -> Indices:
    """Every pair of items whose boxes overlap, once: (pair, 2).

    Which boxes overlap is too irregular for a processor to predict, so the search does not branch
    on it: it writes every pair down, and moves on by a row only if the pair is to be kept.
    """
    rows = np.empty((_ROWS_AN_ITEM * len(tree.items), 2), np.uint32)
    while (count := _find_overlaps(tree, rows)) == _NO_ROOM:
        rows = np.empty((4 * len(rows), 2), np.uint32)
    return rows[:count]


@kernel
def note(rows: Indices, count: int, a: int, b: int, is_kept: bool) -> int:
    """Write a pair after `count` others, and return the new count."""
    rows[count, 0], rows[count, 1] = a, b
    return count + is_kept


@kernel
def _box(tree: BVH, node: int) -> tuple[Vec, Vec]:
    return row(tree.lower, node), row(tree.upper, node)


@kernel
def _overlap(a: tuple[Vec, Vec], b: tuple[Vec, Vec]) -> bool:
    x, y, z = sub(lowest(a[1], b[1]), highest(a[0], b[0]))
    return min(x, y, z) >= 0.0


@kernel
def _note_children(tree: BVH, rows: Indices, count: int, a: int, b: int) -> int:
    """Note each child of one node with each child of another that it overlaps."""
    left, right = _box(tree, 2 * b), _box(tree, 2 * b + 1)
    for child in (2 * a, 2 * a + 1):
        box = _box(tree, child)
        count = note(rows, count, child, 2 * b, _overlap(box, left))
        count = note(rows, count, child, 2 * b + 1, _overlap(box, right))
    return count


@kernel
def _find_overlaps(tree: BVH, rows: Indices) -> int:
    """Put the pairs in the first rows and count them, or return _NO_ROOM.

    It goes down level by level. Two nodes that overlap are siblings, or their parents overlap.
    """
    first, count, parents = _EMPTY, _EMPTY, 1
    while parents < len(tree.items):
        after = count
        if count + parents + 4 * (after - first) > len(rows):
            return _NO_ROOM
        for left in range(2 * parents, 4 * parents, 2):
            meets = _overlap(_box(tree, left), _box(tree, left + 1))
            count = note(rows, count, left, left + 1, meets)
        for pair in range(first, after):
            count = _note_children(tree, rows, count, rows[pair, 0], rows[pair, 1])
        first, parents = after, 2 * parents
    for pair in range(count - first):
        for end in range(2):
            rows[pair, end] = item_at(tree, rows[first + pair, end])
    return count - first
