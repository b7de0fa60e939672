"""skeinway init."""

import json
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from skeinway.core.errors import InputError

_SCHEMA = "mission.schema.json"


class Starter(StrEnum):
    SINGLE = "single"
    FORMATION = "formation"
    SHOW = "show"


def init(
    example: Annotated[Starter, typer.Argument(help="What kind of mission.")] = Starter.FORMATION,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The mission file to create.")
    ] = Path("mission.yaml"),
) -> None:
    """Write a mission that plans as it stands, and the JSON Schema that editors check it with."""
    from skeinway.formats.io.files import write_atomically
    from skeinway.mission.schema.root import json_schema

    if output.exists():
        raise InputError(f"'{output}' already exists. Name another file with -o.")
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The mission is written as YAML, so '{output}' must end in .yaml.")
    starter = (files("skeinway.cli") / "starters" / f"{example}.yaml").read_bytes()
    write_atomically(output, f"# yaml-language-server: $schema={_SCHEMA}\n".encode() + starter)
    write_atomically(output.with_name(_SCHEMA), json.dumps(json_schema(), indent=1).encode())
    print(f"Wrote {output} and {_SCHEMA}. Next: skeinway plan {output} -o out")
