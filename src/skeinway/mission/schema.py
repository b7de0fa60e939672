"""What a mission file may say."""

from dataclasses import fields
from typing import Annotated, Self

from pydantic import (
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from skeinway.core.limits import MAX_DRONES, Limits
from skeinway.fleet.shapes import SHAPES
from skeinway.mission.sections import (
    Choice,
    Corner,
    Length,
    Number,
    Section,
    Triple,
    one_of,
    written_as,
)
from skeinway.routing.names import PLANNERS

UNION_TAGS = ("[x, y, z]", "{lat, lon, alt}")


class Origin(Section):
    lat: Annotated[Number, Field(ge=-90, le=90)]
    lon: Annotated[Number, Field(ge=-180, le=180)]


class Geographic(Origin):
    alt: Number


Place = Annotated[
    Annotated[Triple, Tag(UNION_TAGS[0])] | Annotated[Geographic, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]


class BoxSection(Section):
    min: Place
    max: Place


class CylinderSection(Section):
    base: Place
    radius: Length
    height: Length


class PrismSection(Section):
    outline: Annotated[list[Corner], Field(min_length=3)]
    bottom: Number = 0.0
    top: Number


class ObstacleEntry(Choice):
    box: BoxSection | None = None
    cylinder: CylinderSection | None = None
    prism: PrismSection | None = None


class MapEntry(Section):
    bare_key = "file"
    file: str
    default_height: Length | None = None


class WorldSection(Section):
    origin: Origin | None = None
    bounds: Annotated[tuple[Place, Place], written_as("[[x, y, z], [x, y, z]]", 2)] | None = None
    maps: list[MapEntry] = []
    obstacles: list[ObstacleEntry] = []


class FleetSection(Section):
    at: Place
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_DRONES)] | None = None
    shape: Annotated[str, one_of(list(SHAPES), "shape")] | None = None
    spacing: Length | None = None
    offsets: Annotated[list[Triple], Field(min_length=1, max_length=MAX_DRONES)] | None = None

    @model_validator(mode="after")
    def _has_one_layout(self) -> Self:
        if self.offsets and (self.shape or self.spacing):
            raise ValueError("give either 'offsets', or 'shape' and 'spacing', not both.")
        if self.offsets and self.count not in (None, len(self.offsets)):
            raise ValueError(f"'count' is {self.count}, but there are {len(self.offsets)} offsets.")
        return self


class FlySection(Section):
    to: Place


class TakeoffSection(Section):
    height: Length


class LandSection(Section):
    pass


class StepEntry(Choice):
    takeoff: TakeoffSection | None = None
    fly: FlySection | None = None
    land: LandSection | None = None


LimitName = Annotated[str, one_of([field.name for field in fields(Limits)], "key")]


class MissionFile(Section):
    world: WorldSection = Field(default_factory=WorldSection)
    limits: dict[LimitName, Number] | None = None
    fleet: FleetSection
    steps: Annotated[list[StepEntry], Field(min_length=1)]
    planner: Annotated[str, one_of(list(PLANNERS), "planner")] = "auto"
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**31)] = 0
