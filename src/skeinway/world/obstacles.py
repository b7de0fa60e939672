"""The shapes that a world is made of. All are closed solids with upright sides, in metres."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from skeinway.core.arrays import Position
from skeinway.core.errors import InputError, place

if TYPE_CHECKING:
    from shapely import MultiPolygon, Polygon


@dataclass(frozen=True)
class Box:
    """A box aligned with the axes."""

    lower: Position
    upper: Position
    name: str = "a box"

    def __post_init__(self) -> None:
        spans = zip(self.lower, self.upper, strict=True)
        if not all(-math.inf < low <= high < math.inf for low, high in spans):
            raise InputError(
                f"The corners of {self.name} are {place(self.lower)} and {place(self.upper)}. "
                "They must be finite, and the first must not exceed the second on any axis."
            )


@dataclass(frozen=True)
class Cylinder:
    """An upright cylinder, standing on the centre of its base."""

    base: Position
    radius: float
    height: float
    name: str = "a cylinder"

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, (*self.base, self.radius)))
        if not (finite and self.radius > 0 and self.height > 0):
            raise InputError(
                f"The base of {self.name} must be finite, and its radius and height above 0."
            )


@dataclass(frozen=True)
class Prism:
    """A footprint, which may have holes and several parts, raised from `bottom` to `top`."""

    footprint: "Polygon | MultiPolygon"
    bottom: float
    top: float
    """May be infinite."""
    name: str = "a prism"

    def __post_init__(self) -> None:
        if not -math.inf < self.bottom <= self.top:
            raise InputError(
                f"The top of {self.name} ({self.top:g}) is below its bottom ({self.bottom:g})."
            )


Obstacle: TypeAlias = Box | Cylinder | Prism
