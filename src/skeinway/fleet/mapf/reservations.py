"""The reservation table: where each planned drone is at every tick, and whom a new track meets.

A drone waits at its start for its delay, flies its track, and stays at its goal. Flights are kept
as boxes of a second each, in a spatial hash with time as a further key. Waiting drones stand at
known places, so a BVH finds those.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK
from skeinway.core.spatial.bvh import BVH, END, build_tree, item_at, next_overlap
from skeinway.core.spatial.bvh import START as ROOT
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
    set_row,
    sub,
)
from skeinway.fleet.mapf.problem import GOAL, START, Problem

NOBODY = -1
NEVER = 1 << 40
"""A tick later than any."""
WINDOW = 8
"""Ticks in one box."""
DELAY, TICKS, FIRST, LAST = range(4)
OTHER, LEAST_DELAY, MOST_DELAY, LEAST_ARRIVAL = range(4)
_NEXT, _PREVIOUS, _BUCKET, _WHEN = range(4)


class Reservations(NamedTuple):
    tracks: Floats
    """(drone, tick, 3): each flight, from when it leaves its start."""
    timing: Ints
    """(drone, 4): its DELAY, which is NOBODY until it is planned; the TICKS that it flies; and the
    FIRST and LAST tick of its track between which it is not low over a pad."""
    boxes: Floats
    """(entry, 2, 3). Each drone has as many entries, in the order of time."""
    links: Ints
    """(entry, 4): the _NEXT and _PREVIOUS entry of its _BUCKET, and the window _WHEN it is."""
    buckets: Ints
    """The first entry of each."""
    cell: Vec
    """An entry is filed under the cell of its box's centre."""
    reach: Vec
    """The separation along each axis."""
    stands: tuple[BVH, BVH]
    """The starts and the goals."""

    @classmethod
    def empty(cls, problem: Problem, longest: int) -> "Reservations":
        """For flights of at most so many ticks. Rows take no memory until they are written."""
        drones, pace = problem.ends.shape[1], problem.pace
        entries = drones * (longest // WINDOW + 2)
        reach = problem.separation * np.array([1.0, 1.0, problem.downwash])
        speeds = np.array([pace.speed, pace.speed, max(pace.climb, pace.upward)])
        return cls(
            np.empty((drones, longest + 1, 3)),
            np.full((drones, 4), NOBODY),
            np.empty((entries, 2, 3)),
            np.empty((entries, 4), np.int64),
            np.full(1 << entries.bit_length(), NOBODY),
            tuple((reach + speeds * WINDOW * TICK).tolist()),
            tuple(reach.tolist()),
            (build_tree(*problem.ends[[START] * 2]), build_tree(*problem.ends[[GOAL] * 2])),
        )

    def track_of(self, drone: int) -> Floats:
        """A planned drone's whole track, from tick 0 to its arrival."""
        delay, ticks = self.timing[drone, [DELAY, TICKS]]
        return np.pad(self.tracks[drone, : ticks + 1], ((delay + 1, 1), (0, 0)), mode="edge")


@kernel
def _is_near(problem: Problem, before: Vec, after: Vec) -> bool:
    """Whether the offset between two drones comes within the separation as it changes evenly."""
    a = before[0], before[1], before[2] / problem.downwash
    nearest = nearest_on_segment(ZERO, a, (after[0], after[1], after[2] / problem.downwash))
    return dot(nearest, nearest) < problem.separation**2


@kernel
def box_of(track: Floats, first: int, last: int) -> tuple[Vec, Vec]:
    lower = upper = row(track, first)
    for tick in range(first + 1, last + 1):
        lower, upper = lowest(lower, row(track, tick)), highest(upper, row(track, tick))
    return lower, upper


@kernel
def aloft(problem: Problem, track: Floats) -> tuple[int, int]:
    """The first and the last tick of a track between which it is not low over a pad."""
    first, last = 0, len(track) - 1
    while problem.columns[START] and track[first + 1, 2] < track[0, 2] + problem.low:
        first += 1
    while problem.columns[GOAL] and track[last - 1, 2] < track[-1, 2] + problem.low:
        last -= 1
    return first, last


@kernel
def _cell_of(table: Reservations, point: Vec) -> tuple[int, int, int]:
    x, y, z = point[0] / table.cell[0], point[1] / table.cell[1], point[2] / table.cell[2]
    return math.floor(x), math.floor(y), math.floor(z)


@kernel
def _bucket(table: Reservations, x: int, y: int, z: int, window: int) -> int:
    """Cells above each other adjoin in memory."""
    return (x * 73_856_093 + y * 19_349_663 + window * 83_492_791 + z) & (len(table.buckets) - 1)


@kernel
def _entries(table: Reservations, drone: int) -> tuple[int, int, int]:
    """A planned drone's first entry, and its first window and that after its last."""
    delay, _, first, last = table.timing[drone]
    entry = drone * (len(table.links) // len(table.timing))
    return entry, (delay + first) // WINDOW, (delay + last + WINDOW - 1) // WINDOW


@rare_kernel
def reserve(problem: Problem, table: Reservations, drone: int, track: Floats, delay: int) -> None:
    first, last = aloft(problem, track)
    timing = table.timing[drone]
    timing[DELAY], timing[TICKS], timing[FIRST], timing[LAST] = delay, len(track) - 1, first, last
    for tick in range(len(track)):
        set_row(table.tracks[drone], tick, row(track, tick))
    entry, opens, closes = _entries(table, drone)
    for window in range(opens, closes):
        begin = window * WINDOW - delay
        lower, upper = box_of(track, max(begin, first), min(begin + WINDOW, last))
        set_row(table.boxes[entry], 0, lower)
        set_row(table.boxes[entry], 1, upper)
        x, y, z = _cell_of(table, lerp(lower, upper, 0.5))
        bucket, link = _bucket(table, x, y, z, window), table.links[entry]
        link[_NEXT], link[_PREVIOUS] = table.buckets[bucket], NOBODY
        link[_BUCKET], link[_WHEN] = bucket, window
        if link[_NEXT] != NOBODY:
            table.links[link[_NEXT], _PREVIOUS] = entry
        table.buckets[bucket], entry = entry, entry + 1


@rare_kernel
def release(table: Reservations, drone: int) -> None:
    entry, opens, closes = _entries(table, drone)
    for link in table.links[entry : entry + closes - opens]:
        if link[_NEXT] != NOBODY:
            table.links[link[_NEXT], _PREVIOUS] = link[_PREVIOUS]
        if link[_PREVIOUS] == NOBODY:
            table.buckets[link[_BUCKET]] = link[_NEXT]
        else:
            table.links[link[_PREVIOUS], _NEXT] = link[_NEXT]
    table.timing[drone, DELAY] = NOBODY


@rare_kernel
def drones_near(table: Reservations, lower: Vec, upper: Vec, window: int, found: Ints) -> int:
    """Find the drones whose flights come near a box in a window of time. Returns their number."""
    lower, upper, count = sub(lower, table.reach), add(upper, table.reach), 0
    half = lerp(ZERO, sub(table.cell, table.reach), 0.5001)
    (west, south, bottom), (east, north, top) = (
        _cell_of(table, sub(lower, half)),
        _cell_of(table, add(upper, half)),
    )
    each = len(table.links) // len(table.timing)
    for x in range(west, east + 1):
        for y in range(south, north + 1):
            for z in range(bottom, top + 1):
                entry = table.buckets[_bucket(table, x, y, z, window)]
                while entry != NOBODY:
                    meets = table.links[entry, _WHEN] == window
                    for axis in range(3):
                        meets &= table.boxes[entry, 0, axis] < upper[axis]
                        meets &= table.boxes[entry, 1, axis] > lower[axis]
                    if meets and count < len(found):
                        found[count], count = entry // each, count + 1
                    entry = table.links[entry, _NEXT]
    return count


@kernel
def meets_at(problem: Problem, table: Reservations, other: int, a: Vec, b: Vec, tick: int) -> bool:
    """Whether a drone that goes from `a` to `b` in a tick comes too near another that flies."""
    own = tick - table.timing[other, DELAY]
    if not table.timing[other, FIRST] <= own < table.timing[other, LAST]:
        return False
    track = table.tracks[other]
    return _is_near(problem, sub(a, row(track, own)), sub(b, row(track, own + 1)))


@kernel
def add_bound(bounds: Ints, count: int, other: int, least: int, most: int, arrival: int) -> int:
    bound = bounds[count]
    bound[OTHER], bound[LEAST_DELAY], bound[MOST_DELAY] = other, least, most
    bound[LEAST_ARRIVAL] = arrival
    return count + 1


@rare_kernel
def bounds_from_passing(
    problem: Problem, table: Reservations, drone: int, until: int, near: Ints, bounds: Ints
) -> int:
    """When a drone must have left its start, and may reach its goal, as others fly past them.

    Each row of `bounds` is what one OTHER drone demands. Returns their number.
    """
    count = 0
    for end in (START, GOAL):
        point, added = row(problem.ends[end], drone), count
        for window in range(0 if problem.columns[end] else until // WINDOW + 1):
            for other in near[: drones_near(table, point, point, window, near)]:
                for tick in range(window * WINDOW, (window + 1) * WINDOW):
                    if meets_at(problem, table, other, point, point, tick):
                        index = added
                        while index < count and bounds[index, OTHER] != other:
                            index += 1
                        if index == count:
                            most = tick if end == START else NEVER
                            count = add_bound(bounds, count, other, 0, most, 0)
                        bounds[index, LEAST_ARRIVAL] = 0 if end == START else tick + 1
    return count


@rare_kernel
def bounds_from_standing(
    problem: Problem, table: Reservations, track: Floats, bounds: Ints, count: int, polite: int
) -> int:
    """Add the delays at which a track passes others' starts once they have left, and their goals
    before they come. Returns the number of bounds, or NOBODY if there is no room for them."""
    for end in (START, GOAL):
        for first in range(0, 0 if problem.columns[end] else len(track) - 1, WINDOW):
            last = min(first + WINDOW, len(track) - 1)
            lower, upper = box_of(track, first, last)
            lower, upper, tree = sub(lower, table.reach), add(upper, table.reach), table.stands[end]
            leaf = next_overlap(tree, ROOT, lower, upper)
            while leaf != END:
                other, leaf = item_at(tree, leaf), next_overlap(tree, leaf, lower, upper)
                delay, point = table.timing[other, DELAY], row(problem.ends[end], other)
                is_spared = end == START and polite not in (NOBODY, other)
                for step in range(last - first if delay != NOBODY or is_spared else 0):
                    tick = first + step if end == START else last - 1 - step
                    if _is_near(
                        problem, sub(row(track, tick), point), sub(row(track, tick + 1), point)
                    ):
                        if count == len(bounds) or delay == NOBODY:
                            return NOBODY
                        least = delay - tick if end == START else 0
                        most = (
                            NEVER if end == START else delay + table.timing[other, TICKS] - tick - 1
                        )
                        count = add_bound(bounds, count, other, least, most, 0)
                        break
    return count
