"""Reading a mission file."""

import os
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.core.limits import Limits
from skeinway.fleet.shapes import shape_offsets
from skeinway.formats.files import MEGABYTE, read_bytes
from skeinway.formats.yaml import parse_yaml
from skeinway.mission import schema
from skeinway.mission.maps import MapFile, world_of_maps
from skeinway.mission.model import Fly, Land, Mission, Step, Takeoff
from skeinway.mission.sections import Section
from skeinway.world.geodesy import to_local
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism
from skeinway.world.world import World

MAX_BYTES = 2 * MEGABYTE
_DEFAULT_SPACING = 1.5
"""Times the separation."""
_MOST_ERRORS = 5


def load_mission(path: str | os.PathLike[str]) -> Mission:
    """Read a mission in YAML or JSON, with its maps. Raises InputError for a faulty one."""
    file, subject = Path(path), f"The mission '{path}'"
    document = parse_yaml(read_bytes(file, "mission", MAX_BYTES), subject)
    try:
        written = schema.MissionFile.model_validate(document)
    except ValidationError as error:
        faults = "".join(f"\n  {_describe(fault)}" for fault in error.errors()[:_MOST_ERRORS])
        raise InputError(f"{subject} needs mending:{faults}") from None
    stated = written.limits or {}
    limits, world = Limits(**stated), _world(written.world, file.parent)
    return Mission(
        world=world,
        limits=limits,
        at=_position(written.fleet.at, world.origin),
        offsets=_offsets(written.fleet, limits),
        steps=tuple(_step(entry.chosen, world.origin) for entry in written.steps),
        planner=written.planner,
        seed=written.seed,
        name=file.stem,
        stated_limits=stated,
    )


def _describe(fault: ErrorDetails) -> str:
    """One fault, with its place in the file. Entries of a list count from 1."""
    parts = [part for part in fault["loc"] if part not in schema.UNION_TAGS]
    parts = parts[:-2] if parts[-1:] == ["[key]"] else parts
    where = " > ".join(f"item {part + 1}" if isinstance(part, int) else part for part in parts)
    if fault["type"] == "missing":
        what = "this is missing."
    elif fault["type"] == "value_error":
        what = str(fault["ctx"]["error"])
    else:
        what = fault["msg"].replace("Input should", "it should").replace(" after validation", "")
        value = fault["input"]
        what += "." if isinstance(value, list | dict) else f", not {_shown(value)}."
    return f"{where or 'top level'}: {what}"


def _shown(value: object) -> str:
    return "empty" if value is None else "NaN" if value != value else f"{value!r:.40}"


def _position(place: schema.Place, origin: Location | None) -> Floats:
    if not isinstance(place, schema.Geographic):
        return np.array(place, np.float64)
    if origin is None:
        raise InputError(
            "A position is given by latitude and longitude, but the world has no place on Earth. "
            "Add 'origin: {lat: ..., lon: ...}' or a map under 'world'."
        )
    return np.array([*to_local(origin, place.lon, place.lat), place.alt])


def _world(section: schema.WorldSection, folder: Path) -> World:
    origin = Location(section.origin.lat, section.origin.lon) if section.origin else None
    files = [MapFile(folder / entry.file, entry.default_height) for entry in section.maps]
    mapped = world_of_maps(files, origin)
    obstacles = [
        _obstacle(entry.chosen, number, mapped.origin)
        for number, entry in enumerate(section.obstacles, start=1)
    ]
    bounds = [_position(corner, mapped.origin) for corner in section.bounds or ()] or mapped.bounds
    return World([*mapped.obstacles, *obstacles], bounds, mapped.origin, mapped.assumptions)


def _obstacle(section: Section, number: int, origin: Location | None) -> Obstacle:
    match section:
        case schema.BoxSection():
            lower, upper = _position(section.min, origin), _position(section.max, origin)
            return Box(lower, upper, f"obstacle {number} (a box)")
        case schema.CylinderSection():
            base, name = _position(section.base, origin), f"obstacle {number} (a cylinder)"
            return Cylinder(base, section.radius, section.height, name)
        case schema.PrismSection():
            from shapely import Polygon  # It is slow to import.

            outline, name = Polygon(section.outline), f"obstacle {number} (a prism)"
            return Prism(outline, section.bottom, section.top, name)
    raise NotImplementedError(section)


def _offsets(fleet: schema.FleetSection, limits: Limits) -> Floats:
    if fleet.offsets:
        return np.array(fleet.offsets, np.float64)
    spacing = fleet.spacing or _DEFAULT_SPACING * limits.separation
    return shape_offsets(fleet.shape or "grid", fleet.count or 1, spacing)


def _step(section: Section, origin: Location | None) -> Step:
    match section:
        case schema.TakeoffSection():
            return Takeoff(section.height)
        case schema.FlySection():
            return Fly(_position(section.to, origin))
    return Land()
