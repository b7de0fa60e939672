"""A flight as the documents of a show, for the firmware to fly it where it was planned."""

import base64
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.lights import WHITE
from skeinway.core.limits import Limits
from skeinway.formats.flights.show.documents import SHOW, Asset
from skeinway.formats.flights.show.extras import Extras, extras_of, insert
from skeinway.formats.flights.show.frame import NEGLIGIBLE, Placement, ShowFrame, ShowLocation
from skeinway.formats.flights.show.light_programs import encode_lights
from skeinway.formats.flights.show.outline import fence_corners, show_segments
from skeinway.formats.flights.show.segments import ShowSegments
from skeinway.formats.flights.show.solvable import HIGHEST_TAKEOFF, with_solvable_crossings
from skeinway.formats.flights.show.trajectory import REACH, encode_trajectory
from skeinway.formats.flights.show.validation import written_limits
from skeinway.verify.firmware.crossings import TAKEOFF_HEIGHT
from skeinway.verify.firmware.launch import ON_PAD, is_indoor, takeoff_height
from skeinway.world.flight_placement import end_points, highest_pad
from skeinway.world.geodesy import to_local
from skeinway.world.ground.terrain import Terrain

_PIECES_AT_ONCE = 100_000


class ShowWriter:
    """The members of the archives of one flight."""

    def __init__(self, flight: Flight, limits: Limits, title: str, terrain: Terrain) -> None:
        self._flight, self._limits, self._title = flight, limits, title
        starts, ends = end_points(flight)
        on_pads = [terrain.altitudes(points) <= ON_PAD for points in (starts, ends)]
        self._notes_pads = on_pads[0].any() and not terrain.is_flat
        self._homes = terrain.pad_heights(starts) if self._notes_pads else np.zeros(flight.drones)
        if is_indoor(flight):  # A room's positioning system gives all drones one z = 0.
            self._homes[:] = self._homes[0]
        self._highest_pad = highest_pad(flight, terrain)
        self._extras = extras_of(flight)
        self._placement = _placement(flight, float(self._homes[0]), terrain, self._extras)
        self._takes_off = (terrain.altitudes(starts) < TAKEOFF_HEIGHT) & (not is_indoor(flight))
        self._highest_takeoff = max(HIGHEST_TAKEOFF, takeoff_height(flight))
        self._segments = show_segments(flight, *on_pads)
        self._fence = fence_corners(flight)
        self._to_file = self._placement.to_file(self._fence)
        if self._to_file.error > NEGLIGIBLE and np.ptp(self._fence, axis=0).max() < 3 * REACH:
            raise NoFlightError(
                "The flight is too near a pole for Skybrush's firmware to place it. "
                "Choose another format."
            )
        self._to_file.apply(self._fence)

    def members(self, drones: range) -> Iterator[tuple[str, bytes]]:
        flight, entries = self._flight, []
        assets: dict[Asset, str] = {}
        programs = _programs(flight, drones)
        for batch in self._batches(drones):
            segments = self._segments_of(batch)
            for number, drone in enumerate(batch):
                # Skybrush fails on a member whose name is not ASCII, so the drone's is not used.
                member = f"drones/drone_{drone + 1}/trajectory.json"
                yield member, encode_trajectory(segments, number, flight.names[drone])
                settings = {
                    "name": flight.names[drone],
                    "trajectory": {"$ref": f"./{member}#"},
                    "lights": next(programs),
                    "home": _listed(segments.controls[segments.first[number], 0]),
                    "landAt": _listed(segments.controls[segments.first[number + 1] - 1, 3]),
                }
                insert(settings, self._extras.drones.get(drone, {}), assets)
                entries.append({"type": "generic", "settings": settings})
        show = self._show(drones) | {"swarm": {"drones": entries}}
        insert(show, self._extras.show, assets)
        yield SHOW, to_json(show)
        yield from ((name, asset.data) for asset, name in assets.items())

    def _batches(self, drones: range) -> list[range]:
        pieces = self._flight.first[drones.stop] - self._flight.first[drones.start]
        size = math.ceil(len(drones) / math.ceil(pieces / _PIECES_AT_ONCE))
        return [drones[start : start + size] for start in range(0, len(drones), size)]

    def _segments_of(self, drones: range) -> ShowSegments:
        segments = ShowSegments.of(self._flight, drones, self._placement.widest_piece)
        self._to_file.apply(segments.controls)
        own = slice(drones.start, drones.stop)
        segments.controls[..., 2] -= np.repeat(self._homes[own], np.diff(segments.first))[:, None]
        return with_solvable_crossings(
            segments.rounded(), self._takes_off[own], self._highest_takeoff
        )

    def _show(self, drones: range) -> dict[str, Any]:
        flight, (frame, location, indoor) = self._flight, self._placement
        validation, own_limits = written_limits(self._limits)
        note: dict[str, Any] = {"limits": own_limits, "frame": frame._asdict()}
        environment: dict[str, Any] = {"type": "indoor" if indoor else "outdoor"}
        if location is not None:
            note["location"] = environment["location"] = location.as_written()
        note["vehicle"] = flight.vehicle and flight.vehicle.as_dict()
        if len(drones) < flight.drones:
            note["wholeFleet"] = flight.drones
        if self._notes_pads:
            note["padHeights"] = _listed(self._homes[drones.start : drones.stop] - frame.offset[2])
        if self._highest_pad is not None:
            # Skybrush knows no terrain, so its ceiling is one over each drone's pad.
            own_limits["ceiling"], note["highestPad"] = self._limits.ceiling, self._highest_pad
            tops = np.maximum.reduceat(flight.controls[..., 2].ravel(), 4 * flight.first[:-1])
            top = math.ceil((tops - self._homes).max())
            validation["maxAltitude"] = max(self._limits.ceiling, top)
        cues = {"version": 1, "items": [cue._asdict() for cue in flight.cues]}
        settings: dict[str, Any] = {"cues": cues, "validation": validation}
        if not indoor:
            polygon = {"isInclusion": True, "points": _listed(self._fence.round(2))}
            settings["geofence"] = {"version": 1, "polygons": [polygon]}
        derivable = ("meta", "segments"), ("settings", "geofence")
        note["derived"] = [keys[-1] for keys in derivable if keys not in self._extras.show]
        meta = {"title": self._title, "segments": self._segments, "skeinway": note}
        return {"version": 1, "meta": meta, "environment": environment, "settings": settings}


def _listed(values: Floats) -> Any:
    return (values.round(6) + 0.0).tolist()


def _placement(flight: Flight, home: float, terrain: Terrain, extras: Extras) -> Placement:
    """A show that is converted keeps its axes, since its cameras, yaw and fence are in them."""
    show = flight.source.shows[0] if flight.source and flight.source.shows else None
    start, indoor = flight.controls[0, 0], is_indoor(flight)
    frame = ShowFrame.starting_at(start, flight.origin, home)
    if show and show.location and flight.origin:
        location = ShowLocation.model_validate(show.location)
        if not terrain.is_flat:  # An altitude would suggest a reference that these do not have.
            location.origin = location.origin[:2]
        x, y = map(float, to_local(flight.origin, location.anchor.lon, location.anchor.lat))
        if math.dist((x, y), start[:2]) < REACH:
            return Placement(frame._replace(offset=(x, y, home)), location, indoor)
    elif show and not show.location and extras.names:
        frame = frame._replace(offset=(*show.offset[:2], home))
    return Placement(frame, frame.location(), indoor)


def _programs(flight: Flight, drones: range) -> Iterator[dict[str, Any]]:
    """Each drone's light program. Equal lights are encoded once."""
    programs: dict[tuple[bytes, bytes], dict[str, Any]] = {}
    duration = flight.duration
    for drone in drones:
        lights = flight.lights[drone] if flight.lights else WHITE
        key = lights.times.tobytes(), lights.colours.tobytes()
        if key not in programs:
            program = encode_lights(lights, duration, flight.names[drone])
            programs[key] = {"version": 1, "data": base64.b64encode(program).decode()}
        yield programs[key]
