"""The distance from drones to moving obstacles, negated as the record wants it.

Between one knot of a drone or a body and the next, the drone's curve as the body sees it is a
single cubic, and the body's shape stands still.
"""

import math

from skeinway.core.bezier import Cubic, bow, difference, hull, section
from skeinway.core.flights.arrays import FlightArrays, curve_between, leg_at
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.spatial.bvh import END, START, TIME, next_during
from skeinway.core.vectors import Vec, distance, dot, lerp, sub, unit
from skeinway.verify.scans.branch_and_bound import (
    NOBODY,
    BoundRecord,
    Bounds,
    Span,
    cutoff,
    next_section,
)
from skeinway.world.dynamic.arrays import DynamicArrays, body_at, curve_from, moving_distance
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import FAR, closest_approach


@rare_kernel
def _range_from(shapes: Solids, piece: int, curve: Cubic, reach: float) -> tuple[float, float]:
    """Bounds on a curve's distance from a convex piece. Beyond `reach` they are not tight.

    The curve is within its bow of its chord, and no nearer than its control points to the plane
    that parts the chord from the piece. The plane is the tighter along a flat face.
    """
    slack = bow(curve)
    share, gap = closest_approach(shapes, piece, curve[0], curve[3], 1e-12, reach + slack)
    if gap - slack >= reach:
        return gap - slack, math.inf
    closest = lerp(curve[0], curve[3], share)
    surface = nearest_point(shapes, piece, closest)
    normal, above, furthest = unit(sub(closest, surface)), math.inf, 0.0
    for control in curve:
        above = min(above, dot(normal, sub(control, surface)))
        furthest = max(furthest, distance(control, nearest_point(shapes, piece, control)))
    return max(gap - slack, above, 0.0), furthest


@kernel
def _range_from_body(
    movers: DynamicArrays, body: int, curve: Cubic, span: Span, during: Span, reach: float
) -> tuple[float, float]:
    """Bounds on the distance from a body to a curve that lasts for `span`, in a part of that."""
    least, most, time, duration = math.inf, 0.0, during[0], span[1] - span[0]
    while time < during[1]:
        frame, until = curve_from(movers, body, time, during[1])
        part = section(curve, (time - span[0]) / duration, (until - span[0]) / duration)
        seen, furthest = difference(part, frame), math.inf
        for piece in range(movers.pieces[body, 0], movers.pieces[body, 1]):
            near, far = _range_from(movers.shapes, piece, seen, reach)
            least, furthest = min(least, near), min(furthest, far)
        most, time = max(most, furthest), until
    return least, most if during == span else math.inf


@rare_kernel
def _gap(movers: DynamicArrays, point: Vec, time: float, reach: float) -> float:
    gap, body = moving_distance(movers, point, time, reach)
    return gap if body >= 0 else math.inf


@kernel
def _bound(movers: DynamicArrays, curve: Cubic, span: Span, reach: float) -> Bounds:
    """Bound the distance to the bodies that come within `reach`."""
    tree, (lower, upper) = movers.tree, hull(curve)
    leaf = next_during(tree, START, lower, upper, span, reach)
    if leaf == END:
        return -math.inf, -math.inf, -math.inf, -math.inf
    at_begin = _gap(movers, curve[0], span[0], reach)
    at_end = _gap(movers, curve[3], span[1], reach)
    least, most = min(at_begin, at_end), math.inf
    while leaf != END:
        during = max(span[0], tree.lower[leaf, TIME]), min(span[1], tree.upper[leaf, TIME])
        if during[0] < during[1]:
            near, far = _range_from_body(movers, body_at(movers, leaf), curve, span, during, reach)
            least, most = min(least, near if near < reach else math.inf), min(most, far)
        leaf = next_during(tree, leaf, lower, upper, span, min(least, reach))
    return -most, -least, -at_begin, -at_end


@kernel
def scan_encounters(
    arrays: FlightArrays,
    movers: DynamicArrays,
    whole: Span,
    record: BoundRecord,
    start: int,
    stop: int,
) -> None:
    """Scan the drones from `start` up to `stop` over the span `whole`, their holds included."""
    for drone in range(start, stop):
        piece, until = arrays.first[drone], whole[0]
        while until < whole[1]:
            time = until
            piece, until = leg_at(arrays, drone, piece, time)
            until = min(until, whole[1])
            curve = curve_between(arrays, piece, time, until)
            begin, end = 0.0, 1.0
            while begin < 1.0:
                span = time + begin * (until - time), time + end * (until - time)
                bounds = _bound(movers, section(curve, begin, end), span, min(-cutoff(record), FAR))
                begin, end = next_section(
                    record, (drone, NOBODY), (time, until), begin, end, bounds
                )
