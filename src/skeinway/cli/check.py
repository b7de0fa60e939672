"""`skeinway check`: hold flight files to their limits."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from skeinway.cli.verdict import describe_verdict


def _limit(unit: str, text: str) -> Any:
    return typer.Option(metavar=unit, help=text, show_default=False)


def check(
    flights: Annotated[
        list[Path],
        typer.Argument(metavar="FLIGHT...", help="One .skyc file, or several that fly together."),
    ],
    mission: Annotated[
        Path | None, typer.Option(help="A mission file, for its world and the limits it states.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    clearance: Annotated[float | None, _limit("M", "Drone centre to any obstacle.")] = None,
    separation: Annotated[float | None, _limit("M", "Drone centre to drone centre.")] = None,
    pad_separation: Annotated[float | None, _limit("M", "Horizontal, near the ground.")] = None,
    downwash: Annotated[float | None, _limit("X", "Stretches the separation vertically.")] = None,
    speed: Annotated[float | None, _limit("M/S", "Horizontal.")] = None,
    climb: Annotated[float | None, _limit("M/S", "Vertical, up or down.")] = None,
    ascent: Annotated[float | None, _limit("M/S", "Upward, where it differs.")] = None,
    acceleration: Annotated[float | None, _limit("M/S^2", "Magnitude.")] = None,
    acceleration_xy: Annotated[float | None, _limit("M/S^2", "Horizontal part.")] = None,
    acceleration_z: Annotated[float | None, _limit("M/S^2", "Vertical part.")] = None,
    ceiling: Annotated[float | None, _limit("M", "Greatest height.")] = None,
    min_altitude: Annotated[float | None, _limit("M", "Only vertical motion below it.")] = None,
    endurance: Annotated[float | None, _limit("S", "Longest stretch off the ground.")] = None,
    rounding: Annotated[
        float | None,
        _limit("M", "How far the consumer may move a position. By default, Skybrush's rounding."),
    ] = None,
) -> None:
    """Check a flight against every limit at every instant.

    Each limit comes from its flag, then the mission, then the file, then the defaults.
    The exit status is 0 for a verified flight, 1 for a broken limit and 2 for bad input.
    """
    from skeinway.formats.flights import load_flight
    from skeinway.verify.check import check as check_flight
    from skeinway.verify.limits import resolve_limits

    flags = {
        "clearance": clearance,
        "separation": separation,
        "pad_separation": pad_separation,
        "downwash": downwash,
        "speed": speed,
        "climb": climb,
        "ascent": ascent,
        "acceleration": acceleration,
        "acceleration_xy": acceleration_xy,
        "acceleration_z": acceleration_z,
        "ceiling": ceiling,
        "min_altitude": min_altitude,
        "endurance": endurance,
    }
    world, stated = None, {}
    if mission is not None:
        from skeinway.mission.loading import load_mission

        loaded = load_mission(mission)
        world, stated = loaded.world, dict(loaded.stated_limits)
    flight = load_flight(*flights, origin=world.origin if world else None)
    flagged = {name: value for name, value in flags.items() if value is not None}
    limits = resolve_limits(flagged, stated, flight.declared)
    verdict = check_flight(flight, world, limits, rounding=rounding)
    typer.echo(json.dumps(verdict.as_dict(), indent=2) if as_json else describe_verdict(verdict))
    if not verdict.verified:
        raise typer.Exit(1)
