"""Reading a mission file."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.formats.io.files import MEGABYTE, located, read_bytes, title_of
from skeinway.formats.io.yaml import parse_yaml
from skeinway.formats.shapes.formation_csv import read_formation
from skeinway.mission.load_moving import with_moving_entries
from skeinway.mission.load_world import read_mission_maps, world_for
from skeinway.mission.model import Fly, Form, Hold, Land, Light, Mission, Spin, Step, Takeoff
from skeinway.mission.schema import root as schema
from skeinway.mission.schema import steps as step_schema
from skeinway.mission.schema.base import Section, validated
from skeinway.mission.schema.positions import position
from skeinway.mission.schema.shapes import ShapeSection, front_of, layout_for
from skeinway.mission.schema.steps import FleetSection, GoalsFile
from skeinway.mission.schema.vehicle import VehicleSection
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.shapes.layout import Layout

MissionSource: TypeAlias = Mission | str | os.PathLike[str]

MAX_BYTES = 2 * MEGABYTE
_DEFAULT_SPACING = 1.5
"""Times the separation."""


def read_mission(
    file: Path, model: type[schema.MissionFile] = schema.MissionFile
) -> schema.MissionFile:
    """What a mission file says, with nothing that it names loaded."""
    subject = f"The mission '{file}'"
    document = parse_yaml(read_bytes(file, "mission", MAX_BYTES), subject)
    return validated(document, model, subject)


def load_mission(path: str | os.PathLike[str]) -> Mission:
    """Read a mission in YAML or JSON, with its maps. Raises InputError for a faulty one."""
    file = Path(path)
    written = _with_goals_read(read_mission(file), file.parent)
    stated = written.limits or {}
    limits = Limits(**stated)
    world = world_for(written.world, read_mission_maps(written, file.parent))
    world = with_moving_entries(world, written.world.moving, file.parent)
    fleet = fleet_layout(written.fleet, file.parent, limits)
    mission = Mission(
        world=world,
        limits=limits,
        at=position(written.fleet.at, world),
        offsets=fleet.offsets,
        steps=(),
        planner=written.planner,
        seed=written.seed,
        name=title_of(file),
        stated_limits=stated,
        paint=written.fleet.paint,
        colours=fleet.colours,
        lit=fleet.lit,
        front=front_of(written.fleet, fleet, upright=False),
        sensing=_scanner(written),
        vehicle=(written.vehicle or VehicleSection()).within(file.parent),
        flow=written.flow,
    )
    steps = []
    for number, entry in enumerate(written.steps, start=1):
        try:
            steps.append(_step(entry.chosen, mission, file.parent))
        except InputError as error:
            raise InputError(f"In step {number}: {error}") from error
    return replace(mission, steps=tuple(steps))


def _with_goals_read(written: schema.MissionFile, folder: Path) -> schema.MissionFile:
    """The goals come before the maps, of which only the part near them may be read."""
    steps = list(written.steps)
    for number, entry in enumerate(steps):
        if entry.fly and isinstance(entry.fly.goals, GoalsFile):
            points = read_formation(located(folder, entry.fly.goals.file), are_goals=True)[0]
            fly = entry.fly.model_copy(update={"goals": list(map(tuple, points.tolist()))})
            steps[number] = entry.model_copy(update={"fly": fly})
    return written.model_copy(update={"steps": steps})


def as_mission(mission: MissionSource) -> Mission:
    return mission if isinstance(mission, Mission) else load_mission(mission)


def _scanner(written: schema.MissionFile) -> Scanner | None:
    """`sensing:` with nothing under it asks for the default scanner."""
    if "sensing" not in written.model_fields_set:
        return None
    return Scanner(**(written.sensing or schema.SensingSection()).model_dump())


def _layout(
    section: ShapeSection, folder: Path, count: int, limits: Limits, *, upright: bool
) -> Layout:
    spacing = _DEFAULT_SPACING * limits.separation * (limits.downwash if upright else 1.0)
    return layout_for(section, folder, count, spacing, upright=upright)


def fleet_layout(fleet: FleetSection, folder: Path, limits: Limits) -> Layout:
    if fleet.offsets:
        return Layout(
            np.array(fleet.offsets, np.float64), None, np.ones(len(fleet.offsets), np.bool_)
        )
    return _layout(fleet, folder, fleet.count or 1, limits, upright=False)


def _step(section: Section, mission: Mission, folder: Path) -> Step:
    """A step of a mission that is complete but for its steps."""
    common = {field.name: getattr(section, field.name) for field in fields(Step)}
    world = mission.world
    match section:
        case step_schema.TakeoffSection():
            return Takeoff(section.height, **common)
        case step_schema.FormSection():
            layout = _layout(section, folder, len(mission.offsets), mission.limits, upright=True)
            common["name"] = section.name or " ".join((section.text or section.shape_name).split())
            at = None if section.at is None else position(section.at, world)
            front = front_of(section, layout, upright=True)
            return Form(layout.offsets, at, layout.colours, layout.lit, front, **common)
        case step_schema.FlySection():
            assert not isinstance(section.goals, GoalsFile)
            via, goals = (
                np.array([position(place, world) for place in each]) if each else None
                for each in (section.via, section.goals)
            )
            to = None if section.to is None else position(section.to, world)
            return Fly(to, section.keep_shape, section.face_heading, via, goals, **common)
        case step_schema.HoldSection():
            return Hold(**common)
        case step_schema.SpinSection():
            return Spin(section.degrees, **common)
        case step_schema.LightSection():
            return Light(**common)
        case step_schema.LandSection():
            return Land(section.pads, **common)
    raise NotImplementedError(section)
