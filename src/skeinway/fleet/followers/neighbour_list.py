"""A neighbour list (Verlet 1967): the drones near enough to constrain each other in one tick.

Each drone has a segment and a radius. Two are near if their relative segment, the first's less the
second's, comes within the sum of their radii of the origin.

A drone that holds its velocity slides its segment along that segment's own line. So the search of
the whole fleet is made with longer segments and a skin on each radius, and its list serves for some
ticks. It is kept only while `_is_as_foreseen` proves that it holds every near pair.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, plain_int
from skeinway.core.spatial.bvh import Indices, build_tree, note, overlaps, refit
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    dot,
    highest,
    lerp,
    lowest,
    nearest_on_segment,
    row,
    scale,
    set_row,
    sub,
)

_LONGEST_LIFE = 10
"""The most ticks for which a list is kept."""
_SKIN = 0.02
"""For each tick of a list's life, as a share of the mean radius."""
_REINDEX_TICKS = 24
_EMPTY = plain_int(0)


class Segments(NamedTuple):
    starts: Floats
    """(drone, 3)."""
    ends: Floats
    radii: Floats
    """(drone,)."""


class Pairs(NamedTuple):
    drones: Indices
    """(pair, 2)."""
    closest: Floats
    """(pair, 3): the point of the relative segment that is nearest to the origin."""


class Neighbours:
    """Searches the same drones in tick after tick."""

    _foreseen: Segments
    _listed: Indices
    """The pairs that are near among the foreseen segments."""
    _room: Pairs

    def __init__(self) -> None:
        self._age = self._life = 0
        self._slide = 0.0
        self._tree_age = _REINDEX_TICKS

    def near(self, segments: Segments, slide: float) -> Pairs:
        """Every near pair, once. The next call overwrites them.

        `slide` is the share of its length by which a segment is expected to advance in a tick.
        """
        self._age += 1
        self._tree_age += 1
        if self._age > self._life or not _is_as_foreseen(
            segments, self._foreseen, self._age * self._slide, self._life * self._slide
        ):
            # A fleet that jostles outruns any list, so it is given short, cheap ones.
            self._age, self._life, self._slide = 0, min(2 * self._age, _LONGEST_LIFE), slide
            self._list(segments)
        count = _keep_near(segments, self._listed, self._room)
        return Pairs(self._room.drones[:count], self._room.closest[:count])

    def _list(self, segments: Segments) -> None:
        starts, ends, radii = segments
        ahead = ends + self._life * self._slide * (ends - starts)
        self._foreseen = Segments(starts.copy(), ahead, radii + self._life * _SKIN * radii.mean())
        if self._tree_age > _REINDEX_TICKS:
            self._tree, self._tree_age = build_tree(starts, starts), 0
        lower, upper = np.empty((2, *starts.shape))
        _enclose(self._foreseen, lower, upper)
        refit(self._tree, lower, upper)
        boxed = overlaps(self._tree)
        self._room = Pairs(np.empty_like(boxed), np.empty((len(boxed), 3)))
        self._listed = self._room.drones[: _keep_near(self._foreseen, boxed, self._room)].copy()


@kernel
def _enclose(segments: Segments, lower: Floats, upper: Floats) -> None:
    """Give the drones boxes that overlap for every near pair.

    Moving all ends alike changes no relative segment. Without the part that all segments share, a
    formation at speed has small boxes.
    """
    drones, total = len(lower), ZERO
    for drone in range(drones):
        total = add(total, sub(row(segments.ends, drone), row(segments.starts, drone)))
    shared = scale(total, 1.0 / drones)
    for drone in range(drones):
        start, end = row(segments.starts, drone), sub(row(segments.ends, drone), shared)
        half = scale((1.0, 1.0, 1.0), segments.radii[drone])
        set_row(lower, drone, sub(lowest(start, end), half))
        set_row(upper, drone, add(highest(start, end), half))


@kernel
def _keep_near(segments: Segments, candidates: Indices, near: Pairs) -> int:
    """Put the candidates that are near in the first rows, and count them."""
    count = _EMPTY
    for pair in range(len(candidates)):
        a, b = candidates[pair, 0], candidates[pair, 1]
        start = sub(row(segments.starts, a), row(segments.starts, b))
        closest = nearest_on_segment(ZERO, start, sub(row(segments.ends, a), row(segments.ends, b)))
        is_near = dot(closest, closest) <= (segments.radii[a] + segments.radii[b]) ** 2
        set_row(near.closest, count, closest)
        count = note(near.drones, count, a, b, is_near)
    return count


@kernel
def _errors(
    segments: Segments, foreseen: Segments, drone: int, first: float, last: float
) -> tuple[Vec, Vec]:
    """How far a segment's start and end are from two shares of the way along the foreseen one."""
    start, end = row(foreseen.starts, drone), row(foreseen.ends, drone)
    return (
        sub(row(segments.starts, drone), lerp(start, end, first)),
        sub(row(segments.ends, drone), lerp(start, end, last)),
    )


@kernel
def _is_as_foreseen(segments: Segments, foreseen: Segments, slid: float, added: float) -> bool:
    """Whether every pair that is near now is sure to be near among the foreseen segments.

    Those were lengthened by `added` times their length, of which `slid` is used up. Take the same
    part of each. If every drone is within its spare radius of that part at both ends, apart from an
    error that all share, then each relative segment is within the two spare radii of the foreseen.
    """
    drones, first, last = len(segments.radii), slid / (1.0 + added), (1.0 + slid) / (1.0 + added)
    shared_start = shared_end = ZERO
    for drone in range(drones):
        start, end = _errors(segments, foreseen, drone, first, last)
        shared_start, shared_end = add(shared_start, start), add(shared_end, end)
    shared_start, shared_end = scale(shared_start, 1.0 / drones), scale(shared_end, 1.0 / drones)
    for drone in range(drones):
        start, end = _errors(segments, foreseen, drone, first, last)
        start, end = sub(start, shared_start), sub(end, shared_end)
        spare = foreseen.radii[drone] - segments.radii[drone]
        if spare < 0.0 or max(dot(start, start), dot(end, end)) > spare * spare:
            return False
    return True
