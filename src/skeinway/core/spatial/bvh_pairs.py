"""Every pair of items in a tree whose boxes overlap.

Which boxes overlap is too irregular for a processor to predict, so the search does not branch on
it: it writes every pair down, and moves on by a row only if the pair is to be kept.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.jit import kernel, plain_int
from skeinway.core.spatial.bvh import BVH, item_at
from skeinway.core.vectors import Vec, highest, lowest, row, sub

Indices: TypeAlias = NDArray[np.uint32]
"""Unsigned, which spares a kernel the test for a negative index at each use."""

_EMPTY, _NO_ROOM = plain_int(0), plain_int(-1)
_ROWS_AN_ITEM = 32
"""The room that a search first tries with."""


def overlaps(tree: BVH) -> Indices:
    """(pair, 2), with each pair once."""
    rows = np.empty((_ROWS_AN_ITEM * len(tree.items), 2), np.uint32)
    while (count := _search(tree, rows)) == _NO_ROOM:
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
def _search(tree: BVH, rows: Indices) -> int:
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
