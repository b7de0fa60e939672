"""The keys that describe a shape, and the layout that they give.

Readers are imported where they are used, because their libraries are slow to load.
"""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from skeinway.core.arrays import Floats
from skeinway.core.errors import suggestion
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.formats.io.files import located
from skeinway.formats.shapes.formation_csv import read_formation
from skeinway.mission.schema.base import Length, Number, Section, one_of
from skeinway.shapes.base import Shape, SizeLimits, from_z_up
from skeinway.shapes.flat_layouts import SHAPES, shape_offsets
from skeinway.shapes.layout import SOUTH, Layout, lay_out
from skeinway.shapes.mesh import Cloud
from skeinway.shapes.parametric import Cube, Flat, Helix, Rectangle, SphereSpiral

MAX_LETTERS = 500
_SUFFIXES = {
    "svg": (".svg",),
    "image": (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff"),
    "mesh": (".obj", ".stl", ".ply", ".off", ".glb", ".gltf"),
    "csv": (".csv", ".tsv", ".txt"),
}
_Y_UP = (".obj", ".glb", ".gltf")
_HOLLOW = ("sphere", "cube", "helix")
_SOLIDS = (*_HOLLOW, "mesh")
SHAPE_NAMES = [*SHAPES, *_HOLLOW, "text", *_SUFFIXES]
_OWN_KEYS = {
    "text": ["text"],
    "font": ["text"],
    "file": list(_SUFFIXES),
    "up": ["mesh"],
    "turns": ["helix"],
}
"""The keys that only some shapes have."""
_TEXT_OR_NUMBER = WithJsonSchema({"type": ["string", "number"], "maxLength": MAX_LETTERS})
"""The YAML reader gives a number under `text` as it was typed."""
_COMPASS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]


def _lower(word: Any) -> Any:
    return word.lower() if isinstance(word, str) else word


def _bearing(facing: Any) -> Any:
    if not isinstance(facing, str):
        return facing
    if facing.lower() not in _COMPASS:
        raise ValueError(f"unknown direction '{facing}'. {suggestion(facing, _COMPASS)}")
    return 45.0 * _COMPASS.index(facing.lower())


def _sides(size: Any) -> Any:
    if not isinstance(size, list | tuple):
        return [size]
    if len(size) not in (1, 2, 3):
        raise ValueError("write it as one length, [width, height] or [width, height, depth].")
    return size


class ShapeSection(Section):
    """What a fleet forms."""

    shape: Annotated[str, BeforeValidator(_lower), one_of(SHAPE_NAMES, "shape")] | None = Field(
        None,
        description="What the drones form. It follows from 'text' or 'file', or else is a grid.",
        json_schema_extra={"enum": [*SHAPE_NAMES, "V", None]},
    )
    spacing: Length | None = Field(
        None, description="The least distance between two drones of the shape, in metres."
    )
    text: Annotated[str, Field(max_length=MAX_LETTERS), _TEXT_OR_NUMBER] | None = Field(
        None, description="The words to write. Several lines are centred on each other."
    )
    font: str | None = Field(
        None, description="A TrueType or OpenType file for the text, in place of DejaVu Sans."
    )
    file: str | None = Field(
        None, description="The SVG, image, mesh or Skybrush static CSV that holds the shape."
    )
    up: Literal["y", "z"] | None = Field(
        None, description="The axis that is up in a mesh: y for OBJ and glTF, z for the others."
    )
    turns: Annotated[Number, Field(gt=0, le=1000)] | None = Field(
        None, description="The turns of a helix. By default, more drones make more turns."
    )
    size: (
        Annotated[
            tuple[Length, ...],
            BeforeValidator(_sides, json_schema_input_type=Length | list[Length]),
        ]
        | None
    ) = Field(
        None,
        description="The box that the shape fills, in metres: one length, [width, height] or "
        "[width, height, depth]. Without it the shape is as small as the spacing allows.",
    )
    surplus: Literal["layers", "dark"] | None = Field(
        None, description="Drones that do not fit repeat the shape in layers, or wait dark behind."
    )
    plane: Literal["horizontal", "vertical"] | None = Field(
        None, description="Whether the shape lies or stands. A flat one lies only under 'fleet'."
    )
    facing: (
        Annotated[
            Number,
            Field(ge=-360, le=360),
            BeforeValidator(_bearing, json_schema_input_type=float | str),
        ]
        | None
    ) = Field(
        None,
        description="Where the audience is, seen from the shape: degrees clockwise from north, or "
        "a word such as 'northeast'. The default is south.",
    )

    @property
    def shape_keys(self) -> list[str]:
        """Which of the keys that describe a shape are given."""
        return [key for key in ShapeSection.model_fields if getattr(self, key) is not None]

    @property
    def bearing(self) -> float:
        return SOUTH if self.facing is None else self.facing

    @property
    def shape_name(self) -> str:
        """The shape, whether it is named or follows from the other keys."""
        if self.shape or self.file is None:
            return self.shape or ("grid" if self.text is None else "text")
        suffix = Path(self.file).suffix.lower()
        for name, suffixes in _SUFFIXES.items():
            if suffix in suffixes:
                return name
        known = ", ".join(suffix for suffixes in _SUFFIXES.values() for suffix in suffixes)
        raise ValueError(f"the name of a shape's file must end in one of {known}.")

    @model_validator(mode="after")
    def _describes_one_shape(self) -> Self:
        name = self.shape_name
        for key, shapes in _OWN_KEYS.items():
            if key in self.shape_keys and name not in shapes:
                raise ValueError(f"'{key}' is for the shape {' or '.join(shapes)}, not for {name}.")
        if name == "text" and not (self.text or "").strip():
            raise ValueError("give the words to write, as 'text'.")
        if name in _SUFFIXES and not Path(self.file or "").name.lower().endswith(_SUFFIXES[name]):
            raise ValueError(f"the shape {name} needs a 'file': {', '.join(_SUFFIXES[name])}.")
        if self.surplus and not self.size and name not in ("csv", "mesh"):
            raise ValueError("without a 'size' every drone fits, so 'surplus' has no effect.")
        if len(self.size or ()) == 3 and name not in (*_SOLIDS, "csv"):
            raise ValueError(f"the shape {name} is flat. Write its 'size' as [width, height].")
        if self.plane and name in ("sphere", "cube"):
            raise ValueError(f"a {name} is the same in any 'plane'. Leave it out.")
        return self


def layout_for(
    section: ShapeSection, folder: Path, count: int, default_spacing: float, *, upright: bool
) -> Layout:
    """A slot for each of `count` drones, in world axes. Files are found from `folder`.

    `upright` says whether a flat shape stands where the section names no plane.
    """
    name = section.shape_name
    limits = SizeLimits(
        section.spacing or default_spacing, _box(section.size) if section.size else None
    )
    dark = section.surplus == "dark"
    if name in SHAPES and not section.size:
        layout = Layout(shape_offsets(name, count, limits.spacing), None, np.ones(count, bool))
    elif name == "csv":
        cloud, upright = _formation(located(folder, str(section.file)))
        if not section.size and not section.spacing:
            cloud, limits = _as_drawn(cloud, count, limits)
        layout = lay_out(cloud, count, limits, dark=dark)
    else:
        layout = lay_out(_shape(section, folder), count, limits, dark=dark, hollow=name in _HOLLOW)
    upright = _stands(section, upright)
    if name == "v" and upright:  # It stands on its tip, as the letter does.
        layout = layout._replace(offsets=layout.offsets * (1, -1, 1))
    return layout.turned(upright=upright, facing=section.bearing)


def front_of(section: ShapeSection, layout: Layout, *, upright: bool) -> float:
    """A standing shape faces the audience. The top of a lying one points away from them."""
    if section.shape_name == "csv":
        upright = bool(np.ptp(layout.offsets[:, 2]))
    return section.bearing if _stands(section, upright) else section.bearing - 180


def _stands(section: ShapeSection, by_default: bool) -> bool:
    if section.plane:
        return section.plane == "vertical"
    return by_default or section.shape_name in _SOLIDS


def _box(size: tuple[float, ...]) -> Floats:
    return np.array((size * 3 if len(size) == 1 else (*size, math.inf))[:3])


def _shape(section: ShapeSection, folder: Path) -> Shape:
    file = located(folder, section.file or "")
    match section.shape_name:
        case "grid":
            return Rectangle()
        case "sphere":
            return SphereSpiral()
        case "cube":
            return Cube()
        case "helix":
            return Helix(section.turns)
        case "text":
            from skeinway.formats.shapes.text import read_text

            font = located(folder, section.font) if section.font else None
            return read_text(str(section.text), font)
        case "svg":
            from skeinway.formats.shapes.svg import read_svg

            return read_svg(file)
        case "image":
            from skeinway.formats.shapes.image import read_image

            return read_image(file)
        case "mesh":
            from skeinway.formats.shapes.mesh import read_mesh

            y_up = section.up == "y" if section.up else file.suffix.lower() in _Y_UP
            return read_mesh(file, y_up=y_up)
    return Flat(section.shape_name)


def _formation(file: Path) -> tuple[Cloud, bool]:
    """A static CSV, and whether it stands, as any does whose points differ in height."""
    points, colours = read_formation(file)
    upright = bool(np.ptp(points[:, 2]))
    return Cloud.distinct(from_z_up(points) if upright else points, colours), upright


def _as_drawn(cloud: Cloud, count: int, limits: SizeLimits) -> tuple[Cloud, SizeLimits]:
    """Points that are in metres already keep their own size, if that keeps the spacing."""
    points, extent, colours = cloud.spread(count, limits)
    is_spaced = closest_pair(points)[0] >= limits.spacing
    return Cloud(points, colours), limits._replace(size=extent if is_spaced else None)
