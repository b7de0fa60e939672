"""skeinway plan."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skeinway.core.errors import NoFlightError
from skeinway.formats.flights.export_files import FORMATS
from skeinway.routing.names import PLANNERS

if TYPE_CHECKING:
    from skeinway.planning.result import Result


def plan(
    mission: Annotated[Path, typer.Argument(help="A mission file, in YAML or JSON.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ],
    planner: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"Instead of the mission's: {', '.join(PLANNERS)}."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Route the leader with weights that train wrote."),
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME,...",
            help="Formats to write as well as skyc, or in its place if that cannot hold the "
            f"flight: {', '.join(FORMATS[1:])}.",
        ),
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Plan a mission, check it, and write the flight, a report and a summary."""
    from skeinway.cli.console import progress_bars
    from skeinway.mission.load import load_mission
    from skeinway.planning import plan as planning
    from skeinway.planning.output_folder import replace_output, require_output_folder
    from skeinway.planning.result import failure_summary, format_names
    from skeinway.verify.firmware.launch import NOT_LAUNCHABLE

    require_output_folder(output)
    with _disowning_any_flight_in(output):
        names = format_names(formats or ())
        loaded = load_mission(mission)
        try:
            with progress_bars() as progress:
                result = planning.plan(loaded, planner=planner, weights=weights, progress=progress)
                result = result.with_exports(names, progress)
        except NoFlightError as error:
            summary = failure_summary(loaded, error)
            print(f"No safe flight. {error}", file=sys.stderr)
            replace_output(output, {}, summary)
            if as_json:
                print(json.dumps(summary))
            raise typer.Exit(1) from None
        written = result.save(output, report=not no_report)
    print(json.dumps(result.summary) if as_json else _describe(result, written))
    if not result.launchable:
        print(NOT_LAUNCHABLE.format(result.launch_fault), file=sys.stderr)


@contextmanager
def _disowning_any_flight_in(folder: Path) -> Iterator[None]:
    from skeinway.planning.output_folder import holds_flight

    try:
        yield
    except Exception as error:
        if holds_flight(folder):
            error.add_note(f"The flight in '{folder}' is not this mission's answer.")
        raise


def _describe(result: "Result", written: list[Path]) -> str:
    from skeinway.cli.verdict_text import describe_setup, describe_verdict

    setup = describe_setup(result.setup if result.launchable else None)
    lines = [describe_verdict(result.verdict, result.mission.world) + setup, "", *result.notes]
    for name, files in result.exports.items():
        further = (
            entry for entry in files.verdict.unchecked if entry not in result.verdict.unchecked
        )
        lines += [f"Not checked in the {name} export: {entry}." for entry in further]
        if files.dropped:
            lines.append(f"Not in the {name} export: {', '.join(files.dropped)}.")
    return "\n".join([*lines, f"Wrote {', '.join(map(str, written))}."])
