"""The output folder. It holds the files of one run, and the last flight before it in previous/."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.flights.export_files import SUFFIXES
from skeinway.formats.io.atomic_folder import PREVIOUS, held, require_folder

SUMMARY = "summary.json"
REPORT = "report.html"

_FLIGHT = re.compile(rf"flight(-\d+)?({'|'.join(map(re.escape, SUFFIXES.values()))})")


def require_output_folder(folder: Path) -> None:
    """Refuse a path that cannot become an output folder, before time is spent on planning."""
    require_folder(folder, [SUMMARY])
    require_folder(folder / PREVIOUS)


def archive_files(archives: Sequence[bytes]) -> dict[str, bytes]:
    """A flight's .skyc files, by name."""
    numbers = [""] if len(archives) == 1 else [f"-{n + 1}" for n in range(len(archives))]
    return {f"flight{n}.skyc": data for n, data in zip(numbers, archives, strict=True)}


def holds_flight(folder: Path) -> bool:
    names = [path.name for path in _output_in(folder)]
    if any(name.endswith(SUFFIXES["skyc"]) for name in names):
        return True
    has_run = SUMMARY in names and _is_summary(folder / SUMMARY, b'"verified": true')
    return has_run and any(map(_FLIGHT.fullmatch, names))


def replace_output(
    folder: Path, contents: Mapping[str, bytes], summary: Mapping[str, Any]
) -> list[Path]:
    """Write a run's files, and return their paths. A failure has no contents.

    At every instant the earlier run is whole, here or in previous/.
    """
    require_output_folder(folder)
    files = {**contents, SUMMARY: (json.dumps(summary, indent=2) + "\n").encode()}
    with held(folder, "plan") as output:
        earlier = _output_in(folder)
        is_remnant = output.was_cut_short and folder / SUMMARY not in earlier
        is_kept = holds_flight(folder) and not is_remnant
        if not (is_kept or is_remnant):  # A failure's summary never displaces previous/.
            earlier = [path for path in earlier if _is_summary(path)]
        _refuse_to_overwrite([folder / name for name in files], earlier)
        if not _are_equal(earlier, files):
            staged = output.stage({name: files[name] for name in sorted(files, key=_turn)})
            if is_kept:
                output.keep(earlier, _output_in(folder / PREVIOUS))
            output.replace(earlier, staged)
    return [folder / name for name in files]


def _turn(name: str) -> tuple[bool, bool, bool, str]:
    """The order of arrival. A fleet's first file follows its second, which nobody takes for all."""
    return name == SUMMARY, name == REPORT, name.startswith("flight-1."), name


def _output_in(folder: Path) -> list[Path]:
    """The files of a run, as they arrived. Anything else in the folder is the user's."""
    names = [path.name for path in folder.glob("flight*") if _FLIGHT.fullmatch(path.name)]
    paths = (folder / name for name in sorted([*names, REPORT, SUMMARY], key=_turn))
    return [path for path in paths if path.is_file()]


def _is_summary(path: Path, *marks: bytes) -> bool:
    text = path.read_bytes() if path.name == SUMMARY else b""
    return all(mark in text for mark in (b'"launchable"', *marks))


def _refuse_to_overwrite(paths: Sequence[Path], earlier: Sequence[Path]) -> None:
    for path in paths:
        if path.exists() and path not in earlier:
            raise InputError(
                f"'{path}' is not from an earlier plan, and would be lost. "
                "Move it, or choose another folder."
            )


def _are_equal(paths: Sequence[Path], files: Mapping[str, bytes]) -> bool:
    names = {path.name for path in paths}
    return names == files.keys() and all(path.read_bytes() == files[path.name] for path in paths)
