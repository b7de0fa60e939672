"""The most drones that can each have a slot within their reach.

This is the algorithm of Hopcroft and Karp, with a tree of boxes in the place of a list of edges,
after Efrat, Itai and Katz, "Geometry helps in bottleneck matching and related problems",
Algorithmica 31, 2001. Each phase visits a drone or a slot at most once.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int
from skeinway.core.spatial.bvh import BVH, END, START, build_tree, item_at
from skeinway.core.vectors import Vec, highest, lowest, row, set_row
from skeinway.fleet.assignment.reach import Reach, meets_box

NOBODY = -1
_TAKEN = plain_int(2**62)
_FIRST_LAYER = plain_int(0)
_FAR, _FAR_BACK = (math.inf,) * 3, (-math.inf,) * 3
"""The lower and the upper corner of an empty box."""


class Pool(NamedTuple):
    """Points that a search takes one by one."""

    points: Floats
    """(point, 3)."""
    tree: BVH
    layers: Ints
    """(node,): the least layer of the points under it that are not yet taken."""

    @classmethod
    def of(cls, points: Floats) -> "Pool":
        tree = build_tree(points, points)
        return cls(np.ascontiguousarray(points), tree, np.empty(len(tree.lower), np.int64))


def complete(drones: Pool, slots: Pool, reach: Reach, owners: Ints) -> bool:
    """Add to a matching until no drone can be added, and say whether all have a slot.

    `owners`, (slot,), holds the drone of each slot, or NOBODY, and is changed in place.
    """
    count = len(owners)
    queue, slot_layers, path = np.empty((3, count), np.int64)
    while len(free := np.flatnonzero(owners == NOBODY)):
        held, drone_layers = np.full(count, NOBODY), np.full(count, _TAKEN)
        held[owners[owners != NOBODY]] = np.flatnonzero(owners != NOBODY)
        queue[: len(free)] = np.flatnonzero(held == NOBODY)
        drone_layers[held == NOBODY], slot_layers[:] = _FIRST_LAYER, _TAKEN
        _fill(slots, np.full(count, _FIRST_LAYER))
        _find_layers(drones, slots, reach, owners, queue, len(free), drone_layers, slot_layers)
        if not len(ends := free[slot_layers[free] != _TAKEN]):
            return False
        _fill(drones, drone_layers)
        ends = ends[np.argsort(slot_layers[ends], kind="stable")]
        _augment(drones, slots, reach.reversed(), owners, held, slot_layers, ends, path)
    return True


@kernel
def _fill(pool: Pool, layers: Ints) -> None:
    """Put every point back, each in its layer."""
    tree, leaves = pool.tree, len(pool.tree.items)
    for leaf in range(leaves, 2 * leaves):
        item = item_at(tree, leaf)
        if item < 0 or layers[item] == _TAKEN:
            _set_node(pool, leaf, _TAKEN, _FAR, _FAR_BACK)
        else:
            _set_node(pool, leaf, layers[item], row(pool.points, item), row(pool.points, item))
    for node in range(leaves - 1, 0, -1):
        _fit_to_children(pool, node)


@kernel
def _set_node(pool: Pool, node: int, layer: int, lower: Vec, upper: Vec) -> bool:
    """Returns whether that changes it."""
    tree = pool.tree
    before = pool.layers[node], row(tree.lower, node), row(tree.upper, node)
    pool.layers[node] = layer
    set_row(tree.lower, node, lower)
    set_row(tree.upper, node, upper)
    return bool(before != (layer, lower, upper))


@kernel
def _fit_to_children(pool: Pool, node: int) -> bool:
    tree, left, right = pool.tree, 2 * node, 2 * node + 1
    lower = lowest(row(tree.lower, left), row(tree.lower, right))
    upper = highest(row(tree.upper, left), row(tree.upper, right))
    return _set_node(pool, node, min(pool.layers[left], pool.layers[right]), lower, upper)


@kernel
def _take(pool: Pool, reach: Reach, centre: Vec, layer: int, after: int) -> int:
    """Take the next point that is within reach and in no later layer. Returns its leaf or END."""
    tree, node = pool.tree, max(after, 1)
    while node:
        if pool.layers[node] > layer or not meets_box(
            reach, centre, row(tree.lower, node), row(tree.upper, node)
        ):
            while node & 1:
                node >>= 1
            node += node > 0
        elif node < len(tree.items):
            node *= 2
        else:
            _remove(pool, node)
            break
    return node


@kernel
def _remove(pool: Pool, leaf: int) -> None:
    """The boxes above it shrink, so that later searches pass over what is left."""
    _set_node(pool, leaf, _TAKEN, _FAR, _FAR_BACK)
    node = leaf >> 1
    while node and _fit_to_children(pool, node):
        node >>= 1


@kernel
def _find_layers(
    drones: Pool,
    slots: Pool,
    reach: Reach,
    owners: Ints,
    queue: Ints,
    queued: int,
    drone_layers: Ints,
    slot_layers: Ints,
) -> None:
    """Search breadth first from the drones without a slot, which are the first in the queue.

    A slot is in the layer of the first drone to reach it, and its owner is in the next.
    """
    turn = 0
    while turn < queued:
        drone, start = queue[turn], row(drones.points, queue[turn])
        leaf = _take(slots, reach, start, _FIRST_LAYER, START)
        while leaf != END:
            slot = item_at(slots.tree, leaf)
            slot_layers[slot] = drone_layers[drone]
            if owners[slot] != NOBODY:
                queue[queued], drone_layers[owners[slot]] = owners[slot], drone_layers[drone] + 1
                queued += 1
            leaf = _take(slots, reach, start, _FIRST_LAYER, leaf)
        turn += 1


@kernel
def _augment(
    drones: Pool,
    slots: Pool,
    reach: Reach,
    owners: Ints,
    held: Ints,
    slot_layers: Ints,
    ends: Ints,
    path: Ints,
) -> None:
    """Search back through the layers from each free slot, and move the drones along each path."""
    for end in ends:
        path[0], length = end, 1
        while length:
            slot = path[length - 1]
            leaf = _take(drones, reach, row(slots.points, slot), slot_layers[slot], START)
            if leaf == END:
                length -= 1
                continue
            drone = item_at(drones.tree, leaf)
            if held[drone] != NOBODY:
                path[length], length = held[drone], length + 1
                continue
            while length:
                length -= 1
                owners[path[length]], drone = drone, owners[path[length]]
