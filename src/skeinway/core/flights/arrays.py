"""A flight as kernels read it."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import Cubic, point_at, section
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, set_row

# Beyond these, floating-point error would outgrow the slack that the check gives to a limit.
MAX_COORDINATE = 1e7
MAX_TIME = 1e6
_NO_TIME = 1e-30
"""Seconds. The acceleration of a shorter piece could overflow, and NaN exceeds no limit."""


class FlightArrays(NamedTuple):
    """The arrays of a `Flight`, known to be well formed."""

    spans: Floats
    controls: Floats
    first: Ints


def arrays_of(flight: Flight) -> FlightArrays:
    spans = np.require(flight.spans, np.float64, ["C", "W"])
    controls = np.require(flight.controls, np.float64, ["C", "W"])
    first = np.require(flight.first, np.int64, ["C", "W"])
    if not (
        spans.shape == (len(controls), 2)
        and controls.shape[1:] == (4, 3)
        and len(first) == flight.drones + 1 > 1
        and (first[0], first[-1]) == (0, len(spans))
        and (np.diff(first) > 0).all()
    ):
        raise InputError(
            "A flight needs at least one drone, and at least one cubic piece for each."
        )

    def name_of(piece: np.intp) -> str:
        return flight.names[np.searchsorted(first, piece, side="right") - 1]

    for values, most, what in (controls, MAX_COORDINATE, "position"), (spans, MAX_TIME, "time"):
        if not -most <= values.min() <= values.max() <= most:
            piece = np.argwhere(~(np.abs(values) <= most))[0, 0]
            raise InputError(
                f"Drone '{name_of(piece)}' has a {what} that is not a number within {most:,.0f} "
                "of zero."
            )
    adjoins = np.append(spans[1:, 0] == spans[:-1, 1], True)
    adjoins[first[1:] - 1] = True
    in_order = adjoins & (spans[:, 1] - spans[:, 0] > _NO_TIME)
    if not in_order.all():
        piece = in_order.argmin()
        raise InputError(
            f"The pieces of drone '{name_of(piece)}' do not follow one another in time "
            f"after {spans[piece, 0]:g} s."
        )
    return FlightArrays(spans, controls, first)


@kernel
def curve_of(controls: Floats, piece: int) -> Cubic:
    return (
        (controls[piece, 0, 0], controls[piece, 0, 1], controls[piece, 0, 2]),
        (controls[piece, 1, 0], controls[piece, 1, 1], controls[piece, 1, 2]),
        (controls[piece, 2, 0], controls[piece, 2, 1], controls[piece, 2, 2]),
        (controls[piece, 3, 0], controls[piece, 3, 1], controls[piece, 3, 2]),
    )


@kernel
def leg_at(arrays: FlightArrays, drone: int, piece: int, time: float) -> tuple[int, float]:
    """The piece that gives a drone's position just after `time`, and until when it does.

    The search runs forward from `piece`. Before the first piece and after the last, the leg is
    the hold at that piece's end.
    """
    while piece + 1 < arrays.first[drone + 1] and arrays.spans[piece, 1] <= time:
        piece += 1
    if time < arrays.spans[piece, 0]:
        return piece, arrays.spans[piece, 0]
    return piece, arrays.spans[piece, 1] if time < arrays.spans[piece, 1] else math.inf


@kernel
def curve_between(arrays: FlightArrays, piece: int, begin: float, end: float) -> Cubic:
    """A drone's curve between two times of one leg."""
    opens, closes = arrays.spans[piece, 0], arrays.spans[piece, 1]
    if begin == opens and end == closes:
        return curve_of(arrays.controls, piece)
    return section(
        curve_of(arrays.controls, piece),
        min(max((begin - opens) / (closes - opens), 0.0), 1.0),
        min(max((end - opens) / (closes - opens), 0.0), 1.0),
    )


@kernel
def position_at(arrays: FlightArrays, drone: int, piece: int, time: float) -> Vec:
    """Where a drone is at a time. The search for its piece runs forward from `piece`."""
    piece = leg_at(arrays, drone, piece, time)[0]
    opens, closes = arrays.spans[piece, 0], arrays.spans[piece, 1]
    share = min(max((time - opens) / (closes - opens), 0.0), 1.0)
    return point_at(curve_of(arrays.controls, piece), share)


@kernel
def locate(arrays: FlightArrays, drones: Ints, times: Floats, places: Floats) -> None:
    """Fill in where each of some drones is at its own time."""
    for index in range(len(drones)):
        drone = drones[index]
        set_row(places, index, position_at(arrays, drone, arrays.first[drone], times[index]))
