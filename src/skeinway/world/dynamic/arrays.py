"""Moving obstacles as the compiled queries want them: bodies, each a shape on a curve.

A `Moving` is one body, and an `OtherShow` has one for each drone. The index holds each curve as
stretches of a few metres, with the times at which the body is on them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import Cubic, hull, section
from skeinway.core.flights.arrays import FlightArrays, arrays_of, curve_between, curve_of
from skeinway.core.flights.flight import Flight
from skeinway.core.jit import kernel
from skeinway.core.spatial.bvh import BVH, END, START, TIME, build_tree, item_at, next_during
from skeinway.core.vectors import Vec, distance, highest, lowest, set_row, sub
from skeinway.world.dynamic.obstacles import Moving, MovingObstacle, Shape, Sphere
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import (
    BOTTOM,
    INFLATION,
    TOP,
    Pieces,
    Solids,
    gathered,
    indexed,
    piece_boxes,
    upright_pieces,
)
from skeinway.world.geometry.to_pieces import pack

_SHORTEST_STRETCH = 4.0
"""Metres."""
_MOST_STRETCHES = 250_000
"""About. Beyond it they grow longer, which holds the index to some tens of megabytes."""
_TYPICAL_SPEED = 2.0
"""m/s: how the index weighs time against space."""


class DynamicArrays(NamedTuple):
    arrays: FlightArrays
    """Where the (0, 0, 0) of each body's shape is, for one lap."""
    laps: Floats
    """(body,): the seconds after which each repeats, or 0."""
    shapes: Solids
    """Every shape, round its own (0, 0, 0). A sphere is a point with an inflation."""
    pieces: Ints
    """(body, 2): each body has the pieces of `shapes` from the first up to the second."""
    boxes: Floats
    """(body, 2, 3): the corners of a box round each body's shape."""
    owner: Ints
    """(body,): the index of the obstacle that each belongs to. They are in its order."""
    tree: BVH
    """Its items are bodies, each in many leaves, whose times adjoin and cover all time."""


def dynamic_arrays(obstacles: Sequence[MovingObstacle]) -> DynamicArrays:
    """Index one or more moving obstacles. Other shows must be in the world's frame already."""
    shapes = [_pieces(each, index) for index, each in enumerate(obstacles)]
    parts = list(map(_arrays_of_bodies, obstacles))
    owner = np.repeat(np.arange(len(parts)), [len(part.first) - 1 for part in parts])
    arrays = FlightArrays(
        np.concatenate([part.spans for part in parts]),
        np.concatenate([part.controls for part in parts]),
        np.cumsum(np.concatenate([[0], *(np.diff(part.first) for part in parts)])),
    )
    repeats = np.array([isinstance(each, Moving) and each.repeat for each in obstacles])[owner]
    laps = repeats * (arrays.spans[arrays.first[1:] - 1, 1] - arrays.spans[arrays.first[:-1], 0])
    first, every = np.cumsum([0, *(len(shape.counts) for shape in shapes)]), gathered(shapes)
    lower, upper = piece_boxes(every)
    corners = np.minimum.reduceat(lower, first[:-1]), np.maximum.reduceat(upper, first[:-1])
    boxes = np.stack(corners, axis=1)[owner]
    pieces = np.column_stack([first[owner], first[owner + 1]])
    return DynamicArrays(
        arrays, laps, indexed(every), pieces, boxes, owner, _index(arrays, laps, boxes)
    )


def _pieces(obstacle: MovingObstacle, owner: int) -> Pieces:
    shape: Shape = obstacle.shape if isinstance(obstacle, Moving) else Sphere(0.0)
    if not isinstance(shape, Sphere):
        pieces = pack([shape])
        return pieces._replace(owner=np.full(len(pieces.counts), owner))
    x, y, z = shape.centre
    pieces = upright_pieces(np.array([[x, y]], np.float64), np.array([1]), z, z, owner)
    pieces.sizes[:, INFLATION] = shape.radius
    return pieces


def _arrays_of_bodies(obstacle: MovingObstacle) -> FlightArrays:
    if isinstance(obstacle, Moving):
        return arrays_of(Flight.from_curves([obstacle.curve]))
    arrays = arrays_of(obstacle.flight)
    return arrays._replace(spans=arrays.spans + obstacle.start)


def _index(arrays: FlightArrays, laps: Floats, boxes: Floats) -> BVH:
    lengths = _leg_lengths(arrays.controls)
    size = max(_SHORTEST_STRETCH, float(lengths.sum()) / _MOST_STRETCHES)
    most = int(2 * lengths.sum() / size) + 2 * len(laps)
    lower, upper, bodies = np.empty((most, 4)), np.empty((most, 4)), np.empty(most, np.int64)
    count = _cut(arrays, laps, lengths, size, lower, upper, bodies)
    lower, upper, bodies = lower[:count], upper[:count], bodies[:count]
    centres = (lower + upper) / 2 * (1.0, 1.0, 1.0, _TYPICAL_SPEED)
    lower[np.diff(bodies, prepend=-1) > 0, TIME] = -np.inf
    upper[np.diff(bodies, append=len(laps)) > 0, TIME] = np.inf
    lower[:, :TIME] += boxes[bodies, 0]
    upper[:, :TIME] += boxes[bodies, 1]
    tree = build_tree(lower, upper, centres)
    return tree._replace(items=np.where(tree.items < 0, -1, bodies[tree.items]))


def _leg_lengths(controls: Floats) -> Floats:
    """The length of each piece's control polygon, which the piece does not exceed."""
    sides = np.diff(controls, axis=1)
    lengths: Floats = np.sqrt(np.einsum("ijk,ijk->ij", sides, sides)).sum(axis=1)
    return lengths


@kernel
def _cut(
    arrays: FlightArrays,
    laps: Floats,
    lengths: Floats,
    size: float,
    lower: Floats,
    upper: Floats,
    bodies: Ints,
) -> int:
    """Box each curve as stretches of about `size`, and count them. One that repeats is whole."""
    count = 0
    for body in range(len(laps)):
        time, gone, last = arrays.spans[arrays.first[body], 0], 0.0, arrays.first[body + 1] - 1
        low = high = curve_of(arrays.controls, arrays.first[body])[0]
        for leg in range(arrays.first[body], last + 1):
            parts = int(2 * lengths[leg] / size) + 1
            for part in range(parts):
                curve = section(curve_of(arrays.controls, leg), part / parts, (part + 1) / parts)
                box = hull(curve)
                low, high = lowest(low, box[0]), highest(high, box[1])
                gone += lengths[leg] / parts
                if (gone >= size and not laps[body]) or (leg == last and part == parts - 1):
                    opens, closes = arrays.spans[leg, 0], arrays.spans[leg, 1]
                    until = closes - (closes - opens) * (1 - (part + 1) / parts)
                    set_row(lower, count, low)
                    set_row(upper, count, high)
                    lower[count, TIME], upper[count, TIME], bodies[count] = time, until, body
                    count, time, gone, low, high = count + 1, until, 0.0, curve[3], curve[3]
    return count


@kernel
def body_at(movers: DynamicArrays, leaf: int) -> int:
    return item_at(movers.tree, leaf)


@kernel
def curve_from(movers: DynamicArrays, body: int, time: float, end: float) -> tuple[Cubic, float]:
    """A body's curve from `time` to its next knot or the finite `end`, and when that is."""
    spans, lap = movers.arrays.spans, movers.laps[body]
    leg, last = movers.arrays.first[body], movers.arrays.first[body + 1] - 1
    shift = 0.0
    if lap > 0.0 and time > spans[leg, 0]:
        shift = math.floor((time - spans[leg, 0]) / lap) * lap
        shift += lap if spans[last, 1] + shift <= time else 0.0
    while leg < last:
        middle = (leg + last) // 2
        leg, last = (middle + 1, last) if spans[middle, 1] + shift <= time else (leg, middle)
    opens, closes = spans[leg, 0] + shift, spans[leg, 1] + shift
    until = min(opens if time < opens else closes if time < closes else end, end)
    return curve_between(movers.arrays, leg, time - shift, until - shift), until


@kernel
def position_of(movers: DynamicArrays, body: int, time: float) -> Vec:
    """Where the (0, 0, 0) of a body's shape is."""
    return curve_from(movers, body, time, time)[0][0]


@kernel
def moving_distance(
    movers: DynamicArrays, point: Vec, time: float, reach: float
) -> tuple[float, int]:
    """The distance from a point to the nearest body at a time, and that body.

    With none nearer than the finite `reach`, the answer is (reach, -1).
    """
    nearest = -1
    leaf = next_during(movers.tree, START, point, point, (time, time), reach)
    while leaf != END:
        body = body_at(movers, leaf)
        local = sub(point, position_of(movers, body, time))
        for piece in range(movers.pieces[body, 0], movers.pieces[body, 1]):
            gap = distance(local, nearest_point(movers.shapes, piece, local))
            if gap < reach:
                reach, nearest = gap, body
        leaf = next_during(movers.tree, leaf, point, point, (time, time), reach)
    return reach, nearest


@kernel
def _fill_distances(
    movers: DynamicArrays, points: Floats, times: Floats, reach: float, gaps: Floats, bodies: Ints
) -> None:
    for instant in range(len(times)):
        for index in range(points.shape[1]):
            point = points[instant, index, 0], points[instant, index, 1], points[instant, index, 2]
            found = moving_distance(movers, point, times[instant], reach)
            gaps[instant, index], bodies[instant, index] = found


def moving_distances(
    movers: DynamicArrays, points: Floats, times: Floats, reach: float
) -> tuple[Floats, Ints]:
    """`moving_distance` for points, (time, n, 3), at their times: two arrays of (time, n)."""
    gaps, bodies = np.empty(points.shape[:2]), np.empty(points.shape[:2], np.int64)
    points, times = (np.require(each, np.float64, ["C", "W"]) for each in (points, times))
    _fill_distances(movers, points, times, float(reach), gaps, bodies)
    return gaps, bodies


@kernel
def _fill_positions(movers: DynamicArrays, times: Floats, bodies: Ints, places: Floats) -> None:
    for index, body in enumerate(bodies):
        for instant in range(len(times)):
            set_row(places[instant], index, position_of(movers, body, times[instant]))


def positions_at(movers: DynamicArrays, times: Floats, bodies: Ints | None = None) -> Floats:
    """Where the (0, 0, 0) of each body's shape is, (time, body, 3): of all, or of some."""
    bodies = np.arange(len(movers.laps)) if bodies is None else np.array(bodies, np.int64)
    places = np.empty((len(times), len(bodies), 3))
    _fill_positions(movers, np.array(times, np.float64), bodies, places)
    return places


def pieces_placed(movers: DynamicArrays, bodies: Ints, places: Floats) -> Pieces:
    """The shapes of some bodies, each with its (0, 0, 0) at a place, (n, 3). Owners are bodies."""
    shapes, each = movers.shapes, np.diff(movers.pieces[bodies])[:, 0]
    pieces, shifts = _runs(movers.pieces[bodies, 0], each), np.repeat(places, each, axis=0)
    counts, sizes = np.diff(shapes.first)[pieces], shapes.sizes[pieces]
    corners = shapes.corners[_runs(shapes.first[pieces], counts)] + np.repeat(shifts, counts, 0)
    sizes[:, [BOTTOM, TOP]] += shifts[:, 2:]
    return Pieces(corners, counts, sizes, np.repeat(bodies, each))


def _runs(starts: Ints, counts: Ints) -> Ints:
    """So many whole numbers from each start, one run after another."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
