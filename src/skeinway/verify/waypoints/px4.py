"""How far PX4 can cut a multirotor's corners, at its default parameters.

Its navigator moves on to the next item once the drone is within an acceptance radius
(mission_block.cpp), and the drone then steers back to the new leg (PositionSmoothing.cpp). A drone
with no inertia would turn at once, and so cuts deepest. That is the path given here.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats

ACCEPTANCE_RADIUS = 2.0
"""NAV_ACC_RAD of a multirotor, for an item that gives none."""
ACCEPTANCE_HEIGHT = 0.8
"""NAV_MC_ALT_RAD."""

_SETTLING_TIME = 1.7
"""Seconds. Near a stop, the speed is at least the distance left over this."""
_LOOKAHEAD = 5.0
_ALIGNED = 0.2
"""The sine of the angle within which it heads straight for the waypoint, and not for the leg."""
_RETURN_HEIGHT, _RETURN_CONE_REACH = 30.0, 10.0
"""RTL_RETURN_ALT and RTL_MIN_DIST of a multirotor."""


def return_height(gap: float) -> float:
    """The least height of a return to a place `gap` metres away, above that place."""
    if gap > _RETURN_CONE_REACH:
        return _RETURN_HEIGHT
    return max(gap, 2 * min(gap, ACCEPTANCE_RADIUS))


def cut_corners(points: Floats, radii: Floats, holds: Floats, depth: float = 1.0) -> Floats:
    """The path through points, (n, 3), each with an acceptance radius and a hold in seconds.

    The result is (m, 4): positions, and how many legs lie behind each. `depth` scales the
    acceptance distances.
    """
    path = [(*points[0], 0.0)]
    for at in range(1, len(points)):
        start, end, here = points[at - 1], points[at], np.array(path[-1][:3])
        if at > 1 and not _is_aligned(start - here, end - here):
            here, share = _rejoin(here, start, end, max(radii[at], _LOOKAHEAD))
            if share > 0:
                path.append((*here, at - 1 + share))
        way = end - here
        left = min(
            1.0,
            radii[at] / max(math.hypot(*way[:2]), 1e-9),
            ACCEPTANCE_HEIGHT / max(abs(way[2]), 1e-9),
        )
        left *= depth * math.exp(-holds[at] / _SETTLING_TIME)
        path.append((*(end - way * left), at - (at - path[-1][3]) * left))
    return np.array([*path, (*points[-1], len(points) - 1.0)])


def _is_aligned(heading: Floats, way: Floats) -> bool:
    lengths = math.hypot(*heading[:2]) * math.hypot(*way[:2])
    return bool(heading[:2] @ way[:2] >= lengths * math.sqrt(1 - _ALIGNED**2))


def _rejoin(here: Floats, start: Floats, end: Floats, lookahead: float) -> tuple[Floats, float]:
    """Where a drone that steers back to a leg is aligned with its end, and the share behind it.

    It steers for a point ahead on the leg, and so closes the gap e-fold in each lookahead.
    """
    length = math.dist(start, end)
    if length <= 2 * lookahead:
        return here, 0.0
    direction = (end - start) / length
    along = float((here - start) @ direction)
    aside = here - start - along * direction
    gap, left = math.hypot(*aside), _ALIGNED / (1 / lookahead - 1 / length)
    along += lookahead * math.log(max(gap / left, 1.0))
    if gap <= left or not 0.0 < along < length - lookahead:
        return here, 0.0
    return start + along * direction + aside * left / gap, along / length
