"""A smooth path through via points.

A parabola in a corner misses the corner itself. So each corner at a via point is moved outwards,
until its parabola passes through the point.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.motion import Pace
from skeinway.core.polylines import arc_lengths, without_repeats
from skeinway.trajectory.corner_blending import (
    ATTEMPTS,
    SHRINK,
    even_turns,
    keeps_room,
    parabola,
    rounded_corner,
)
from skeinway.world.free_space import Space

_ROUNDS = 30
_ON_POINT = 1e-3
"""Metres."""


class ViaPath(NamedTuple):
    points: Floats
    """(n, 3): a polyline of very slight turns, but for corners that have no room."""
    passes: Floats
    """(via,): the metres along it at which it passes each via point."""


class _Turn(NamedTuple):
    points: Floats
    passing: int
    """The index of the via point among them."""


def path_through(
    space: Space, legs: list[Floats], pace: Pace, rooms: tuple[float, float], offsets: Floats
) -> ViaPath:
    """The path along routes, each (n, 3), of which each begins at the end of the last.

    It passes those via points at some `offsets`, (via, 3), as far as there is room. `rooms` are the
    `room` and the `needed` of `blend_corners`.
    """
    legs = [without_repeats(leg) for leg in legs]
    points = np.vstack([legs[0], *(leg[1:] for leg in legs[1:])])
    joints = np.cumsum([len(leg) - 1 for leg in legs[:-1]], dtype=np.int64)
    vias, firsts = np.unique(joints, return_index=True)
    is_inner = (vias > 0) & (vias < len(points) - 1)
    corners, turns = _turns(space, points, vias[is_inner], pace, rooms, offsets[firsts[is_inner]])
    stretches = [
        turns.get(index)
        or _Turn(rounded_corner(space, corners[index - 1 : index + 2], *rooms), passing=0)
        for index in range(1, len(points) - 1)
    ]
    stretches = [_Turn(points[:1], 0), *stretches, _Turn(points[-1:], 0)]
    starts = np.cumulative_sum([len(each.points) for each in stretches], include_initial=True)
    path = np.vstack([each.points for each in stretches])
    passes = [starts[joint] + stretches[joint].passing for joint in joints.tolist()]
    return ViaPath(without_repeats(path), arc_lengths(path)[passes])


def _turns(
    space: Space,
    points: Floats,
    vias: Ints,
    pace: Pace,
    rooms: tuple[float, float],
    offsets: Floats,
) -> tuple[Floats, dict[int, _Turn]]:
    """The moved corners, and the turn at each of the via points, by its index among the points."""
    if not len(vias):
        return points, {}
    widest = np.array([_braking_arms(points, vias - 1, pace), _braking_arms(points, vias, pace)])
    scales = np.ones(len(vias))
    while True:
        aims = points[vias] + scales[:, None] * offsets
        corners, controls, shares = _moved_corners(points, vias, aims, scales * widest)
        turns = dict(zip(vias.tolist(), map(_turn, controls, shares), strict=True))
        is_faulty = np.zeros(len(vias), np.bool_)
        for row, (index, turn) in enumerate(turns.items()):
            before, after = (
                turns.get(each, _Turn(corners[[each]], 0)) for each in (index - 1, index + 1)
            )
            path = np.vstack([before.points[-1], turn.points, after.points[0]])
            is_faulty[row] = not (
                np.linalg.norm(turn.points[turn.passing] - aims[row]) < _ON_POINT
                and np.abs(path - path.clip(space.lower, space.upper)).max() < 1e-9
                and keeps_room(space, path, points[index - 1 : index + 2], *rooms)
            )
        if not (is_faulty & (scales > 0)).any():
            return corners, turns
        scales = np.where(is_faulty, SHRINK * scales * (scales > SHRINK**ATTEMPTS), scales)


def _braking_arms(points: Floats, segments: Ints, pace: Pace) -> Floats:
    """The arms of a parabola that a drone can enter at top speed, however sharp: v^2 / a.

    Each is at most half of its segment.
    """
    moves = points[segments + 1] - points[segments]
    lengths = np.linalg.norm(moves, axis=1)
    share = pace.shares_of_acceleration(moves) / pace.seconds_at_top_speed(moves) ** 2
    arms: Floats = lengths * np.minimum(share, 0.5)
    return arms


def _moved_corners(
    points: Floats, vias: Ints, aims: Floats, widest: Floats
) -> tuple[Floats, Floats, Floats]:
    """The corners whose parabolas pass the aims; their controls, (via, 3, 3); and where, (via,).

    At the share t, a parabola is (1 - t)^2 of one arm and t^2 of the other away from its corner.
    With those two equally long, the corner has to move least. `widest` is (2, via).
    """
    corners = points.copy()
    for _ in range(_ROUNDS):
        ways = np.array([corners[vias - 1], corners[vias + 1]]) - corners[vias]
        lengths = np.maximum(np.linalg.norm(ways, axis=2), 1e-300)
        reaches = np.minimum(widest, lengths / 2)
        arms, roots = ways * (reaches / lengths)[..., None], np.sqrt(reaches)
        shares = roots[0] / np.maximum(roots.sum(axis=0), 1e-300)
        controls = corners[vias, None] + np.stack([arms[0], 0 * arms[0], arms[1]], axis=1)
        settled = corners.copy()
        corners[vias] = aims - (1 - shares[:, None]) ** 2 * arms[0] - shares[:, None] ** 2 * arms[1]
    return settled, controls, shares


def _turn(controls: Floats, share: float) -> _Turn:
    if np.ptp(controls, axis=0).max() < 1e-9:
        return _Turn(controls[1:2], 0)
    shares = even_turns(controls)
    passing = int(np.abs(shares[1:-1] - share).argmin()) + 1
    shares[passing] = share
    return _Turn(parabola(controls, shares), passing)
