"""Paths in longitude and latitude, as KML and GeoJSON hold them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.lights import WHITE, Lights
from skeinway.core.flights.source import Source
from skeinway.formats.flights.samples import (
    PathSamples,
    flight_of_legs,
    local_points,
    nominally_timed,
    refuse_past_limits,
    without_holds,
)
from skeinway.world.geodesy import to_geographic
from skeinway.world.ground.pads import bare_of
from skeinway.world.ground.terrain import Terrain

DECIMALS = 10
"""Of a degree: a hundredth of a millimetre."""


class Trace(NamedTuple):
    name: str
    places: Floats
    """(point, 3): longitude, latitude and height above the ground."""
    times: Floats | None
    """(point,), seconds. None for a route."""
    colour: bytes = b"\xff\xff\xff"
    over_terrain: bool = False
    """Whether the ground that its heights count from is known not to be flat."""
    above_sea: bool = False
    """Whether its heights count from sea level instead."""


def traces_of(
    flight: Flight, drones: Iterable[PathSamples], origin: Location, terrain: Terrain
) -> Iterator[Trace]:
    lights = flight.lights or [WHITE] * flight.drones
    for name, samples, own in zip(flight.names, drones, lights, strict=True):
        times, points = without_holds(PathSamples(samples.times, np.round(samples.points, 6)))
        heights = np.round(points[:, 2] - bare_of(terrain).pad_heights(points), 6)
        places = np.column_stack([*to_geographic(origin, points[:, 0], points[:, 1]), heights])
        colour = _brightest(own)
        yield Trace(name, places, times if flight.timed else None, colour, not terrain.is_flat)


def _brightest(lights: Lights) -> bytes:
    return bytes(lights.colours[lights.colours.sum(axis=1).argmax()].tolist())


def flight_of_traces(traces: Sequence[Trace], origin: Location | None) -> Flight:
    """Messages continue a sentence whose subject is the file."""
    if not traces:
        raise InputError("it holds no path with heights.")
    refuse_past_limits(len(traces), sum(len(trace.places) for trace in traces))
    timed = {trace.times is not None for trace in traces}
    if len(timed) > 1:
        raise InputError("some of its paths have times and some have none.")
    origin = origin or Location(*traces[0].places[0, 1::-1].tolist())
    flight = flight_of_legs([_samples(each, origin) for each in traces], [t.name for t in traces])
    highest_pad = 0.0 if any(trace.over_terrain for trace in traces) else None
    source = Source(above_sea=tuple(trace.above_sea for trace in traces))
    return replace(flight, origin=origin, timed=timed.pop(), highest_pad=highest_pad, source=source)


def _samples(trace: Trace, origin: Location) -> PathSamples:
    points = local_points(trace.places, origin)[:, [0, 1, 2, 0, 1]]
    if trace.above_sea:
        points[:, 3:] = np.nan
    if trace.times is None:
        return nominally_timed(points)
    if len(trace.times) != len(points) or not (np.diff(trace.times) > 0).all():
        raise InputError(f"the path '{trace.name}' needs one time for each point, rising.")
    return PathSamples(trace.times, points)
