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
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

Command: TypeAlias = Callable[..., None]
Options: TypeAlias = dict[str, tuple[Any, str, str]]
"""By name, the type of each option, what stands for its value, and its help."""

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


FLIGHT_OPTIONS: Options = {
    "mission": (Path, "PATH", "A mission, for its world, limits and vehicle. It needs no fleet."),
    "map": (
        list[str],
        "MAP",
        "A map's file, or its entry as in a mission: '{file: city.geojson, default_height: 25}'. "
        "A .plan gives its geofence. May be repeated.",
    ),
    "origin": (str, "LAT,LON", "Where x = y = 0, for a flight with no location."),
    "vehicle": (
        str,
        "NAME",
        "What flies it: arducopter, show-drone, crazyflie, ideal, or an ArduPilot parameter file. "
        "By default the mission's, or the one that the flight's file names.",
    ),
    "altitude_reference": (
        str,
        "home|amsl",
        "What the pilot of a Skybrush show has heights count from: each drone's own pad, which is "
        "the default here and in Live, or sea level.",
    ),
} | {name: (float, unit, text) for name, (unit, text) in _LIMIT_FLAGS.items()}


def with_options(options: Options) -> Callable[[Command], Command]:
    """Give a command options in place of the `**options` that receives them, None if left out."""

    def extend(command: Command) -> Command:
        signature = inspect.signature(command)
        *parameters, rest = signature.parameters.values()
        for name, (kind, metavar, text) in options.items():
            flag = typer.Option(None, f"--{name.replace('_', '-')}", metavar=metavar, help=text)
            parameters.append(
                inspect.Parameter(name, rest.KEYWORD_ONLY, default=flag, annotation=kind | None)
            )
        vars(command)["__signature__"] = signature.replace(parameters=parameters)
        return command

    return extend


def load_case(
    flights: Sequence[Path], options: Mapping[str, Any]
) -> "tuple[Flight, World | None, Limits]":
    """A flight, the world that it is in, and its limits: from flags, mission, file and defaults."""
    from skeinway.core.vehicle import flown_by
    from skeinway.formats.flights.load import load_flight
    from skeinway.verify.limit_sources import resolve_limits

    mission, place, vehicle = options["mission"], options["origin"], options["vehicle"]
    reference = options["altitude_reference"] or "home"

    @cache
    def flight_round(origin: "Location | None") -> "Flight":
        return load_flight(*flights, origin=origin, altitude_reference=reference)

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
    flagged = {name: options[name] for name in _LIMIT_FLAGS if options[name] is not None}
    limits = resolve_limits(flagged, stated, flight.declared)
    if maps := options["map"]:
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
