"""The commands, and what becomes of their errors. Each command imports what it needs itself."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

import typer

from skeinway.cli.check import check
from skeinway.cli.export import export
from skeinway.cli.init import init
from skeinway.cli.map import show_map
from skeinway.cli.plan import plan
from skeinway.cli.study import study
from skeinway.cli.train import train
from skeinway.cli.view import view
from skeinway.core.errors import NoFlightError, SkeinwayError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"skeinway {version('skeinway')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Plan safe, flyable 3D trajectories for one drone or a formation.

    Exit status: 0 done and safe; 1 no safe flight, or a limit is broken; 2 bad input, or a
    fault such as a full disk; 130 interrupted.
    """


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        from skeinway.cli.console import announcing_compilation

        try:
            with announcing_compilation():
                try:
                    command(**arguments)
                finally:
                    sys.stdout.flush()
        except (SkeinwayError, OSError, MemoryError) as error:
            _report(error, as_json=bool(arguments.get("as_json")))
            raise typer.Exit(1 if isinstance(error, NoFlightError) else 2) from None

    return run


def _report(error: Exception, *, as_json: bool) -> None:
    message = _cause(error)
    print(f"Error: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    try:
        if as_json:
            print(json.dumps({"verified": False, "error": message}))
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and print a traceback.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _cause(error: Exception) -> str:
    match error:
        case MemoryError():
            return "There is not enough memory. Use a smaller map or fleet, or a larger machine."
        case BrokenPipeError():
            return "Standard output was closed before all was printed."
        case OSError(strerror=str(cause), filename=file):
            return f"{cause}: '{file}'." if file else f"{cause}."
    return str(error)


for _command in (init, plan, check, export, view, train, study):
    app.command()(_with_plain_errors(_command))
app.command("map")(_with_plain_errors(show_map))
