"""Exports: a flight in a format, read back and checked as their consumer flies them."""

from dataclasses import replace

import numpy as np

from skeinway.core.errors import InputError, NoFlightError, suggestion
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.vehicle import VehicleLike, flown_by
from skeinway.formats.flights.export_files import SUFFIXES, WAYPOINT_FORMATS, Export, require_format
from skeinway.formats.flights.load import join_flights
from skeinway.formats.flights.losses import dropped
from skeinway.formats.flights.show.extras import title_of_show
from skeinway.formats.flights.show.setup import show_setup
from skeinway.verify.check import check
from skeinway.verify.limit_sources import resolve_limits
from skeinway.world.flight_placement import around
from skeinway.world.world import World

_LEADER = "leader"
_UNTIMED_FORMATS = (*WAYPOINT_FORMATS, "kml", "geojson")


def export(
    flight: Flight,
    format: str,
    limits: Limits | None = None,
    world: World | None = None,
    *,
    title: str | None = None,
    drone: str | None = None,
    vehicle: VehicleLike | None = None,
) -> Export:
    """A flight as the files of one of `FORMATS`, which have been read back and verified.

    Without `limits`, those that the flight declares apply. `drone` picks one by its name, by its
    number from 1, or as "leader": the drone that keeps nearest to the middle of the fleet.
    Without a `title`, a show keeps its own.
    `vehicle` is what flies the files; by default the one that the flight names.

    Raises NoFlightError if the flight breaks a limit, or cannot keep them all within the format's
    capacity, and InputError if the format cannot hold such a flight at all.
    """
    from skeinway.formats.flights.detect import decode_flight  # Planning needs neither of these.
    from skeinway.formats.flights.writers import WRITERS, Job

    flight, format = flown_by(flight, vehicle), require_format(format)
    limits = limits or resolve_limits(flight.declared)
    site = world or World()
    flight = site.placed(flight)
    if drone is not None:
        flight = flight.only(_chosen(flight, drone))
    _require_suitable(flight, format)
    if site.moving and format in WAYPOINT_FORMATS:
        raise InputError(
            f"The format '{format}' carries no timing, so it cannot keep a drone clear of moving "
            "obstacles. Choose a timed format, such as skyc or csv."
        )
    if flight.highest_pad is not None and site.terrain.is_flat:
        raise InputError(
            "The flight was planned over a terrain, and its heights cannot be exported without "
            "that. Give its mission or its maps."
        )
    # Straight legs would hide a broken acceleration, so the flight itself must pass too.
    own = check(_before_upload(flight), world, limits, rounding=0.0)
    if faults := own.violations:
        raise NoFlightError(
            f"The flight breaks a limit, so it is not exported: {faults[0].describe()}"
        )
    title, fault = title or title_of_show(flight) or "flight", ""
    try:
        for contents in WRITERS[format](Job(flight, limits, site, title, own)):
            files = _named(contents, SUFFIXES[format])
            parts = [decode_flight(data, name, flight.origin) for name, data in files.items()]
            written = flown_by(join_flights(parts, list(files)), flight.vehicle)
            verdict = check(around(written, flight.origin), world, limits)
            if verdict.verified:
                return Export(files, verdict, dropped(flight, written), show_setup(written, world))
            fault = f"As its consumer would fly it, {verdict.violations[0].describe()} "
    except NoFlightError as error:
        raise NoFlightError(
            f"The flight does not fit the format '{format}'. {fault}{error}"
        ) from error
    fault = fault or "No refit stays close to it. "
    raise NoFlightError(
        f"The flight cannot keep its limits in the format '{format}'. {fault}"
        "Plan it with more room, or choose another format."
    )


def _before_upload(flight: Flight) -> Flight:
    """What an upload would do to the file that a flight came from does not outlast an export."""
    if flight.source is None:
        return flight
    exact = tuple(each and each._replace(unit_mm=0) for each in flight.source.show_drones)
    return replace(flight, source=replace(flight.source, show_drones=exact))


def _require_suitable(flight: Flight, format: str) -> None:
    if format in WAYPOINT_FORMATS and flight.drones > 1:
        raise InputError(
            f"The format '{format}' carries no timing, so it cannot keep {flight.drones:,} drones "
            f"apart. Export one of them: skeinway export with --drone NAME or --drone {_LEADER}."
        )
    if not flight.timed and format not in _UNTIMED_FORMATS:
        raise InputError(
            f"The format '{format}' needs timing, and a route of waypoints has none. "
            f"Choose from: {', '.join(_UNTIMED_FORMATS)}."
        )
    if flight.spans.min() < 0.0:
        raise InputError(f"The flight starts at {flight.spans.min():g} s. It must not before 0 s.")


def _chosen(flight: Flight, drone: str) -> int:
    if drone in flight.names:
        return flight.names.index(drone)
    if drone == _LEADER:
        positions = flight.positions(np.linspace(0.0, flight.duration, 64))
        offsets = positions - positions.mean(axis=1, keepdims=True)
        return int(np.square(offsets).sum(axis=(0, 2)).argmin())
    if drone in map(str, range(1, flight.drones + 1)):
        return int(drone) - 1
    raise InputError(
        f"There is no drone '{drone}' among the {flight.drones:,}. "
        + suggestion(drone, [_LEADER, *flight.names[:20]])
    )


def _named(contents: list[bytes], suffix: str) -> dict[str, bytes]:
    if len(contents) == 1:
        return {f"flight{suffix}": contents[0]}
    return {f"flight-{number}{suffix}": data for number, data in enumerate(contents, start=1)}
