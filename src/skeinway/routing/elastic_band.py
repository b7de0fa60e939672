"""The move of a route's corners that balances its tension against the obstacles that it leans on.

Each obstacle is a spring that starts at a margin beyond the clearance. With contacts
made linear and the length quadratic, the balance is a banded system of equations.
"""

import math

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec, dot, lerp, norm, row, sub

SHARE, SLACK, SEGMENT, PRESSES = range(3, 7)
"""Columns of a contact, after its unit normal: where it is along its segment, the metres before it
meets the margin, its segment, and whether it presses on the margin."""
COLUMNS = 7
BANDWIDTH = 6

_ALONG = 0.25
"""A segment's stiffness along itself, as a share of that across. The true one, 0, lets corners run
into each other."""
_MOST_SOLUTIONS = 8


@kernel
def _add_tension(points: Floats, segment: int, matrix: Floats, forces: Floats) -> None:
    span = sub(row(points, segment + 1), row(points, segment))
    length, first = max(norm(span), 1e-9), 3 * segment
    for i in range(3):
        forces[first + i] += span[i] / length
        forces[first + 3 + i] -= span[i] / length
        for j in range(3):
            entry = ((i == j) - (1 - _ALONG) * span[i] * span[j] / length**2) / length
            matrix[first + 3 + i, 3 + i - j] -= entry
            if j <= i:
                matrix[first + i, i - j] += entry
                matrix[first + 3 + i, i - j] += entry


@kernel
def _add_spring(
    contacts: Floats, index: int, spring: float, matrix: Floats, forces: Floats
) -> None:
    first, share = 3 * int(contacts[index, SEGMENT]), contacts[index, SHARE]
    x, y, z = row(contacts, index)
    lever = (1 - share) * x, (1 - share) * y, (1 - share) * z, share * x, share * y, share * z
    for i in range(BANDWIDTH):
        forces[first + i] -= spring * contacts[index, SLACK] * lever[i]
        for j in range(i + 1):
            matrix[first + i, i - j] += spring * lever[i] * lever[j]


@kernel
def _solve_banded(matrix: Floats, values: Floats, first: int, after: int) -> None:
    """Solve some rows in place, by Cholesky's method. matrix[i, k] is the entry (i, i - k)."""
    for i in range(first, after):
        earliest = max(first, i - BANDWIDTH + 1)
        for j in range(earliest, i + 1):
            rest = matrix[i, i - j]
            for k in range(earliest, j):
                rest -= matrix[i, i - k] * matrix[j, j - k]
            matrix[i, i - j] = rest * matrix[j, 0] if j < i else 1 / math.sqrt(max(rest, 1e-12))
        for k in range(earliest, i):
            values[i] -= matrix[i, i - k] * values[k]
        values[i] *= matrix[i, 0]
    for i in range(after - 1, first - 1, -1):
        for k in range(i + 1, min(after, i + BANDWIDTH)):
            values[i] -= matrix[k, k - i] * values[k]
        values[i] *= matrix[i, 0]


@kernel
def move_of(moves: Floats, point: int) -> Vec:
    return moves[3 * point], moves[3 * point + 1], moves[3 * point + 2]


@rare_kernel
def balance(points: Floats, contacts: Floats, spring: float, matrix: Floats, moves: Floats) -> None:
    """Fill `moves`, (3 n,), for n points with fixed ends. `spring` is in tensions a metre."""
    size = 3 * len(points)
    for _ in range(_MOST_SOLUTIONS):
        for i in range(size):
            moves[i] = 0.0
            for k in range(BANDWIDTH):
                matrix[i, k] = 0.0
        for segment in range(len(points) - 1):
            _add_tension(points, segment, matrix, moves)
        for index in range(len(contacts)):
            if contacts[index, PRESSES]:
                _add_spring(contacts, index, spring, matrix, moves)
        _solve_banded(matrix, moves, 3, size - 3)
        for axis in range(3):
            moves[axis] = moves[size - 3 + axis] = 0.0
        is_settled = True
        for index in range(len(contacts)):
            segment = int(contacts[index, SEGMENT])
            move = lerp(
                move_of(moves, segment), move_of(moves, segment + 1), contacts[index, SHARE]
            )
            presses = contacts[index, SLACK] + dot(row(contacts, index), move) < 0.0
            is_settled &= presses == contacts[index, PRESSES]
            contacts[index, PRESSES] = presses
        if is_settled:
            return
