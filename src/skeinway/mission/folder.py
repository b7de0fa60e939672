"""The output folder. It holds the files of one run, and the last flight before it in previous/."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.files import write_atomically

SUMMARY = "summary.json"
REPORT = "report.html"
PREVIOUS = "previous"

_FLIGHT = re.compile(r"flight(-\d+)?\.skyc")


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
    if all(path.is_file() and path.read_bytes() == data for path, data in files.items()) and set(
        _output_in(folder)
    ) == set(files):
        return list(files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _retire(folder)
    except OSError as error:
        raise InputError(f"Cannot write to '{folder}': {error.strerror}.") from error
    for path, data in files.items():
        write_atomically(path, data)
    return list(files)


def _output_in(folder: Path) -> list[Path]:
    """The files of a run, the summary first. Anything else in the folder is the user's."""
    flights = sorted(path for path in folder.glob("*.skyc") if _FLIGHT.fullmatch(path.name))
    return [*folder.glob(SUMMARY), *flights, *folder.glob(REPORT)]


def _retire(folder: Path) -> None:
    """Move an earlier flight to previous/. A failure's summary never displaces a flight there."""
    earlier = _output_in(folder)
    if all(path.name == SUMMARY for path in earlier):
        return
    (folder / PREVIOUS).mkdir(exist_ok=True)
    for path in _output_in(folder / PREVIOUS):
        path.unlink()
    for path in earlier:
        path.replace(folder / PREVIOUS / path.name)
