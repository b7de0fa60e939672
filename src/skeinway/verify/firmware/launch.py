"""Whether Skybrush's firmware would fly a flight as it is written.

It takes off once and lands once, both by itself and straight, and follows the curve in between.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.flights.arrays import arrays_of, locate
from skeinway.core.flights.flight import Flight
from skeinway.verify.firmware.crossings import (
    TAKEOFF_HEIGHT,
    FirmwareTimes,
    firmware_times,
    first_pieces,
)
from skeinway.world.flight_placement import end_points
from skeinway.world.ground.terrain import FLAT, Terrain

ON_PAD = 0.05
"""Metres above the ground up to which a drone is on its pad."""
NOT_LAUNCHABLE = "Not launchable: {}"
IN_THE_AIR = (
    "the flight starts or ends in the air. To fly it from the ground, start at z = 0 with a "
    "takeoff step and end with a land step."
)

_UNEVEN = (
    "drones start up to {:.2f} m from z = 0, and by default Skybrush Live counts each drone's "
    "heights from its own pad, so it would fly that much off. To fly the show with an AMSL "
    "reference, or to export it for the default one, give its terrain and "
    "--altitude-reference amsl."
)
_SIDEWAYS = 0.1
_HOVER_S = 1.0
_STILL = 0.001
_SAME_TIME_S = 0.5
_MARGIN = 0.01


def is_indoor(flight: Flight) -> bool:
    shows = flight.source.shows if flight.source else ()
    if shows:
        return all(show.indoor for show in shows)
    return flight.vehicle is not None and flight.vehicle.indoor


def takeoff_height(flight: Flight) -> float:
    """Its drones' SHOW_TAKEOFF_ALT, or 0 where they follow their curves from the ground."""
    if is_indoor(flight):
        return 0.0
    vehicle = flight.vehicle
    return TAKEOFF_HEIGHT if vehicle is None or vehicle.is_ideal else vehicle.takeoff_height


def launch_fault(flight: Flight, terrain: Terrain = FLAT) -> str | None:
    """Why a flight would not be flown as written, and the remedy. None if it would.

    The flight is in the terrain's frame.
    """
    starts, ends = end_points(flight)
    shown = flight.source.show_drones if flight.source else ()
    in_file = np.array([abs(drone.start[2]) for drone in shown if drone])
    if terrain.is_flat and flight.highest_pad is not None:
        # Of a terrain that is not given, we know only that no pad is higher than this.
        off_pads = np.maximum([starts[:, 2], ends[:, 2]], flight.highest_pad) - flight.highest_pad
        ground = None
    else:
        off_pads, ground = terrain.altitudes([starts, ends]), terrain
    is_uneven = len(in_file) and in_file.min() <= ON_PAD < in_file.max()
    if is_uneven and not is_indoor(flight) and np.abs(off_pads[0]).max() > ON_PAD:
        return _UNEVEN.format(in_file.max())
    if off_pads.max() > ON_PAD:
        return IN_THE_AIR
    if not (height := takeoff_height(flight)):
        return None
    for drones, fault in _faults(flight, ground, height):
        if drones.any():
            others = f" (and {drones.sum() - 1:,} more)" if drones.sum() > 1 else ""
            return f"drone '{flight.names[drones.argmax()]}'{others} {fault}"
    return None


def _faults(flight: Flight, terrain: Terrain | None, height: float) -> Iterator[tuple[Flags, str]]:
    """Each fault, after the drones that have it. Later ones assume that none has the earlier."""
    named = f"the take-off height of {height:g} m (SHOW_TAKEOFF_ALT)"
    lower = "Fly higher, or lower the vehicle's 'takeoff_height' and the drones' parameter alike."
    exact = firmware_times(replace(flight, source=None), height)
    found = firmware_times(flight, height)
    yield (
        np.isnan(exact.crossing) | (np.isnan(found.crossing) & ~_clears(flight, height)),
        f"never rises past {named}, so the firmware refuses the show. {lower}",
    )
    yield (
        _lands_between(flight, terrain, exact) if terrain else np.zeros(flight.drones, np.bool_),
        "lands and takes off again, and the firmware does each only once. "
        "Make each flight a show of its own.",
    )
    begins, stops = flight.first[:-1], flight.first[1:]
    yield (
        _strays(flight, begins, stops, 1, exact.crossing),
        f"moves sideways or hovers before it passes {named}, while the firmware waits on its pad "
        f"and then climbs straight. {lower}",
    )
    yield (
        _strays(flight, stops - 1, begins - 1, -1, exact.landing),
        f"hovers or drifts at or below {named} before it lands, where the firmware is landing "
        f"already. {lower}",
    )
    yield (
        _is_missed(flight, exact, found, height),
        f"would take off or land at the wrong time, since the firmware's solver misses where it "
        f"passes {named}. Export the show as skyc again, which prevents that.",
    )


def _clears(flight: Flight, height: float) -> Flags:
    """Whether each drone rises so far past a height that no rounding keeps it below."""
    above = height + _MARGIN + flight.rounding
    return ~np.isnan(firmware_times(replace(flight, source=None), above).crossing)


def _lands_between(flight: Flight, terrain: Terrain, times: FirmwareTimes) -> Flags:
    low = np.flatnonzero(flight.controls[:, 3, 2] <= terrain.ground.highest + ON_PAD)
    low = low[terrain.altitudes(flight.controls[low, 3]) <= ON_PAD]
    drones, ends = np.searchsorted(flight.first, low, side="right") - 1, flight.spans[low, 1]
    between = (ends > times.crossing[drones]) & (ends < times.landing[drones])
    return np.bincount(drones[between], minlength=flight.drones) > 0


def _strays(flight: Flight, begins: Ints, stops: Ints, step: int, times: Floats) -> Flags:
    """Whether a drone leaves the vertical, or hovers, between its pad and a time."""
    near, far = (0, 3)[::step]
    pads = flight.controls[begins, near]

    def is_past(drones: Ints, pieces: Ints) -> Flags:
        past: Flags = step * (flight.spans[pieces, max(step, 0)] - times[drones]) > 0
        return past

    def is_astray(drones: Ints, pieces: Ints) -> Flags:
        offsets = flight.controls[pieces] - pads[drones, None]
        aside = np.linalg.norm(offsets[..., :2], axis=2).max(axis=1) > _SIDEWAYS
        hovers = (np.ptp(offsets[..., 2], axis=1) < _STILL) & (offsets[:, far, 2] > ON_PAD)
        astray: Flags = aside | (hovers & (np.diff(flight.spans[pieces])[:, 0] >= _HOVER_S))
        return astray

    crossed = first_pieces(begins, stops, step, is_past)
    at_crossing = np.empty((flight.drones, 3))
    locate(arrays_of(flight), np.arange(flight.drones), times, at_crossing)
    aside = np.linalg.norm((at_crossing - pads)[:, :2], axis=1) > _SIDEWAYS
    strays: Flags = aside | (first_pieces(begins, crossed, step, is_astray) != crossed)
    return strays


def _is_missed(flight: Flight, exact: FirmwareTimes, found: FirmwareTimes, height: float) -> Flags:
    """Whether a time that is found lies outside those of heights that rounding could explain."""
    plain, margin = replace(flight, source=None), _MARGIN + flight.rounding
    below = np.array(firmware_times(plain, max(height - margin, _MARGIN)))
    above = np.array(firmware_times(plain, height + margin))
    earliest = np.fmin(np.fmin(below, above), exact) - _SAME_TIME_S
    latest = np.fmax(np.fmax(below, above), exact) + _SAME_TIME_S
    return ~np.asarray(((earliest <= found) & (found <= latest)).all(axis=0))
