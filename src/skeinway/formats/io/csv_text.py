"""CSV as programs and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.files import decode_text

_SAMPLE_LINES = 50
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


class Row(NamedTuple):
    line: int
    """In the file, from 1."""
    cells: list[str]
    """Without the spaces round each, and without empty ones at the end."""


class CsvTable(NamedTuple):
    rows: list[Row]
    """All but the blank ones. Titles and headers are among them."""
    subject: str
    decimal_mark: str

    def number(self, row: Row, column: int) -> float:
        """The finite number in a cell. Columns count from 0."""
        where = f"{self.subject}, line {row.line}, column {column + 1},"
        if column >= len(row.cells) or not row.cells[column]:
            raise InputError(f"{where} is empty, and needs a number.")
        cell = row.cells[column]
        if not is_number(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise InputError(f"{where} holds '{cell[:40]}', which is not a finite number.")
        if self.decimal_mark not in cell and _MAY_BE_THOUSANDS.fullmatch(cell):
            raise InputError(
                f"{where} holds '{cell}', though the file's decimal mark is "
                f"'{self.decimal_mark}'. Save it without thousands separators."
            )
        return value

    def numbers(self, rows: Sequence[Row], columns: Sequence[int]) -> Floats:
        """The numbers in some columns of some rows, (row, column)."""
        values = [self.number(row, column) for row in rows for column in columns]
        return np.reshape(values, (len(rows), len(columns)))


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark. It tells data from headers."""
    return _NUMBER.fullmatch(cell) is not None


def read_rows(data: bytes, subject: str, most: int | None = None) -> CsvTable:
    """The rows of UTF-8 CSV, parted by commas, semicolons or tabs: all, or the first `most`.

    `subject` opens the message of an error, such as "The shape 'a.csv'".
    """
    text = decode_text(data, subject)
    delimiter = _delimiter(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = (Row(reader.line_num, _trimmed(cells)) for cells in reader)
        filled = list(islice((row for row in rows if row.cells), most))
    except csv.Error as error:
        raise InputError(f"{subject} is not CSV at line {reader.line_num}: {error}.") from error
    return CsvTable(filled, subject, _decimal_mark(filled, delimiter))


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimiter(text: str) -> str:
    """A semicolon or a tab if most lines have one, since commas may then be decimal."""
    lines = text[:1_000_000].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [_QUOTED.sub("", line) for line in lines if line.strip()]
    return next((mark for mark in ";\t" if 2 * sum(mark in x for x in lines) > len(lines)), ",")


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """The mark of the first number that can be read only one way, or else the usual one."""
    marks = []
    for cell in (cell for row in rows for cell in row.cells if "," in cell or "." in cell):
        if is_number(cell):
            marks.append("," if "," in cell else ".")
            if not _MAY_BE_THOUSANDS.fullmatch(cell):
                return marks[-1]
    return "," if delimiter != "," and "," in marks else "."
