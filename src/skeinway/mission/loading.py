"""Reading a mission file."""

import os
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.core.limits import Limits
from skeinway.fleet.staging import SOUTH
from skeinway.formats.files import MEGABYTE, read_bytes
from skeinway.formats.yaml import parse_yaml
from skeinway.mission import schema, step_schema
from skeinway.mission.figures import Figure, ShapeSection, figure_for
from skeinway.mission.maps import MapFile, world_of_maps
from skeinway.mission.model import Fly, Form, Hold, Land, Light, Mission, Spin, Step, Takeoff
from skeinway.mission.places import UNION_TAGS, position
from skeinway.mission.sections import Section
from skeinway.mission.step_schema import FleetSection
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
    fleet = _fleet(written.fleet, file.parent, limits)
    mission = Mission(
        world=world,
        limits=limits,
        at=position(written.fleet.at, world),
        offsets=fleet.offsets,
        steps=(),
        planner=written.planner,
        seed=written.seed,
        name=file.stem,
        stated_limits=stated,
        paint=written.fleet.paint,
        colours=fleet.colours,
        front=_front(written.fleet, fleet),
    )
    steps = []
    for number, entry in enumerate(written.steps, start=1):
        try:
            steps.append(_step(entry.chosen, mission, file.parent))
        except InputError as error:
            raise InputError(f"In step {number}: {error}") from error
    return replace(mission, steps=tuple(steps))


def _describe(fault: ErrorDetails) -> str:
    """One fault, with its place in the file. Entries of a list count from 1."""
    parts = [part for part in fault["loc"] if part not in UNION_TAGS]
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


def _world(section: schema.WorldSection, folder: Path) -> World:
    origin = Location(section.origin.lat, section.origin.lon) if section.origin else None
    files = [MapFile(folder / entry.file, entry.default_height) for entry in section.maps]
    mapped = world_of_maps(files, origin)
    obstacles = [
        _obstacle(entry.chosen, number, mapped)
        for number, entry in enumerate(section.obstacles, start=1)
    ]
    bounds = [position(corner, mapped) for corner in section.bounds or ()] or mapped.bounds
    everything = [*mapped.obstacles, *obstacles]
    return World(everything, bounds, mapped.origin, mapped.assumptions, mapped.terrain)


def _obstacle(section: Section, number: int, world: World) -> Obstacle:
    match section:
        case schema.BoxSection():
            lower, upper = position(section.min, world), position(section.max, world)
            return Box(lower, upper, f"obstacle {number} (a box)")
        case schema.CylinderSection():
            base, name = position(section.base, world), f"obstacle {number} (a cylinder)"
            return Cylinder(base, section.radius, section.height, name)
        case schema.PrismSection():
            from shapely import Polygon  # It is slow to import.

            outline, name = Polygon(section.outline), f"obstacle {number} (a prism)"
            return Prism(outline, section.bottom, section.top, name)
    raise NotImplementedError(section)


def _figure(
    section: ShapeSection, folder: Path, count: int, limits: Limits, *, upright: bool
) -> Figure:
    spacing = _DEFAULT_SPACING * limits.separation * (limits.downwash if upright else 1.0)
    return figure_for(section, folder, count, spacing, upright=upright)


def _front(section: ShapeSection, figure: Figure) -> float:
    """A standing shape faces the audience. The top of a lying one points away from them."""
    facing = SOUTH if section.facing is None else section.facing
    return (
        facing
        if np.ptp(figure.offsets[:, 2]) and not getattr(section, "offsets", None)
        else facing - 180
    )


def _fleet(fleet: FleetSection, folder: Path, limits: Limits) -> Figure:
    if fleet.offsets:
        return Figure(
            np.array(fleet.offsets, np.float64), None, np.ones(len(fleet.offsets), np.bool_)
        )
    return _figure(fleet, folder, fleet.count or 1, limits, upright=False)


def _step(section: Section, mission: Mission, folder: Path) -> Step:
    """A step of a mission that is complete but for its steps."""
    common = {field.name: getattr(section, field.name) for field in fields(Step)}
    world = mission.world
    match section:
        case step_schema.TakeoffSection():
            return Takeoff(section.height, **common)
        case step_schema.FormSection():
            figure = _figure(section, folder, len(mission.offsets), mission.limits, upright=True)
            common["name"] = section.name or " ".join((section.text or section.shape_name).split())
            at = None if section.at is None else position(section.at, world)
            return Form(
                figure.offsets, at, figure.colours, figure.lit, _front(section, figure), **common
            )
        case step_schema.FlySection():
            return Fly(
                position(section.to, world), section.keep_shape, section.face_heading, **common
            )
        case step_schema.HoldSection():
            return Hold(**common)
        case step_schema.SpinSection():
            return Spin(section.degrees, **common)
        case step_schema.LightSection():
            return Light(**common)
        case step_schema.LandSection():
            return Land(section.pads == "own", **common)
    raise NotImplementedError(section)
