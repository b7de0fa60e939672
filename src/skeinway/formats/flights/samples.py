"""Flights as samples joined by straight legs, which is how most formats hold them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Flags, Floats
from skeinway.core.curves import Curve, derivative_controls
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.limits import MAX_DRONES
from skeinway.core.polylines import segment_lengths
from skeinway.world.geodesy import MAX_REACH, to_local

MAX_PIECES = 16_000_000
"""In one file: a little more than Skybrush's 5,000 drones of 3,120 cubics each."""
NOMINAL_SPEED = 5.0
"""In m/s. It gives times to a route that has none."""
STILL = 2e-6
"""A move, in metres, that is none to six decimals."""

_MILLISECOND = 0.001
_CORNER = 0.05
"""A step in velocity, in m/s, at which a path has a corner."""
_GENTLE = 1.28
"""In m/s^2. At this acceleration a leg of 0.25 s strays by 1 cm."""


class PathSamples(NamedTuple):
    times: Floats
    """(sample,), seconds, rising."""
    points: Floats
    """(sample, 3). Two further columns may give the x and y of the ground that z counts from."""


def refuse_past_limits(drones: int, pieces: int) -> None:
    """Messages continue a sentence whose subject is the file."""
    if drones > MAX_DRONES:
        raise InputError(f"it has {drones:,} drones; the limit is {MAX_DRONES:,}.")
    if pieces > MAX_PIECES:
        raise InputError(f"it has too many segments; the limit is {MAX_PIECES:,}.")


def changes(values: Floats) -> Flags:
    """Of rows of values, the first, the last, and those that differ from a neighbour."""
    differs = (values[1:] != values[:-1]).any(axis=1)
    marks: Flags = np.append(True, differs) | np.append(differs, True)
    return marks


def without_holds(samples: PathSamples) -> PathSamples:
    """The same motion, with two samples for each hold."""
    times, points = samples
    if len(times) == 1:
        return PathSamples(np.append(times, times + _MILLISECOND), np.repeat(points, 2, axis=0))
    kept = changes(points)
    return samples if kept.all() else PathSamples(times[kept], points[kept])


def flight_of_legs(drones: Sequence[PathSamples], names: Sequence[str]) -> Flight:
    """The flight along straight legs, each at a steady speed."""
    drones = [without_holds(samples) for samples in drones]
    first = np.cumsum([0, *(len(times) - 1 for times, _ in drones)])
    refuse_past_limits(len(drones), first[-1])
    spans, controls = np.empty((first[-1], 2)), np.empty((first[-1], 4, 3))
    datums = np.empty((first[-1], 2, 2)) if drones[0].points.shape[1] > 3 else None
    for (times, points), start, stop in zip(drones, first, first[1:], strict=False):
        spans[start:stop, 0], spans[start:stop, 1] = times[:-1], times[1:]
        if datums is not None:
            datums[start:stop, 0], datums[start:stop, 1] = points[:-1, 3:], points[1:, 3:]
        points = points[:, :3]
        thirds = np.diff(points, axis=0) / 3
        corners = points[:-1], points[:-1] + thirds, points[1:] - thirds, points[1:]
        np.stack(corners, axis=1, out=controls[start:stop])
    return Flight(spans, controls, first, tuple(names), datums=datums)


def nominally_timed(points: Floats) -> PathSamples:
    """A route's points with the times that they have at a nominal speed."""
    points = points[np.append(True, (np.abs(np.diff(points, axis=0)) > 1e-9).any(axis=1))]
    # Two points that differ only in their ground are apart on a terrain, and need time too.
    seconds = np.maximum(segment_lengths(points[:, :3]) / NOMINAL_SPEED, 1e-6)
    return PathSamples(np.cumulative_sum(seconds, include_initial=True), points)


def local_points(places: Floats, origin: Location) -> Floats:
    """Longitudes, latitudes and heights, (n, 3), as metres round an origin.

    Messages continue a sentence whose subject is the file.
    """
    on_earth = (np.abs(places) <= (180.0, 90.0, MAX_REACH)).all(axis=1)
    if not on_earth.all():
        lon, lat, height = places[on_earth.argmin()]
        raise InputError(f"lat {lat:g}, lon {lon:g} at a height of {height:g} m is not on Earth.")
    x, y = to_local(origin, places[:, 0], places[:, 1])
    reach = np.hypot(x, y)
    if not reach.max() <= MAX_REACH:
        lon, lat, _ = places[reach.argmax()]
        raise InputError(
            f"lat {lat:g}, lon {lon:g} is {reach.max() / 1000:,.0f} km from the origin "
            f"(lat {origin.lat:g}, lon {origin.lon:g}). Check that the files belong together, "
            "and that latitude and longitude are not swapped."
        )
    return np.column_stack([x, y, places[:, 2]])


def corner_times(curve: Curve) -> Floats:
    """The knots that samples must not skip: ends, corners, stops, and the ends of lifts.

    A leg across the end of a vertical move would run sideways below the minimum altitude.
    """
    moves = np.abs(curve.controls[:, 1:] - curve.controls[:, :1]).max(axis=1) > STILL
    manner = np.where(moves[:, 0] | moves[:, 1], 2, moves[:, 2])
    velocities = derivative_controls(curve.controls, np.diff(curve.knots))
    steps = np.abs(velocities[1:, 0] - velocities[:-1, -1]).max(axis=1)
    stops = (np.abs(velocities[1:, 0]).max(axis=1) <= STILL) & (manner[1:] != 0)
    inner = (np.diff(manner) != 0) | (steps > _CORNER) | stops
    marks: Flags = np.concatenate([[True], inner, [True]])
    return curve.knots[marks]


def sample_times(curve: Curve, step: float, until: float) -> Floats:
    """Whole milliseconds from 0 to `until`: every `step` seconds, and at the curve's corners."""
    return _whole_milliseconds([np.arange(0.0, until, step), corner_times(curve), [until]])


def sparse_times(curve: Curve, step: float, until: float) -> Floats:
    """As `sample_times`, but fewer where the curve bends little: its knots, and enough between.

    A leg of h seconds strays by at most h^2 / 8 times the greatest acceleration. These stray no
    more than those of `step` seconds do in a gentle bend.
    """
    bends = np.linalg.norm(6 * np.diff(curve.controls, 2, axis=1), axis=2).max(axis=1)
    legs = np.cumsum(np.append(0.0, np.ceil(np.sqrt(bends / _GENTLE) / step).clip(1.0)))
    if legs[-1] > until / step:
        return sample_times(curve, step, until)
    times = np.interp(np.arange(legs[-1] + 1), legs, curve.knots)
    return _whole_milliseconds([[0.0], times, [until]])


def _whole_milliseconds(times: Sequence[ArrayLike]) -> Floats:
    ticks: Floats = np.unique(np.round(np.concatenate(times) / _MILLISECOND))
    return ticks / 1000
