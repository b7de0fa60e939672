"""The output folder. It holds the files of one run, and the last flight before it in previous/."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.exports import SUFFIXES
from skeinway.formats.files import write_atomically

SUMMARY = "summary.json"
REPORT = "report.html"
PREVIOUS = "previous"

_FLIGHT = re.compile(rf"flight(-\d+)?({'|'.join(map(re.escape, SUFFIXES.values()))})")


def require_folder(folder: Path) -> None:
    """Refuse a path that cannot become an output folder, before time is spent on planning."""
    for path in (folder / PREVIOUS, folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise InputError(f"The output needs '{path}' as a folder, but it is a file.")


def archive_files(archives: Sequence[bytes]) -> dict[str, bytes]:
    """A flight's .skyc files, by name."""
    numbers = [""] if len(archives) == 1 else [f"-{n + 1}" for n in range(len(archives))]
    return {f"flight{n}.skyc": data for n, data in zip(numbers, archives, strict=True)}


def replace_output(
    folder: Path, contents: Mapping[str, bytes], summary: Mapping[str, Any]
) -> list[Path]:
    """Write a run's files, the summary last, and return their paths. A failure has no contents."""
    require_folder(folder)
    files = {folder / name: data for name, data in contents.items()}
    files[folder / SUMMARY] = (json.dumps(summary, indent=2) + "\n").encode()
    earlier = _output_in(folder)
    if set(earlier) == set(files) and all(path.read_bytes() == files[path] for path in earlier):
        return list(files)
    has_flight = any(path.suffix == SUFFIXES["skyc"] for path in earlier)
    for name in contents:
        if (folder / name).exists() and not (has_flight and folder / name in earlier):
            raise InputError(
                f"'{folder / name}' is not from an earlier plan, and would be lost. "
                "Move it, or choose another folder."
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if has_flight:  # So a failure's summary never displaces the flight in previous/.
            _retire(folder)
    except OSError as error:
        raise InputError(f"Cannot write to '{folder}': {error.strerror}.") from error
    for path, data in files.items():
        write_atomically(path, data)
    return list(files)


def _output_in(folder: Path) -> list[Path]:
    """The files of a run, the summary first. Anything else in the folder is the user's."""
    flights = sorted(path for path in folder.glob("flight*") if _FLIGHT.fullmatch(path.name))
    return [path for path in (folder / SUMMARY, *flights, folder / REPORT) if path.is_file()]


def _retire(folder: Path) -> None:
    """Move an earlier run to previous/, in place of the one there."""
    (folder / PREVIOUS).mkdir(exist_ok=True)
    for path in _output_in(folder / PREVIOUS):
        path.unlink()
    for path in _output_in(folder):
        path.replace(folder / PREVIOUS / path.name)
