"""Skybrush's compiled show, `.skyc`: a ZIP archive of JSON documents round `show.json`."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, FiniteFloat
from pydantic_core import to_json

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.errors import InputError
from skeinway.core.flight import Flight
from skeinway.core.lights import WHITE, Cue, Lights, unless_white
from skeinway.core.limits import MAX_DRONES, Limits
from skeinway.core.source import ShowDrone, ShowFile, Source
from skeinway.formats.archive import Archive, Node
from skeinway.formats.files import collector_paused, refuse_many
from skeinway.formats.json import BOUNDED, parse_json, validated
from skeinway.formats.legs import refuse_past_limits
from skeinway.formats.light_programs import decode_lights, encode_lights
from skeinway.formats.show_frame import Frame, ShowLocation, to_world
from skeinway.formats.skybrush import (
    DECIMALS,
    Upload,
    decode_trajectory,
    encode_trajectory,
    parse_with_trajectories,
    upload_error,
)
from skeinway.formats.zips import Zip, pack_archive
from skeinway.world.placing import highest_pad
from skeinway.world.terrain import FLAT, ON_GROUND, Terrain

DRONES_PER_FILE = 5000
MAX_COLOUR_KEYS = 64_000_000

SHOW = "show.json"
_VALIDATION_KEYS = {
    "separation": "minDistance",
    "speed": "maxVelocityXY",
    "climb": "maxVelocityZ",
    "ascent": "maxVelocityZUp",
    "acceleration_xy": "maxAccelerationXY",
    "acceleration_z": "maxAccelerationZ",
    "ceiling": "maxAltitude",
    "min_altitude": "minNavAltitude",
}
_OWN_LIMITS = ("clearance", "acceleration", "pad_separation", "downwash", "endurance")
"""Skybrush has no key for these. They go under `meta.skeinway`, with the frame."""
_COMPONENTS = ("acceleration_xy", "acceleration_z")

Value = TypeVar("Value")


class _ShowCue(BaseModel, coerce_numbers_to_str=True):
    name: str = ""
    time: FiniteFloat


class _Cues(BaseModel):
    items: Annotated[list[_ShowCue], BOUNDED] | None = None


def rounding_error(points: Floats, terrain: Terrain = FLAT) -> float:
    """How far Skybrush may move a position of a flight that `encode_skyc` writes, in metres.

    `points`, (n, 3), are its control points or the corners of a box round them. The first is
    where the first drone starts.
    """
    frame = Frame.starting_at(points[0], None, pad_height(points[0], terrain))
    columns = [(column.min(), column.max()) for column in points.T]
    return upload_error(np.transpose(columns) - frame.offset)


def pad_height(start: Floats, terrain: Terrain) -> float:
    """The z that a show counts from: that of its first drone's pad, or 0 if it has none."""
    return float(terrain.pad_heights(start)) if terrain.altitudes(start) <= ON_GROUND else 0.0


@collector_paused()
def encode_skyc(flight: Flight, limits: Limits, title: str, terrain: Terrain = FLAT) -> list[bytes]:
    """One archive for each 5,000 drones."""
    if not (np.isfinite(flight.controls).all() and np.isfinite(flight.spans).all()):
        raise InputError("The flight has a position or a time that is not a finite number.")
    start = flight.controls[0, 0]
    frame = Frame.starting_at(start, flight.origin, pad_height(start, terrain))
    flight = replace(flight, highest_pad=highest_pad(flight, terrain))
    drones = range(flight.drones)
    return [
        pack_archive(_members(flight, drones[first:][:DRONES_PER_FILE], frame, limits, title))
        for first in drones[::DRONES_PER_FILE]
    ]


def _members(
    flight: Flight, drones: range, frame: Frame, limits: Limits, title: str
) -> Iterator[tuple[str, bytes]]:
    entries = []
    for drone, lights in zip(drones, _programs(flight, drones), strict=True):
        knots, controls = flight.curve(drone)
        controls = controls - frame.offset
        # Skybrush fails on a member whose name is not ASCII, so the drone's own is not used.
        member = f"drones/drone_{drone + 1}/trajectory.json"
        yield member, encode_trajectory(Curve(knots, controls), flight.names[drone])
        settings = {
            "name": flight.names[drone],
            "trajectory": {"$ref": f"./{member}#"},
            "lights": lights,
            "home": controls[0, 0].round(DECIMALS).tolist(),
            "landAt": controls[-1, 3].round(DECIMALS).tolist(),
        }
        entries.append({"type": "generic", "settings": settings})

    stated = {name: value for name, value in asdict(limits).items() if value is not None}
    stated = dict.fromkeys(_COMPONENTS, limits.acceleration) | stated
    location = frame.location()
    note: dict[str, Any] = {
        "limits": {name: stated[name] for name in _OWN_LIMITS if name in stated}
    }
    if len(drones) < flight.drones:
        note["wholeFleet"] = flight.drones
    if flight.highest_pad is not None:
        # Skybrush knows no terrain, so its ceiling is one over the show's origin.
        note["limits"]["ceiling"], note["highestPad"] = limits.ceiling, flight.highest_pad
        top = math.ceil(flight.controls[..., 2].max() - frame.offset[2])
        stated["ceiling"] = max(limits.ceiling, top)
    show = {
        "version": 1,
        "meta": {"title": title, "skeinway": note | {"frame": frame._asdict()}},
        "environment": {"type": "outdoor"} | ({"location": location} if location else {}),
        "settings": {
            "cues": {"version": 1, "items": [cue._asdict() for cue in flight.cues]},
            "validation": {
                key: stated[name] for name, key in _VALIDATION_KEYS.items() if name in stated
            },
        },
        "swarm": {"drones": entries},
    }
    yield SHOW, to_json(show)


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


@collector_paused()
def decode_skyc(data: bytes, name: str) -> Flight:
    """The flight in an archive, east, north and up. Messages call the archive `name`."""
    try:
        return decode_show(Zip(data))
    except InputError as error:
        raise InputError(f"Cannot read '{name}' as a Skybrush show: {error}") from error


def parse_document(text: bytes, subject: str) -> Any:
    """JSON that may be part of a show, with its trajectories left for `decode_trajectory`."""
    refuse_many(text, b'"trajectory":', MAX_DRONES, f"{subject} has too many drones")
    refuse_many(text, b'"points"', 10 * MAX_DRONES, f"{subject} has too many lists of points")
    # A JSON pointer may lead into a list of points, which must then stay a list.
    has_pointer = b"#" in text and b"#/" in text
    return (parse_json if has_pointer else parse_with_trajectories)(text, subject)


def decode_show(members: Zip) -> Flight:
    """Messages continue a sentence whose subject is the archive."""

    def parse(member: str) -> tuple[Any, bytes]:
        text = members.read(member)
        return parse_document(text, f"the member '{member}'"), text

    if SHOW not in members.names:
        raise InputError(f"it has no '{SHOW}' at its top level.")
    return _decode(Archive(parse, members.size), members.data)


def decode_bare_show(document: Any, text: bytes) -> Flight:
    """The flight in a `show.json` that holds its trajectories itself."""

    def parse(member: str) -> tuple[Any, bytes]:
        if member != SHOW:
            raise InputError(f"it refers to '{member}'. Give the whole .skyc that it came from.")
        return document, text

    return _decode(Archive(parse, len(text)), text)


def _decode(archive: Archive, data: bytes) -> Flight:
    show = archive.root(SHOW)
    if (version := archive.child(show, "version").value) != 1:
        raise InputError(f"its 'version' is {version!r}, and only version 1 exists.")
    declared = _declared_limits(archive, show)
    location = _setting(archive, show, "environment.location", ShowLocation)
    note = _setting(archive, show, "meta.skeinway.frame", Frame)

    names, curves, uploads, programs = zip(*_drones(archive, show), strict=True)
    cues = (_setting(archive, show, "settings.cues", _Cues) or _Cues()).items or []
    flight = Flight.from_curves(curves, names)
    file, starts = ShowFile(data), flight.controls[flight.first[:-1], 0].tolist()
    drones = (
        ShowDrone(file, number, tuple(start), *upload)
        for number, (start, upload) in enumerate(zip(starts, uploads, strict=True))
    )
    origin = to_world(flight.controls, location, note)
    return replace(
        flight,
        origin=origin,
        declared=declared,
        rounding=max(upload.error for upload in uploads),
        source=Source(tuple(drones)),
        lights=_lights(programs, flight),
        cues=tuple(Cue(cue.name, cue.time) for cue in cues),
        whole_fleet=_setting(archive, show, "meta.skeinway.wholeFleet", int) or 0,
        highest_pad=_setting(archive, show, "meta.skeinway.highestPad", FiniteFloat),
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
        try:
            curve, upload = decode_trajectory(trajectory)
        except InputError as fault:
            raise InputError(f"drone '{name}' {fault}") from fault
        pieces += len(curve.controls)
        refuse_past_limits(number, pieces)
        program = archive.child(settings, "lights", "data").value
        yield name, curve, upload, None if program is None else str(program)


def _setting(archive: Archive, show: Node, path: str, kind: type[Value]) -> Value | None:
    """The value under a dotted path of keys, as the type `kind`; None if it is absent."""
    value = archive.expand(archive.child(show, *path.split(".")))
    return None if value is None else validated(value, kind, path)


def _declared_limits(archive: Archive, show: Node) -> dict[str, float]:
    own = {
        name: value
        for name in (*_OWN_LIMITS, "ceiling")
        if (value := _setting(archive, show, f"meta.skeinway.limits.{name}", float)) is not None
    }
    declared: dict[str, float] = {}
    # Early exports spell the keys `min_distance`, and so on.
    validation = _setting(archive, show, "settings.validation", dict[str, Any]) or {}
    values: dict[str, Any] = {}
    for key, value in validation.items():
        earlier = values.setdefault(key.replace("_", "").lower(), value)
        if earlier is not value and earlier != value:
            raise InputError(f"it gives the limit '{key}' twice, in two spellings.")
    for name, key in _VALIDATION_KEYS.items():
        value = values.get(key.lower())
        if value is None:
            continue
        if type(value) not in (int, float) or not 0 <= value < 1e300:
            raise InputError(f"its limit '{key}' must be a number 0 or more, not {value!r}.")
        # A component that equals the magnitude adds nothing to it.
        if name not in _COMPONENTS or value != own.get("acceleration"):
            declared[name] = float(value)
    return declared | own
