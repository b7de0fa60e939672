"""Rounding the corners of a route without giving up clearance."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import bezier_points
from skeinway.core.polylines import segment_lengths, turning_angles, without_repeats
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import path_distance

_FINEST_TURN = math.radians(0.25)
_SHRINK = 0.75
_ATTEMPTS = 24
_ROOM_SPENT, _NEEDED_SPENT = 0.7, 0.35


def blend_corners(space: Space, points: Floats, room: float, needed: float = 0.0) -> Floats:
    """The route with each corner replaced by a parabola, as a polyline of very slight turns.

    Each parabola is the widest that spends only part of the room that its corner has, counting at
    most `room` metres beyond the clearance. A corner with no room stays sharp. It spends little of
    the first `needed` metres.
    """
    lengths, turns = segment_lengths(points), turning_angles(points)
    stretches = [points[:1]]
    for index, turn in enumerate(turns):
        widest = min(lengths[index], lengths[index + 1]) / 2
        stretches.append(_rounded(space, points[index : index + 3], turn, widest, room, needed))
    return without_repeats(np.vstack([*stretches, points[-1:]]))


def _rounded(
    space: Space, corner: Floats, turn: float, leg: float, room: float, needed: float
) -> Floats:
    arms = (corner - corner[1]) / np.insert(segment_lengths(corner), 1, 1.0)[:, None]
    shares = np.linspace(0.0, 1.0, max(math.ceil(turn / _FINEST_TURN), 8) + 1)
    wanted = space.clearance + room
    for _ in range(_ATTEMPTS):
        controls = corner[1] + leg * arms
        parabola = bezier_points(np.broadcast_to(controls, (len(shares), 3, 3)), shares)
        spare = max(path_distance(space.solids, controls, wanted) - space.clearance, 0.0)
        kept = spare - _ROOM_SPENT * max(spare - needed, 0.0) - _NEEDED_SPENT * min(spare, needed)
        if path_distance(space.solids, parabola, wanted) > space.clearance + kept:
            return parabola
        leg *= _SHRINK
    return corner[1:2]
