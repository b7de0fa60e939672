"""Pulling a route taut, at the clearance or with room to spare.

The route is a chain of short segments, each with the distance from obstacles that it needs. A
stretch of the chain is straightened whenever all its segments then still have what they need.
"""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, plain_int
from skeinway.core.paths import arc_lengths, path_length, slope_limited, subdivided, without_repeats
from skeinway.core.vectors import (
    Vec,
    along,
    clamp,
    distance,
    lerp,
    nearest_on_segment,
    row,
    set_row,
    sub,
    unit,
)
from skeinway.world.distance import (
    point_distance,
    segment_distance,
    segment_is_clear,
)
from skeinway.world.nearest import nearest_point
from skeinway.world.space import Space, sees

_PULLS = np.array([[1, 1, 1], [0, 0, 1], [1, 0, 0], [0, 1, 0], [0.5, 0.5, 0.5]], np.float64)
"""How far towards the chord a stretch is pulled on each axis. One axis alone slides it along an
edge that it is caught on."""
_FIRST = plain_int(0)
_MOST_ROUNDS = 30
_MOST_SEGMENTS = 1000
_PUSHES = 16
_ROOM_ATTEMPTS = 6
_MOST_LENGTHENING = 1.015
_ROOM_KEPT = 0.85
"""The share of the room won by pushing that tightening must keep. All of it would pin the route
to the crooked middle of a street."""
_ROOM_SLOPE = 0.25
"""Metres of room gained for each metre away from a narrow place."""


def shorten(space: Space, points: Floats, spacing: float) -> Floats:
    """A taut route with the same ends that keeps the clearance, worked on at `spacing` metres."""
    for segment_length in (2 * spacing, spacing / 2):
        chain = _chain(points, segment_length)
        _tighten(space, chain, np.full(len(chain) - 1, space.clearance), np.empty_like(chain))
        points = _simplified(space, chain, 1e-3 * spacing)
    return points


def with_room(space: Space, points: Floats, room: float, spacing: float) -> Floats:
    """A taut route, given up to `room` metres beyond the clearance if that adds little length."""
    for _ in range(_ROOM_ATTEMPTS):
        roomy = _moved_out(space, points, room, spacing)
        if path_length(roomy) <= _MOST_LENGTHENING * path_length(points):
            break
        room *= 0.7
    return roomy


def _moved_out(space: Space, points: Floats, room: float, spacing: float) -> Floats:
    chain = _chain(points, spacing)
    needs = np.empty(len(chain) - 1)
    _push_out(space, chain, room, needs)
    needs = slope_limited(needs, _ROOM_SLOPE * arc_lengths(chain)[:-1])
    needs = space.clearance + _ROOM_KEPT * np.maximum(needs - space.clearance, 0.0)
    _tighten(space, chain, needs, np.empty_like(chain))
    return _simplified(space, chain, 0.1 * room)


def _chain(points: Floats, spacing: float) -> Floats:
    return subdivided(points, max(spacing, path_length(points) / _MOST_SEGMENTS))


def _simplified(space: Space, chain: Floats, tolerance: float) -> Floats:
    """The fewest corners that stay within `tolerance` of the chain (Douglas and Peucker)."""
    kept, pending = [0], [len(chain) - 1]
    while pending:
        corner = _needed_corner(space, chain, kept[-1], pending[-1], tolerance)
        if corner < 0:
            kept.append(pending.pop())
        else:
            pending.append(corner)
    return without_repeats(chain[kept])


@kernel
def _needed_corner(space: Space, chain: Floats, first: int, last: int, tolerance: float) -> int:
    """The point farthest from a stretch's chord, or -1 if the chord may replace the stretch."""
    a, b = row(chain, first), row(chain, last)
    farthest, most = -1, -1.0
    for index in range(first + 1, last):
        gap = distance(row(chain, index), nearest_on_segment(row(chain, index), a, b))
        if gap > most:
            farthest, most = index, gap
    return -1 if most <= tolerance and sees(space, a, b) else farthest


@kernel
def _length(chain: Floats, first: int, last: int) -> float:
    total = 0.0
    for index in range(first, last):
        total += distance(row(chain, index), row(chain, index + 1))
    return total


@kernel
def _pull(chain: Floats, first: int, last: int, pull: Vec, trial: Floats) -> None:
    """Write into `trial` a stretch moved towards its chord, each point to its own share of it."""
    length, walked = _length(chain, first, last), 0.0
    set_row(trial, first, row(chain, first))
    set_row(trial, last, row(chain, last))
    for index in range(first + 1, last):
        walked += distance(row(chain, index - 1), row(chain, index))
        target = lerp(row(chain, first), row(chain, last), walked / length)
        for axis in range(3):
            change = pull[axis] * (target[axis] - chain[index, axis])
            trial[index, axis] = chain[index, axis] + change


@kernel
def _meets_needs(space: Space, trial: Floats, needs: Floats, first: int, last: int) -> bool:
    """Segments are tried from the middle on, where a stretch has moved most."""
    count = last - first
    for turn in range(count):
        index = first + (turn + count // 2) % count
        if not segment_is_clear(
            space.solids, row(trial, index), row(trial, index + 1), needs[index]
        ):
            return False
    return True


@kernel
def _straighten(
    space: Space, chain: Floats, needs: Floats, first: int, last: int, trial: Floats
) -> None:
    for attempt in range(len(_PULLS)):
        worthwhile = _length(chain, first, last) * (1 - 1e-7)
        if distance(row(chain, first), row(chain, last)) >= worthwhile:
            return
        _pull(chain, first, last, row(_PULLS, attempt), trial)
        shorter = _length(trial, first, last) < worthwhile
        if shorter and _meets_needs(space, trial, needs, first, last):
            for index in range(first + 1, last):
                set_row(chain, index, row(trial, index))


@kernel
def _tighten(space: Space, chain: Floats, needs: Floats, trial: Floats) -> None:
    """Straighten stretches of every scale, in rounds, until a round gains next to nothing."""
    end = len(chain) - 1
    for turn in range(_MOST_ROUNDS):
        before, width = _length(chain, _FIRST, end), end
        while width >= 2:
            stride = max(width // 3, 1)
            for first in range(-(turn * (1 + stride // 3) % stride) - stride, end - 1, stride):
                _straighten(space, chain, needs, max(first, 0), min(first + width, end), trial)
            width = width * 2 // 3
        if _length(chain, _FIRST, end) >= before * (1 - 5e-5):
            return


@kernel
def _push_out(space: Space, chain: Floats, room: float, gaps: Floats) -> None:
    """Move points away from obstacles until they have `room`, and note each segment's distance."""
    solids, wanted = space.solids, space.clearance + room
    for _ in range(_PUSHES):
        for index in range(1, len(chain) - 1):
            point = row(chain, index)
            gap, piece = point_distance(solids, point, wanted)
            if piece < 0:
                continue
            away = unit(sub(point, nearest_point(solids, piece, point)))
            moved = clamp(along(point, away, 2 * room / _PUSHES), space.lower, space.upper)
            if (
                point_distance(solids, moved, wanted)[0] > gap
                and sees(space, row(chain, index - 1), moved)
                and sees(space, moved, row(chain, index + 1))
            ):
                set_row(chain, index, moved)
    for index in range(len(gaps)):
        gaps[index] = segment_distance(solids, row(chain, index), row(chain, index + 1), wanted)[0]
