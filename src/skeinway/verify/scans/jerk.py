"""Jerk: the change of a drone's acceleration in an eighth of a second, divided by that time.

Cubics may meet with a step in acceleration, where the derivative itself is unbounded. This measure
is the derivative wherever that is steady, and does not depend on how a curve is cut into pieces.
"""

import math
from typing import NamedTuple

from skeinway.core.bezier import length_range, section
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import ZERO, Vec, along, dot, lerp, norm, scale, sub
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord, Span, cutoff, next_section

WINDOW = 0.125
"""Seconds."""
_SAME_INSTANT = 1e-8
"""Seconds. Rounding must not put two steps that are a window apart into one window."""


class _Ramp(NamedTuple):
    """The acceleration in one piece, which is linear in time."""

    begin: float
    end: float
    first: Vec
    slope: Vec


@kernel
def _ramp(arrays: FlightArrays, piece: int, after: int) -> _Ramp:
    """That of a piece, or of the endless hold if the drone's pieces are over at `after`."""
    if piece == after:
        return _Ramp(0.0, math.inf, ZERO, ZERO)
    a, b, c, d = curve_of(arrays.controls, piece)
    begin, end = arrays.spans[piece, 0], arrays.spans[piece, 1]
    rate = 1.0 / (end - begin)
    first, last = sub(sub(c, b), sub(b, a)), sub(sub(d, c), sub(c, b))
    return _Ramp(begin, end, scale(first, 6 * rate**2), scale(sub(last, first), 6 * rate**3))


@kernel
def _jerk_at(now: _Ramp, earlier: _Ramp, time: float) -> Vec:
    present = along(now.first, now.slope, time - now.begin)
    past = along(earlier.first, earlier.slope, time - WINDOW - earlier.begin)
    return scale(sub(present, past), 1.0 / WINDOW)


@rare_kernel
def _scan_line(record: BoundRecord, drone: int, span: Span, first: Vec, last: Vec) -> None:
    line = first, lerp(first, last, 1 / 3), lerp(first, last, 2 / 3), last
    begin, end = 0.0, 1.0
    while begin < 1.0:
        part = section(line, begin, end)
        low, high = length_range(part)
        reading = low, high, norm(part[0]), norm(part[3])
        begin, end = next_section(record, (drone, NOBODY), span, begin, end, reading)


@kernel
def scan_jerk(arrays: FlightArrays, record: BoundRecord, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`. The jerk is linear while both pieces last."""
    for drone in range(start, stop):
        piece, after = arrays.first[drone], arrays.first[drone + 1]
        now, lagging = _ramp(arrays, piece, after), piece - 1
        time, earlier = now.begin, _Ramp(0.0, now.begin, ZERO, ZERO)
        while lagging < after:
            until = min(now.end, earlier.end + WINDOW)
            if until - time > _SAME_INSTANT:
                first, last = _jerk_at(now, earlier, time), _jerk_at(now, earlier, until)
                if math.sqrt(max(dot(first, first), dot(last, last))) > cutoff(record):
                    _scan_line(record, drone, (time, until), first, last)
            if until == now.end:
                piece += 1
                now = _ramp(arrays, piece, after)
            else:
                lagging += 1
                earlier = _ramp(arrays, lagging, after)
            time = until
