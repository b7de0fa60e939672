"""Skybrush's CSV: for each drone, rows of a time, a position and a colour."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.lights import WHITE, Lights
from skeinway.formats.flights.samples import PathSamples, changes
from skeinway.formats.io.csv_text import NumberTable
from skeinway.formats.io.number_text import fill
from skeinway.formats.io.zip import member_names, pack_archive

_HEADER = "Time [msec],x [m],y [m],z [m],Red,Green,Blue"
_TITLES = ("t(ime)?(ms|msec|milliseconds)", "xm?", "ym?", "zm?", "r(ed)?", "g(reen)?", "b(lue)?")
_PLAIN, _COLOURED = 4, 7
_DECIMALS = 6
_LEAST_STEP_MS = 10


def encode_csv(flight: Flight, drones: Sequence[PathSamples]) -> bytes:
    """A ZIP archive of one file for each drone, whose rows are these samples."""
    # Skybrush Studio names its drones so, and MAVSDK Drone Show opens no other files.
    names = (re.sub(r"^drone_([0-9]+)$", r"Drone \1", name) for name in flight.names)
    return pack_archive(zip(member_names(names, ".csv"), _files(flight, drones), strict=True))


def _files(flight: Flight, drones: Sequence[PathSamples]) -> Iterator[bytes]:
    for (times, points), lights in zip(drones, flight.lights or [WHITE] * len(drones), strict=True):
        rows = np.column_stack([np.rint(times * 1000), points, np.rint(lights.at(times))])
        yield f"{_HEADER}\r\n".encode() + fill(b"#,#,#,#,#,#,#\r\n" * len(rows), rows, _DECIMALS)


def decode_csv(table: NumberTable) -> tuple[PathSamples, Lights, bool]:
    """One drone's samples and colours, and whether the file has further columns."""
    columns = _PLAIN if len(table.first.cells) <= _PLAIN else _COLOURED
    _require_header(table, columns)
    if len(table.first.cells) < columns:
        raise InputError(
            f"{table.subject}, line {table.first.line}, has {len(table.first.cells)} values. A row "
            f"needs {_PLAIN}, or {_COLOURED} with a colour: {_HEADER}."
        )
    rows = table.numbers(columns)
    if (stalls := np.flatnonzero(np.diff(rows[:, 0]) <= 0)).size:
        before, after = table.row(stalls[0]), table.row(stalls[0] + 1)
        raise InputError(
            f"{table.subject}, line {after.line}, has the time {after.cells[0]} after "
            f"{before.cells[0]}. Times must rise, and a file holds one drone."
        )
    if table.header is None and len(rows) > 1:
        _require_milliseconds(table, float(np.median(np.diff(rows[:, 0]))))
    times = rows[:, 0] / 1000
    lights = WHITE if columns == _PLAIN else _lights(table, times, rows[:, _PLAIN:])
    return PathSamples(times, rows[:, 1:_PLAIN].copy()), lights, any(table.first.cells[columns:])


def is_headed_as_samples(table: NumberTable) -> bool:
    title = table.header.cells[0] if table.header else ""
    return bool(re.fullmatch(_TITLES[0], _plain(title)))


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _require_milliseconds(table: NumberTable, step: float) -> None:
    if step < _LEAST_STEP_MS:
        raise InputError(
            f"{table.subject} has no header, and its first column rises by {step:g} from row to "
            "row. That looks like frame numbers or seconds, and Skybrush's CSV has milliseconds. "
            f"Convert it, and give it the header {_HEADER}."
        )


def _require_header(table: NumberTable, columns: int) -> None:
    """Columns go by position, so a header that says otherwise would be misread."""
    if table.header is None:
        return
    for cell, pattern, title in zip(
        table.header.cells[:columns], _TITLES, _HEADER.split(","), strict=False
    ):
        if not re.fullmatch(pattern, _plain(cell)):
            raise InputError(
                f"{table.subject}, line {table.header.line}, has the column '{cell[:40]}' where "
                f"'{title}' belongs. The columns are {_HEADER}, in this order and these units."
            )


def _lights(table: NumberTable, times: Floats, colours: Floats) -> Lights:
    kept = np.flatnonzero(changes(colours))
    keys = colours[kept]
    if (faults := np.argwhere(keys != np.clip(np.rint(keys), 0, 255))).size:
        row, part = table.row(kept[faults[0, 0]]), faults[0, 1]
        raise InputError(
            f"{table.subject}, line {row.line}, has the colour value {row.cells[_PLAIN + part]}. "
            "It must be a whole number from 0 to 255."
        )
    return Lights(times[kept], keys.astype(np.uint8))
