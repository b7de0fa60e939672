"""Where drones stand: the ground under their pads, and what a raised pad changes in other rules."""

from collections.abc import Iterator

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.arrays import FlightArrays
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.verify.scans.clearance import Bearing
from skeinway.verify.verdict import Kind, Violation
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.pads import TerrainWithPads, pad_faults
from skeinway.world.ground.terrain import Terrain
from skeinway.world.world import World

_TOUCHDOWN = 0.1
"""Metres above the ground at which a drone has landed in the middle of a flight."""
_SINK = np.array([0.0, 0.0, 0.05])
"""How far a control point may lie beneath a raised pad."""


def _pad_levels(arrays: FlightArrays, terrain: Terrain) -> Floats:
    """(piece,): the z of the raised pad that each stays over, or NaN. Empty with no raised pad."""
    if not isinstance(terrain, TerrainWithPads):
        return np.empty(0)
    levels = terrain.levels(arrays.controls + _SINK)
    return np.where(np.ptp(levels, axis=1) == 0, levels[:, 0], np.nan)


def pad_rises(arrays: FlightArrays, terrain: Terrain) -> Floats:
    """(piece,): how far above the ground the raised pad under each is. Empty with no raised pad."""
    if not len(levels := _pad_levels(arrays, terrain)):
        return levels
    return np.nan_to_num(levels - terrain.under(arrays.controls[:, 0]))


def lowered(arrays: FlightArrays, terrain: Terrain) -> FlightArrays:
    """The flight as if each raised pad lay on the ground."""
    if not len(rises := pad_rises(arrays, terrain)):
        return arrays
    return arrays._replace(controls=arrays.controls - rises[:, None, None] * (0.0, 0.0, 1.0))


def bearing_of(arrays: FlightArrays, world: World) -> Bearing:
    """Over a raised pad, a drone ignores what is no higher than grass on it would be."""
    tops = _pad_levels(arrays, world.terrain) + LOW
    obstacles = world.obstacles if len(tops) else ()
    return Bearing(tops, np.array([not each.is_zone for each in obstacles], np.bool_))


def pad_violations(
    flight: Flight, arrays: FlightArrays, world: World, limits: Limits
) -> Iterator[Violation]:
    """For each drone, the first time that it stands on water or on a steep slope.

    It stands where it touches the ground, and where it begins or ends below the minimum altitude.
    """
    if world.terrain.is_flat and not world.water:
        return
    starts, lasts = arrays.first[:-1], arrays.first[1:] - 1
    knots = np.insert(arrays.controls[:, 3], starts, arrays.controls[starts, 0], axis=0)
    times = np.insert(arrays.spans[:, 1], starts, arrays.spans[starts, 0])
    numbers = np.arange(flight.drones)
    drones = np.repeat(numbers, np.diff(arrays.first) + 1)
    heights = np.full(len(knots), _TOUCHDOWN)
    low = max(limits.min_altitude - 0.01, _TOUCHDOWN)
    heights[starts + numbers] = heights[lasts + numbers + 1] = low
    standing = np.flatnonzero(world.terrain.altitudes(knots) < heights)
    faults = pad_faults(world.terrain, world.water, knots[standing], limits.pad_slope)
    faulty = faults.indices
    for index in faulty[np.unique(drones[standing[faulty]], return_index=True)[1]].tolist():
        drone, time = int(drones[standing[index]]), float(times[standing[index]])
        yield Violation(
            kind=Kind.PAD,
            drones=(drone,),
            names=(flight.names[drone],),
            start_s=time,
            end_s=time,
            time_s=time,
            place=tuple(knots[standing[index]].tolist()),
            worst=float(faults.slopes[index]),
            limit=limits.pad_slope,
            obstacle=faults.cause(index, world.water),
        )
