"""Timing a path: the quickest run along it, from rest to rest, that keeps a pace.

The speed is integrated forwards and backwards with whatever acceleration the turning leaves, as in
Bobrow, Dubowsky and Gibson, "Time-optimal control of robotic manipulators along specified paths",
IJRR 4(3), 1985. A moving average then limits the jerk.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.core.polylines import (
    arc_lengths,
    path_length,
    points_at,
    segment_lengths,
    subdivided,
    turning_angles,
)
from skeinway.core.vectors import norm, row, scale, sub
from skeinway.trajectory.jerk_limiting import averaging_ticks, limit_jerk
from skeinway.trajectory.pace_shares import share_within_acceleration

_NO_LENGTH = 1e-6
_MOST_SEGMENTS = 200_000
_SLIGHT_TURN = math.radians(1.0)
"""So much of the turn at a point stands for a smooth curve. The rest is a sharp corner."""
_LEAST_CORNER_SHARE = 0.02
_SLOWING, _MOST_SLOWINGS = 0.8, 20


class Run(NamedTuple):
    """A flight along a path."""

    track: Floats
    """(tick, 3)."""
    distances: Floats
    """(tick,): the metres along the path that each point of the track stands for."""

    def ticks_at(self, distances: Floats) -> Floats:
        """When the track's spline is so far along the path."""
        at_knots = (self.distances[:-1] + self.distances[1:]) / 2
        return np.interp(distances, at_knots, np.arange(len(at_knots)))


def time_parameterise(points: Floats, pace: Pace) -> Floats:
    """The track, (tick, 3), that flies a path. It cuts turns, the more the lower the jerk."""
    return run_along(points, pace).track


def run_along(points: Floats, pace: Pace, faults: Callable[[Run], Floats] | None = None) -> Run:
    """The quickest run along a path, slowed wherever it cuts a turn by too much.

    `faults` gives the distances along the path at which a run does that.
    """
    length = path_length(points)
    if length < _NO_LENGTH:
        return Run(points[[0, 0, -1, -1]], np.array([0.0, 0.0, length, length]))
    braking = min(pace.speed, pace.climb, pace.upward) ** 2 / pace.acceleration
    fine = subdivided(points, max(min(braking, length) / 16, length / _MOST_SEGMENTS))
    arc = arc_lengths(fine)
    bends = _bends(points, arc)
    tops = np.minimum(_top_speeds(points, fine, bends, pace), _cruising_peak(fine, pace))
    for _ in range(_MOST_SLOWINGS):
        squares = tops**2
        _limit_speeding_up(fine, bends, pace, squares, 1)
        _limit_speeding_up(fine, bends, pace, squares, -1)
        speeds = np.sqrt(squares)
        run, reach = _sampled(fine, speeds, pace)
        if faults is None or not len(places := faults(run)):
            break
        ticks, own = np.sort(run.ticks_at(places)), run.ticks_at(arc)
        is_near = np.searchsorted(ticks, own - reach) < np.searchsorted(ticks, own + reach)
        tops = np.where(is_near, _SLOWING * speeds, tops)
    return run


def distances_flown(instants: Floats, times: Floats, speeds: Floats) -> Floats:
    """The distance flown by each instant, where speed is linear between the given times."""
    flown = np.concatenate([[0.0], np.cumsum(np.diff(times) * (speeds[:-1] + speeds[1:]) / 2)])
    last = np.searchsorted(times[1:-1], instants)
    mean_speed = (speeds[last] + np.interp(instants, times, speeds)) / 2
    distances: Floats = flown[last] + (instants - times[last]) * mean_speed
    return distances


def _sampled(points: Floats, speeds: Floats, pace: Pace) -> tuple[Run, float]:
    """The run with these speeds at the points, and the ticks either way that shape each of its."""
    steps = segment_lengths(points)
    times = np.cumulative_sum(2 * steps / (speeds[:-1] + speeds[1:]), include_initial=True)
    ticks = ticks_for(times[-1])
    while True:
        distances = distances_flown(np.linspace(0, times[-1], ticks + 1), times, speeds)
        distances = np.pad(distances, 1, mode="edge")
        track = points_at(points, distances)
        track[-2:] = points[-1]
        calm = limit_jerk(track, pace, carrying=distances)
        # Turns that crowd into one tick can add up to more than each was allowed.
        excess = pace.shares_of_acceleration(np.diff(calm[:, :3], 2, axis=0) / TICK**2).max()
        if excess <= 1.0 + 1e-9:
            return Run(calm[:, :3].copy(), calm[:, 3]), (len(calm) - len(track)) / 2 + 1.5
        ticks = math.ceil(ticks * math.sqrt(excess))


def _cruising_peak(points: Floats, pace: Pace) -> float:
    """The speed of a short run that cruises while its acceleration fades: v^2 / a + v t = length.

    Were the acceleration to reverse at once, the average would have to be twice as long.
    """
    if pace.jerk == math.inf:
        return math.inf
    steps = np.diff(points, axis=0)
    acceleration = float((segment_lengths(points) / pace.shares_of_acceleration(steps)).max())
    gain = acceleration * TICK * averaging_ticks(pace._replace(acceleration=acceleration))
    return (math.sqrt(gain**2 + 4 * acceleration * path_length(points)) - gain) / 2


def _turning_directions(points: Floats) -> Floats:
    """The unit vector towards which a path turns at each inner point, or 0: (n - 2, 3)."""
    directions = np.diff(points, axis=0) / np.maximum(segment_lengths(points), 1e-300)[:, None]
    changes: Floats = np.diff(directions, axis=0)
    changes /= np.maximum(np.linalg.norm(changes, axis=1, keepdims=True), 1e-300)
    return changes


def _bends(points: Floats, arc: Floats) -> Floats:
    """The curvature vector, (n, 3), at some distances along a path, without its sharp corners."""
    lengths, turns = segment_lengths(points), np.minimum(turning_angles(points), _SLIGHT_TURN)
    bends = _turning_directions(points) * (2 * turns / (lengths[:-1] + lengths[1:]))[:, None]
    nearest = np.searchsorted(np.cumsum(lengths) - lengths / 2, arc)
    return np.take(np.pad(bends, ((1, 1), (0, 0))), nearest, axis=0)


def _top_speeds(points: Floats, fine: Floats, bends: Floats, pace: Pace) -> Floats:
    """The most that speed, climb and turning allow at each point of a finer path; 0 at the ends."""
    cruise = segment_lengths(fine) / pace.seconds_at_top_speed(np.diff(fine, axis=0))
    tops: Floats = np.pad(np.minimum(cruise[:-1], cruise[1:]), 1)
    tops = np.minimum(tops, np.maximum(pace.shares_of_acceleration(bends), 1e-300) ** -0.5)
    corners = np.interp(arc_lengths(points)[1:-1], arc_lengths(fine), np.arange(len(fine)))
    np.minimum.at(tops, np.rint(corners).astype(np.int64), _cornering_speeds(points, pace))
    return tops


def _cornering_speeds(points: Floats, pace: Pace) -> Floats:
    """The most that turning allows at each inner point, in m/s.

    A tick spans the curvature's turn and up to one sharp corner: k v^2 + (corner / tick) v = a.
    Braking before a corner and speeding up after it use sin(corner / 2) of the acceleration.
    """
    lengths, turns = segment_lengths(points), turning_angles(points)
    corners = np.maximum(turns - _SLIGHT_TURN, 0.0)
    left = np.maximum(1 - np.sin(corners / 2), _LEAST_CORNER_SHARE)
    allowed = left / np.maximum(pace.shares_of_acceleration(_turning_directions(points)), 1e-9)
    curvature, kick = 2 * turns / (lengths[:-1] + lengths[1:]), corners / TICK
    root = kick + np.sqrt(kick**2 + 4 * curvature * allowed)
    speeds: Floats = 2 * allowed / np.maximum(root, 1e-12)
    return speeds


@kernel
def _limit_speeding_up(
    points: Floats, bends: Floats, pace: Pace, squares: Floats, direction: int
) -> None:
    """Lower the squared speeds to those that a drone reaches, flying forwards (1) or back (-1)."""
    for count in range(len(points) - 1):
        here = count if direction > 0 else len(points) - 1 - count
        there = here + direction
        step = sub(row(points, there), row(points, here))
        push, turning = scale(step, pace.acceleration / norm(step)), row(bends, here)
        share = share_within_acceleration(pace, scale(turning, squares[here]), push, 1.0)
        gain = 2 * share * pace.acceleration * norm(step)
        squares[there] = min(squares[there], squares[here] + gain)
