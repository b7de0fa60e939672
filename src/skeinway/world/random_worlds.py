"""Seeded random worlds, to train policies in and to test planners on.

Sizes are in metres, and suit a lattice step of 1 m, except in cities, which choose their step.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from shapely import Polygon

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, suggestion
from skeinway.world.lattice import Lattice
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism
from skeinway.world.world import World

Size: TypeAlias = tuple[float, float, float]
_Obstacles: TypeAlias = Iterator[Obstacle]


class RandomScene(NamedTuple):
    """A world, with the clearance and the lattice step that it was made for."""

    world: World
    clearance: float
    step: float

    def lattice(self) -> Lattice:
        return Lattice(self.world.airspace(self.clearance).space, self.step)


class _Frame(NamedTuple):
    """Horizontal axes u and v, turned by an angle about a point."""

    x: float
    y: float
    angle: float

    def point(self, u: float, v: float) -> tuple[float, float]:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + cos * u - sin * v, self.y + sin * u + cos * v

    def block(
        self, u: tuple[float, float], v: tuple[float, float], z: tuple[float, float]
    ) -> Prism:
        """A box that spans the given intervals of this frame."""
        corners = [(u[0], v[0]), (u[1], v[0]), (u[1], v[1]), (u[0], v[1])]
        return Prism(Polygon([self.point(*corner) for corner in corners]), *z)


def _random_angle(rng: Generator) -> float:
    """Any direction, but often an axis, since built worlds favour them."""
    return rng.uniform(0, math.tau) if rng.random() < 0.6 else int(rng.integers(4)) * math.pi / 2


def _random_frame(rng: Generator, size: Size) -> _Frame:
    return _Frame(rng.uniform(0, size[0]), rng.uniform(0, size[1]), _random_angle(rng))


def _random_top(rng: Generator, size: Size, through_ceiling: float) -> float:
    """An obstacle's height: above the ceiling with the given probability."""
    return (size[2] + 1) * (1.0 if rng.random() < through_ceiling else rng.uniform(0.2, 1))


def _count(rng: Generator, size: Size, fewest: float, most: float) -> int:
    """A number of obstacles, from a range for each 1,000 square metres."""
    return math.ceil(rng.uniform(fewest, most) * size[0] * size[1] / 1000)


def _clutter(rng: Generator, size: Size, density: float = 1.0) -> _Obstacles:
    """Boxes and cylinders, 2 to 10 m across, that stand on the ground."""
    for _ in range(_count(rng, size, 6 * density, 14 * density)):
        x, y, _ = _random_frame(rng, size)
        top = _random_top(rng, size, through_ceiling=0.3)
        a, b = rng.uniform(1, 5, 2)
        if rng.random() < 0.5:
            yield Box((x - a, y - b, 0), (x + a, y + b, top))
        else:
            yield Cylinder((x, y, 0), a, top)


def _walls(rng: Generator, size: Size) -> _Obstacles:
    """Walls 12 to 40 m long, some thinner than a cell, in light clutter."""
    yield from _clutter(rng, size, density=0.5)
    for _ in range(_count(rng, size, 1, 2.5)):
        half, thickness = rng.uniform(6, 20), rng.uniform(0.05, 2)
        top = _random_top(rng, size, through_ceiling=0.7)
        yield _random_frame(rng, size).block((-half, half), (0, thickness), (0, top))


def _traps(rng: Generator, size: Size) -> _Obstacles:
    """U-shaped pens, up to 32 m wide and deep. Some have a roof."""
    yield from _clutter(rng, size, density=0.15)
    for _ in range(_count(rng, size, 0.4, 1.5)):
        frame, thickness = _random_frame(rng, size), rng.uniform(0.05, 2)
        u, v = np.minimum(rng.uniform(3, 16, 2), min(size[:2]) / 4)
        top = _random_top(rng, size, through_ceiling=0.7)
        yield frame.block((u, u + thickness), (-v, v), (0, top))
        yield frame.block((-u, u + thickness), (v, v + thickness), (0, top))
        yield frame.block((-u, u + thickness), (-v - thickness, -v), (0, top))
        if rng.random() < 0.3:
            yield frame.block((-u, u), (-v, v), (top, top + thickness))


def _overhangs(rng: Generator, size: Size) -> _Obstacles:
    """Slabs, beams and blocks in the air, over light clutter."""
    yield from _clutter(rng, size, density=0.4)
    for _ in range(_count(rng, size, 2, 7)):
        u, v = rng.uniform(1, 14), rng.uniform(0.5, 9)
        bottom, depth = rng.uniform(0.1, 0.9) * size[2], 0.05 + rng.exponential(size[2] / 6)
        yield _random_frame(rng, size).block((-u, u), (-v, v), (bottom, bottom + depth))


def _forest(rng: Generator, size: Size) -> _Obstacles:
    """Many thin trunks. In some forests they have crowns."""
    crowned = rng.random() < 0.4
    for _ in range(_count(rng, size, 10, 45)):
        x, y, _ = _random_frame(rng, size)
        radius, top = rng.uniform(0.2, 1.8), _random_top(rng, size, through_ceiling=0.6)
        yield Cylinder((x, y, 0), radius, top)
        if crowned:
            yield Cylinder((x, y, 0.7 * top), 2 * radius, 0.3 * top)


def _partitions(rng: Generator, size: Size) -> _Obstacles:
    """Walls across the whole world, with doors and windows."""
    yield from _clutter(rng, size, density=0.15)
    reach, top = math.hypot(*size[:2]), size[2] + 1
    for _ in range(int(rng.integers(1, 4))):
        frame, thickness = _random_frame(rng, size), (0, rng.uniform(0.05, 2))
        at = -reach
        while at < reach:
            opening = at + rng.uniform(6, 30)
            yield frame.block((at, opening), thickness, (0, top))
            at = opening + rng.uniform(3, 8)
            sill = rng.uniform(0, 0.6) * top
            if rng.random() < 0.4 and sill > 1:
                yield frame.block((opening, at), thickness, (0, sill))
                yield frame.block((opening, at), thickness, (sill + rng.uniform(4, 8), top + 8))


def _hills(rng: Generator, size: Size) -> _Obstacles:
    """Terraced cones."""
    terraces = 6
    for _ in range(_count(rng, size, 0.7, 2)):
        x, y, _ = _random_frame(rng, size)
        radius, top = rng.uniform(8, 28), rng.uniform(0.4, 1.6) * (size[2] + 1)
        for level in range(terraces):
            yield Cylinder((x, y, 0), radius * (1 - level / terraces), top * (level + 1) / terraces)


def _open(rng: Generator, size: Size) -> _Obstacles:
    """Nothing, or next to nothing."""
    yield from _clutter(rng, size, density=0.1 * int(rng.integers(2)))


def _strips(
    rng: Generator, reach: float, widths: tuple[float, float], gaps: tuple[float, float]
) -> Iterator[tuple[float, float]]:
    """Intervals, with gaps between them, from -reach to reach."""
    at = -reach - rng.uniform(0, widths[1])
    while at < reach:
        end = at + rng.uniform(*widths)
        yield at, end
        at = end + rng.uniform(*gaps)


def _city_block(
    rng: Generator, frame: _Frame, u: tuple[float, float], v: tuple[float, float], height: float
) -> _Obstacles:
    """One building, or two rows back to back with yards between them, about `height` tall."""

    def storeys() -> tuple[float, float]:
        return 0, height * rng.lognormal(0, 0.55)

    if rng.random() < 0.15:
        yield frame.block(u, v, storeys())
        return
    for front, back in (v, v[::-1]):
        cuts: Floats = np.sort(rng.uniform(*u, int((u[1] - u[0]) / 28)))
        for left, right in zip([u[0], *cuts], [*cuts, u[1]], strict=True):
            at_end = left == u[0] or right == u[1]
            depth = 0.5 if at_end and rng.random() < 0.7 else rng.uniform(0.25, 0.5)
            if right - left > 0.5 and rng.random() < 0.95:
                yield frame.block((left, right), (front, front + depth * (back - front)), storeys())


def _city(rng: Generator, size: Size) -> _Obstacles:
    """A turned grid of street canyons, with courtyards, squares and streets that are built over."""
    frame = _Frame(size[0] / 2, size[1] / 2, rng.uniform(0, math.tau) * (rng.random() < 0.85))
    reach, longest = math.hypot(*size[:2]) / 2, rng.uniform(70, 260)
    height, built_over = size[2] * rng.uniform(0.4, 2.2), rng.uniform(0, 0.35)
    avenues = list(_strips(rng, reach, (0.6 * longest, longest), (16, 38)))
    for v in _strips(rng, reach, (45, 95), (13, 26)):
        for u in avenues:
            x, y = frame.point(sum(u) / 2, sum(v) / 2)
            outside = max(abs(x - frame.x) - frame.x, abs(y - frame.y) - frame.y)
            if outside > (u[1] - u[0]) / 2 + 40 or rng.random() < 0.07:
                continue
            yield from _city_block(rng, frame, u, v, height * rng.lognormal(0, 0.3))
            if rng.random() < built_over:
                at = rng.uniform(*u)
                yield frame.block((at - 8, at + 8), (v[1] - 10, v[1] + 30), (0, 2 * height))


KINDS: dict[str, Callable[[Generator, Size], _Obstacles]] = {
    "clutter": _clutter,
    "walls": _walls,
    "traps": _traps,
    "overhangs": _overhangs,
    "forest": _forest,
    "partitions": _partitions,
    "hills": _hills,
    "open": _open,
    "city": _city,
}


def _random_size(rng: Generator, kind: str, step: float) -> Size:
    """Some worlds are three times as long as wide, some 1 to 5 cells high, and some up to 64."""
    side = rng.uniform(80, 160) if kind == "city" else rng.uniform(16, 80)
    stretch = math.sqrt(3) if rng.random() < 0.2 else 1.0
    height = rng.uniform(16, 60) / step if kind == "city" else rng.uniform(5, 26)
    unusual = rng.random()
    if unusual < 0.18:
        height = rng.uniform(0.5, 5)
    elif unusual > 0.88 and kind != "city":
        height = rng.uniform(26, 64)
    return step * side * stretch, step * side / stretch, step * height


def random_scene(kind: str, rng: Generator, size: Size | None = None) -> RandomScene:
    """A world of one of the `KINDS`, from the origin to `size`, which by default is random too."""
    if kind not in KINDS:
        raise InputError(f"There is no kind of world '{kind}'. {suggestion(kind, KINDS)}")
    step, clearance = 1.0, rng.uniform(0, 1.2)
    if kind == "city":
        step, clearance = rng.uniform(1.8, 5.5), rng.uniform(1.5, 5)
    size = size or _random_size(rng, kind, step)
    return RandomScene(World(KINDS[kind](rng, size), [(0, 0, 0), size]), clearance, step)
