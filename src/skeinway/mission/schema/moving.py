"""What a mission file may say of obstacles that move."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from skeinway.mission.schema.base import (
    FIRST_FAULT,
    Choice,
    Corner,
    Length,
    Number,
    Section,
    written_as,
)
from skeinway.mission.schema.positions import Place
from skeinway.mission.schema.world import Distance, SolidSection

Files = Annotated[
    list[str],
    BeforeValidator(
        lambda files: [files] if isinstance(files, str) else files,
        json_schema_input_type=str | list[str],
    ),
    Field(min_length=1),
]


class TrackPoint(Section):
    time: Number
    at: Place


class TrackedSection(SolidSection):
    track: Annotated[list[TrackPoint], Field(min_length=2), FIRST_FAULT]
    repeat: Annotated[bool, Field(strict=True)] = False


class MovingSphere(TrackedSection):
    radius: Distance


class MovingBox(TrackedSection):
    size: Annotated[tuple[Length, Length, Length], written_as("[east, north, up]", 3)]


class MovingCylinder(TrackedSection):
    radius: Length
    height: Length


class MovingPrism(TrackedSection):
    outline: Annotated[list[Corner], Field(min_length=3), FIRST_FAULT]
    height: Length


class ShowSection(SolidSection):
    bare_key = "file"
    file: Files
    start: Number = 0.0


class MovingEntry(Choice):
    sphere: MovingSphere | None = None
    box: MovingBox | None = None
    cylinder: MovingCylinder | None = None
    prism: MovingPrism | None = None
    show: ShowSection | None = None
