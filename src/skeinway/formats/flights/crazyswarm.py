"""Crazyswarm's polynomial CSV: for each drone, rows of a duration and pieces of degree 7."""

import re
from collections.abc import Sequence

import numpy as np

from skeinway.core.curves import Curve
from skeinway.core.errors import InputError
from skeinway.formats.flights.polynomials import TERMS, Polynomials, as_cubics, cubics_needed
from skeinway.formats.flights.samples import MAX_PIECES
from skeinway.formats.io.csv_text import NumberTable
from skeinway.formats.io.zip import member_names, pack_archive

CAPACITY = 31
"""Pieces on board."""
TITLES = ("duration", *(f"{axis}^{n}" for axis in ("x", "y", "z", "yaw") for n in range(TERMS)))

_MAX_CUBICS = MAX_PIECES // 8
_SEAM = 0.001
"""A gap between pieces, in metres, that the rounding of their coefficients explains."""
_SINGLE_PRECISION = TERMS * 2.0**-24
"""The error of a polynomial on board, as a share of the sum of its terms."""


def encode_crazyswarm(drones: Sequence[Polynomials], names: Sequence[str]) -> bytes:
    """A ZIP archive of one file for each drone. Yaw is zero throughout."""
    return pack_archive(zip(member_names(names, ".csv"), map(_file, drones), strict=True))


def _file(pieces: Polynomials) -> bytes:
    durations, terms = pieces
    by_second = terms / (durations[:, None] ** np.arange(TERMS))[:, :, None]
    axes = by_second.swapaxes(1, 2).reshape(len(terms), -1)
    rows = np.column_stack([durations, axes, np.zeros((len(terms), TERMS))]) + 0.0
    return "".join(",".join(map(str, row)) + "\n" for row in [TITLES, *rows.tolist()]).encode()


def decode_crazyswarm(table: NumberTable) -> tuple[Curve, float, bool]:
    """One drone's curve, its error on board in metres, and whether the file turns its yaw."""
    _require_header(table)
    rows = table.numbers(len(TITLES))
    durations = rows[:, 0]
    sensible = (durations >= 1e-6) & (durations <= 1e6) & (np.abs(rows) < 1e30).all(axis=1)
    if not sensible.all():
        row = table.row(int(sensible.argmin()))
        raise InputError(
            f"{table.subject}, line {row.line}, has a piece of {row.cells[0]} s. It must last "
            "from 0.000001 to 1,000,000 s, with coefficients of a sensible size."
        )
    by_second = rows[:, 1 : 1 + 3 * TERMS].reshape(-1, 3, TERMS).swapaxes(1, 2)
    pieces = Polynomials(
        durations, by_second * (durations[:, None] ** np.arange(TERMS))[:, :, None]
    )
    seam = _close_seams(pieces)
    counts = cubics_needed(pieces)
    if counts.sum() > _MAX_CUBICS:
        raise InputError(
            f"{table.subject}, line {table.row(int(counts.argmax())).line}, swings too wildly to "
            f"check: the file needs {counts.sum():.3g} cubics, and the limit is {_MAX_CUBICS:,}."
        )
    size = np.linalg.norm(np.abs(pieces.terms).sum(axis=1), axis=1).max()
    error, has_yaw = seam + _SINGLE_PRECISION * float(size), bool(rows[:, -TERMS:].any())
    return as_cubics(pieces, counts.astype(np.int64)), error, has_yaw


def _require_header(table: NumberTable) -> None:
    if not table.preamble:
        raise InputError(
            f"{table.subject} has no header, so Crazyswarm would skip its first piece. "
            "Add a first line, such as 'duration,x^0,x^1,...'."
        )
    titles = [cell.lower() for cell in table.preamble[-1].cells]
    if any(title in TITLES and TITLES.index(title) != at for at, title in enumerate(titles)):
        raise InputError(
            f"{table.subject} has its columns out of order. Crazyswarm reads the duration, then "
            "eight coefficients each of x, y, z and yaw, whatever the header says."
        )
    # Crazyswarm would fly any table. Only its own titles say that this one holds polynomials.
    plain = [re.sub(r"[\W_]", "", title) for title in titles]
    is_named = plain[1 : len(TITLES)] == [title.replace("^", "") for title in TITLES[1:]]
    if not is_named and (table.header is not None or any(table.first.cells[len(TITLES) :])):
        raise InputError(
            f"{table.subject} has {len(table.first.cells)} columns, and they are not named as in "
            "Skybrush's CSV or in Crazyswarm's. If it does hold polynomials, give it the header "
            "'duration,x^0,x^1,...,yaw^7'."
        )


def _close_seams(pieces: Polynomials) -> float:
    """Tilt each piece to end where the next begins, if it nearly does. Return the widest gap.

    The last piece is lifted likewise if it ends just under the ground.
    """
    ends = pieces.terms.sum(axis=1)
    gaps = np.vstack([pieces.terms[1:, 0], [*ends[-1, :2], max(ends[-1, 2], 0.0)]]) - ends
    gaps[np.linalg.norm(gaps, axis=1) > _SEAM] = 0.0
    pieces.terms[:, 1] += gaps
    return float(np.linalg.norm(gaps, axis=1).max())
