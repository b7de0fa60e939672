"""`skeinway view`: see a flight, whoever planned it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from skeinway.cli.flight_options import FLIGHT_OPTIONS, Flights, load_case, with_options


@with_options(FLIGHT_OPTIONS)
def view(
    flights: Flights,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .html, .png, .gif or .mp4 file."),
    ],
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Instead of the mission's or flight's name.")
    ] = None,
    **options: Any,
) -> None:
    """Check a flight, and write a 3D report, an overview or an animation of it.

    Limits come from where they do for check. The file is written whatever the verdict, and the
    exit status is 1 if a limit is broken.
    """
    from skeinway.cli.verdict_text import describe_verdict
    from skeinway.formats.io.files import title_of
    from skeinway.report.view import require_viewable
    from skeinway.report.view import view as write_view

    require_viewable(output)
    flight, world, limits = load_case(flights, options)
    title = title or title_of((options["mission"] or flights[0]).resolve())
    verdict = write_view(flight, output, world, limits, title=title)
    typer.echo(f"{describe_verdict(verdict, world)}\n\nWrote {output}")
    if not verdict.verified:
        raise typer.Exit(1)
