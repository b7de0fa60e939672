"""What is drawn as triangles: the terrain round a flight, and meshes."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.world.ground.terrain import Terrain
from skeinway.world.obstacles import Mesh
from skeinway.world.world import World

MOST_TRIANGLES = 150_000
"""Of meshes. Those farthest from the flight are left out."""
_TERRAIN_SIDE = 96
_LEAST_SURROUND = 60.0
_LIGHT = np.array([-0.5, 0.35, 0.79])


class Surfaces(NamedTuple):
    ground: Floats
    """(triangle, 3, 3), anticlockwise from above. There are none for flat ground."""
    meshes: Floats
    left_out: int


def surfaces_of(world: World, points: Floats) -> Surfaces:
    """The triangles to draw round a flight that visits some points, (n, 3)."""
    meshes = [each.triangles for each in world.obstacles if isinstance(each, Mesh)]
    triangles = np.concatenate([np.empty((0, 3, 3)), *meshes])
    kept = nearest_to(triangles[:, 0, :2], points, MOST_TRIANGLES)
    return Surfaces(_ground(world.terrain, points), triangles[kept], len(triangles) - len(kept))


def nearest_to(places: Floats, points: Floats, most: int) -> Ints:
    """The indices of so many places, (n, 2), that are nearest to a flight's points, in order."""
    if len(places) <= most:
        return np.arange(len(places))
    gaps = np.full(len(places), np.inf)
    for x, y, _ in points[np.linspace(0, len(points) - 1, 64).astype(int)]:
        gaps = np.minimum(gaps, (places[:, 0] - x) ** 2 + (places[:, 1] - y) ** 2)
    return np.sort(np.argpartition(gaps, most)[:most])


def shades(triangles: Floats) -> Floats:
    """How well each triangle is lit from the north-west, from 0 to 1, whichever way it turns."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lit: Floats = abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    return lit


def _ground(terrain: Terrain, points: Floats) -> Floats:
    if terrain.is_flat:
        return np.empty((0, 3, 3))
    lower, upper = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    half = 0.8 * (upper - lower).max() + _LEAST_SURROUND
    steps = np.linspace(-half, half, _TERRAIN_SIDE + 1)
    nodes = terrain.pads((lower + upper) / 2 + np.stack(np.meshgrid(steps, steps), axis=-1))
    return grid_triangles(nodes)


def grid_triangles(nodes: Floats) -> Floats:
    """Two triangles for each cell of a grid of points, (row, column, 3)."""
    a, b, c, d = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
