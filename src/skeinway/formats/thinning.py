"""One drone's curve as few waypoints."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.motion import TICK
from skeinway.core.paths import segment_lengths
from skeinway.formats.legs import STILL, corner_times
from skeinway.world.distance import point_distances
from skeinway.world.world import World

_MOST_SAMPLES = 200_000
_PROBE = 1e-3 * np.eye(3)


class Waypoints(NamedTuple):
    points: Floats
    """(waypoint, 3)."""
    holds: Floats
    """(waypoint,): seconds spent at each."""


def waypoints_of(
    flight: Flight, tolerance: float, clearance: float, limits: Limits, world: World
) -> Waypoints:
    """Waypoints whose legs stay within `tolerance` of the first drone's path.

    Legs cut corners, so the path is first moved out to that much more than `clearance`.
    """
    curve = flight.curve(0)
    corners = corner_times(curve)
    step = max(TICK / 2, (corners[-1] - corners[0]) / _MOST_SAMPLES)
    times = np.union1d(corners, np.arange(corners[0], corners[-1], step))
    points, fixed = flight.sample(0, times), np.isin(times, corners)
    _move_out(points, clearance, tolerance, limits, world)
    kept = _simplified(points, fixed, tolerance)
    times, points = times[kept], points[kept]
    arrivals = np.flatnonzero(np.append(True, segment_lengths(points) > STILL))
    departures = np.append(arrivals[1:], len(points)) - 1
    return Waypoints(points[arrivals], times[departures] - times[arrivals])


def _move_out(
    points: Floats, clearance: float, tolerance: float, limits: Limits, world: World
) -> None:
    """Move points away from the nearest obstacle, but for the ends and those of vertical moves."""
    sideways = segment_lengths(points * (1.0, 1.0, 0.0)) > 1e-9
    is_free = np.append(False, sideways) & np.append(sideways, False)
    solids, wanted = world.barriers(limits.clearance), clearance + tolerance
    gaps = point_distances(solids, points, wanted)
    moving = is_free & (gaps < wanted)
    probes = points[moving, None, None] + np.stack([_PROBE, -_PROBE])
    ahead, behind = point_distances(solids, probes.reshape(-1, 3)).reshape(-1, 2, 3).swapaxes(0, 1)
    moved = points[moving] + (ahead - behind) / (2 * _PROBE[0, 0]) * (wanted - gaps[moving, None])
    ground = world.terrain.under(moved)
    moved[:, 2] = np.clip(moved[:, 2], ground + limits.min_altitude, ground + limits.ceiling)
    points[moving] = moved if world.bounds is None else np.clip(moved, *world.bounds)


def _simplified(points: Floats, fixed: Flags, tolerance: float) -> Flags:
    """The points that Douglas and Peucker's method keeps, besides some fixed ones."""
    kept, anchors = fixed.copy(), np.flatnonzero(fixed).tolist()
    stretches = list(pairwise(anchors))
    while stretches:
        first, last = stretches.pop()
        offsets, leg = points[first:last] - points[first], points[last] - points[first]
        # A leg cannot turn back, so a path that does is measured from where it turned.
        shares = np.maximum.accumulate(offsets @ leg / max(leg @ leg, STILL**2)).clip(0.0, 1.0)
        misses = np.linalg.norm(offsets - shares[:, None] * leg, axis=1)
        if misses.max() > tolerance:
            furthest = first + int(misses.argmax())
            kept[furthest] = True
            stretches += [(first, furthest), (furthest, last)]
    return kept
