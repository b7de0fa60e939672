"""The commands, and what becomes of their errors. Each command imports what it needs itself."""

import json
import sys
from collections.abc import Callable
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
from skeinway.core.errors import InputError, SkeinwayError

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

    Exit status: 0 done and safe; 1 no safe flight, or a limit is broken; 2 bad input.
    """


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        from skeinway.cli.console import announcing_compilation

        try:
            with announcing_compilation():
                command(**arguments)
        except SkeinwayError as error:
            print(f"Error: {error}", file=sys.stderr)
            if arguments.get("as_json"):
                print(json.dumps({"verified": False, "error": str(error)}))
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None

    return run


for _command in (init, plan, check, export, view, train, study):
    app.command()(_with_plain_errors(_command))
app.command("map")(_with_plain_errors(show_map))
