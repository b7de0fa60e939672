"""One cubic for a drone's many pieces in a window, with a bound on how far it errs.

In a formation that turns, every neighbour is about as near as the nearest, and boxes clear none of
them. Two sketches clear a pair for a whole window at the cost of one piece.
"""

import math
from typing import NamedTuple

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import difference, length_range, section
from skeinway.core.flights.arrays import FlightArrays, curve_between, curve_of, leg_at, position_at
from skeinway.core.jit import kernel
from skeinway.core.vectors import along, dot, set_row, sub
from skeinway.verify.scans.branch_and_bound import ReportData, Span

UNDRAWN = -1.0


class CurveBounds(NamedTuple):
    controls: Floats
    """(drone, 4, 3)."""
    errors: Floats
    """(drone,), metres. UNDRAWN until a drone's sketch is first asked for in a window."""


@kernel
def _draw(
    tracks: FlightArrays, sketches: CurveBounds, drone: int, piece: int, window: Span
) -> None:
    """The cubic through a drone's positions at the ends and the thirds of a window."""
    begin, length = window[0], window[1] - window[0]
    start = position_at(tracks, drone, piece, begin)
    early = sub(position_at(tracks, drone, piece, begin + length / 3), start)
    late = sub(position_at(tracks, drone, piece, window[1] - length / 3), start)
    end = position_at(tracks, drone, piece, window[1])
    leaving = along(along(along(start, early, 3.0), late, -1.5), sub(end, start), 1 / 3)
    arriving = along(along(along(start, early, -1.5), late, 3.0), sub(end, start), -5 / 6)
    sketch = start, leaving, arriving, end
    squared, time = 0.0, begin
    while time < window[1]:
        piece, until = leg_at(tracks, drone, piece, time)
        until = min(until, window[1])
        part = section(sketch, (time - begin) / length, (until - begin) / length)
        a, b, c, d = difference(curve_between(tracks, piece, time, until), part)
        squared, time = max(squared, dot(a, a), dot(b, b), dot(c, c), dot(d, d)), until
    sketches.errors[drone] = math.sqrt(squared)
    for corner in range(4):
        set_row(sketches.controls[drone], corner, sketch[corner])


@kernel
def least_distance(
    tracks: FlightArrays, sketches: CurveBounds, pieces: Ints, pair: ReportData, window: Span
) -> float:
    """A distance that a pair keeps throughout a window. `pieces` are every drone's at its start."""
    for drone in pair:
        if sketches.errors[drone] == UNDRAWN:
            _draw(tracks, sketches, drone, pieces[drone], window)
    offset = difference(curve_of(sketches.controls, pair[0]), curve_of(sketches.controls, pair[1]))
    least: float = length_range(offset)[0] - sketches.errors[pair[0]] - sketches.errors[pair[1]]
    return least
