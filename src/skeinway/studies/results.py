"""What a study found: tables and plots, before they are written."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from skeinway.core.arrays import Floats
from skeinway.studies.statistics import Estimate, number, reduction, verdict

Row: TypeAlias = dict[str, Any]
"""Words, numbers or estimates by their column's heading. A cell that is left out is blank."""


@dataclass(frozen=True)
class Table:
    name: str
    """That of its file."""
    title: str
    note: str
    rows: list[Row]

    @property
    def headings(self) -> list[str]:
        return headings_of(self.rows)

    def text(self) -> list[list[str]]:
        """The cells as a reader sees them."""
        cells = [[row.get(heading, "") for heading in self.headings] for row in self.rows]
        return [[number(c) if isinstance(c, float) else str(c) for c in row] for row in cells]


@dataclass(frozen=True)
class Plot:
    name: str
    """That of its file."""
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Findings:
    title: str
    method: str
    claims: Table
    tables: list[Table]
    plots: list[Plot]
    data: dict[str, list[Row]]
    """The rows behind the tables and the plots, by the name of their file."""


def headings_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row))


def select(rows: list[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def column(rows: list[Row], heading: str) -> Floats:
    """A column of numbers, with NaN for each blank."""
    return np.array([row.get(heading, math.nan) for row in rows], np.float64)


def claim(words: str, paper: str, ours: Estimate | str, outcome: str) -> Row:
    return {"Claim": words, "Paper": paper, "Ours": ours, "Verdict": outcome}


def reduction_claim(words: str, percent: float, samples: Floats, baseline: Floats) -> Row:
    """A paper's claim that some samples are less than a baseline's by so many per cent."""
    measured = reduction(samples, baseline)
    return claim(f"{words}, by %", f"{percent:g}", measured, verdict(measured, percent))


def claims_table(rows: list[Row]) -> Table:
    note = (
        "Comparisons pair the runs of each seed in which both arrive. A claim holds if our 95% "
        "interval lies above zero and reaches the paper's figure, and is undecided if the "
        "interval has both in it."
    )
    return Table("claims", "The paper's claims", note, rows)
