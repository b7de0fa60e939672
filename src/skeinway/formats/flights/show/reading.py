"""A show's documents as a flight, placed as the firmware would place it."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.lights import WHITE, Cue, Lights, unless_white
from skeinway.core.flights.mavlink import FenceShape
from skeinway.core.flights.source import NOWHERE, ShowDrone, ShowFile, Source
from skeinway.core.vehicle import ARDUCOPTER, IDEAL, Vehicle
from skeinway.formats.flights.samples import refuse_past_limits
from skeinway.formats.flights.show.archive import Archive, Node
from skeinway.formats.flights.show.documents import SHOW, setting
from skeinway.formats.flights.show.frame import Metres, Placement, ShowFrame, ShowLocation
from skeinway.formats.flights.show.light_programs import decode_lights
from skeinway.formats.flights.show.trajectory import Upload, decode_trajectory
from skeinway.formats.flights.show.validation import declared_limits
from skeinway.formats.io.files import error_context
from skeinway.formats.io.json import BOUNDED
from skeinway.verify.firmware.cardano import LINE
from skeinway.world.geodesy import to_geographic

MAX_COLOUR_KEYS = 64_000_000

_SLIGHTLY_EARLY_S = 0.01


class _ShowCue(BaseModel, coerce_numbers_to_str=True):
    name: str = ""
    time: FiniteFloat


class _Cues(BaseModel):
    items: Annotated[list[_ShowCue], BOUNDED] | None = None


class _FencePolygon(BaseModel):
    isInclusion: bool = False
    points: Annotated[
        list[Annotated[list[Metres], Field(min_length=2)]], Field(min_length=3), BOUNDED
    ]


class _Geofence(BaseModel):
    enabled: bool = True
    polygons: Annotated[list[_FencePolygon], BOUNDED] | None = None


class _Note(BaseModel):
    """`meta.skeinway`."""

    frame: ShowFrame | None = None
    location: ShowLocation | None = None
    padHeights: Annotated[list[Metres], BOUNDED] | None = None
    highestPad: FiniteFloat | None = None
    wholeFleet: int | None = None
    vehicle: Vehicle | None = None
    derived: Annotated[list[str], BOUNDED] | None = None


def read_show(archive: Archive, data: bytes) -> Flight:
    """The flight in the documents of some bytes, east, north and up.

    Messages continue a sentence whose subject is the archive.
    """
    show = archive.root(SHOW)
    if (version := archive.child(show, "version").value) != 1:
        raise InputError(f"its 'version' is {version!r}, and only version 1 exists.")
    kind = archive.child(show, "environment", "type").value
    if kind not in (None, "outdoor", "indoor"):
        raise InputError(f"its 'environment.type' is {kind!r:.40}, and not outdoor or indoor.")
    declared = declared_limits(archive, show, kind == "indoor")
    location = setting(archive, show, "environment.location", ShowLocation)
    note = setting(archive, show, "meta.skeinway", _Note) or _Note()
    placement = Placement.read(location, note.frame, note.location, kind == "indoor")

    names, curves, uploads, programs = zip(*_drones(archive, show), strict=True)
    cues = (setting(archive, show, "settings.cues", _Cues) or _Cues()).items or []
    flight = Flight.from_curves(curves, names)
    del curves
    starts = flight.controls[flight.first[:-1], 0]
    homes = _home_heights(note, placement, flight.drones)
    bend = _place(flight, placement, homes, uploads)
    file = ShowFile(
        data,
        indoor=placement.indoor,
        location=None if location is None else location.as_written(),
        offset=placement.frame.offset,
        fence=() if "geofence" in (note.derived or ()) else tuple(_fence(archive, show, placement)),
    )
    from_pads = not placement.indoor and _counts_from_pads(note, starts)
    drones = (
        ShowDrone(
            file, number, tuple(start), upload.unit_mm, upload.degrees, home if from_pads else None
        )
        for number, (start, upload, home) in enumerate(
            zip(starts.tolist(), uploads, homes.tolist(), strict=True)
        )
    )
    return replace(
        flight,
        origin=placement.frame.origin,
        declared=declared,
        rounding=max(upload.error for upload in uploads) + bend,
        lights=_lights(programs, flight),
        cues=tuple(Cue(cue.name, cue.time) for cue in cues),
        unchecked=() if placement.indoor else tuple(_clock_notes(names, uploads)),
        whole_fleet=note.wholeFleet or 0,
        highest_pad=note.highestPad,
        vehicle=_vehicle(note),
        source=Source(tuple(drones)),
    )


def _vehicle(note: _Note) -> Vehicle | None:
    """Version 0.1 noted no vehicle. Its shows are for the default one, like its missions."""
    if note.frame is not None and "vehicle" not in note.model_fields_set:
        return ARDUCOPTER
    return IDEAL if note.vehicle and note.vehicle.is_ideal else note.vehicle


def _fence(archive: Archive, show: Node, placement: Placement) -> Iterator[FenceShape]:
    fence = setting(archive, show, "settings.geofence", _Geofence) or _Geofence()
    for polygon in (fence.enabled and fence.polygons) or ():
        x, y = np.transpose([point[:2] for point in polygon.points])
        if placement.location is None:
            east, north, _ = placement.frame.offset
            lon, lat = to_geographic(NOWHERE, x + east, y + north)
        else:
            lon, lat = placement.location.geographic(x, y, indoor=placement.indoor)
        yield FenceShape(polygon.isInclusion, list(zip(lat.tolist(), lon.tolist(), strict=True)))


def _home_heights(note: _Note, placement: Placement, drones: int) -> Floats:
    """For each drone, the z in the world of the file's z = 0."""
    if note.padHeights is None or placement.frame is not note.frame:
        return np.full(drones, placement.frame.offset[2])
    if len(note.padHeights) != drones:
        raise InputError(
            f"it has {drones:,} drones, and notes the heights of {len(note.padHeights):,} pads. "
            "Export it again, or remove 'meta.skeinway.padHeights'."
        )
    return np.add(note.padHeights, placement.frame.offset[2])


def _counts_from_pads(note: _Note, starts: Floats) -> bool:
    """A flight of ours that starts in the air has no pads, and keeps the world's heights."""
    if note.frame is None or note.padHeights is not None:
        return True
    # Over a terrain, a show with no `derived` counts from its first pad, and does not note that.
    return (note.highestPad is None or note.derived is None) and abs(starts[0, 2]) < 0.001


def _place(flight: Flight, placement: Placement, homes: Floats, uploads: Sequence[Upload]) -> float:
    """Move a flight from its file's axes, in place. Returns the error that this adds."""
    controls = flight.controls
    bend = placement.move_to_world(controls)
    if homes.any():
        controls[..., 2] += np.repeat(homes, np.diff(flight.first))[:, None]
    if placement.location is not None:
        lines = np.flatnonzero(np.concatenate([upload.degrees for upload in uploads]) == LINE)
        starts, ends = controls[lines, 0, :2], controls[lines, 3, :2]
        thirds = (ends - starts) / 3
        controls[lines, 1, :2], controls[lines, 2, :2] = starts + thirds, ends - thirds
    return bend


def _clock_notes(names: Sequence[str], uploads: Sequence[Upload]) -> Iterator[str]:
    drone = int(np.abs([upload.early_s for upload in uploads]).argmax())
    if abs(early := uploads[drone].early_s) > _SLIGHTLY_EARLY_S:
        yield (
            f"timing on board: an upload makes drone '{names[drone]}' up to {abs(early):.2f} s "
            f"{'early' if early > 0 else 'late'}, which exporting the show as skyc prevents"
        )


def _lights(programs: Sequence[str | None], flight: Flight) -> tuple[Lights, ...] | None:
    """Each drone's keyframes. Drones with one program share them, and one with none is white."""
    decoded: dict[str | None, Lights] = {None: WHITE}
    duration, keys = flight.duration, 0
    for program, name in zip(programs, flight.names, strict=True):
        if program is None or program in decoded:
            continue
        try:
            decoded[program] = decode_lights(base64.b64decode(program), duration)
        except InputError as fault:
            raise InputError(f"drone '{name}' {fault}") from fault
        except ValueError as error:
            raise InputError(f"drone '{name}' has lights that are not in base64.") from error
        keys += len(decoded[program].times)
        if keys > MAX_COLOUR_KEYS:
            raise InputError(f"it has too many colour keys; the limit is {MAX_COLOUR_KEYS:,}.")
    return unless_white([decoded[program] for program in programs])


def _drones(archive: Archive, show: Node) -> Iterator[tuple[str, Curve, Upload, str | None]]:
    """Of each drone its name, its curve, how an upload stores that, and its lights."""
    drones = archive.child(show, "swarm", "drones")
    if not isinstance(drones.value, list) or not drones.value:
        raise InputError("it lists no drones under 'swarm.drones'.")
    refuse_past_limits(len(drones.value), 0)
    pieces = 0
    for number, entry in enumerate(drones.value, start=1):
        settings = archive.child(archive.follow(Node(entry, drones.member)), "settings")
        label = archive.child(settings, "name").value
        name = f"drone_{number}" if label in (None, "") else str(label)
        trajectory = archive.expand(archive.child(settings, "trajectory"))
        with error_context(f"drone '{name}' "):
            curve, upload = decode_trajectory(trajectory)
        pieces += len(curve.controls)
        refuse_past_limits(number, pieces)
        program = archive.child(settings, "lights", "data").value
        yield name, curve, upload, None if program is None else str(program)
