"""What the commands that judge flight files share: their options, and loading what those name."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from skeinway.core.errors import InputError

if TYPE_CHECKING:
    from skeinway.core.flights.flight import Flight, Location
    from skeinway.core.limits import Limits
    from skeinway.world.world import World

Flights: TypeAlias = Annotated[
    list[Path],
    typer.Argument(
        metavar="FLIGHT...",
        help="A .skyc, show.json, CSV (a file, a folder or a ZIP), .npz, .plan, WPL, KML or "
        "GeoJSON file, or several that fly together.",
    ),
]
MissionFile: TypeAlias = Annotated[
    Path | None,
    typer.Option(help="A mission file, for its world, limits and vehicle. It needs no fleet."),
]
Maps: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="MAP",
        help="A map's file, or its entry as in a mission: '{file: city.geojson, default_height: "
        "25}'. A .plan gives its geofence. May be repeated.",
    ),
]
Origin: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="LAT,LON", help="Where x = y = 0, for a flight with no location."),
]
VehicleName: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--vehicle",
        metavar="NAME",
        help="What flies it: arducopter, show-drone, crazyflie, ideal, or an ArduPilot parameter "
        "file. By default the mission's, or the one that the flight's file names.",
    ),
]
AltitudeReference: TypeAlias = Annotated[
    str,
    typer.Option(
        metavar="home|amsl",
        help="What the pilot of a Skybrush show has heights count from: each drone's own pad, "
        "which is Live's default, or sea level.",
    ),
]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_LIMIT_FLAGS = {
    "clearance": ("M", "Drone centre to any obstacle."),
    "separation": ("M", "Drone centre to drone centre."),
    "pad_separation": ("M", "Horizontal, near the ground."),
    "pad_slope": ("DEG", "Of the ground under a pad."),
    "downwash": ("X", "Stretches the separation vertically."),
    "speed": ("M/S", "Horizontal."),
    "climb": ("M/S", "Vertical, up or down."),
    "ascent": ("M/S", "Upward, where it differs."),
    "acceleration": ("M/S^2", "Magnitude."),
    "acceleration_xy": ("M/S^2", "Horizontal part."),
    "acceleration_z": ("M/S^2", "Vertical part."),
    "jerk": ("M/S^3", "Change of acceleration."),
    "ceiling": ("M", "Greatest height."),
    "min_altitude": ("M", "Only vertical motion below it."),
    "endurance": ("S", "Longest stretch off the ground."),
}


def with_limit_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each limit, in place of the `**flags` that receives them."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=typer.Option(None, metavar=unit, help=text, show_default=False),
            annotation=float | None,
        )
        for name, (unit, text) in _LIMIT_FLAGS.items()
    ]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *flags])
    return command


def load_case(
    flights: Sequence[Path],
    mission: Path | None,
    maps: Sequence[str] | None,
    flags: Mapping[str, float | None],
    place: str | None = None,
    vehicle: str | None = None,
    altitude_reference: str = "home",
) -> "tuple[Flight, World | None, Limits]":
    """A flight, the world that it is in, and its limits: from flags, mission, file and defaults."""
    from skeinway.core.vehicle import flown_by
    from skeinway.formats.flights.load import load_flight
    from skeinway.verify.limit_sources import resolve_limits

    @cache
    def flight_round(origin: "Location | None") -> "Flight":
        return load_flight(*flights, origin=origin, altitude_reference=altitude_reference)

    stated: dict[str, float] = {}
    world, flown = None, None
    if mission is not None:
        from skeinway.mission.load_site import load_site

        world, stated, flown = load_site(mission, flight_round)
    origin = world.origin if world else None
    if origin is not None and place is not None:
        raise InputError("The mission's world has an origin already. Leave out --origin.")
    around = origin if place is None else location(place)
    flight = flight_round(around)
    if vehicle is not None:
        from skeinway.mission.schema.vehicle import load_vehicle

        flown = load_vehicle(vehicle)
    flight = flown_by(flight, flown)
    flagged = {name: value for name, value in flags.items() if value is not None}
    limits = resolve_limits(flagged, stated, flight.declared)
    if maps:
        from skeinway.mission.load_maps import with_maps

        entries = [*map(_map_entry, maps)]
        world = with_maps(world, entries, flight.origin or origin, flight, limits.clearance)
        if world.origin is not None and (flight.origin or origin) is None:
            raise InputError(
                "The flight has no location, so it cannot be placed on a map. "
                "Pass --origin, or a mission whose world has an 'origin'."
            )
    return flight, world, limits


def _map_entry(text: str) -> Any:
    from skeinway.formats.io.yaml import parse_yaml

    if not text.startswith("{") or os.path.lexists(text):
        return text
    return parse_yaml(os.fsencode(text), "The --map entry")


def location(place: str) -> "Location":
    from skeinway.core.flights.flight import Location

    fault = InputError(f"--origin takes degrees such as 40.778,-73.9545, not '{place}'.")
    try:
        lat, lon = map(float, place.split(","))
    except ValueError:
        raise fault from None
    if not (abs(lat) <= 90.0 and abs(lon) <= 180.0):
        raise fault
    return Location(lat, lon)
