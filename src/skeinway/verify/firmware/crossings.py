"""When Skybrush's firmware takes a drone to cross its take-off height, going up and coming down.

Below that height it ignores the curve. It times its own take-off by the first crossing, and lands
by itself from that height above the end of the last run of vertical descent.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints, Singles
from skeinway.core.flights.flight import Flight
from skeinway.verify.firmware.cardano import (
    CUBIC,
    LINE,
    end_heights,
    found_shares,
    polynomials,
    stored_heights,
)

TAKEOFF_HEIGHT = 2.5
"""The firmware's default for SHOW_TAKEOFF_ALT, in metres."""
VERTICAL = 0.05
"""The firmware takes a piece for vertical if its ends are this close in x and in y, in metres."""

_LONGEST_SEGMENT_S = 65.0
_PROBES = np.linspace(0.0, 1.0, 17)
_BISECTIONS = 24
_MOST_AT_ONCE = 1_000_000


class FirmwareTimes(NamedTuple):
    """For each drone, in seconds. Both are NaN where it finds no crossing, and refuses the show."""

    crossing: Floats
    """When it takes the curve to reach the take-off height above its first point."""
    landing: Floats
    """When it leaves the curve and begins its own landing."""


def firmware_times(flight: Flight, takeoff_height: float = TAKEOFF_HEIGHT) -> FirmwareTimes:
    """The times that the firmware computes for each drone.

    A drone from a Skybrush show gets those of libskybrush, which may miss a crossing. Any other
    gets the exact ones, which is what libskybrush finds in a show that we write.
    """
    pieces = _Pieces(flight)
    # The firmware cuts the parameter to whole centimetres.
    height = np.float32(10 * int(np.float32(takeoff_height) * np.float32(100)))
    crossing = _crossing_times(pieces, height)
    landing = _landing_times(pieces, height)
    return FirmwareTimes(crossing, np.where(np.isnan(crossing), np.nan, landing))


def first_pieces(begins: Ints, stops: Ints, step: int, test: Callable[[Ints, Ints], Flags]) -> Ints:
    """For each drone, the first piece of range(begin, stop, step) that passes, or else its stop.

    `test` takes drones and pieces. It sees few pieces beyond those found.
    """
    found, places, width = stops.copy(), begins.copy(), 4
    drones = np.arange(len(begins))
    while (drones := drones[(stops[drones] - places[drones]) * step > 0]).size:
        width = min(2 * width, max(_MOST_AT_ONCE // len(drones), 1))
        pieces = places[drones, None] + step * np.arange(width)
        passes = (stops[drones, None] - pieces) * step > 0
        passes[passes] = test(np.repeat(drones, passes.sum(axis=1)), pieces[passes])
        done = passes.any(axis=1)
        found[drones[done]] = pieces[done, passes[done].argmax(axis=1)]
        places += step * width
        drones = drones[~done]
    return found


class _Pieces:
    """A flight's heights as the firmware holds them, in millimetres."""

    def __init__(self, flight: Flight) -> None:
        self.flight, self.begins, self.stops = flight, flight.first[:-1], flight.first[1:]
        self.drones = np.arange(flight.drones)
        self.units = np.zeros(flight.drones, np.int64)
        self.degrees = np.full(len(flight.spans), CUBIC, np.int8)
        self.floors = flight.controls[self.begins, 0, 2]
        for drone, shown in enumerate(flight.source.show_drones if flight.source else ()):
            if shown and len(shown.degrees) == self.stops[drone] - self.begins[drone]:
                self.units[drone] = shown.unit_mm
                self.degrees[self.begins[drone] : self.stops[drone]] = shown.degrees
                self.floors[drone] -= shown.start[2]

    def heights(self, drones: Ints, pieces: Ints) -> Singles:
        """(n, 4). Those of a drone that is not from a show are not cut to any unit."""
        metres = self.flight.controls[pieces, :, 2] - self.floors[drones, None]
        units = self.units[drones]
        stored = stored_heights(metres, np.maximum(units, 1), self._degrees(pieces))
        return np.where(units[:, None] > 0, stored, (1000 * metres).round(2).astype(np.float32))

    def last_heights(self) -> Singles:
        """Where the firmware takes each drone to end."""
        heights = self.heights(self.drones, self.stops - 1)
        summed = end_heights(polynomials(heights, self._degrees(self.stops - 1)))
        return np.where(self.units > 0, summed, heights[:, 3])

    def shares(self, drones: Ints, pieces: Ints, targets: Singles) -> Floats:
        """How far along each piece it is found at a height. NaN for nowhere."""
        heights, degrees = self.heights(drones, pieces), self._degrees(pieces)
        # The server cuts a long piece into parts that we do not know to the unit.
        is_long = np.diff(self.flight.spans[pieces])[:, 0] > _LONGEST_SEGMENT_S
        exact = (self.units[drones] == 0) | (is_long & (degrees != LINE))
        shares = np.empty(len(pieces))
        shares[exact] = _exact_shares(heights[exact], targets[exact])
        shares[~exact] = found_shares(polynomials(heights, degrees)[~exact], targets[~exact])
        return shares

    def times(self, pieces: Ints, shares: Floats) -> Floats:
        begins, ends = self.flight.spans[pieces].T
        times: Floats = begins + shares * (ends - begins)
        return times

    def _degrees(self, pieces: Ints) -> Ints:
        return self.degrees[pieces].astype(np.int64)


def _exact_shares(heights: Singles, targets: Singles) -> Floats:
    """The first share at which each cubic, (n, 4), is at its target. NaN for none."""
    gaps = heights.astype(np.float64) - targets[:, None]
    shares = np.where(gaps[:, 0] == 0, 0.0, np.nan)
    gaps *= -np.sign(gaps[:, :1])
    near = np.flatnonzero((gaps.max(axis=1) >= 0) & (gaps[:, 0] != 0))
    a, b, c, d = gaps[near].T

    def is_past(share: Floats) -> Flags:
        rest = 1 - share
        past: Flags = a * rest**3 + 3 * share * rest * (b * rest + c * share) + d * share**3 >= 0
        return past

    passed = is_past(_PROBES[:, None])
    found = _PROBES[passed.argmax(axis=0)]
    for step in _PROBES[1] / 2 ** np.arange(1, _BISECTIONS):
        found = np.where(is_past(found - step), found - step, found)
    shares[near] = np.where(passed.any(axis=0), found, np.nan)
    return shares


def _crossing_times(pieces: _Pieces, height: np.float32) -> Floats:
    targets = pieces.heights(pieces.drones, pieces.begins)[:, 0] + height

    def touches(drones: Ints, each: Ints) -> Flags:
        return ~np.isnan(pieces.shares(drones, each, targets[drones]))

    found = np.minimum(first_pieces(pieces.begins, pieces.stops, 1, touches), pieces.stops - 1)
    return pieces.times(found, pieces.shares(pieces.drones, found, targets))


def _landing_times(pieces: _Pieces, height: np.float32) -> Floats:
    controls, last = pieces.flight.controls, pieces.stops - 1

    def is_no_descent(drones: Ints, each: Ints) -> Flags:
        heights = pieces.heights(drones, each)
        sideways = np.abs(controls[each, 3, :2] - controls[each, 0, :2]).max(axis=1)
        others: Flags = (sideways > VERTICAL) | (heights[:, 3] > heights[:, 0])
        return others

    run = first_pieces(last, pieces.begins - 1, -1, is_no_descent) + 1
    opening = np.minimum(run, last)
    tops = pieces.heights(pieces.drones, opening)[:, 0]
    descents = tops - (pieces.last_heights() + height)
    targets = tops - descents

    def ends_below(drones: Ints, each: Ints) -> Flags:
        below: Flags = pieces.heights(drones, each)[:, 3] < targets[drones]
        return below

    found = np.minimum(first_pieces(run, pieces.stops, 1, ends_below), last)
    # Where it misses this crossing, it lands from the start of the piece.
    within = pieces.times(found, np.nan_to_num(pieces.shares(pieces.drones, found, targets)))
    from_top = pieces.times(opening, (run > last).astype(np.float64))
    return np.where((descents > 0) & (run <= last), within, from_top)
