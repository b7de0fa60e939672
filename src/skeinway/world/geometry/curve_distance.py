"""Bounds on the distance from a cubic Bezier curve to convex pieces, in metres."""

import math
from typing import TypeAlias

from skeinway.core.bezier import Cubic
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, distance
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import closest_approach

Gaps: TypeAlias = tuple[float, float, float, float]
"""An upper and a lower bound on the distance along a curve, then the distances at its two ends."""

NO_GAPS: Gaps = (math.inf, math.inf, math.inf, math.inf)


@kernel
def _gap(solids: Solids, piece: int, point: Vec) -> float:
    return distance(point, nearest_point(solids, piece, point))


@kernel
def add_piece(
    gaps: Gaps, solids: Solids, piece: int, curve: Cubic, bow: float, boxed: float, reach: float
) -> Gaps:
    """The gaps with one more piece, if that comes within `reach`.

    The curve lies within `bow` of its chord, and its box is `boxed` from the piece's; the boxes are
    the tighter bound over a flat roof. The distance to a convex piece is convex, so no point of the
    curve is further from it than the furthest control point.
    """
    a, b, c, d = curve
    near = boxed
    if near < reach:
        near = max(near, closest_approach(solids, piece, a, d, 1e-12, reach + bow)[1] - bow)
    if near >= reach:
        return gaps
    from_a, from_d = _gap(solids, piece, a), _gap(solids, piece, d)
    furthest = max(from_a, _gap(solids, piece, b), _gap(solids, piece, c), from_d)
    return min(gaps[0], furthest), min(gaps[1], near), min(gaps[2], from_a), min(gaps[3], from_d)
