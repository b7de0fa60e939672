"""A simulated scanner: the readings that its rays give among true obstacles.

The rays of a fan share an azimuth, so a piece's outline is cut once for the whole fan. A piece is
tried only on the fans and rows that pass through a cylinder round it.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Position, Singles
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.spatial.bvh import END, START, item_at
from skeinway.core.vectors import Vec, along, as_vec, cross, distance, dot, row, sub
from skeinway.navigation.lidar.ray_index import (
    Fans,
    Rows,
    columns_towards,
    fans_along,
    fans_of,
    rows_towards,
    unsigned,
)
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.world.dynamic.arrays import DynamicArrays, position_of
from skeinway.world.dynamic.groups import Traffic
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import (
    BOTTOM,
    FACE,
    FORM,
    INFLATION,
    NORMAL,
    RADIUS,
    TOP,
    UPRIGHT,
    Solids,
)
from skeinway.world.geometry.distance import next_near
from skeinway.world.ground.terrain import FLAT, Ground, Terrain, altitude

_SKYLINE_SAMPLES = 48
_TINY = 1e-9
_SKIN = 1e-5
"""Metres by which outlines are inflated, so that rounding lets no ray through a flat one."""


@kernel
def _circle_round(solids: Solids, piece: int) -> Vec:
    """x, y and the radius of a circle round a piece's outline. For a cylinder it is the outline."""
    first, after = solids.first[piece], solids.first[piece + 1]
    x = y = squared = 0.0
    for corner in range(first, after):
        x, y = x + solids.corners[corner, 0], y + solids.corners[corner, 1]
    x, y = x / (after - first), y / (after - first)
    for corner in range(first, after):
        dx, dy = solids.corners[corner, 0] - x, solids.corners[corner, 1] - y
        squared = max(squared, dx * dx + dy * dy)
    radius = math.sqrt(squared) + solids.sizes[piece, RADIUS] + solids.sizes[piece, INFLATION]
    return x, y, radius + _SKIN


@kernel
def _clipped(enter: float, leave: float, outside: float, rate: float) -> tuple[float, float]:
    """The part of an interval of t in which outside + rate t <= 0."""
    if rate > 0.0:
        return enter, min(leave, -outside / rate)
    if rate < 0.0:
        return max(enter, -outside / rate), leave
    return (enter, leave) if outside <= 0.0 else (math.inf, -math.inf)


@kernel
def _within_outline(
    solids: Solids, piece: int, origin: Vec, heading: Vec, enter: float, leave: float
) -> tuple[float, float]:
    """The part of an interval of level distances that lies within a piece's polygon."""
    start = row(solids.corners, solids.first[piece + 1] - 1)
    for corner in range(unsigned(solids.first[piece]), unsigned(solids.first[piece + 1])):
        end = row(solids.corners, corner)
        outward = end[1] - start[1], start[0] - end[0], 0.0
        skin = _SKIN * (abs(outward[0]) + abs(outward[1]))
        outside = dot(outward, sub(origin, start)) - skin
        enter, leave = _clipped(enter, leave, outside, dot(outward, heading))
        start = end
    return enter, leave


@kernel
def _shorten(found: Singles, column: int, ray: int, reading: np.float32) -> None:
    """With no `abs`, the compiler would store under a mask, which is slow on some processors."""
    found[column, ray] = abs(min(found[column, ray], reading))


@kernel
def _meet_column(
    fans: Fans,
    column: int,
    rows: Rows,
    span: tuple[float, float],
    below: float,
    above: float,
    found: Singles,
) -> None:
    """Shorten a fan's rays to an upright column, from `below` to `above` their origin."""
    near, far = np.float32(span[0]), np.float32(span[1])
    low, high = np.float32(below), np.float32(min(above, 1e9))
    for ray in range(*rows):
        secant, cosecant = fans.secants[column, ray], fans.cosecants[column, ray]
        enter = max(near * secant, min(low * cosecant, high * cosecant))
        leave = min(far * secant, max(low * cosecant, high * cosecant))
        _shorten(found, column, ray, enter if enter <= leave else np.float32(np.inf))


@kernel
def _meet_ball(
    fans: Fans, column: int, rows: Rows, ahead: float, above: float, radius: float, found: Singles
) -> None:
    """Shorten a fan's rays to the disc that a ball makes in the fan's plane."""
    for ray in range(*rows):
        middle = ahead / fans.secants[column, ray] + above / fans.cosecants[column, ray]
        squared = radius * radius - (ahead * ahead + above * above - middle * middle)
        half = math.sqrt(abs(squared))
        is_met = (squared >= 0.0) & (middle + half >= 0.0)
        _shorten(found, column, ray, np.float32(max(middle - half, 0.0) if is_met else math.inf))


@kernel
def _is_on_face(solids: Solids, piece: int, normal: Vec, point: Vec) -> bool:
    start = row(solids.corners, solids.first[piece + 1] - 1)
    for corner in range(solids.first[piece], solids.first[piece + 1]):
        end = row(solids.corners, corner)
        if dot(cross(sub(end, start), sub(point, start)), normal) < -_TINY:
            return False
        start = end
    return True


@rare_kernel
def _meet_tilted(
    solids: Solids,
    piece: int,
    origin: Vec,
    fans: Fans,
    column: int,
    rows: Rows,
    span: tuple[float, float],
    found: Singles,
) -> None:
    """Shorten a fan's rays to a tilted face, or to the column beneath or above it."""
    sizes, form = solids.sizes, solids.sizes[piece, FORM]
    normal = sizes[piece, NORMAL], sizes[piece, NORMAL + 1], sizes[piece, NORMAL + 2]
    height = dot(normal, sub(origin, row(solids.corners, solids.first[piece])))
    for ray in range(*rows):
        level, up = 1.0 / fans.secants[column, ray], 1.0 / fans.cosecants[column, ray]
        direction = level * fans.headings[column, 0], level * fans.headings[column, 1], up
        rate = dot(normal, direction)
        if form == FACE:
            enter = -height / rate
            is_met = 0.0 <= enter < found[column, ray] and _is_on_face(
                solids, piece, normal, along(origin, direction, enter)
            )
        else:
            enter, leave = _clipped(span[0] / level, span[1] / level, form * height, form * rate)
            enter, leave = _clipped(enter, leave, sizes[piece, BOTTOM] - origin[2], -up)
            enter, leave = _clipped(enter, leave, origin[2] - sizes[piece, TOP], up)
            is_met = enter <= min(leave, found[column, ray])
        if is_met:
            found[column, ray] = enter


@kernel
def _meet_piece(solids: Solids, piece: int, origin: Vec, fans: Fans, found: Singles) -> None:
    """Of true solids, only a ball has an inflation."""
    x, y, radius = _circle_round(solids, piece)
    x, y, form = x - origin[0], y - origin[1], solids.sizes[piece, FORM]
    below, above = solids.sizes[piece, BOTTOM] - origin[2], solids.sizes[piece, TOP] - origin[2]
    away, inflation = math.sqrt(x * x + y * y), solids.sizes[piece, INFLATION]
    rows = rows_towards(
        fans, max(away - radius, _TINY), away + radius, below - inflation, above + inflation
    )
    first, count = columns_towards(fans, x, y, radius)
    for number in range(first, first + count):
        column = unsigned(number - len(found) * (number >= len(found)))
        heading = fans.headings[column, 0], fans.headings[column, 1], 0.0
        ahead, aside = x * heading[0] + y * heading[1], x * heading[1] - y * heading[0]
        if abs(aside) > radius or ahead < -radius:
            continue
        half = math.sqrt(radius * radius - aside * aside)
        span = max(ahead - half, 0.0), ahead + half
        if form != FACE:
            span = _within_outline(solids, piece, origin, heading, span[0], span[1])
        if span[0] > span[1]:
            continue
        if inflation > 0.0:
            _meet_ball(fans, column, rows, ahead, below, half, found)
        elif form == UPRIGHT:
            _meet_column(fans, column, rows, span, below, above, found)
        else:
            _meet_tilted(solids, piece, origin, fans, column, rows, span, found)


@kernel
def _meet_solids(solids: Solids, origin: Vec, reach: float, fans: Fans, found: Singles) -> None:
    leaf = next_near(solids, START, origin, reach)
    while leaf != END:
        _meet_piece(solids, item_at(solids.tree, leaf), origin, fans, found)
        leaf = next_near(solids, leaf, origin, reach)


@kernel
def _meet_movers(
    movers: DynamicArrays, time: float, origin: Vec, reach: float, fans: Fans, found: Singles
) -> None:
    for body in range(len(movers.laps)):
        local = sub(origin, position_of(movers, body, time))
        for piece in range(movers.pieces[body, 0], movers.pieces[body, 1]):
            if distance(local, nearest_point(movers.shapes, piece, local)) <= reach:
                _meet_piece(movers.shapes, piece, local, fans, found)


@kernel
def _hide_behind_ground(
    ground: Ground, origin: Vec, reach: float, fans: Fans, slopes: Floats, found: Singles
) -> None:
    """A ray that runs into the ground meets nothing: the ground is known, and kept from by height.

    `slopes` receives a fan's skyline: the steepest slope to the ground within each distance.
    """
    spacing = reach / (len(slopes) - 1)
    for column in range(len(found)):
        heading = fans.headings[column, 0], fans.headings[column, 1], 0.0
        slopes[0] = -math.inf
        for index in range(1, len(slopes)):
            over = altitude(ground, along(origin, heading, index * spacing))
            slopes[index] = max(slopes[index - 1], -over / (index * spacing))
        for ray in range(found.shape[1]):
            secant = fans.secants[column, ray]
            index = int(min(found[column, ray] / secant, reach) / spacing)
            if secant / fans.cosecants[column, ray] < slopes[index]:
                found[column, ray] = math.inf


@kernel
def _spoil(readings: Singles, draws: NDArray[np.uint16], noise: float, dropout: float) -> None:
    """One even draw for each ray: the lowest drop it, and the rest give its error."""
    dropped = np.float32(dropout * 2**16)
    least, slope = np.float32(1 - noise), np.float32(2 * noise / (2**16 - dropped))
    for ray in range(len(readings)):
        draw = np.float32(draws[ray]) - dropped
        readings[ray] = readings[ray] * (least + slope * draw) if draw >= 0 else np.float32(np.nan)


class Simulator:
    """Gives a scanner's readings. Errors are drawn evenly, and apart for each ray and scan."""

    def __init__(
        self,
        scanner: Scanner,
        solids: Solids,
        rng: Generator,
        traffic: Sequence[Traffic] = (),
        terrain: Terrain = FLAT,
    ) -> None:
        self._scanner, self._solids, self._rng, self._traffic = scanner, solids, rng, traffic
        self._terrain, self._level = terrain, fans_of(scanner)

    def scan(
        self, position: Position, time: float = 0.0, attitude: Floats | None = None
    ) -> Singles:
        """The readings, (ray,). A scanner that is turned, by (3, 3), has no fans and is slower."""
        scanner, origin, (fans, ranks) = self._scanner, as_vec(position), self._level
        if attitude is not None:
            fans, ranks = fans_along((scanner.directions @ attitude.T)[:, None])
        found = np.full(fans.secants.shape, np.inf, np.float32)
        _meet_solids(self._solids, origin, scanner.range, fans, found)
        for group in self._traffic:
            _meet_movers(group.movers, float(time), origin, scanner.range, fans, found)
        if not self._terrain.is_flat:
            ground, slopes = self._terrain.ground, np.empty(_SKYLINE_SAMPLES)
            _hide_behind_ground(ground, origin, scanner.range, fans, slopes, found)
        readings = (found if ranks is None else found[ranks]).reshape(-1)
        if scanner.noise or scanner.dropout:
            draws = np.asarray(self._rng.bit_generator.random_raw(len(readings) // 4 + 1))
            _spoil(readings, draws.view(np.uint16), scanner.noise, scanner.dropout)
        return readings
