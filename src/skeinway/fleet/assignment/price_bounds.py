"""Slots in small patches, so that a drone can pass over most of them when it looks for a bargain.

Slot g at price w costs the drone at p the amount w - p.g. That is half their squared distance, up
to terms that are the same in every matching. Prices vary smoothly, so a plane fitted under those of
a patch bounds the cost of all its slots closely. The bound stays true while prices only rise.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec

_MOST_SLOTS = 48


class Patches(NamedTuple):
    """The last axis of each array is the long one, so that loops over it are vectorised."""

    slots: Floats
    """(3, slot), patch after patch."""
    starts: Ints
    """(patch + 1,): the first slot of each."""
    centres: Floats
    """(3, patch)."""
    axes: Floats
    """(axis, 3, patch): the principal axes."""
    local: Floats
    """(axis, slot): where each slot is along the axes of its patch."""
    reaches: Floats
    """(axis, patch): how far the slots extend from the centre."""
    slopes: Floats
    """(axis, patch): the gradient of the plane under the prices."""
    floors: Floats
    """(patch,): that plane's height at the centre."""


def _halve(slots: Floats, members: Ints) -> list[Ints]:
    if len(members) <= _MOST_SLOTS:
        return [members]
    points = slots[members]
    members = members[np.argsort(points[:, points.var(axis=0).argmax()], kind="stable")]
    middle = len(members) // 2
    return _halve(slots, members[:middle]) + _halve(slots, members[middle:])


def build_patches(slots: Floats) -> tuple[Patches, Ints]:
    """The patches of slots (n, 3), with no planes yet, and the order in which they hold them."""
    groups = _halve(slots, np.arange(len(slots)))
    order, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    starts = np.concatenate([[0], sizes.cumsum()])
    centres = np.add.reduceat(slots[order], starts[:-1]) / sizes[:, None]
    offsets = slots[order] - centres.repeat(sizes, axis=0)
    scatter = np.add.reduceat(offsets[:, :, None] * offsets[:, None, :], starts[:-1])
    axes = np.linalg.eigh(scatter).eigenvectors
    local = np.einsum("sc,sca->sa", offsets, axes.repeat(sizes, axis=0))
    reaches = np.maximum.reduceat(np.abs(local), starts[:-1])
    patches = Patches(
        slots=slots[order].T.copy(),
        starts=starts,
        centres=centres.T.copy(),
        axes=axes.T.copy(),
        local=local.T.copy(),
        reaches=reaches.T.copy(),
        slopes=np.zeros((3, len(groups))),
        floors=np.zeros(len(groups)),
    )
    return patches, order


def fit_planes(patches: Patches, prices: Floats) -> None:
    """Fit each patch's plane to the prices by least squares, and lower it under them all."""
    firsts, sizes = patches.starts[:-1], np.diff(patches.starts)
    spread = np.add.reduceat(patches.local**2, firsts, axis=1)
    rise = np.add.reduceat(patches.local * (prices - prices[firsts].repeat(sizes)), firsts, axis=1)
    patches.slopes[:] = rise / (spread + 1e-12)
    planes = (patches.slopes.repeat(sizes, axis=1) * patches.local).sum(axis=0)
    patches.floors[:] = np.minimum.reduceat(prices - planes, firsts)


@kernel
def column(points: Floats, index: int) -> Vec:
    """One of some points, (3, n)."""
    return points[0, index], points[1, index], points[2, index]


@kernel
def cost_of(patches: Patches, prices: Floats, point: Vec, slot: int) -> float:
    slots = patches.slots
    cost: float = prices[slot] - (
        point[0] * slots[0, slot] + point[1] * slots[1, slot] + point[2] * slots[2, slot]
    )
    return cost


@kernel
def bound_costs(patches: Patches, point: Vec, bounds: Floats) -> None:
    """Fill `bounds`, (patch,), with a cost that no slot of each patch is below."""
    x, y, z = point
    centres, axes = patches.centres, patches.axes
    for patch in range(len(bounds)):
        at_centre = x * centres[0, patch] + y * centres[1, patch] + z * centres[2, patch]
        bounds[patch] = patches.floors[patch] - at_centre
    for axis in range(3):
        for patch in range(len(bounds)):
            pull = x * axes[axis, 0, patch] + y * axes[axis, 1, patch] + z * axes[axis, 2, patch]
            bounds[patch] -= abs(patches.slopes[axis, patch] - pull) * patches.reaches[axis, patch]
