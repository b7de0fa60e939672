"""Timing a route: the quickest run along it, from rest to rest, that keeps a pace."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.core.polylines import (
    arc_lengths,
    path_length,
    points_at,
    segment_lengths,
    slope_limited,
    subdivided,
    turning_angles,
)

_ALONG = 0.7
"""The share of the acceleration that may change the speed, and the share that may turn."""
_NO_LENGTH = 1e-6
_MOST_SEGMENTS = 200_000


def time_parameterise(points: Floats, pace: Pace, drift: float = math.inf) -> Floats:
    """The track, (tick, 3), that flies a route. Its spline cuts no turn by over `drift` metres."""
    length = path_length(points)
    if length < _NO_LENGTH:
        return points[[0, 0, -1, -1]]
    braking = min(pace.speed, pace.climb) ** 2 / pace.acceleration
    fine = subdivided(points, max(min(braking, length) / 16, length / _MOST_SEGMENTS))
    changes = np.diff(_directions(points), axis=0)
    turning = np.minimum(_ALONG * _accelerations_along(changes, pace), 8 * drift / TICK**2)
    along = _accelerations_along(np.diff(fine, axis=0), pace) * (_ALONG if len(points) > 2 else 1.0)
    arc, tops = arc_lengths(fine), _cruising_speeds(fine, pace)
    gains = np.cumulative_sum(2 * along * np.diff(arc), include_initial=True)  # Of speed squared.
    corners = np.rint(np.interp(arc_lengths(points)[1:-1], arc, np.arange(len(arc)))).astype(int)
    np.minimum.at(tops, corners, _cornering_speeds(points, turning))
    speeds = np.sqrt(np.maximum(slope_limited(tops**2, gains), 0.0))
    times = np.concatenate([[0.0], np.cumsum(2 * np.diff(arc) / (speeds[:-1] + speeds[1:]))])
    ticks = ticks_for(times[-1])
    while True:
        track = points_at(fine, _distances(np.linspace(0, times[-1], ticks + 1), times, speeds))
        track = np.vstack([points[0], points[0], track[1:-1], points[-1], points[-1]])
        # Turns that crowd into one tick can add up to more than each was allowed.
        excess = pace.shares_of_acceleration(np.diff(track, 2, axis=0) / TICK**2).max()
        if excess <= 1.0 + 1e-9:
            return track
        ticks = math.ceil(ticks * math.sqrt(excess))


def slowed_clock(rates: Floats, pace: Pace) -> Floats:
    """The ticks of a track to fly at each new tick, so that tick k goes by at `rates[k]` or less.

    At a rate r the track's own acceleration falls to r^2 of itself, and a change of r may use the
    rest. That holds if 1 - r^2 fades no faster than exponentially with the ticks of the track.
    """
    whole = math.hypot(pace.speed, pace.upward) / pace.acceleration
    fading = np.arange(len(rates)) * TICK / max(whole, pace.upward / pace.acceleration_z, TICK)
    slowness = np.exp(-slope_limited(-np.log(np.maximum(1 - rates**2, 1e-12)), fading))
    rates = np.sqrt(1 - slowness)
    times = np.cumulative_sum(2 / (rates[:-1] + rates[1:]), include_initial=True)
    instants = np.linspace(0, times[-1], ticks_for(times[-1] * TICK) + 1)
    clock: Floats = np.minimum(_distances(instants, times, rates), len(rates) - 1)
    return clock


def _directions(points: Floats) -> Floats:
    return np.diff(points, axis=0) / np.maximum(segment_lengths(points), 1e-300)[:, None]


def _accelerations_along(vectors: Floats, pace: Pace) -> Floats:
    """The greatest acceleration in the direction of each vector, (n, 3), in m/s^2."""
    lengths = np.linalg.norm(vectors, axis=1)
    shares = pace.shares_of_acceleration(vectors / np.maximum(lengths, 1e-300)[:, None])
    return np.minimum(pace.acceleration, 1 / np.maximum(shares, 1e-9))


def _cruising_speeds(points: Floats, pace: Pace) -> Floats:
    """The most that speed and climb allow at each point, in m/s; 0 at the ends."""
    cruise = segment_lengths(points) / pace.seconds_at_top_speed(np.diff(points, axis=0))
    return np.pad(np.minimum(cruise[:-1], cruise[1:]), 1)


def _cornering_speeds(points: Floats, acceleration: Floats) -> Floats:
    """The most that turning allows at each inner point, in m/s.

    A tick spans the curvature's turn and up to one corner more: k v^2 + (turn / tick) v = a.
    """
    lengths, turns = segment_lengths(points), turning_angles(points)
    curvature, kick = 2 * turns / (lengths[:-1] + lengths[1:]), turns / TICK
    root = kick + np.sqrt(kick**2 + 4 * curvature * acceleration)
    speeds: Floats = 2 * acceleration / np.maximum(root, 1e-12)
    return speeds


def _distances(instants: Floats, times: Floats, speeds: Floats) -> Floats:
    """The distance flown by each instant, where speed is linear between the given times."""
    flown = np.concatenate([[0.0], np.cumsum(np.diff(times) * (speeds[:-1] + speeds[1:]) / 2)])
    last = np.searchsorted(times[1:-1], instants)
    mean_speed = (speeds[last] + np.interp(instants, times, speeds)) / 2
    distances: Floats = flown[last] + (instants - times[last]) * mean_speed
    return distances
