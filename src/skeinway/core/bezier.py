"""One cubic Bezier piece, and bounds that hold on the whole of it."""

import math
from typing import TypeAlias

from skeinway.core.jit import kernel
from skeinway.core.vectors import (
    Vec,
    distance,
    dot,
    highest,
    horizontal_norm,
    lerp,
    lowest,
    nearest_on_segment,
    scale,
    sub,
)

Cubic: TypeAlias = tuple[Vec, Vec, Vec, Vec]

_PLUMB = 2e-6
"""A piece that strays no further sideways, in metres, is vertical to six decimals."""


@kernel
def _tangent(curve: Cubic, share: float) -> tuple[Vec, Vec]:
    """The last two points of De Casteljau's construction, which lie on the tangent at `share`."""
    a, b = lerp(curve[0], curve[1], share), lerp(curve[1], curve[2], share)
    c = lerp(curve[2], curve[3], share)
    return lerp(a, b, share), lerp(b, c, share)


@kernel
def point_at(curve: Cubic, share: float) -> Vec:
    before, after = _tangent(curve, share)
    return lerp(before, after, share)


@kernel
def section(curve: Cubic, begin: float, end: float) -> Cubic:
    """The part of a curve between two shares of it."""
    if begin == 0.0 and end == 1.0:
        return curve
    (a, b), (c, d) = _tangent(curve, begin), _tangent(curve, end)
    return lerp(a, b, begin), lerp(a, b, end), lerp(c, d, begin), lerp(c, d, end)


@kernel
def derivative(curve: Cubic, duration: float) -> Cubic:
    """The time derivative: a quadratic, written as a cubic."""
    rate = 3.0 / duration
    start = scale(sub(curve[1], curve[0]), rate)
    middle = scale(sub(curve[2], curve[1]), rate)
    end = scale(sub(curve[3], curve[2]), rate)
    return start, lerp(start, middle, 2 / 3), lerp(end, middle, 2 / 3), end


@kernel
def difference(a: Cubic, b: Cubic) -> Cubic:
    return sub(a[0], b[0]), sub(a[1], b[1]), sub(a[2], b[2]), sub(a[3], b[3])


@kernel
def _masked(point: Vec, axes: Vec) -> Vec:
    return point[0] * axes[0], point[1] * axes[1], point[2] * axes[2]


@kernel
def projection(curve: Cubic, axes: Vec) -> Cubic:
    """The curve on the axes marked 1, with zero on those marked 0."""
    a, b, c, d = curve
    return _masked(a, axes), _masked(b, axes), _masked(c, axes), _masked(d, axes)


@kernel
def hull(curve: Cubic) -> tuple[Vec, Vec]:
    """The corners of a box that holds the curve."""
    a, b, c, d = curve
    return lowest(lowest(a, b), lowest(c, d)), highest(highest(a, b), highest(c, d))


@kernel
def bow(curve: Cubic) -> float:
    """A distance from its chord that the curve does not exceed."""
    a, b, c, d = curve
    return max(distance(b, nearest_on_segment(b, a, d)), distance(c, nearest_on_segment(c, a, d)))


@kernel
def is_vertical(curve: Cubic) -> bool:
    lower, upper = hull(curve)
    return horizontal_norm(sub(upper, lower)) <= _PLUMB


@kernel
def length_range(curve: Cubic) -> tuple[float, float]:
    """Bounds on a curve's distance from zero.

    The squared distance is a polynomial of degree 6, which lies between its least and its greatest
    Bernstein coefficient. On a curve that turns at a constant distance these nearly agree, where
    the hull of the control points would cut the corner.
    """
    a, b, c, d = curve
    coefficients = (
        dot(a, a),
        dot(a, b),
        0.4 * dot(a, c) + 0.6 * dot(b, b),
        0.1 * dot(a, d) + 0.9 * dot(b, c),
        0.4 * dot(b, d) + 0.6 * dot(c, c),
        dot(c, d),
        dot(d, d),
    )
    return math.sqrt(max(min(coefficients), 0.0)), math.sqrt(max(coefficients))


@kernel
def box_gaps(lower: Vec, upper: Vec, other_lower: Vec, other_upper: Vec) -> Vec:
    """How far apart two boxes are along each axis; zero where they overlap."""
    return highest(highest(sub(lower, other_upper), sub(other_lower, upper)), (0.0, 0.0, 0.0))
