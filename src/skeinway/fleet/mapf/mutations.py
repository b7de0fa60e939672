"""Random changes to a drone's polyline that keep the clearance.

Each takes the first `count` rows of an array with room for more, changes them in place, and returns
their new number. A path from or to a pad has a corner above it, which moves only vertically.
"""

import math
import random

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import (
    Vec,
    add,
    along,
    clamp,
    cross,
    distance,
    dot,
    lerp,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.s_curves import Changes, time_path
from skeinway.trajectory.pace_shares import speed_share
from skeinway.world.free_space import obstruction
from skeinway.world.geometry.distance import NOTHING

_HALVINGS = 3
_MOST_CORNERS = 12
"""Hill climbing spends no more on a path than on one with so many."""


@rare_kernel
def _sees(problem: Problem, a: Vec, b: Vec) -> bool:
    return obstruction(problem.space, a, b, problem.space.clearance, NOTHING) == NOTHING


@kernel
def copy_rows(source: Floats, count: int, target: Floats) -> int:
    for index in range(count):
        set_row(target, index, row(source, index))
    return count


@kernel
def _fixed_ends(problem: Problem, count: int) -> tuple[int, int]:
    """The two points between which a path is free: its ends, or the corners above its pads."""
    return int(problem.columns[START] > 0), count - 1 - int(problem.columns[GOAL] > 0)


@kernel
def _random_offset(problem: Problem, size: float) -> Vec:
    """Normally distributed, and flattened as climbing is slower, but by no more than half."""
    rise = max(problem.pace.climb / problem.pace.speed, 0.5) * problem.downwash
    return random.gauss(0, size), random.gauss(0, size), random.gauss(0, size * rise)


@rare_kernel
def _move_corner(problem: Problem, path: Floats, count: int, point: int, offset: Vec) -> None:
    """Move an inner point by an offset, or by as much of it as keeps its segments clear."""
    first, last = _fixed_ends(problem, count)
    for _ in range(_HALVINGS):
        moved = clamp(add(row(path, point), offset), problem.space.lower, problem.space.upper)
        before, after = row(path, point - 1), row(path, point + 1)
        if point in (first, last):  # Its column is checked from the top of the vertical part.
            end, pad = (START, before) if point == first else (GOAL, after)
            foot = pad[0], pad[1], pad[2] + problem.columns[end]
            moved = pad[0], pad[1], max(moved[2], foot[2])
            before, after = (foot, after) if point == first else (before, foot)
        if _sees(problem, before, moved) and _sees(problem, moved, after):
            set_row(path, point, moved)
            return
        offset = scale(offset, 0.5)


@kernel
def _insert(path: Floats, count: int, before: int, point: Vec) -> int:
    for index in range(count, before, -1):
        set_row(path, index, row(path, index - 1))
    set_row(path, before, point)
    return count + 1


@kernel
def _remove(path: Floats, count: int, point: int) -> int:
    for index in range(point, count - 1):
        set_row(path, index, row(path, index + 1))
    return count - 1


@rare_kernel
def jiggle(problem: Problem, path: Floats, count: int, size: float) -> int:
    """Move one corner."""
    if count > 2:
        point = random.randrange(1, count - 1)
        _move_corner(problem, path, count, point, _random_offset(problem, size))
    return count


@rare_kernel
def bow(problem: Problem, path: Floats, count: int, size: float) -> int:
    """Bend a segment aside. The first and the last are the likeliest, and often near their ends."""
    first, last = _fixed_ends(problem, count)
    if count == len(path):
        return count
    segment = min(max(random.randrange(first - 1, last + 1), first), last - 1)
    a, b, share = row(path, segment), row(path, segment + 1), random.uniform(0.2, 0.8)
    if random.random() < 0.5:
        share = min(random.uniform(0.0, 3.0) * size / max(distance(a, b), size), 0.5)
        share = share if random.random() < 0.5 else 1.0 - share
    point = add(lerp(a, b, share), _random_offset(problem, size))
    point = clamp(point, problem.space.lower, problem.space.upper)
    if _sees(problem, a, point) and _sees(problem, point, b):
        return _insert(path, count, segment + 1, point)
    return count


@rare_kernel
def change_lane(problem: Problem, path: Floats, count: int, size: float) -> int:
    """Move every corner up or down alike, and out from what it turns round."""
    first, last = _fixed_ends(problem, count)
    for end in range(GOAL, START - 1, -1):
        near, far = (last, last - 1) if end == GOAL else (first, first + 1)
        if count < len(path) and random.random() < 0.7:  # A ramp between the end and the lane.
            length = max(distance(row(path, near), row(path, far)), 1e-9)
            share = min(size * math.exp(random.uniform(-2.0, 2.5)) / length, 0.4)
            count = _insert(
                path, count, max(near, far), lerp(row(path, near), row(path, far), share)
            )
    out, aside, rise = _random_offset(problem, size)
    for point in range(1, count - 1):
        here = row(path, point)
        back, ahead = unit(sub(row(path, point - 1), here)), unit(sub(row(path, point + 1), here))
        inward = add(back, ahead)
        offset = scale(unit((inward[0], inward[1], 0.0)), -abs(out))
        if norm(inward) < 0.1:
            offset = scale(unit(cross(ahead, (0.0, 0.0, 1.0))), aside)
        _move_corner(problem, path, count, point, (0.0, 0.0, rise))
        _move_corner(problem, path, count, point, offset)
    return count


@rare_kernel
def dogleg(problem: Problem, path: Floats, count: int) -> int:
    """Of a segment's level and vertical parts, make the quicker one in a short stretch of it.

    The slower part goes on at its top speed, so that costs little time.
    """
    first, last = _fixed_ends(problem, count)
    segment = random.randrange(first, last)
    a, b = row(path, segment), row(path, segment + 1)
    major, minor = (b[0] - a[0], b[1] - a[1], 0.0), (0.0, 0.0, b[2] - a[2])
    if speed_share(problem.pace, major) < speed_share(problem.pace, minor):
        major, minor = minor, major
    if count + 2 > len(path) or norm(minor) < problem.separation:
        return count
    least = speed_share(problem.pace, minor) / speed_share(problem.pace, major)
    share = min(least ** random.uniform(0.4, 1.0), 0.9)
    begin = random.uniform(0.0, 1.0 - share)
    c, d = along(a, major, begin), add(along(a, major, begin + share), minor)
    if _sees(problem, a, c) and _sees(problem, c, d) and _sees(problem, d, b):
        return _insert(path, _insert(path, count, segment + 1, d), segment + 1, c)
    return count


@rare_kernel
def straighten(problem: Problem, path: Floats, count: int) -> int:
    """Drop a corner, or else put it and the next where the segments beyond them would meet."""
    first, last = _fixed_ends(problem, count)
    if last - first < 2:
        return count
    point = random.randrange(first + 1, last)
    before, here, after = row(path, point - 1), row(path, point), row(path, point + 1)
    if _sees(problem, before, after):
        return _remove(path, count, point)
    if point + 1 == last:
        return count
    beyond = row(path, point + 2)
    entry, leaving, span = unit(sub(here, before)), unit(sub(beyond, after)), sub(after, here)
    cosine = dot(entry, leaving)
    reach = (dot(span, entry) - cosine * dot(span, leaving)) / max(1.0 - cosine**2, 1e-9)
    corner = clamp(along(here, entry, reach), problem.space.lower, problem.space.upper)
    if _sees(problem, before, corner) and _sees(problem, corner, beyond):
        set_row(path, point, corner)
        return _remove(path, count, point + 1)
    return count


@rare_kernel
def adopt(problem: Problem, path: Floats, count: int, other: Floats, is_whole: bool) -> int:
    """Take over the middle of another drone's path, (point, 3), if this one's ends see it.

    It is joined as late and left as soon as can be, unless it is to be kept whole.
    """
    first, last = _fixed_ends(problem, count)
    start, goal, pad = row(path, first), row(path, last), row(path, count - 1)
    begin, end = _fixed_ends(problem, len(other))
    joins, leaves = (begin + 1, end - 1) if is_whole else (end, begin)
    while joins >= begin and not _sees(problem, start, row(other, joins)):
        joins -= 1
    leaves = max(leaves, joins)
    while leaves <= end and not _sees(problem, row(other, leaves), goal):
        leaves += 1
    if joins < begin or leaves > end or leaves - joins + 5 > len(path):
        return 0
    size = first + 1 + copy_rows(other[joins:], leaves + 1 - joins, path[first + 1 :])
    set_row(path, size, goal)
    set_row(path, size + count - 1 - last, pad)
    return size + count - last


@rare_kernel
def simplify(problem: Problem, path: Floats) -> int:
    """A taut route has many corners round each edge. Leave about one, and return the count."""
    random.seed(0)
    count = len(path)
    for _ in range(6 * len(path)):
        count = straighten(problem, path, count)
    return count


@rare_kernel
def quicken(
    problem: Problem, path: Floats, count: int, trial: Floats, changes: Changes, tries: int
) -> tuple[int, float]:
    """Hill climbing on the time to fly a path alone. Returns its count and its seconds."""
    random.seed(count)
    best = time_path(problem, path[:count], changes)
    for attempt in range(tries * min(count - 2, _MOST_CORNERS)):
        size = problem.separation * math.exp(random.uniform(-3.0, 1.0))
        tried = copy_rows(path, count, trial)
        if attempt % 2 == 0:
            tried = straighten(problem, trial, tried)
            if tried == count:
                continue
        elif attempt % 8 == 1:
            tried = change_lane(problem, trial, tried, size) if count > 4 else tried
        else:
            tried = jiggle(problem, trial, tried, size)
        seconds = time_path(problem, trial[:tried], changes)
        if seconds < best:
            best, count = seconds, copy_rows(trial, tried, path)
    return count, best
