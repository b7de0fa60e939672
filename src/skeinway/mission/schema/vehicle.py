"""A vehicle as a mission, a flag or a program names it."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, model_validator

from skeinway.core.vehicle import ARDUCOPTER, AUTOPILOTS, VEHICLES, Vehicle, as_vehicle
from skeinway.formats.ardupilot_parameters import read_vehicle
from skeinway.formats.io.files import located
from skeinway.mission.schema.base import Length, Number, Section, one_of, validated

_NotNegative = Annotated[Number, Field(ge=0)]


class VehicleSection(Section):
    """A preset or an ArduPilot parameter file, and any figures that differ from it."""

    bare_key = "preset"
    preset: Annotated[str, one_of(list(VEHICLES), "vehicle")] | None = None
    file: str | None = None
    speed: Length | None = None
    ascent: Length | None = None
    descent: Length | None = None
    acceleration_xy: Length | None = None
    acceleration_z: Length | None = None
    jerk_xy: Length | None = None
    jerk_z: Length | None = None
    lean_angle: Length | None = None
    feedforward: StrictBool | None = None
    takeoff_height: _NotNegative | None = None
    spool_time: _NotNegative | None = None
    landing_speed: Length | None = None
    waypoint_jerk: Length | None = None
    waypoint_radius: Length | None = None
    return_height: _NotNegative | None = None
    autopilot: Annotated[str, one_of(list(AUTOPILOTS), "autopilot")] | None = None
    error: _NotNegative | None = None
    indoor: StrictBool | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.preset is not None and self.file is not None:
            raise ValueError("give a 'preset' or a 'file', not both.")
        return self

    def within(self, folder: Path) -> Vehicle:
        figures = self.model_dump(exclude={"preset", "file"}, exclude_none=True)
        base = self.preset or ARDUCOPTER
        return as_vehicle(
            read_vehicle(located(folder, self.file)) if self.file else base, **figures
        )


def load_vehicle(source: str | os.PathLike[str] = ARDUCOPTER.name, **figures: Any) -> Vehicle:
    """A preset by its name, or the vehicle of an ArduPilot parameter file, with figures changed."""
    text = os.fspath(source)
    is_file = text not in VEHICLES and (bool(Path(text).suffix) or os.path.lexists(text))
    entry = {"file" if is_file else "preset": text} | figures
    return validated(entry, VehicleSection, "The vehicle").within(Path())
