"""For each format, a flight's files: the smallest first, then ever closer to the flight."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.curves import Curve, hermite_curve
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.limits import Limits
from skeinway.core.vehicle import ARDUCOPTER
from skeinway.formats.flights import crazyswarm
from skeinway.formats.flights.geographic_paths import Trace, traces_of
from skeinway.formats.flights.geojson import encode_geojson
from skeinway.formats.flights.kml import encode_kml
from skeinway.formats.flights.npz import encode_npz
from skeinway.formats.flights.polynomials import Polynomials, fitted
from skeinway.formats.flights.routes.fitting import RouteContext
from skeinway.formats.flights.routes.writers import write_plan, write_wpl
from skeinway.formats.flights.samples import (
    MAX_PIECES,
    PathSamples,
    flight_of_legs,
    sample_times,
    sparse_times,
)
from skeinway.formats.flights.show.skyc import encode_skyc
from skeinway.formats.flights.skybrush_csv import encode_csv
from skeinway.verify.verdict import Verdict
from skeinway.world.flight_placement import highest_pad
from skeinway.world.world import World

_ROW_STEPS = (0.25, 0.125, 0.05, 0.025, 0.01)
"""Seconds between samples. Skybrush Studio writes four a second."""
_MOST_TRACE_POINTS = 2_000_000
_CUBIC_STEPS = (1.0, 0.5, 0.25, 0.125, 0.05)
_STRAY = 0.05
"""How far a refitted curve may lie from the flight, as a share of the separation."""
_REST = 0.125

Attempts: TypeAlias = Iterator[list[bytes]]
"""Each is the whole of an export, which is one file unless the format limits its drones."""


class Job(NamedTuple):
    flight: Flight
    limits: Limits
    world: World
    title: str
    verdict: Verdict
    """On the flight as it is."""

    def origin(self) -> Location:
        if self.flight.origin is None:
            raise InputError(
                "This format holds latitudes and longitudes, and the flight has no location. "
                "Give the mission's world an 'origin', or pass --origin to skeinway export."
            )
        return self.flight.origin


def _skyc(job: Job) -> Attempts:
    flight, ticks = job.flight, job.flight.spans * 1000
    # Skybrush counts whole milliseconds, and moving other knots there would jolt the drones.
    if np.abs(ticks - np.rint(ticks)).max() < 1e-6:
        yield encode_skyc(flight, job.limits, job.title, job.world.terrain)
    for refit in _refits(job):
        whole = replace(flight, spans=refit.spans, controls=refit.controls, first=refit.first)
        yield encode_skyc(whole, job.limits, job.title, job.world.terrain)


def _refits(job: Job) -> Iterator[Flight]:
    """The flight between whole milliseconds: as straight legs if it is made of them."""
    flight = job.flight
    if job.verdict.max_acceleration_m_s2 is None:
        yield from (flight_of_legs(each, flight.names) for each in _even_samplings(flight))
        return
    for step in _CUBIC_STEPS:
        refits = [_refitted(flight, drone, step) for drone in range(flight.drones)]
        if max(error for _, error in refits) <= _STRAY * job.limits.separation / 10:
            yield Flight.from_curves([curve for curve, _ in refits], flight.names)


def _refitted(flight: Flight, drone: int, step: float) -> tuple[Curve, float]:
    """A drone's curve as cubics between whole milliseconds, and about how far they stray."""
    curve = flight.curve(drone)
    knots = sample_times(curve, step, math.ceil(curve.knots[-1] * 1000) / 1000)
    refit = hermite_curve(knots, flight.sample(drone, knots), flight.sample(drone, knots, order=1))
    times = np.concatenate([curve.knots, (knots[:-1] + knots[1:]) / 2])
    misses = Flight.from_curves([refit]).sample(0, times) - flight.sample(drone, times)
    return refit, float(np.linalg.norm(misses, axis=1).max())


def _require_few(count: int, most: int, step: float) -> None:
    if count > most:
        raise NoFlightError(
            f"Samples for a step of {step:g} s are {count:,} or more, and the limit is {most:,}. "
            "Export one drone, or write skyc or npz."
        )


def _even_samplings(flight: Flight) -> Iterator[list[PathSamples]]:
    duration, drones = flight.duration, range(flight.drones)
    for step in _ROW_STEPS:
        _require_few(flight.drones * math.ceil(duration / step + 1), MAX_PIECES, step)
        times = (sample_times(flight.curve(drone), step, duration) for drone in drones)
        yield [PathSamples(each, flight.sample(drone, each)) for drone, each in enumerate(times)]


def _sparse_samples(flight: Flight, step: float) -> Iterator[PathSamples]:
    duration, count = flight.duration, 0
    for drone in range(flight.drones):
        times = sparse_times(flight.curve(drone), step, duration)
        _require_few(count := count + len(times), _MOST_TRACE_POINTS, step)
        yield PathSamples(times, flight.sample(drone, times))


def _csv(job: Job) -> Attempts:
    return ([encode_csv(job.flight, drones)] for drones in _even_samplings(job.flight))


def _paths(encode: Callable[[Iterator[Trace], str], bytes], job: Job) -> Attempts:
    flight, origin = job.flight, job.origin()
    samplings: Iterable[Iterable[PathSamples]]
    if flight.timed:
        samplings = (_sparse_samples(flight, step) for step in _ROW_STEPS)
    else:
        samplings = [map(_corners, map(flight.curve, range(flight.drones)))]
    for drones in samplings:
        yield [encode(traces_of(flight, drones, origin, job.world.terrain), job.title)]


def _corners(legs: Curve) -> PathSamples:
    return PathSamples(legs.knots, np.vstack([legs.controls[:1, 0], legs.controls[:, 3]]))


def _npz(job: Job) -> Attempts:
    noted = replace(job.flight, highest_pad=highest_pad(job.flight, job.world.terrain))
    yield [encode_npz(noted, job.limits)]


def _crazyswarm(job: Job) -> Attempts:
    drones = [_polynomials(job, drone) for drone in range(job.flight.drones)]
    yield [crazyswarm.encode_crazyswarm(drones, job.flight.names)]


def _polynomials(job: Job, drone: int) -> Polynomials:
    knots, controls = job.flight.curve(drone)
    if knots[0] > 0.0:
        knots, controls = np.append(0.0, knots), np.vstack([controls[:1, [0] * 4], controls])
    if len(controls) == 1:  # Crazyswarm cannot load a single piece.
        knots = np.append(knots, knots[-1] + _REST)
        controls = np.vstack([controls, controls[:, [3] * 4]])
    pieces, error = fitted(
        Curve(knots, controls), crazyswarm.CAPACITY, job.limits, job.world.terrain
    )
    if error > _STRAY * job.limits.separation:
        raise NoFlightError(
            f"Drone '{job.flight.names[drone]}' has {len(controls):,} pieces, and a Crazyflie "
            f"holds {crazyswarm.CAPACITY}. Refitted as that many it strays {error:.2f} m, and "
            f"{_STRAY * job.limits.separation:.2g} m is allowed. Shorten the flight."
        )
    return pieces


def _routes(write: Callable[..., Attempts], job: Job) -> Attempts:
    context = RouteContext(job.limits, job.world, job.origin(), job.flight.vehicle or ARDUCOPTER)
    return write(job.flight, job.verdict.max_speed_m_s, context)


WRITERS: dict[str, Callable[[Job], Attempts]] = {
    "skyc": _skyc,
    "csv": _csv,
    "crazyswarm": _crazyswarm,
    "npz": _npz,
    "plan": partial(_routes, write_plan),
    "wpl": partial(_routes, write_wpl),
    "kml": partial(_paths, encode_kml),
    "geojson": partial(_paths, encode_geojson),
}
