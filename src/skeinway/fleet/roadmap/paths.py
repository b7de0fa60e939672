"""Every drone's path, as straight legs in one order for the whole fleet.

Flown one at a time in that order, each leg keeps the separation from all the other drones, which
are then at rest. Everything that changes paths keeps that true.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.fleet.roadmap.graph import NONE

_NO_LENGTH = 1e-8


class Paths(NamedTuple):
    """Point i is the start of drone i. Each point after the starts is the end of a leg."""

    points: Floats
    """(point, 3)."""
    drones: Ints
    """(point,)."""
    before: Ints
    """(point,): the drone's point before this one, or NONE."""
    after: Ints
    starts: int
    """How many: one for each drone."""

    def lengths(self) -> Floats:
        """Of the leg to each point; 0 at the starts."""
        lengths: Floats = np.linalg.norm(self.points - self.origins(), axis=1)
        return lengths

    def origins(self) -> Floats:
        """Where the leg to each point begins. A start is its own."""
        return np.vstack([self.points[: self.starts], self.points[self.before[self.starts :]]])


def paths_of(points: Floats, drones: Ints) -> Paths:
    order = np.argsort(drones.astype(np.min_scalar_type(drones.max())), kind="stable")
    is_same = drones[order[:-1]] == drones[order[1:]]
    earlier, later = order[:-1][is_same], order[1:][is_same]
    before, after = np.full((2, len(drones)), NONE)
    before[later], after[earlier] = earlier, later
    return Paths(points, drones, before, after, int(drones.max()) + 1)


def cut_up(paths: Paths, longest: float) -> Paths:
    """The paths with each leg in equal parts no longer than `longest`, and none of no length."""
    lengths = paths.lengths()
    parts = np.where(lengths < _NO_LENGTH, 0, np.ceil(lengths / longest)).astype(np.int64)
    parts[: paths.starts] = 1
    leg = np.repeat(np.arange(len(parts)), parts)
    to_go = (np.cumsum(parts)[leg] - 1 - np.arange(len(leg))) / parts[leg]
    points = paths.points[leg] + to_go[:, None] * (paths.origins() - paths.points)[leg]
    return paths_of(points, paths.drones[leg])
