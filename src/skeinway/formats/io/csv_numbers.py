"""CSV that is rows of numbers under an optional title and header."""

from functools import cached_property

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.csv_text import CsvTable, Row, is_number, read_rows
from skeinway.formats.io.files import MEGABYTE, as_utf8
from skeinway.formats.io.number_text import extract

_HEAD_ROWS = 12
_LEAST_COLUMNS = 4


def _is_data(row: Row) -> bool:
    """A row with one spoiled cell is data too, so that it is refused and not skipped."""
    numbers = [is_number(cell) for cell in row.cells]
    return len(numbers) > 1 and (numbers[0] or sum(numbers) >= _LEAST_COLUMNS - 1)


class NumberTable:
    """`subject` opens the message of an error, such as "The flight 'a.csv'"."""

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
