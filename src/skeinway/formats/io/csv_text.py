"""CSV as programs and spreadsheets save it: cells of text, or rows of numbers under a header."""

import csv
import io
import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, as_utf8, decode_text
from skeinway.formats.io.number_text import extract

_SAMPLE_LINES = 50
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_HEAD_ROWS = 12
_LEAST_COLUMNS = 4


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


def _is_data(row: Row) -> bool:
    """A row with one spoiled cell is data too, so that it is refused and not skipped."""
    numbers = [is_number(cell) for cell in row.cells]
    return len(numbers) > 1 and (numbers[0] or sum(numbers) >= _LEAST_COLUMNS - 1)


class NumberTable:
    """Rows of numbers under an optional title and header. `subject` is as for `read_rows`."""

    def __init__(self, data: bytes, subject: str) -> None:
        self._data, self.subject = as_utf8(data, subject), subject
        self._head = self._data[: self._data.find(b"\n", MEGABYTE) + 1 or None]
        head = read_rows(self._head, subject, _HEAD_ROWS).rows
        starts = [at for at, row in enumerate(head) if _is_data(row)]
        if not starts:
            raise InputError(f"{subject} has no row of numbers among its first {_HEAD_ROWS}.")
        self._start = starts[0]
        self.preamble = head[: self._start]
        self.first = head[self._start]
        wide = [row for row in self.preamble if len(row.cells) >= _LEAST_COLUMNS]
        self.header = wide[-1] if wide else None

    def numbers(self, columns: int) -> Floats:
        """The first columns of every row from the first on, (row, column)."""
        width = len((self.header or self.first).cells)
        values = self._plain_numbers()
        if columns <= values.shape[1] <= width and np.isfinite(values).all():
            return values[:, :columns]
        rows = self._table.rows[self._start :]
        for row in rows:
            if len(row.cells) > max(width, columns):
                raise InputError(
                    f"{self.subject}, line {row.line}, has {len(row.cells)} values where "
                    f"{width} are expected. Decimal commas need semicolons between the values."
                )
        return self._table.numbers(rows, range(columns))

    def row(self, index: int) -> Row:
        """The row that gave some numbers."""
        return self._table.rows[self._start + index]

    @cached_property
    def _table(self) -> CsvTable:
        return read_rows(self._data, self.subject)

    def _plain_numbers(self) -> Floats:
        """The rows as a program writes them, read in bulk; none if they are spelled otherwise."""
        above = self._head.splitlines(keepends=True)[: self.first.line - 1]
        body = self._data[sum(map(len, above)) :].replace(b"\r\n", b"\n").rstrip()
        template, values = extract(body.replace(b"\n", b"|"))
        width = len(self.first.cells)
        rows, rest = divmod(len(values), width)
        is_plain = not rest and template + b"|" == (b",".join([b"#"] * width) + b"|") * rows
        return values.reshape(-1, width) if is_plain else np.empty((0, 0))
