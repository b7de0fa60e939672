"""Rounding the corners of a route without giving up clearance."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import bezier_points
from skeinway.core.polylines import segment_lengths, turning_angles, without_repeats
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import path_distance

SHRINK = 0.75
"""What is left of a parabola's arms after each attempt."""
ATTEMPTS = 24

_FINEST_TURN = math.radians(0.25)
_ROOM_SPENT, _NEEDED_SPENT = 0.7, 0.35


def blend_corners(space: Space, points: Floats, room: float, needed: float = 0.0) -> Floats:
    """The route with each corner replaced by a parabola, as a polyline of very slight turns.

    Each parabola is the widest that spends only part of the room that its corner has, counting at
    most `room` metres beyond the clearance. A corner with no room stays sharp. It spends little of
    the first `needed` metres.
    """
    corners = [
        rounded_corner(space, points[index : index + 3], room, needed)
        for index in range(len(points) - 2)
    ]
    return without_repeats(np.vstack([points[:1], *corners, points[-1:]]))


def rounded_corner(space: Space, corner: Floats, room: float, needed: float) -> Floats:
    """The parabola in the middle one of three points. It reaches halfway to the others at most."""
    lengths = segment_lengths(corner)
    arms, leg = (corner - corner[1]) / np.insert(lengths, 1, 1.0)[:, None], lengths.min() / 2
    shares = even_turns(corner[1] + arms)
    for _ in range(ATTEMPTS):
        controls = corner[1] + leg * arms
        curve = parabola(controls, shares)
        if keeps_room(space, curve, controls, room, needed):
            return curve
        leg *= SHRINK
    return corner[1:2]


def keeps_room(space: Space, path: Floats, before: Floats, room: float, needed: float) -> bool:
    """Whether a path spends only part of the room of the one that it replaces."""
    wanted = space.clearance + room
    spare = max(path_distance(space.solids, before, wanted) - space.clearance, 0.0)
    kept = spare - _ROOM_SPENT * max(spare - needed, 0.0) - _NEEDED_SPENT * min(spare, needed)
    return path_distance(space.solids, path, wanted) > space.clearance + kept


def parabola(controls: Floats, shares: Floats) -> Floats:
    """Points, (n, 3), of the quadratic Bezier curve with three control points."""
    return bezier_points(np.broadcast_to(controls, (len(shares), 3, 3)), shares)


def even_turns(controls: Floats) -> Floats:
    """The shares of a parabola between which it turns by equal, very slight angles."""
    turn = float(np.clip(turning_angles(controls)[0], 1e-6, math.pi - 1e-6))
    first, second = segment_lengths(controls)
    sines = np.sin(np.linspace(0.0, turn, max(math.ceil(turn / _FINEST_TURN), 8) + 1))
    shares: Floats = first * sines / (first * sines + second * sines[::-1])
    return shares
