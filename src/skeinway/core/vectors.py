"""Three-component vectors for kernels. They are tuples, so they stay in registers."""

import math
from typing import TypeAlias

from skeinway.core.arrays import Floats, Position
from skeinway.core.jit import kernel

Vec: TypeAlias = tuple[float, float, float]

ZERO: Vec = (0.0, 0.0, 0.0)


def as_vec(position: Position) -> Vec:
    """A position from Python in the one type that kernels are compiled for."""
    return float(position[0]), float(position[1]), float(position[2])


@kernel
def row(points: Floats, index: int) -> Vec:
    return points[index, 0], points[index, 1], points[index, 2]


@kernel
def set_row(points: Floats, index: int, value: Vec) -> None:
    points[index, 0], points[index, 1], points[index, 2] = value


@kernel
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def scale(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def along(start: Vec, direction: Vec, amount: float) -> Vec:
    """start + amount * direction."""
    return add(start, scale(direction, amount))


@kernel
def lerp(a: Vec, b: Vec, share: float) -> Vec:
    return along(a, sub(b, a), share)


@kernel
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@kernel
def horizontal_norm(a: Vec) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1])


@kernel
def distance(a: Vec, b: Vec) -> float:
    return norm(sub(a, b))


@kernel
def unit(a: Vec) -> Vec:
    """The direction of a vector; zero for the zero vector."""
    length = norm(a)
    return scale(a, 1.0 / length) if length > 0.0 else ZERO


@kernel
def capped(a: Vec, longest: float) -> Vec:
    """The vector, shortened to `longest` if it is longer."""
    return scale(a, longest / norm(a)) if dot(a, a) > longest * longest else a


@kernel
def lowest(a: Vec, b: Vec) -> Vec:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@kernel
def highest(a: Vec, b: Vec) -> Vec:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@kernel
def clamp(a: Vec, lower: Vec, upper: Vec) -> Vec:
    """The point of a box that is nearest to `a`."""
    return lowest(highest(a, lower), upper)


@kernel
def nearest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    """The point of the segment from `a` to `b` that is nearest to `point`."""
    span = sub(b, a)
    squared = dot(span, span)
    if squared == 0.0:
        return a
    return along(a, span, min(max(dot(sub(point, a), span) / squared, 0.0), 1.0))
