"""One cubic for a drone's many pieces in a window, with a bound on how far it errs.

In a formation that turns, every neighbour is about as near as the nearest, and boxes clear none of
them. Two such fits clear a pair for a whole window at the cost of one piece.
"""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import difference, length_range, section
from skeinway.core.flights.arrays import FlightArrays, curve_between, curve_of, leg_at, position_at
from skeinway.core.jit import kernel
from skeinway.core.vectors import along, dot, set_row, sub
from skeinway.verify.scans.branch_and_bound import Span, Subject

UNFITTED = -1.0


class CurveBounds(NamedTuple):
    controls: Floats
    """(drone, 4, 3)."""
    errors: Floats
    """(drone,), metres. UNDRAWN until a drone's fit is first asked for in a window."""


@kernel
def _fit_cubic(
    arrays: FlightArrays, fits: CurveBounds, drone: int, piece: int, window: Span
) -> None:
    """The cubic through a drone's positions at the ends and the thirds of a window."""
    begin, length = window[0], window[1] - window[0]
    start = position_at(arrays, drone, piece, begin)
    early = sub(position_at(arrays, drone, piece, begin + length / 3), start)
    late = sub(position_at(arrays, drone, piece, window[1] - length / 3), start)
    end = position_at(arrays, drone, piece, window[1])
    leaving = along(along(along(start, early, 3.0), late, -1.5), sub(end, start), 1 / 3)
    arriving = along(along(along(start, early, -1.5), late, 3.0), sub(end, start), -5 / 6)
    fit = start, leaving, arriving, end
    squared, time = 0.0, begin
    while time < window[1]:
        piece, until = leg_at(arrays, drone, piece, time)
        until = min(until, window[1])
        part = section(fit, (time - begin) / length, (until - begin) / length)
        a, b, c, d = difference(curve_between(arrays, piece, time, until), part)
        squared, time = max(squared, dot(a, a), dot(b, b), dot(c, c), dot(d, d)), until
    fits.errors[drone] = math.sqrt(squared)
    for corner in range(4):
        set_row(fits.controls[drone], corner, fit[corner])


@kernel
def least_distance(
    arrays: FlightArrays, fits: CurveBounds, pieces: Ints, pair: Subject, window: Span
) -> float:
    """A distance that a pair keeps throughout a window. `pieces` are every drone's at its start."""
    for drone in pair:
        if fits.errors[drone] == UNFITTED:
            _fit_cubic(arrays, fits, drone, pieces[drone], window)
    offset = difference(curve_of(fits.controls, pair[0]), curve_of(fits.controls, pair[1]))
    least: float = length_range(offset)[0] - fits.errors[pair[0]] - fits.errors[pair[1]]
    return least
