"""Moving obstacles to draw: shapes as triangles, and other shows' drones as points."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.report.scene.obstacle_shapes import blocks_of, next_corners
from skeinway.report.scene.terrain_mesh import grid_triangles
from skeinway.world.dynamic.arrays import positions_at
from skeinway.world.dynamic.obstacles import Moving, Shape, Sphere
from skeinway.world.world import World

_MERIDIANS = 20


class Bodies(NamedTuple):
    shapes: list[Floats]
    """Each (triangle, 3, 3), round its own (0, 0, 0)."""
    places: Floats
    """(frame, body, 3): where each of the shapes is, and after them each point."""

    def triangles(self, frame: int) -> Floats:
        placed = (shape + at for shape, at in zip(self.shapes, self.places[frame], strict=False))
        return np.concatenate([np.empty((0, 3, 3)), *placed])

    def points(self, frame: int) -> Floats:
        return self.places[frame, len(self.shapes) :]


def count_bodies(world: World | None) -> int:
    return sum(len(group.movers.owner) for group in (world.traffic if world else ()))


def bodies_of(world: World | None, times: Floats, positions: Floats) -> Bodies:
    """The bodies at some times, round a flight that visits `positions`, (..., 3)."""
    shapes, carried, points = [], [np.empty((len(times), 0, 3))], []
    top = np.array([0.0, 0.0, positions[..., 2].max()])
    for group in world.traffic if world else ():
        places = positions_at(group.movers, times)
        for owner, obstacle in enumerate(group.obstacles):
            own = places[:, group.movers.owner == owner]
            if isinstance(obstacle, Moving) and getattr(obstacle.shape, "radius", None) != 0:
                shapes.append(_triangles(obstacle.shape, top))
                carried.append(own)
            else:
                points.append(own)
    return Bodies(shapes, np.concatenate([*carried, *points], axis=1))


def _triangles(shape: Shape, top: Floats) -> Floats:
    """One with no top is drawn to above the point `top`."""
    if isinstance(shape, Sphere):
        ball: Floats = _ball() * shape.radius + np.asarray(shape.centre)
        return ball
    blocks = blocks_of(World([shape]), top)
    block = np.repeat(np.arange(len(blocks.heights)), np.diff(blocks.first))
    (a, b), (c, d), (e, f) = (
        [np.column_stack([corners, z]) for z in blocks.heights[block].T]
        for corners in (
            blocks.corners,
            blocks.corners[next_corners(blocks.first)],
            blocks.corners[blocks.first[block]],
        )
    )
    walls = np.stack([a, c, d, a, d, b], axis=1)[blocks.walled]
    caps = np.stack([e, c, a, f, b, d], axis=1)[(a != e).any(axis=1) & (c != e).any(axis=1)]
    return np.concatenate([walls, caps]).reshape(-1, 3, 3)


def _ball() -> Floats:
    """Of radius 1."""
    turns, tilts = np.meshgrid(
        np.linspace(0, 2 * np.pi, _MERIDIANS + 1), np.linspace(0, np.pi, _MERIDIANS // 2 + 1)
    )
    nodes = np.dstack([np.sin(tilts) * np.cos(turns), np.sin(tilts) * np.sin(turns), np.cos(tilts)])
    return grid_triangles(nodes)
