"""`skeinway export`: write a flight in another format, checked as its consumer would fly it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from skeinway.cli.flight_options import FLIGHT_OPTIONS, AsJson, Flights, load_case, with_options
from skeinway.core.errors import InputError
from skeinway.formats.flights.export_files import FORMATS, require_format


@with_options(FLIGHT_OPTIONS)
def export(
    flights: Flights,
    format: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write, or a folder to write it in.")
    ],
    drone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this drone: a name, a number from 1, or 'leader'."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write a flight in another format, after reading it back and checking it.

    Limits come from where they do for check. Nothing is written unless the export is verified.
    """
    from skeinway.cli.verdict_text import describe_setup, describe_verdict, verdict_as_json
    from skeinway.formats.flights.export import export as export_flight
    from skeinway.formats.flights.show.extras import title_of_show
    from skeinway.formats.io.files import printable, title_of

    format = require_format(format)
    if output.is_file() and any(path.exists() and output.samefile(path) for path in flights):
        raise InputError(f"The output '{output}' is the flight itself. Choose another name.")
    flight, world, limits = load_case(flights, options)
    title = (format == "skyc" and title_of_show(flight)) or title_of(flights[0])
    files = export_flight(flight, format, limits, world, title=title, drone=drone)
    written = [str(path) for path in files.save(output)]
    if as_json:
        more = {"files": written, "dropped": files.dropped}
        typer.echo(verdict_as_json(files.verdict, world, files.setup, **more))
        return
    typer.echo(f"{describe_verdict(files.verdict, world)}{describe_setup(files.setup)}\n")
    if files.dropped:
        typer.echo(printable(f"Not in the export: {', '.join(files.dropped)}."))
    typer.echo(f"Wrote {', '.join(written)}")
