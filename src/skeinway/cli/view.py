"""skeinway view."""

from pathlib import Path
from typing import Annotated

import typer

from skeinway.cli.verdict import describe_verdict


def view(
    flights: Annotated[
        list[Path],
        typer.Argument(metavar="FLIGHT...", help="One flight file, or several that fly together."),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .html, .png, .gif or .mp4 file."),
    ],
    mission: Annotated[
        Path | None, typer.Option(help="A mission file, for its world and the limits it states.")
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Instead of the mission's or flight's name.")
    ] = None,
) -> None:
    """Check a flight, and write a 3D report, an overview or an animation of it.

    The file is written whatever the verdict. The exit status is 1 if a limit is broken.
    """
    from skeinway.formats.flights import load_flight
    from skeinway.report import viewing
    from skeinway.verify.limits import resolve_limits

    viewing.require_viewable(output)
    world, stated = None, {}
    if mission is not None:
        from skeinway.mission.loading import load_mission

        loaded = load_mission(mission)
        world, stated = loaded.world, dict(loaded.stated_limits)
    flight = load_flight(*flights, origin=world.origin if world else None)
    limits = resolve_limits(stated, flight.declared)
    title = title or (mission or flights[0]).resolve().stem
    verdict = viewing.view(flight, output, world, limits, title=title)
    typer.echo(f"{describe_verdict(verdict)}\nWrote {output}.")
    if not verdict.verified:
        raise typer.Exit(1)
