"""Putting a flight from a file into a world's frame, and onto its ground."""

import math
from dataclasses import replace

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.flight import Flight, Location
from skeinway.world.geodesy import MAX_REACH, change_frame, to_local
from skeinway.world.terrain import ON_GROUND, Terrain

_SHARES = np.linspace(0.0, 1.0, 4)


def around(flight: Flight, origin: Location | None, subject: str = "The flight") -> Flight:
    """The flight round another origin. One with no location is taken to be there already."""
    if origin is None or flight.origin is None or flight.origin == origin:
        return replace(flight, origin=origin or flight.origin)
    apart = math.hypot(*to_local(origin, flight.origin.lon, flight.origin.lat))
    if apart > MAX_REACH:
        raise InputError(
            f"{subject} is located at lat {flight.origin.lat:g}, "
            f"lon {flight.origin.lon:g}, which is {apart / 1000:,.0f} km from the origin "
            f"(lat {origin.lat:g}, lon {origin.lon:g}). Check that the files belong together."
        )
    datums = np.zeros((1, 2, 2)) if flight.datums is None else flight.datums
    datums = change_frame(np.pad(datums, [(0, 0), (0, 0), (0, 1)]), flight.origin, origin)
    return replace(
        flight,
        controls=change_frame(flight.controls, flight.origin, origin),
        origin=origin,
        datums=np.broadcast_to(datums[..., :2], (len(flight.spans), 2, 2)),
    )


def highest_pad(flight: Flight, terrain: Terrain) -> float | None:
    """What a file notes of a flight over a terrain, so that it is not judged as on flat ground."""
    if terrain.is_flat:
        return None
    ends = np.vstack(
        [flight.controls[flight.first[:-1], 0], flight.controls[flight.first[1:] - 1, 3]]
    )
    pads = ends[terrain.altitudes(ends) <= ON_GROUND, 2]
    return float(pads.max(initial=terrain.ground.lowest))


def grounded(flight: Flight, terrain: Terrain) -> Flight:
    """The flight with the terrain's z, where its own counts from the ground at some place."""
    if flight.datums is None or terrain.is_flat:
        return flight
    begins, ends = np.nan_to_num(terrain.pad_heights(flight.datums)).T
    controls = flight.controls.copy()
    controls[..., 2] += begins[:, None] + (ends - begins)[:, None] * _SHARES
    return replace(flight, controls=controls, datums=None)
