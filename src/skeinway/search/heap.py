"""A binary min-heap, in arrays that its user makes large enough."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel


class Heap(NamedTuple):
    """Entry n is no later than its children, 2n + 1 and 2n + 2."""

    keys: Floats
    items: Ints
    size: Ints
    """(1,)."""


def empty_heap(capacity: int) -> Heap:
    return Heap(np.empty(capacity), np.empty(capacity, np.int64), np.zeros(1, np.int64))


def enlarge(heap: Heap, times: int) -> Heap:
    larger, size = empty_heap(times * len(heap.keys)), heap.size[0]
    larger.keys[:size], larger.items[:size] = heap.keys[:size], heap.items[:size]
    return larger._replace(size=heap.size)


@kernel
def _rise(heap: Heap, slot: int, key: float, item: int) -> None:
    """Put an entry in a vacant slot, or as far above it as its key asks."""
    while slot and heap.keys[(slot - 1) >> 1] > key:
        above = (slot - 1) >> 1
        heap.keys[slot], heap.items[slot] = heap.keys[above], heap.items[above]
        slot = above
    heap.keys[slot], heap.items[slot] = key, item


@kernel
def push(heap: Heap, key: float, item: int) -> None:
    heap.size[0] += 1
    _rise(heap, heap.size[0] - 1, key, item)


@kernel
def pop(heap: Heap) -> tuple[float, int]:
    """Take out the least key and its item."""
    least = heap.keys[0], heap.items[0]
    heap.size[0] -= 1
    last, slot = heap.size[0], 0
    while 2 * slot + 1 < last:
        below = 2 * slot + 1
        below += below + 1 < last and heap.keys[below + 1] < heap.keys[below]
        heap.keys[slot], heap.items[slot] = heap.keys[below], heap.items[below]
        slot = below
    _rise(heap, slot, heap.keys[last], heap.items[last])
    return least
