"""Skybrush's static formation CSV: `name, x, y, z` for each point, perhaps with a colour."""

from itertools import dropwhile
from pathlib import Path

import numpy as np

from skeinway.core.arrays import Colours, Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.csv_text import CsvTable, Row, is_number, read_rows
from skeinway.formats.io.files import MEGABYTE, read_bytes

MAX_BYTES = 8 * MEGABYTE
_FARTHEST = 1e7
_COLUMNS = "name, x, y, z, and then red, green, blue or nothing"
_INITIALS = "nxyzrgb"
"""Of the headings."""


def read_formation(file: Path, *, are_goals: bool = False) -> tuple[Floats, Colours | None]:
    """The points, (n, 3), and their colours if any has one. The others are then white.

    Goals need no names.
    """
    what = "list of goals" if are_goals else "formation"
    table = read_rows(read_bytes(file, what, MAX_BYTES), f"The {what} '{file}'")
    if are_goals and max((len(row.cells) for row in table.rows), default=0) == 3:
        table = table._replace(rows=[row._replace(cells=["", *row.cells]) for row in table.rows])
    rows = list(dropwhile(lambda row: not any(map(is_number, row.cells[1:4])), table.rows))
    if not rows:
        raise InputError(f"{table.subject} has no points. Its columns must be {_COLUMNS}.")
    if len(rows) < len(table.rows):
        _check_header(table, table.rows[-len(rows) - 1])
    for row in rows:
        if len(row.cells) not in (4, 7):
            raise InputError(
                f"{table.subject}, line {row.line}, ends at column {len(row.cells)}. "
                f"Its columns must be {_COLUMNS}."
            )
    points = table.numbers(rows, (1, 2, 3))
    if np.abs(points).max() > _FARTHEST:
        raise InputError(f"{table.subject} has a coordinate beyond {_FARTHEST:,.0f} m.")
    if _ends_in_totals(rows[-1], points):
        raise InputError(
            f"{table.subject}, line {rows[-1].line}, looks like a row of totals. Delete it."
        )
    if all(len(row.cells) == 4 for row in rows):
        return points, None
    return points, np.array([_colour(table, row) for row in rows], np.uint8)


def _ends_in_totals(last: Row, points: Floats) -> bool:
    """By its name, or by its numbers where those lie far outside the other points."""
    is_outside = np.abs(points[-1]).max() > 2 * np.abs(points[:-1]).max(initial=0.0) > 0
    is_sum = is_outside and np.allclose(points[-1], points[:-1].sum(axis=0), atol=0.01)
    return bool(is_sum) or last.cells[0].casefold().rstrip("s: ") in ("total", "grand total", "sum")


def _check_header(table: CsvTable, header: Row) -> None:
    """Columns go by position, so headings in another order would be misread."""
    if any(cell.lower().startswith(("lat", "lon", "lng")) for cell in header.cells[1:3]):
        raise InputError(f"{table.subject} is in degrees. Give x, y and z in metres.")
    initials = [cell[:1].lower() for cell in header.cells]
    for column, (found, expected) in enumerate(zip(initials, _INITIALS, strict=False)):
        if found != expected and found in set(_INITIALS) and expected in initials:
            raise InputError(
                f"{table.subject}, line {header.line}, has '{header.cells[column][:40]}' as column "
                f"{column + 1}. Its columns must be {_COLUMNS}."
            )


def _colour(table: CsvTable, row: Row) -> list[float]:
    colour = [table.number(row, column) for column in range(4, len(row.cells))] or [255.0] * 3
    if not all(part.is_integer() and 0 <= part <= 255 for part in colour):
        raise InputError(
            f"{table.subject}, line {row.line}, has the colour {', '.join(row.cells[4:])}. "
            "Write whole numbers from 0 to 255."
        )
    return colour
