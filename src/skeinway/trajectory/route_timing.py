"""From routes to the track that flies them: smooth, clear of obstacles, and through via points."""

from functools import partial
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import Pace, duration_in_ticks, resample
from skeinway.core.polylines import path_length
from skeinway.core.vectors import row
from skeinway.trajectory.jerk_limiting import quickest
from skeinway.trajectory.time_parameterisation import Run, run_along
from skeinway.trajectory.via_points import ViaPath, path_through
from skeinway.world.free_space import Space, sees
from skeinway.world.geometry.distance import path_distance

VIA_TOLERANCE = 0.05
"""Metres by which a track may miss a via point."""

_AIMINGS = 3
_CHORDS = 8
"""In a tick. They stray from the spline by about a tenth of a millimetre."""


class TimedRoute(NamedTuple):
    track: Floats
    """(tick, 3)."""
    passes: Floats
    """(via,): the ticks after which it passes each via point."""
    lengths: Floats
    """(via + 1,): the metres from each point to the next."""


def time_route(
    space: Space, legs: list[Floats], pace: Pace, rooms: tuple[float, float], drift: float
) -> TimedRoute:
    """The quickest track along routes that join at via points. See `path_through`.

    Limiting the jerk cuts turns. So the path aims wide of each via point by as much, and the track
    is slowed where its spline would still miss one, or lose half of the path's room and `drift`.
    """
    timed = partial(_time_route, space, legs, rooms, drift)
    return quickest(pace, timed, lambda each: len(each.track))


def _time_route(
    space: Space, legs: list[Floats], rooms: tuple[float, float], drift: float, pace: Pace
) -> TimedRoute:
    via = np.array([leg[-1] for leg in legs[:-1]]).reshape(-1, 3)
    offsets = np.zeros_like(via)

    def is_missed(run: Run) -> Flags:
        missed: Flags = np.linalg.norm(_passed(run, path) - via, axis=1) > VIA_TOLERANCE
        return missed

    def intrusions(run: Run) -> Floats:
        nearest = path_distance(space.solids, path.points, space.clearance + rooms[0])
        kept = space._replace(clearance=(nearest + space.clearance - drift) / 2)
        times = np.arange(_CHORDS * duration_in_ticks(run.track) + 1) / _CHORDS
        is_clear = np.empty(len(times) - 1, np.bool_)
        _mark_clear(kept, _spline_points(run.track, times), is_clear)
        return np.interp(times[1:][~is_clear] + 0.5, np.arange(len(run.track)), run.distances)

    def faults(run: Run) -> Floats:
        return np.append(intrusions(run), path.passes[is_missed(run)])

    for _ in range(_AIMINGS):
        path = path_through(space, legs, pace, rooms, offsets)
        run = run_along(path.points, pace, intrusions)
        if not is_missed(run).any():
            break
        offsets += via - _passed(run, path)
    else:  # Slowed, the track cuts less, so the path must no longer aim wide.
        path = path_through(space, legs, pace, rooms, 0 * offsets)
        run = run_along(path.points, pace, faults)
    lengths = np.diff(path.passes, prepend=0.0, append=path_length(path.points))
    return TimedRoute(run.track, run.ticks_at(path.passes), np.maximum(lengths, 0.0))


def _passed(run: Run, path: ViaPath) -> Floats:
    """Where a run is as it passes each via point, (via, 3)."""
    return _spline_points(run.track, run.ticks_at(path.passes))


def _spline_points(track: Floats, times: Floats) -> Floats:
    return resample(track, np.pad(times, 1))[2:-2]


@kernel
def _mark_clear(space: Space, points: Floats, is_clear: Flags) -> None:
    for index in range(len(is_clear)):
        is_clear[index] = sees(space, row(points, index), row(points, index + 1))
