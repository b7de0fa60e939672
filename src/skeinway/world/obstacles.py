"""The shapes that a world is made of. All are closed, and in metres."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats, Position
from skeinway.core.errors import InputError, place

if TYPE_CHECKING:
    from shapely import MultiPolygon, Polygon


def require_clearance(clearance: float | None, name: str) -> None:
    if clearance is not None and not 0 <= clearance < math.inf:
        raise InputError(f"The clearance of {name} must be 0 or more, not {clearance:g}.")


@dataclass(frozen=True, eq=False)
class _Shape:
    clearance: float | None = field(default=None, kw_only=True)
    """What drones keep from it, in the place of the limits' clearance."""
    is_zone: bool = field(default=False, kw_only=True)
    """A rule and not a thing: no scanner meets it, and a drone that senses knows it beforehand."""
    is_unknown: bool = field(default=False, kw_only=True)
    """Land that no map describes. Drones keep clear of it, but it gives no least clearance."""

    def _as_floats(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name), np.float64))


@dataclass(frozen=True)
class Box(_Shape):
    """A box aligned with the axes."""

    lower: Position
    upper: Position
    name: str = "a box"

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        if not len(self.lower) == len(self.upper) == 3:
            raise InputError(f"The corners of {self.name} must be three numbers each.")
        spans = zip(self.lower, self.upper, strict=True)
        if not all(-math.inf < low <= high < math.inf for low, high in spans):
            raise InputError(
                f"The corners of {self.name} are {place(self.lower)} and {place(self.upper)}. "
                "They must be finite, and the first must not exceed the second on any axis."
            )


@dataclass(frozen=True)
class Cylinder(_Shape):
    """An upright cylinder, standing on the centre of its base."""

    base: Position
    radius: float
    height: float
    name: str = "a cylinder"

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        finite = len(self.base) == 3 and all(map(math.isfinite, (*self.base, self.radius)))
        if not (finite and self.radius > 0 and self.height > 0):
            raise InputError(
                f"The base of {self.name} must be three finite numbers, and its radius and height "
                "above 0."
            )


@dataclass(frozen=True)
class Prism(_Shape):
    """A footprint, which may have holes and several parts, raised from `bottom` to `top`."""

    footprint: "Polygon | MultiPolygon"
    bottom: float
    top: float
    """May be infinite."""
    name: str = "a prism"

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        if not -math.inf < self.bottom <= self.top:
            raise InputError(
                f"The top of {self.name} ({self.top:g}) is below its bottom ({self.bottom:g})."
            )


@dataclass(frozen=True, eq=False)
class Boxes(_Shape):
    """Many boxes as one obstacle: voxels, or the columns under a surface."""

    lower: Floats
    """(box, 3)."""
    upper: Floats
    """(box, 3). The tops may be infinite."""
    name: str = "some boxes"
    placement: Floats | None = None
    """(2, 3): takes the boxes' own (x, y, 1) to the world's x and y, where the two differ."""

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        self._as_floats("lower", "upper", "placement")
        lower, upper = self.lower, self.upper
        if not (
            lower.shape == upper.shape
            and lower.shape[1:] == (3,)
            and np.isfinite(lower).all()
            and np.isfinite(upper[:, :2]).all()
            and (lower <= upper).all()
        ):
            raise InputError(
                f"The corners of {self.name} must be two arrays of shape (n, 3), finite but for "
                "the tops, and the first must not exceed the second."
            )
        placement = self.placement
        if placement is not None and (
            placement.shape != (2, 3) or not np.isfinite(placement).all()
        ):
            raise InputError(f"The placement of {self.name} must be finite, of shape (2, 3).")


@dataclass(frozen=True, eq=False)
class Mesh(_Shape):
    """Triangles, which need not close. Each is a thin wall unless it has a floor."""

    triangles: Floats
    """(triangle, 3, 3)."""
    name: str = "a mesh"
    floors: Floats | None = None
    """(triangle,): the height down to which all is solid beneath each, or NaN for a thin one."""

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        self._as_floats("triangles", "floors")
        if self.triangles.shape[1:] != (3, 3) or not np.isfinite(self.triangles).all():
            raise InputError(f"The triangles of {self.name} must be finite, of shape (n, 3, 3).")
        floors = self.floors
        if floors is not None and (
            floors.shape != (len(self.triangles),) or np.isinf(floors).any()
        ):
            raise InputError(f"The floors of {self.name} must be a height or NaN a triangle.")


Obstacle: TypeAlias = Box | Cylinder | Prism | Boxes | Mesh


def as_zones(obstacles: Iterable[Obstacle]) -> list[Obstacle]:
    return [replace(each, is_zone=True) for each in obstacles]
