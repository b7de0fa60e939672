"""`skeinway check`: hold flight files to their limits."""

from typing import Annotated

import typer

from skeinway.cli.judging import (
    AsJson,
    Flights,
    Maps,
    MissionFile,
    Origin,
    VehicleName,
    load_case,
    with_limit_flags,
)


@with_limit_flags
def check(
    flights: Flights,
    mission: MissionFile = None,
    maps: Maps = None,
    origin: Origin = None,
    vehicle: VehicleName = None,
    as_json: AsJson = False,
    rounding: Annotated[
        float | None,
        typer.Option(metavar="M", help="How far the consumer may move a position."),
    ] = None,
    **flags: float | None,
) -> None:
    """Check a flight against every limit at every instant.

    Each limit comes from its flag, then the mission, then the file, then the defaults.
    The exit status is 0 for a verified flight, 1 for a broken limit and 2 for bad input.
    """
    from skeinway.cli.verdict import describe_verdict, verdict_as_json
    from skeinway.verify.check import check as check_flight

    flight, world, limits = load_case(flights, mission, maps, flags, origin, vehicle)
    verdict = check_flight(flight, world, limits, rounding=rounding)
    typer.echo((verdict_as_json if as_json else describe_verdict)(verdict, world))
    if not verdict.verified:
        raise typer.Exit(1)
