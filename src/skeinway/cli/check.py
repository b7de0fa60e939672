"""`skeinway check`: hold flight files to their limits."""

from typing import Annotated, Any

import typer

from skeinway.cli.flight_options import FLIGHT_OPTIONS, AsJson, Flights, load_case, with_options


@with_options(FLIGHT_OPTIONS)
def check(
    flights: Flights,
    as_json: AsJson = False,
    rounding: Annotated[
        float | None,
        typer.Option(metavar="M", help="How far the consumer may move a position."),
    ] = None,
    **options: Any,
) -> None:
    """Check a flight against every limit at every instant.

    Each limit comes from its flag, then the mission, then the file, then the defaults.
    The exit status is 0 for a verified flight, 1 for a broken limit and 2 for bad input.
    """
    from skeinway.cli.verdict_text import describe_setup, describe_verdict, verdict_as_json
    from skeinway.formats.flights.show.setup import show_setup
    from skeinway.verify.check import check as check_flight

    flight, world, limits = load_case(flights, options)
    verdict = check_flight(flight, world, limits, rounding=rounding)
    setup = show_setup(flight, world)
    if as_json:
        typer.echo(verdict_as_json(verdict, world, setup))
    else:
        # Settings would invite a flight that has failed.
        shown = setup if verdict.verified or (setup and setup.fault) else None
        typer.echo(describe_verdict(verdict, world) + describe_setup(shown))
    if not verdict.verified:
        raise typer.Exit(1)
