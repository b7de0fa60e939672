"""What the fleet and the steps of a mission file may say."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from skeinway.core.errors import suggestion
from skeinway.core.limits import MAX_DRONES
from skeinway.mission.schema.base import (
    FIRST_FAULT,
    UNION_TAGS,
    Choice,
    Length,
    Number,
    Section,
    Triple,
)
from skeinway.mission.schema.positions import Place
from skeinway.mission.schema.shapes import ShapeSection
from skeinway.shapes.paint import Paint

MAX_VIA = 1000

_COLOUR_FORMS = "a name such as gold, '#ffd700' in quotes, or [red, green, blue] from 0 to 255"


def _colour(value: Any) -> Any:
    if not isinstance(value, str):
        if not isinstance(value, list | tuple) or len(value) != 3:
            raise ValueError(f"write a colour as {_COLOUR_FORMS}.")
        return value
    from PIL import ImageColor  # It is slow to import.

    try:
        return ImageColor.getrgb(value.replace(" ", ""))[:3]
    except ValueError:
        hint = suggestion(value[:60], ImageColor.colormap)
        hint = hint if hint.startswith("Did") else f"Write {_COLOUR_FORMS}."
        raise ValueError(f"unknown colour '{value:.60}'. {hint}") from None


def _show_time(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (clock := re.fullmatch(r"(\d{1,4}):([0-5]\d(?:\.\d+)?)", value)):
        raise ValueError("write a time in seconds, as 90, or in minutes and seconds, as 1:30.")
    return 60 * int(clock[1]) + float(clock[2])


Level = Annotated[int, Field(strict=True, ge=0, le=255)]
Colour = Annotated[
    tuple[Level, Level, Level],
    BeforeValidator(_colour, json_schema_input_type=str | tuple[Level, Level, Level]),
]
Seconds = Annotated[Number, Field(ge=0)]
ShowTime = Annotated[Seconds, BeforeValidator(_show_time, json_schema_input_type=float | str)]
Switch = Annotated[bool, Field(strict=True)]


class Gradient(Section):
    colors: Annotated[
        list[Colour], FIRST_FAULT, Field(min_length=2, description="From the low end to the high.")
    ]
    along: Literal["x", "y", "z", "radius"] = "z"


class Painted(Section):
    color: Colour | None = Field(None, description=f"For every drone: {_COLOUR_FORMS}.")
    colors: Annotated[list[Colour], FIRST_FAULT, Field(min_length=1)] | None = Field(
        None, description="One for each slot in turn, repeated as needed."
    )
    gradient: Gradient | None = Field(None, description="A blend across the formation.")

    @model_validator(mode="after")
    def _has_one_paint(self) -> Self:
        given = sorted(self.model_fields_set & {"color", "colors", "gradient"})
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(map(repr, given))}.")
        if given and getattr(self, given[0]) is None:
            raise ValueError(
                f"'{given[0]}' is empty. Put quotes round a colour that begins with #."
            )
        return self

    @property
    def paint(self) -> Paint | None:
        if self.gradient:
            return Paint(tuple(self.gradient.colors), self.gradient.along)
        colours = [self.color] if self.color else self.colors
        return Paint(tuple(colours)) if colours else None


class FleetSection(Painted, ShapeSection):
    at: Place = Field(description="The virtual leader, at rest. With z = 0 the slots are pads.")
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_DRONES)] | None = None
    offsets: Annotated[list[Triple], Field(min_length=1, max_length=MAX_DRONES)] | None = Field(
        None, description="The slots from the leader, in place of a shape."
    )

    @model_validator(mode="after")
    def _has_one_layout(self) -> Self:
        shaping = self.shape_keys
        if self.offsets and shaping:
            raise ValueError(f"give either 'offsets' or a shape; '{shaping[0]}' is for a shape.")
        if self.offsets and self.count not in (None, len(self.offsets)):
            raise ValueError(f"'count' is {self.count}, but there are {len(self.offsets)} offsets.")
        return self


class StepSection(Painted):
    seconds: Seconds | None = Field(None, description="How long the step takes.")
    until: ShowTime | None = Field(
        None, description="The show time at which the step ends: 90, or 1:30."
    )
    fade: Seconds | None = Field(None, description="Seconds in which the colours change.")
    name: Annotated[str, Field(coerce_numbers_to_str=True)] | None = Field(
        None, description="The step's cue."
    )
    flow: Switch | None = Field(
        None, description="Run into the next move without stopping; by default, as the mission."
    )

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if self.seconds is not None and self.until is not None:
            raise ValueError("give either 'seconds' or 'until', not both.")
        return self


class TakeoffSection(StepSection):
    height: Length = Field(description="Of the lowest layer.")


class FormSection(StepSection, ShapeSection):
    at: Place | None = Field(None, description="The shape's centre; by default, the fleet's.")

    @model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if not self.model_fields_set & {"shape", "text", "file"}:
            raise ValueError("say what to form, such as 'shape: sphere'.")
        return self


class GoalsFile(Section):
    file: str = Field(description="A CSV file with x, y and z in each row, perhaps after a name.")


Goals = Annotated[
    Annotated[
        list[Place], FIRST_FAULT, Field(min_length=1, max_length=MAX_DRONES), Tag(UNION_TAGS[0])
    ]
    | Annotated[GoalsFile, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]


class FlySection(StepSection):
    to: Place | None = Field(None, description="Where the virtual leader goes.")
    goals: Goals | None = Field(None, description="In place of 'to', a position for each drone.")
    via: Annotated[list[Place], FIRST_FAULT, Field(min_length=1, max_length=MAX_VIA)] | None = (
        Field(None, description="Points that the leader passes through on the way, with no stop.")
    )
    keep_shape: Switch | None = Field(
        None, description="True demands a rigid formation, and false lets it flow round obstacles."
    )
    face_heading: Switch = Field(False, description="Turn the formation to face where it flies.")

    @model_validator(mode="after")
    def _has_a_goal(self) -> Self:
        if self.to is None and self.goals is None:
            raise ValueError("the key 'to' is missing. Give it, or 'goals' for each drone.")
        return self


class HoldSection(StepSection):
    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if self.seconds is None and self.until is None:
            raise ValueError("say how long, with 'seconds' or 'until'.")
        return self


class SpinSection(StepSection):
    degrees: Annotated[Number, Field(ge=-36_000, le=36_000)] = Field(
        360, description="Anticlockwise, seen from above."
    )


class LightSection(StepSection):
    @model_validator(mode="after")
    def _has_a_paint(self) -> Self:
        if self.paint is None:
            raise ValueError("give 'color', 'colors' or 'gradient'.")
        return self


class LandSection(StepSection):
    pads: Literal["any", "own", "here"] = Field(
        "any",
        description="With own, each drone returns to the pad it left. With here, none returns.",
    )


class StepEntry(Choice):
    takeoff: TakeoffSection | None = None
    form: FormSection | None = None
    fly: FlySection | None = None
    hold: HoldSection | None = None
    spin: SpinSection | None = None
    light: LightSection | None = None
    land: LandSection | None = None
