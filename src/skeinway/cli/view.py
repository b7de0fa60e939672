"""`skeinway view`: see a flight, whoever planned it."""

from pathlib import Path
from typing import Annotated

import typer

from skeinway.cli.flight_options import (
    AltitudeReference,
    Flights,
    Maps,
    MissionFile,
    Origin,
    VehicleName,
    load_case,
    with_limit_flags,
)


@with_limit_flags
def view(
    flights: Flights,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .html, .png, .gif or .mp4 file."),
    ],
    mission: MissionFile = None,
    maps: Maps = None,
    origin: Origin = None,
    vehicle: VehicleName = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Instead of the mission's or flight's name.")
    ] = None,
    altitude_reference: AltitudeReference = "home",
    **flags: float | None,
) -> None:
    """Check a flight, and write a 3D report, an overview or an animation of it.

    Limits come from where they do for check. The file is written whatever the verdict, and the
    exit status is 1 if a limit is broken.
    """
    from skeinway.cli.verdict_text import describe_verdict
    from skeinway.formats.io.files import title_of
    from skeinway.report import view as view_file

    view_file.require_viewable(output)
    flight, world, limits = load_case(
        flights, mission, maps, flags, origin, vehicle, altitude_reference
    )
    title = title or title_of((mission or flights[0]).resolve())
    verdict = view_file.view(flight, output, world, limits, title=title)
    typer.echo(f"{describe_verdict(verdict, world)}\n\nWrote {output}")
    if not verdict.verified:
        raise typer.Exit(1)
