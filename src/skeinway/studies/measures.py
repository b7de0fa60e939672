"""The papers' measures of a route and of a formation, and the two that say whether it is safe."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.polylines import path_length, turning_angles, turning_per_metre, without_repeats
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import FAR, TOUCH, path_distance

_STRAIGHT = 1e-6
"""Radians."""
_NEAR_PLATEAU = 0.9
_PLATEAU_SHARE = 0.2


def waypoint_count(points: Floats) -> int:
    """RNDQN, waypoints: both ends and each point where the heading changes.

    Our reading: the paper counts 17 on a route that needs more moves than that.
    """
    return 2 + int((turning_angles(without_repeats(points)) > _STRAIGHT).sum())


def turning_per_waypoint(points: Floats) -> float:
    """S of the formation paper as its formula has it: the mean turn at inner points, in degrees."""
    turns = turning_angles(without_repeats(points))
    return float(np.degrees(turns.mean())) if len(turns) else 0.0


def route_measures(points: Floats) -> dict[str, float]:
    return {
        "length": path_length(points),
        "waypoints": float(waypoint_count(points)),
        "turning_per_metre": turning_per_metre(points),
        "turning_per_waypoint": turning_per_waypoint(points),
    }


def least_clearance(solids: Solids, points: Floats) -> float:
    """The least d_obs along a polyline, in metres. Departure: it is the distance to the solid."""
    return path_distance(solids, np.ascontiguousarray(points, np.float64), FAR)


def least_separation(tracks: Floats) -> float:
    """The least d_u between drones that fly straight from step to step: (step, drone, 3)."""
    first, second = np.triu_indices(tracks.shape[1], 1)
    offsets = tracks[:, first] - tracks[:, second]
    starts, spans = offsets[:-1], np.diff(offsets, axis=0)
    shares = -(starts * spans).sum(-1) / np.maximum((spans**2).sum(-1), 1e-300)
    nearest = starts + np.clip(shares, 0, 1)[..., None] * spans
    return float(np.linalg.norm(nearest, axis=-1).min())


def formation_measures(solids: Solids, tracks: Floats) -> dict[str, float]:
    """The drones' mean route measures, the least distances, and how many drones hit something."""
    paths = tracks.swapaxes(0, 1)
    each = [route_measures(path) for path in paths]
    clearances = [least_clearance(solids, path) for path in paths]
    return {name: float(np.mean([one[name] for one in each])) for name in each[0]} | {
        "clearance": min(clearances),
        "separation": least_separation(tracks),
        "hits": float(sum(clearance < TOUCH for clearance in clearances)),
    }


def episodes_to_plateau(episodes: Floats, rewards: Floats) -> float:
    """RNDQN, convergence: the episodes until the reward has made 90% of its rise to its plateau.

    Both are (round,). Our reading: the plateau is the mean of the last fifth of the rounds, and
    the rise starts at the first round. A reward that does not rise gives NaN.
    """
    plateau = rewards[-math.ceil(_PLATEAU_SHARE * len(rewards)) :].mean()
    if plateau <= rewards[0]:
        return math.nan
    return float(
        episodes[np.argmax(rewards >= rewards[0] + _NEAR_PLATEAU * (plateau - rewards[0]))]
    )
