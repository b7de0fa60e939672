"""What a mission file may say."""

from dataclasses import fields
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from skeinway.core.errors import suggestion
from skeinway.core.limits import MAX_DRONES, Limits
from skeinway.fleet.shapes import SHAPES
from skeinway.routing.names import PLANNERS

FARTHEST = 1e7
UNION_TAGS = ("[x, y, z]", "{lat, lon, alt}")


def _known(word: object, choices: list[str], kind: str) -> None:
    if word not in choices:
        raise ValueError(f"unknown {kind} '{word}'. {suggestion(str(word), choices)}")


def _one_of(choices: list[str], kind: str) -> AfterValidator:
    def validate(word: str) -> str:
        _known(word, choices, kind)
        return word

    return AfterValidator(validate)


def _written_as(form: str, length: int) -> BeforeValidator:
    def validate(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != length:
            raise ValueError(f"write it as {form}.")
        return value

    return BeforeValidator(validate)


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-FARTHEST, le=FARTHEST)]
Length = Annotated[Number, Field(gt=0)]
Corner = Annotated[tuple[Number, Number], _written_as("[x, y]", 2)]
Triple = Annotated[tuple[Number, Number, Number], _written_as("[x, y, z]", 3)]


class Section(BaseModel):
    """A mapping with known keys. One that is left empty has its defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    bare_key: ClassVar[str | None] = None
    """The key that a plain string stands for."""

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        if isinstance(value, str) and cls.bare_key:
            return {cls.bare_key: value}
        if not isinstance(value, dict | None):
            raise ValueError(
                f"write it as {{{', '.join(f'{key}: ...' for key in cls.model_fields)}}}."
            )
        for key in value or {}:
            _known(key, list(cls.model_fields), "key")
        return value or {}


class Choice(Section):
    """A mapping with exactly one of its keys."""

    @model_validator(mode="before")
    @classmethod
    def _has_one_key(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {value: None}
        if not isinstance(value, dict) or len(value) != 1:
            raise ValueError(
                f"each entry must be exactly one of: {', '.join(cls.model_fields)}. "
                "Start each with '-', and indent its own keys under it."
            )
        return {key: {} if settings is None else settings for key, settings in value.items()}

    @property
    def chosen(self) -> Section:
        section: Section = getattr(self, next(iter(self.model_fields_set)))
        return section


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
    bounds: Annotated[tuple[Place, Place], _written_as("[[x, y, z], [x, y, z]]", 2)] | None = None
    maps: list[MapEntry] = []
    obstacles: list[ObstacleEntry] = []


class FleetSection(Section):
    at: Place
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_DRONES)] | None = None
    shape: Annotated[str, _one_of(list(SHAPES), "shape")] | None = None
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


LimitName = Annotated[str, _one_of([field.name for field in fields(Limits)], "key")]


class MissionFile(Section):
    world: WorldSection = Field(default_factory=WorldSection)
    limits: dict[LimitName, Number] | None = None
    fleet: FleetSection
    steps: Annotated[list[StepEntry], Field(min_length=1)]
    planner: Annotated[str, _one_of(list(PLANNERS), "planner")] = "auto"
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**31)] = 0
