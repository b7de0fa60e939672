"""What every reader of maps is told, and what it returns."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.world.obstacles import Box, Boxes

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

    from skeinway.formats.maps.area import AreaOfInterest, Part
    from skeinway.world.heightmaps.heightmap import Cells

DEGREES = "EPSG:4326"
LOCAL = "local"
"""As a `crs`: metres east and north of the world's origin."""

_FARTHEST = 1e12
"""In a file's own units. The Earth is smaller than this in millimetres."""
UNSTATED = "terrain or surface"
"""A raster of which neither its name nor an option says what it holds."""
FLOOR_PLAN = "floor plan"
RASTERS = ("terrain", "surface", "heights", UNSTATED)


@dataclass(frozen=True)
class MapFile:
    """A map and its options, which docs/maps.md explains. None leaves one to the file."""

    path: Path
    kind: str | None = None
    crs: str | None = None
    up: str | None = None
    scale: float | None = None
    z_scale: float | None = None
    offset: tuple[float, float, float] | None = None
    cell: float | None = None
    ground: float | None = None
    default_height: float | None = None
    height_key: str | None = None
    height_unit: str | None = None
    floor_height: float | None = None
    obstacle_heights: dict[str, float] | None = None
    ignore: list[str] | None = None
    clearance: float | None = None
    height: float | None = None
    nodata: float | None = None
    area: "AreaOfInterest | None" = None
    """No option: where the mission flies, for `part_to_read`."""

    @property
    def subject(self) -> str:
        """What opens a message about it."""
        return f"The map '{self.path}'"

    @property
    def ignored(self) -> set[str]:
        return {name.strip().lower() for name in self.ignore or ()}


class Zone(NamedTuple):
    """A footprint between two heights. All lengths are metres.

    Each height is above the ground, above the sea, or both, and then the stricter counts. NaN
    stands for the one that is not stated.
    """

    shape: "BaseGeometry"
    """Polygonal; or a point or a line, with a `radius`."""
    floor: float
    top: float
    name: str
    clearance: float | None = None
    radius: float = 0.0
    floor_amsl: float = math.nan
    top_amsl: float = math.nan


class FaceRole(IntEnum):
    """What a face is."""

    BUILT = 0
    COVER = 1
    """Part of the ground where it lies on it, and an obstacle where it rises."""
    GROUND = 2
    """As COVER, and the terrain is made of it."""


class Faces(NamedTuple):
    triangles: Floats
    """(face, 3, 3)."""
    floors: Floats
    """(face,): how far down all is solid. NaN is for a thin face, and -inf for the ground."""
    roles: Ints
    """(face,)."""
    owners: Ints
    """(face,): indices of `names`, in rising order."""
    names: list[str]


class Points(NamedTuple):
    positions: Floats
    """(point, 3)."""
    is_ground: Flags
    is_water: Flags
    is_wire: Flags


@dataclass
class Layer:
    """One map, in the coordinates and the units of its file, with z up."""

    kind: str
    """How it was read."""
    counts: dict[str, int]
    """What the file holds, by its name in the plural."""
    crs: str | None = None
    """As pyproj reads it."""
    origin: Location | None = None
    """Where x = y = 0, for a map in metres that says so."""
    height_unit: float | None = None
    """In metres, where the file gives it apart from its `crs`."""
    extent: Floats | None = None
    """(2, 3): the space that a map of boxes describes. Other maps reach as far as their content."""
    boxes: list[Box | Boxes] = field(default_factory=list)
    buildings: list[Zone] = field(default_factory=list)
    obstacles: list[Zone] = field(default_factory=list)
    """Masts, wires, trees and the like. They do not show how far a map reaches."""
    no_fly: list[Zone] = field(default_factory=list)
    keep_in: list[list[Zone]] = field(default_factory=list)
    """A drone must be within one zone of every list."""
    water: list[Zone] = field(default_factory=list)
    """Where no pad may lie. Only the polygonal `shape` and the `name` of each count."""
    faces: Faces | None = None
    points: Points | None = None
    raster: "Cells | None" = None
    assumptions: Counter[str] = field(default_factory=Counter)
    format: str | None = None
    """Its name, where the suffix does not tell."""
    harmless: dict[str, int] = field(default_factory=dict)
    """The features that block nothing, by what they are."""
    landmarks: Floats | None = None
    """(n, 2): places round the centre of a vector map."""
    covered: Floats | None = None
    """(n, 2): places as far out as a vector map is known to be complete."""
    part: "Part | None" = None
    """Set where only the part of the map near the mission was read."""


def require_sensible(vertices: Floats, subject: str) -> None:
    if not -_FARTHEST < vertices.min(initial=0.0) <= vertices.max(initial=0.0) < _FARTHEST:
        raise InputError(f"{subject} has a vertex that is not a finite number of a sensible size.")


def upright(points: Floats, up: str | None) -> Floats:
    """Points, (..., 3), turned so that z is up. With y up, the file's -z becomes north."""
    return points[..., [0, 2, 1]] * np.array([1.0, -1.0, 1.0]) if up == "y" else points


@contextmanager
def maps_extra(file: MapFile) -> Iterator[None]:
    """Round the import of a library that only the extra `maps` installs."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{file.subject} needs {error.name} to be read. Install it with "
            "pip install 'skeinway[maps]'."
        ) from error


@contextmanager
def damage_reported(subject: str, format_name: str) -> Iterator[None]:
    """Round the calls of a library that passes on whatever its parsers raise."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{subject} is damaged, or is not {format_name} ({error!s:.120})."
        ) from error


def require_few(count: int, limit: int, what: str, subject: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{subject} has {count:,} {what}, and the limit is {limit:,}. {remedy}")
