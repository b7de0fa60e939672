"""Flying a polyline by straight segments and S-curve blends.

The velocity is constant but for changes, which do not overlap. In a change the acceleration has one
direction, and builds up and dies away at the pace's jerk. One at a corner cuts it, and is slowed
until the cut keeps the clearance. This is the trajectory of Kunz and Stilman, "Turning paths into
trajectories using parabolic blends", 2011, with a limit on jerk and a cruise on each segment.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import (
    ZERO,
    Vec,
    along,
    norm,
    row,
    scale,
    set_row,
    sub,
)
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.trajectory.pace_shares import acceleration_share, speed_share
from skeinway.world.free_space import obstruction
from skeinway.world.geometry.distance import NOTHING

MOST_POINTS = 256
"""Of a polyline."""

_BLEND_SHARE = 0.48
"""Of a segment, for the blend at each end."""
_SLOWING, _CREEP = 0.8, 0.05
"""A corner is tried at ever less of the top speed, down to a share at which the drone stops."""
_CHORDS = 4
_INSTANT = 1e-6


class Changes(NamedTuple):
    """The changes of velocity along one polyline, and what they are worked out in."""

    begins: Floats
    """(change,), seconds. The one after the last is infinite."""
    pushes: Floats
    """(change,): the seconds that each would take at full acceleration, with no limit on jerk."""
    corners: Floats
    """(change, 3): where the drone would be halfway, had it kept its velocity."""
    velocities: Floats
    """(change + 1, 3): before each, and after the last."""
    tops: Floats
    """(segment, 3): the top velocity on each segment."""
    shares: Floats
    """(point,): the share of the top velocities at which each corner is turned."""

    @classmethod
    def empty(cls) -> "Changes":
        most = 3 * MOST_POINTS
        return cls._make([*np.empty((2, most)), *np.empty((3, most, 3)), np.empty(most)])


@kernel
def _push_seconds(pace: Pace, change: Vec) -> float:
    """How long a change of velocity takes at the full acceleration in its direction."""
    return max(acceleration_share(pace, change), _INSTANT)


@kernel
def _ramp_seconds(pace: Pace) -> float:
    return max(pace.acceleration / pace.jerk, 1e-3)


@kernel
def _s_curve(time: float, push: float, ramp: float) -> float:
    """Metres gained by `time` from a change of 1 m/s that lasts `push + ramp` seconds from 0."""
    if time >= push + ramp:
        return time - (push + ramp) / 2
    late = max(time - push, 0.0) ** 3 + max(time - ramp, 0.0) ** 3
    return (time**3 - late) / (6 * push * ramp)


@kernel
def _position(corner: Vec, before: Vec, after: Vec, push: float, ramp: float, time: float) -> Vec:
    """Where a drone is at a time from the beginning of a change."""
    coasted = along(corner, before, time - (push + ramp) / 2)
    return along(coasted, sub(after, before), _s_curve(time, push, ramp))


@rare_kernel
def _blend_is_clear(problem: Problem, corner: Vec, before: Vec, after: Vec) -> bool:
    """Whether a blend keeps the clearance, with room for its chords and for a track's spline."""
    change, ramp = sub(after, before), _ramp_seconds(problem.pace)
    push = _push_seconds(problem.pace, change)
    step = (push + ramp) / _CHORDS
    clearance = problem.space.clearance + norm(change) / max(push, ramp) * (step**2 + TICK**2) / 8
    for chord in range(_CHORDS):
        a = _position(corner, before, after, push, ramp, chord * step)
        b = _position(corner, before, after, push, ramp, (chord + 1) * step)
        if obstruction(problem.space, a, b, clearance, NOTHING) != NOTHING:
            return False
    return True


@kernel
def _root(a: float, b: float, c: float) -> float:
    """The x of 0 or more at which a x^2 + b x = c."""
    return 2 * max(c, 0.0) / (b + math.sqrt(b * b + 4 * a * max(c, 0.0)))


@kernel
def _half_blend(pace: Pace, changes: Changes, point: int, last: int) -> float:
    """How much of each segment a corner's blend takes, in seconds at the top speed."""
    if point == 0 or point == last:
        return 0.0
    push = _push_seconds(pace, sub(row(changes.tops, point), row(changes.tops, point - 1)))
    share: float = changes.shares[point]
    return share * (share * push + _ramp_seconds(pace)) / 2


@kernel
def _straight(pace: Pace, changes: Changes, path: Floats, segment: int) -> float:
    """What the blends leave of a segment, in seconds at the top speed."""
    whole, last = (
        speed_share(pace, sub(row(path, segment + 1), row(path, segment))),
        len(path) - 1,
    )
    first_blend = _half_blend(pace, changes, segment, last)
    return whole - first_blend - _half_blend(pace, changes, segment + 1, last)


@kernel
def _limit_corner(
    problem: Problem, changes: Changes, path: Floats, point: int, most: float
) -> None:
    """Give a corner the greatest share, up to `most`, at which its blend keeps the clearance."""
    before, after, share = row(changes.tops, point - 1), row(changes.tops, point), most
    while share > _CREEP and not _blend_is_clear(
        problem, row(path, point), scale(before, share), scale(after, share)
    ):
        share *= _SLOWING
    changes.shares[point] = share if share > _CREEP else 0.0


@kernel
def _room(problem: Problem, path: Floats, segment: int) -> float:
    """The most of a segment that a blend may take, in seconds at the top speed."""
    move, share = sub(row(path, segment + 1), row(path, segment)), _BLEND_SHARE
    for end, is_column in ((START, segment == 0), (GOAL, segment == len(path) - 2)):
        if is_column:
            share = min(share, 1.0 - problem.columns[end] / norm(move))
    return share * speed_share(problem.pace, move)


@kernel
def _choose_shares(problem: Problem, changes: Changes, path: Floats) -> None:
    """The corners' shares: as their blends allow, and then as the segments between them do."""
    pace, ramp, shares, last = (
        problem.pace,
        _ramp_seconds(problem.pace),
        changes.shares,
        len(path) - 1,
    )
    shares[0] = shares[last] = 0.0
    for point in range(1, last):
        push = _push_seconds(pace, sub(row(changes.tops, point), row(changes.tops, point - 1)))
        room = min(_room(problem, path, point - 1), _room(problem, path, point))
        _limit_corner(problem, changes, path, point, min(_root(push, ramp, 2 * room), 1.0))
    is_settled = False
    while not is_settled:
        is_settled = True
        for step in range(2 * last):  # Forwards, and then backwards.
            segment = min(step, 2 * last - 1 - step)
            known, point = (segment, segment + 1) if step < last else (segment + 1, segment)
            push, slow = _push_seconds(pace, row(changes.tops, segment)), shares[known]
            reach = 2 * _straight(pace, changes, path, segment) + slow * (slow * push - ramp)
            most = max(_root(push, ramp, reach), slow)
            if shares[point] > most + 1e-9:
                _limit_corner(problem, changes, path, point, most)
                is_settled = False


@kernel
def _add(changes: Changes, count: int, begin: float, push: float, corner: Vec, after: Vec) -> int:
    changes.begins[count], changes.pushes[count] = begin, push
    set_row(changes.corners, count, corner)
    set_row(changes.velocities, count + 1, after)
    return count + 1


@rare_kernel
def time_path(problem: Problem, path: Floats, changes: Changes) -> float:
    """Find the changes that fly a polyline, (point, 3), from rest to rest. Returns its seconds."""
    pace, ramp, last = problem.pace, _ramp_seconds(problem.pace), len(path) - 1
    for segment in range(last):
        move = sub(row(path, segment + 1), row(path, segment))
        if norm(move) < _INSTANT:
            return 0.0 if last == 1 else math.inf
        set_row(changes.tops, segment, scale(move, 1.0 / speed_share(pace, move)))
    _choose_shares(problem, changes, path)
    set_row(changes.velocities, 0, ZERO)
    count, time = 0, 0.0
    for segment in range(last):
        top, entry, leaving = (
            row(changes.tops, segment),
            changes.shares[segment],
            changes.shares[segment + 1],
        )
        push, left = _push_seconds(pace, top), _straight(pace, changes, path, segment)
        reach = left + (entry * (entry * push - ramp) + leaving * (leaving * push - ramp)) / 2
        cruise = max(min(_root(push, ramp, reach), 1.0), entry, leaving)
        rise, fall = max((cruise - entry) * push, 0.0), max((cruise - leaving) * push, 0.0)
        if rise > 1e-8:
            ahead = _half_blend(pace, changes, segment, last) + entry * (rise + ramp) / 2
            corner = along(row(path, segment), top, ahead)
            count = _add(changes, count, time, rise, corner, scale(top, cruise))
            time, left = time + rise + ramp, left - (entry + cruise) * (rise + ramp) / 2
        if fall > 1e-8:
            time += (left - (leaving + cruise) * (fall + ramp) / 2) / cruise
            behind = _half_blend(pace, changes, segment + 1, last) + leaving * (fall + ramp) / 2
            corner = along(row(path, segment + 1), top, -behind)
            count = _add(changes, count, time, fall, corner, scale(top, leaving))
            time += fall + ramp
        else:
            time += left / cruise
        if leaving:
            after = scale(row(changes.tops, segment + 1), leaving)
            turn = _push_seconds(pace, sub(after, scale(top, leaving)))
            count = _add(changes, count, time, turn, row(path, segment + 1), after)
            time += turn + ramp
    changes.begins[count] = math.inf
    return time


@rare_kernel
def sample_path(pace: Pace, path: Floats, changes: Changes, seconds: float, track: Floats) -> None:
    """Fill a track, (tick, 3), with the polyline that was timed last, slowed evenly to fit it."""
    change, ramp, ticks = 0, _ramp_seconds(pace), len(track) - 1
    for tick in range(1, ticks):
        time = seconds * tick / ticks
        while changes.begins[change + 1] <= time:
            change += 1
        before, after = row(changes.velocities, change), row(changes.velocities, change + 1)
        corner, push = row(changes.corners, change), changes.pushes[change]
        since = time - changes.begins[change]
        set_row(track, tick, _position(corner, before, after, push, ramp, since))
    set_row(track, 0, row(path, 0))
    set_row(track, ticks, row(path, len(path) - 1))
