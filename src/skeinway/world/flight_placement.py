"""Putting a flight from a file into a world's frame, and onto its ground."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.world.geodesy import MAX_REACH, change_frame, to_local
from skeinway.world.ground.pads import bare_of
from skeinway.world.ground.terrain import ON_GROUND, Terrain

if TYPE_CHECKING:
    from skeinway.core.flights.source import Source

_SHARES = np.linspace(0.0, 1.0, 4)
_SAME_HEIGHT = ON_GROUND / 4
_NEAR_GROUND = 0.25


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


def end_points(flight: Flight) -> tuple[Floats, Floats]:
    """Where each drone starts, and where it ends: (drone, 3) each."""
    return flight.controls[flight.first[:-1], 0], flight.controls[flight.first[1:] - 1, 3]


def highest_pad(flight: Flight, terrain: Terrain) -> float | None:
    """What a file notes of a flight over a terrain, so that it is not judged as on flat ground."""
    if terrain.is_flat:
        return None
    ends = np.vstack(end_points(flight))
    pads = ends[terrain.altitudes(ends) <= ON_GROUND, 2]
    return float(pads.max(initial=terrain.ground.lowest))


def grounded(flight: Flight, terrain: Terrain, elevation: float | None = None) -> Flight:
    """The flight with the terrain's z, where its own counts from the ground, a pad or the sea.

    `elevation` is the height of z = 0 above the sea.
    """
    starts = end_points(flight)[0]
    if flight.datums is not None and not terrain.is_flat:
        begins, ends = np.nan_to_num(_datum_heights(flight, flight.datums, terrain)).T
        controls = flight.controls.copy()
        controls[..., 2] += begins[:, None] + (ends - begins)[:, None] * _SHARES
        flight = replace(flight, controls=controls, datums=None)
    flight = _touching_ground(_from_own_pads(flight, starts, terrain), terrain)
    return _below_elevation(flight, elevation)


def _datum_heights(flight: Flight, datums: Floats, terrain: Terrain) -> Floats:
    """(piece, 2). A drone's one datum is its home, which may be raised. Several are the ground."""
    if (bare := bare_of(terrain)) is terrain:
        return terrain.pad_heights(datums)
    counts, firsts = np.diff(flight.first), flight.first[:-1]
    is_first = (datums == np.repeat(datums[firsts, :1], counts, axis=0)).all(axis=(1, 2))
    is_home = np.repeat(np.logical_and.reduceat(is_first, firsts), counts)[:, None]
    return np.where(is_home, terrain.pad_heights(datums), bare.pad_heights(datums))


def _from_own_pads(flight: Flight, starts: Floats, terrain: Terrain) -> Flight:
    """Skybrush's firmware counts each drone's heights from its own pad.

    `starts` are where the drones start in the flight as it was read.
    """
    if flight.source is None or not flight.source.show_drones:
        return flight
    shown = flight.source.show_drones
    homes = np.array([each and each.home_z for each in shown], np.float64)
    pads = terrain.pad_heights(starts)
    if terrain.is_flat and flight.highest_pad is not None:
        # The terrain is not given, but the drones were planned to start on it.
        pads = np.where(starts[:, 2] <= flight.highest_pad + ON_GROUND, starts[:, 2], homes)
    raised = (end_points(flight)[0] - starts)[:, 2]
    lifts = np.nan_to_num(pads - homes - raised)
    if np.abs(lifts).max() <= _SAME_HEIGHT and not raised.any():
        return flight
    return _off_homes(flight, flight.source, lifts)


def _touching_ground(flight: Flight, terrain: Terrain) -> Flight:
    """A show whose climbs and descents reach the ground where they nearly do.

    The firmware takes off and lands by itself, so it is no fault that its sphere puts a pad a
    little further up or down a slope.
    """
    if terrain.is_flat or flight.source is None or not flight.source.show_drones:
        return flight
    gaps = np.array([terrain.pad_heights(points) - points[:, 2] for points in end_points(flight)])
    is_near = (np.abs(gaps) > ON_GROUND / 2 + 1e-6) & (np.abs(gaps) <= _NEAR_GROUND)
    is_near &= np.array([each is not None for each in flight.source.show_drones])
    if not is_near.any():
        return flight
    controls = flight.controls.copy()
    for end, drone in np.argwhere(is_near):
        own = controls[flight.first[drone] : flight.first[drone + 1]]
        own = own[::-1, ::-1] if end else own
        is_plumb = np.abs(own[:, 3, :2] - own[0, 0, :2]).max(axis=1) < ON_GROUND
        climbs = np.append(is_plumb & (own[:, 3, 2] >= own[:, 0, 2]), False)
        heights = own[: climbs.argmin(), :, 2]
        if len(heights) and (rise := heights[-1, 3] - heights[0, 0]) > 4 * _NEAR_GROUND:
            heights += gaps[end, drone] * (heights[-1, 3] - heights) / rise
    return replace(flight, controls=controls)


def on_one_level(flight: Flight) -> Flight:
    """A show as it is flown with an AMSL reference, which gives all its drones one z = 0."""
    if flight.source is None or not flight.source.show_drones:
        return flight
    shown = flight.source.show_drones
    lifts = [
        0.0 if not each or each.home_z is None else each.file.offset[2] - each.home_z
        for each in shown
    ]
    return _off_homes(flight, flight.source, np.array(lifts))


def _off_homes(flight: Flight, source: "Source", lifts: Floats) -> Flight:
    placed = tuple(each and each._replace(home_z=None) for each in source.show_drones)
    return replace(_lifted(flight, lifts), source=replace(source, show_drones=placed))


def _below_elevation(flight: Flight, elevation: float | None) -> Flight:
    if flight.source is None or not any(flight.source.above_sea):
        return flight
    if elevation is None:
        raise InputError(
            "The flight's heights are above sea level, which does not say how far above the ground "
            "it is. Give a terrain as a map, or save its heights as 'relativeToGround'."
        )
    lifts = -elevation * np.array(flight.source.above_sea)
    return replace(_lifted(flight, lifts), source=replace(flight.source, above_sea=()))


def _lifted(flight: Flight, lifts: Floats) -> Flight:
    """The flight with each drone higher by its own number of metres."""
    controls = flight.controls.copy()
    controls[..., 2] += np.repeat(lifts, np.diff(flight.first))[:, None]
    return replace(flight, controls=controls)
