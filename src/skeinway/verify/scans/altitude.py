"""Heights above a terrain."""

import math
from typing import NamedTuple

from skeinway.core.bezier import Cubic, hull, is_vertical, section
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord, Bounds, next_section
from skeinway.world.ground.terrain import Ground, altitude, grid_place, mean_slopes, relief

_WIDEST = 8.0
"""Cells. A curve that spans more is quicker to halve than to bound closely."""


class Altimeter(NamedTuple):
    ground: Ground
    sign: float
    """1 to read the height above the ground, and -1 to read it negated."""
    skips_vertical: bool = False
    """Whether pieces that move only vertically are free of it."""


@kernel
def _on_grid(ground: Ground, point: Vec) -> Vec:
    column, row = grid_place(ground, point[0], point[1])
    return column, row, point[2]


@rare_kernel
def altitude_range(ground: Ground, curve: Cubic) -> tuple[float, float]:
    """Bounds on a curve's height above the ground: its height over a plane, less the ground's."""
    a, b = _on_grid(ground, curve[0]), _on_grid(ground, curve[1])
    c, d = _on_grid(ground, curve[2]), _on_grid(ground, curve[3])
    lower, upper = hull((a, b, c, d))
    columns, rows = (lower[0], upper[0]), (lower[1], upper[1])
    if ground.lowest == ground.highest or max(upper[0] - lower[0], upper[1] - lower[1]) > _WIDEST:
        return lower[2] - ground.highest, upper[2] - ground.lowest
    slopes = mean_slopes(ground, columns, rows)
    dip, rise = relief(ground, columns, rows, slopes, math.inf)
    least, most = math.inf, -math.inf
    for column, row, z in (a, b, c, d):
        height = z - slopes[0] * (column - lower[0]) - slopes[1] * (row - lower[1])
        least, most = min(least, height), max(most, height)
    return least - rise, most - dip


@kernel
def _bound(meter: Altimeter, curve: Cubic) -> Bounds:
    (least, most), sign = altitude_range(meter.ground, curve), meter.sign
    at_begin, at_end = altitude(meter.ground, curve[0]), altitude(meter.ground, curve[3])
    low, high = (least, most) if sign > 0.0 else (-most, -least)
    return low, high, sign * at_begin, sign * at_end


@kernel
def scan_altitude(
    arrays: FlightArrays, meter: Altimeter, record: BoundRecord, start: int, stop: int
) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for piece in range(arrays.first[drone], arrays.first[drone + 1]):
            span = arrays.spans[piece, 0], arrays.spans[piece, 1]
            curve = curve_of(arrays.controls, piece)
            begin, end = 1.0 if meter.skips_vertical and is_vertical(curve) else 0.0, 1.0
            while begin < 1.0:
                bounds = _bound(meter, section(curve, begin, end))
                begin, end = next_section(record, (drone, NOBODY), span, begin, end, bounds)
