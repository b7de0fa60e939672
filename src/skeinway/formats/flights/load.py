"""Flight files as one fleet in one frame."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, suggestion
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.lights import WHITE, Lights
from skeinway.core.flights.source import Source
from skeinway.core.limits import MAX_DRONES
from skeinway.core.motion import LONGEST
from skeinway.world.flight_placement import around, on_one_level

_LEAST_VALUES = frozenset({"clearance", "separation", "downwash", "pad_separation", "min_altitude"})


ALTITUDE_REFERENCES = ("home", "amsl")


def load_flight(
    *paths: str | os.PathLike[str], origin: Location | None = None, altitude_reference: str = "home"
) -> Flight:
    """Read flight files, or folders of CSV, as one fleet, east, north and up of `origin`.

    The default origin is that of the first file that has a location. `altitude_reference` is what
    the pilot of a Skybrush show has heights count from: each drone's own pad, or sea level.
    """
    from skeinway.formats.flights.detect import read_flight  # Planning needs none of them.

    if not paths:
        raise InputError("Name at least one flight file.")
    if (reference := altitude_reference.lower()) not in ALTITUDE_REFERENCES:
        raise InputError(
            f"There is no altitude reference '{reference}'. "
            + suggestion(reference, ALTITUDE_REFERENCES)
        )
    flights = [read_flight(Path(path), origin) for path in paths]
    if reference == "amsl":
        flights = [*map(on_one_level, flights)]
    return join_flights(flights, _labels([Path(path) for path in paths]), origin)


def _labels(paths: Sequence[Path]) -> list[str]:
    """The files' names, with as many of their folders as tell them apart."""
    parts = [path.absolute().parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return ["/".join(each[-depth:]) for each in parts]


def join_flights(
    flights: Sequence[Flight], labels: Sequence[str], origin: Location | None = None
) -> Flight:
    """Several flights on one clock as one, under the strictest of the limits that they declare.

    A flight with no location is taken to be in the common frame already. Where two flights use
    one name for a drone, its flight's label goes before it.
    """
    origin = origin or next((flight.origin for flight in flights if flight.origin), None)
    flights = [
        around(flight, origin, f"The flight '{label}'")
        for flight, label in zip(flights, labels, strict=True)
    ]
    cues = sorted(
        dict.fromkeys(cue for each in flights for cue in each.cues), key=lambda cue: cue.time
    )
    if len(flights) == 1:
        return replace(flights[0], names=_unique(flights[0].names), cues=tuple(cues))
    drones = sum(flight.drones for flight in flights)
    if drones > MAX_DRONES:
        raise InputError(f"The files hold {drones:,} drones; the limit is {MAX_DRONES:,}.")
    if len({flight.timed for flight in flights}) > 1:
        raise InputError(
            "Some of the files are routes of waypoints, which have no timing, and cannot be held "
            "apart from the others. Check them separately."
        )
    declared: dict[str, float] = {}
    for flight in flights:
        for name, value in _with_ascent(flight, flights).items():
            strictest = max if name in _LEAST_VALUES else min
            declared[name] = strictest(value, declared.get(name, value))
    uses = Counter(name for flight in flights for name in set(flight.names))
    return Flight(
        spans=np.concatenate(_spans_on_one_clock(flights)),
        controls=np.concatenate([flight.controls for flight in flights]),
        first=np.cumsum(np.concatenate([[0], *(np.diff(flight.first) for flight in flights)])),
        names=_unique(
            name if uses[name] == 1 else f"{label}:{name}"
            for flight, label in zip(flights, labels, strict=True)
            for name in flight.names
        ),
        origin=origin,
        declared=declared,
        rounding=max(flight.rounding for flight in flights),
        lights=_joined_lights(flights),
        cues=tuple(cues),
        timed=flights[0].timed,
        unchecked=tuple(dict.fromkeys(note for flight in flights for note in flight.unchecked)),
        datums=_joined_datums(flights),
        source=Source.joined(
            [flight.source or Source() for flight in flights], [f.drones for f in flights]
        ),
        vehicle=flights[0].vehicle if len({flight.vehicle for flight in flights}) == 1 else None,
        whole_fleet=max(flight.whole_fleet for flight in flights),
        highest_pad=max(
            (f.highest_pad for f in flights if f.highest_pad is not None), default=None
        ),
    )


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    """The names, with its number in the fleet after any that an earlier drone has."""
    unique: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        while name in unique:
            name += f" ({number})"
        unique[name] = None
    return tuple(unique)


def _spans_on_one_clock(flights: Sequence[Flight]) -> list[Floats]:
    """Time 0 is the earliest date that any file has. A file with no dates starts then."""
    epochs = [flight.epoch for flight in flights if flight.epoch is not None]
    if epochs and max(epochs) - min(epochs) > LONGEST:
        raise InputError(
            "The files' dates are over a day apart, so they do not say that the drones fly "
            "together. Check them separately, or correct the dates."
        )
    return [
        flight.spans
        if flight.epoch is None
        else flight.spans + round(flight.epoch - min(epochs), 6)
        for flight in flights
    ]


def _joined_datums(flights: Sequence[Flight]) -> Floats | None:
    if all(flight.datums is None for flight in flights):
        return None
    return np.concatenate(
        [np.full((len(f.spans), 2, 2), np.nan) if f.datums is None else f.datums for f in flights]
    )


def _joined_lights(flights: Sequence[Flight]) -> tuple[Lights, ...] | None:
    if all(flight.lights is None for flight in flights):
        return None
    return tuple(each for flight in flights for each in flight.lights or [WHITE] * flight.drones)


def _with_ascent(flight: Flight, flights: Sequence[Flight]) -> dict[str, float]:
    """A flight's limits, its `climb` also standing as `ascent` where another flight has one."""
    if "climb" in flight.declared and any("ascent" in other.declared for other in flights):
        return {"ascent": flight.declared["climb"]} | flight.declared
    return flight.declared
