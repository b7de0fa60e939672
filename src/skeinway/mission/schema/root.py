"""What a mission file may say."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from skeinway.core.limits import Limits
from skeinway.mission.schema.base import (
    FIRST_FAULT,
    Choice,
    Length,
    Number,
    Section,
    one_of,
    with_keys,
    written_as,
)
from skeinway.mission.schema.moving import MovingEntry
from skeinway.mission.schema.positions import Origin, Place
from skeinway.mission.schema.steps import FleetSection, StepEntry, Switch
from skeinway.mission.schema.vehicle import VehicleSection
from skeinway.mission.schema.world import (
    BoxSection,
    CylinderSection,
    MapEntry,
    PrismSection,
    ZoneSection,
)
from skeinway.navigation.lidar.scanner import DEFAULT_RANGE, MOST_DROPOUT, MOST_NOISE
from skeinway.routing.names import PLANNERS

MAX_STEPS = 1000
MAX_MAPS = 1000
MAX_OBSTACLES = 20_000


class ObstacleEntry(Choice):
    box: BoxSection | None = None
    cylinder: CylinderSection | None = None
    prism: PrismSection | None = None
    no_fly: ZoneSection | None = None


def _require_few(entries: Any) -> Any:
    if isinstance(entries, list) and len(entries) > MAX_OBSTACLES:
        raise ValueError(f"the limit is {MAX_OBSTACLES:,}. Put more than that in a map.")
    return entries


_FEW = BeforeValidator(_require_few)


class WorldSection(Section):
    origin: Origin | None = None
    bounds: Annotated[tuple[Place, Place], written_as("[[x, y, z], [x, y, z]]", 2)] | None = None
    maps: list[MapEntry] = Field(default_factory=list, max_length=MAX_MAPS)
    obstacles: Annotated[list[ObstacleEntry], FIRST_FAULT, _FEW] = Field(default_factory=list)
    moving: Annotated[list[MovingEntry], FIRST_FAULT, _FEW] = Field(default_factory=list)
    keep_in: ZoneSection | None = None
    pads: Annotated[list[Place], FIRST_FAULT, _FEW] = Field(default_factory=list)


LimitsSection = Annotated[dict[str, Number], with_keys([field.name for field in fields(Limits)])]


class SensingSection(Section):
    range: Length = DEFAULT_RANGE
    noise: Annotated[Number, Field(ge=0, le=MOST_NOISE)] = 0.0
    dropout: Annotated[Number, Field(ge=0, le=MOST_DROPOUT)] = 0.0


class MissionFile(Section):
    world: WorldSection = Field(default_factory=WorldSection)
    limits: LimitsSection | None = None
    vehicle: VehicleSection | None = None
    fleet: FleetSection
    steps: Annotated[list[StepEntry], Field(min_length=1, max_length=MAX_STEPS)]
    flow: Switch = Field(False, description="Steps that move join without stopping.")
    planner: Annotated[str, one_of(list(PLANNERS), "planner")] = "auto"
    sensing: SensingSection | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**31)] = 0


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a mission file, for editors. Loading checks more than this can."""
    schema = MissionFile.model_json_schema()
    limits = {
        field.name: {"type": "number", "minimum": 0, "default": field.default}
        for field in fields(Limits)
    }
    schema["properties"]["limits"] = {
        "type": ["object", "null"],
        "properties": limits,
        "additionalProperties": False,
    }
    schema["properties"]["planner"]["enum"] = list(PLANNERS)
    sections = schema["$defs"]
    for name in ("MapEntry", "ShowSection", "StepEntry", "VehicleSection"):  # A path or a name.
        sections[name]["type"] = ["object", "string"]
    for name in ("ObstacleEntry", "MovingEntry", "StepEntry"):
        sections[name] |= {"minProperties": 1, "maxProperties": 1}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema
