"""Few cubics through the samples of a simulated flight, so that the check can bound it."""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import finite_kernel
from skeinway.core.vectors import along, dot, row, scale, set_row, sub
from skeinway.verify.tracking.simulation import SAMPLE

TOLERANCE = 0.01
"""Metres by which a cubic may miss the samples that it stands for."""


def fit_cubics(positions: Floats, velocities: Floats, knots: Ints) -> tuple[Floats, Floats]:
    """Spans from time 0, (piece, 2), and controls, (piece, 4, 3). `knots` is room to work in."""
    knots = knots[: _choose_knots(positions, velocities, knots)]
    controls = np.empty((len(knots) - 1, 4, 3))
    _fill_controls(positions, velocities, knots, controls)
    return np.column_stack([knots[:-1], knots[1:]]).astype(np.float64) * SAMPLE, controls


@finite_kernel
def _fits(positions: Floats, velocities: Floats, first: int, last: int) -> bool:
    """Whether the Hermite cubic between two samples passes near those in between."""
    duration, start, launch = (last - first) * SAMPLE, row(positions, first), row(velocities, first)
    mean = scale(sub(row(positions, last), start), 1.0 / duration)
    bend = sub(along(launch, mean, -2.0), scale(row(velocities, last), -1.0))
    quadratic = scale(sub(sub(mean, launch), bend), 1.0 / duration)
    cubic = scale(bend, 1.0 / duration**2)
    for sample in range(first + 1, last):
        t = (sample - first) * SAMPLE
        point = along(start, along(launch, along(quadratic, cubic, t), t), t)
        miss = sub(point, row(positions, sample))
        if dot(miss, miss) > TOLERANCE**2:
            return False
    return True


@finite_kernel
def _choose_knots(positions: Floats, velocities: Floats, knots: Ints) -> int:
    """Double each piece for as long as it fits. Return the number of knots.

    A rest on the ground is a piece of its own, so that it does not count as time aloft.
    """
    count, end = 1, len(positions) - 1
    while knots[count - 1] < end:
        first = knots[count - 1]
        last = first + 1
        if row(positions, first) == row(positions, last):
            while last < end and row(positions, last + 1) == row(positions, first):
                last += 1
        else:
            while last < end and _fits(positions, velocities, first, min(2 * last - first, end)):
                last = min(2 * last - first, end)
        knots[count] = last
        count += 1
    return count


@finite_kernel
def _fill_controls(positions: Floats, velocities: Floats, knots: Ints, controls: Floats) -> None:
    for piece in range(len(controls)):
        first, last, corners = knots[piece], knots[piece + 1], controls[piece]
        third = (last - first) * SAMPLE / 3
        set_row(corners, 0, row(positions, first))
        set_row(corners, 1, along(row(positions, first), row(velocities, first), third))
        set_row(corners, 2, along(row(positions, last), row(velocities, last), -third))
        set_row(corners, 3, row(positions, last))
