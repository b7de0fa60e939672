"""What a mission file may say of maps, and of obstacles that stand still."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from skeinway.formats.io.files import located
from skeinway.formats.maps.layer import MapFile
from skeinway.formats.maps.vector.vocabulary import OBSTACLES
from skeinway.mission.schema.base import (
    FIRST_FAULT,
    Length,
    Number,
    Section,
    Triple,
    one_of,
    with_keys,
)
from skeinway.mission.schema.positions import GroundPlace, Place

KINDS = ["buildings", "obstacles", "no-fly", "keep-in", "water"]
KINDS += ["terrain", "surface", "heights", "solid", "shell"]

Distance = Annotated[Number, Field(ge=0)]
Outline = Annotated[list[GroundPlace], Field(min_length=3), FIRST_FAULT]
System = Annotated[str, BeforeValidator(lambda crs: f"EPSG:{crs}" if str(crs).isdigit() else crs)]
Word = Annotated[str, Field(coerce_numbers_to_str=True)]

_ONE_OR_MANY = BeforeValidator(
    lambda value: value if isinstance(value, list) else [value],
    json_schema_input_type=str | list[str | int],
)


def _short_unit(unit: object) -> object:
    spellings = {"feet": "ft", "foot": "ft", "metres": "m", "meters": "m"}
    return spellings.get(unit.lower(), unit.lower()) if isinstance(unit, str) else unit


class MapEntry(Section):
    bare_key = "file"
    file: str
    kind: Annotated[str, one_of(KINDS, "kind")] | None = None
    crs: System | None = None
    up: Annotated[str, one_of(["y", "z"], "axis")] | None = None
    scale: Length | None = None
    z_scale: Length | None = None
    offset: Triple | None = None
    cell: Length | None = None
    ground: Number | None = None
    default_height: Length | None = None
    height_key: Word | None = None
    height_unit: (
        Annotated[str, BeforeValidator(_short_unit), one_of(["m", "ft"], "unit")] | None
    ) = None
    floor_height: Length | None = None
    obstacle_heights: Annotated[dict[str, Length], with_keys(list(OBSTACLES))] | None = None
    ignore: Annotated[list[Word], FIRST_FAULT, _ONE_OR_MANY] | None = None
    height: Length | None = None
    nodata: Number | None = None
    clearance: Distance | None = None

    def within(self, folder: Path) -> MapFile:
        return MapFile(located(folder, self.file), **self.model_dump(exclude={"file"}))


class SolidSection(Section):
    name: str | None = None
    clearance: Distance | None = None


class UprightSection(SolidSection):
    on_ground: StrictBool | None = None


class BoxSection(UprightSection):
    min: Place
    max: Place


class CylinderSection(UprightSection):
    base: Place
    radius: Length
    height: Length


class PrismSection(UprightSection):
    outline: Outline
    bottom: Number | None = None
    top: Number


def _metres(value: object) -> object:
    """Of a length that is written with its unit."""
    if not isinstance(value, str):
        return value
    # Shapely is slow to import.
    from skeinway.formats.maps.vector.lengths import GROUND, read_length

    _, metres, reference = read_length("", value, (1.0,))
    if len(metres) != 1 or reference not in (None, GROUND):
        raise ValueError(
            "write metres, or a length such as '400 ft' or '1.5 km'. Heights are above the ground."
        )
    return metres[0]


_WITH_UNIT = BeforeValidator(_metres, json_schema_input_type=float | str)


class ZoneSection(SolidSection):
    outline: Outline | None = None
    at: GroundPlace | None = None
    radius: Annotated[Length, _WITH_UNIT] | None = None
    floor: Annotated[Distance, _WITH_UNIT] = 0.0
    top: Annotated[Length, _WITH_UNIT] | None = None

    @model_validator(mode="after")
    def _is_one_shape(self) -> Self:
        if not (self.outline is None) == (self.at is not None) == (self.radius is not None):
            raise ValueError("give an 'outline', or 'at' and 'radius'.")
        if self.top is not None and self.top <= self.floor:
            raise ValueError("its 'top' must be above its 'floor'.")
        return self
