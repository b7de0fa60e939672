"""Where a predicted path breaks a limit, and how far it must move to keep it."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.core.polylines import path_length, segment_lengths, subdivided
from skeinway.formats.flights.routes.mavlink import ROUNDING
from skeinway.formats.flights.samples import STILL
from skeinway.verify.waypoints.prediction import Path
from skeinway.world.ground.pads import raised_levels
from skeinway.world.world import World

_FINEST_STEP, _MOST_STEPS = 0.1, 100_000
_PROBE = 1e-3 * np.eye(3)
_TERRAIN_SLACK = 0.03
"""For the ground between two samples."""
_NEGLIGIBLE = 1e-8


class Shortfall(NamedTuple):
    share: float
    """How far along its leg."""
    place: Floats
    move: Floats
    """(3,): what takes the place back within the limit."""


def find_shortfalls(
    path: Path, limits: Limits, world: World, planned: Floats
) -> dict[int, Shortfall]:
    """The worst on each leg that has any, by the index of the leg's end.

    From inside an obstacle, the way out is that to the nearest of the `planned` points, (n, 3).
    """
    if len(path.rows) == 1:
        return {}
    step = max(_FINEST_STEP, path_length(path.rows) / _MOST_STEPS)
    rows = subdivided(path.rows, step)
    points, legs = rows[:, :3], np.ceil(rows[:, 3]).clip(1).astype(int)
    shares = rows[:, 3] - legs + 1
    moves = _moves_into_airspace(points, shares, limits, world, path.is_set_point)
    wanted = math.hypot(limits.clearance + ROUNDING + path.error, step / 2) + 0.001
    lacking = wanted - world.gaps(points, limits.clearance, wanted)
    # Over a raised pad, what is near is the roof that it lies on.
    lacking[~np.isnan(raised_levels(world.terrain, points))] = 0.0
    sizes = np.maximum(lacking, np.linalg.norm(moves, axis=1))
    short = np.flatnonzero(sizes > _NEGLIGIBLE)
    short = short[np.argsort(-sizes[short], kind="stable")]
    found = {}
    for at in short[np.unique(legs[short], return_index=True)[1]]:
        move = moves[at]
        if lacking[at] >= sizes[at]:
            probes = (points[at] + side * _PROBE for side in (1, -1))
            ahead, behind = (world.gaps(each, limits.clearance, wanted + 1) for each in probes)
            move = (ahead - behind) / (2 * _PROBE[0, 0]) * lacking[at]
        if not move.any():
            move = planned[np.square(planned - points[at]).sum(axis=1).argmin()] - points[at]
        found[int(legs[at])] = Shortfall(float(shares[at]), points[at], move)
    return found


def into_airspace(points: Floats, limits: Limits, world: World, slack: Floats | float) -> Floats:
    """The nearest points within the bounds, and `slack` inside the limits on height."""
    moved = points.copy() if world.bounds is None else np.clip(points, *world.bounds)
    ground, slack = world.terrain.under(moved), slack * (not world.terrain.is_flat)
    lowest = ground + limits.min_altitude + slack
    highest = world.ceiling_ground.under(moved) + limits.ceiling - slack
    moved[..., 2] = np.clip(moved[..., 2], lowest, highest)
    return moved


def _moves_into_airspace(
    points: Floats, shares: Floats, limits: Limits, world: World, is_set_point: bool
) -> Floats:
    slack = _TERRAIN_SLACK * 4 * shares * (1 - shares)
    moves = into_airspace(points, limits, world, slack) - points
    sideways = segment_lengths(points * (1.0, 1.0, 0.0)) > STILL
    is_traverse = np.append(False, sideways) & np.append(sideways, False) & is_set_point
    depth = (world.terrain.under(points) - points[:, 2]).clip(0.0)
    moves[:, 2] = np.where(is_traverse, moves[:, 2], np.minimum(moves[:, 2], depth))
    return moves
