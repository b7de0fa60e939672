"""Slow, plain geometry that shares nothing with the compiled queries."""

import numpy as np
import shapely
import shapely.affinity
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import ConvexHull
from trimesh.triangles import closest_point

from skeinway import Box, Boxes, Cylinder, Mesh, Prism, Terrain


def distances(obstacle, points):
    """The distance from each point, (n, 3), to one obstacle."""
    points = np.asarray(points, float).reshape(-1, 3)
    match obstacle:
        case Box():
            return np.linalg.norm(points - np.clip(points, obstacle.lower, obstacle.upper), axis=1)
        case Boxes():
            return np.min([distances(prism, points) for prism in _prisms(obstacle)], axis=0)
        case Mesh():
            floors = (
                [np.nan] * len(obstacle.triangles) if obstacle.floors is None else obstacle.floors
            )
            pairs = zip(obstacle.triangles, floors, strict=True)
            return np.min([_to_triangle(*pair, points) for pair in pairs], axis=0)
        case Cylinder():
            flat = np.maximum(np.hypot(*(points - obstacle.base).T[:2]) - obstacle.radius, 0)
            bottom, top = obstacle.base[2], obstacle.base[2] + obstacle.height
        case Prism():
            flat = shapely.distance(obstacle.footprint, shapely.points(points[:, :2]))
            bottom, top = obstacle.bottom, obstacle.top
    return np.hypot(flat, points[:, 2] - np.clip(points[:, 2], bottom, top))


def _prisms(boxes):
    placement = np.eye(2, 3) if boxes.placement is None else boxes.placement
    matrix = [*placement[:, :2].ravel(), *placement[:, 2]]
    for lower, upper in zip(boxes.lower, boxes.upper, strict=True):
        outline = shapely.affinity.affine_transform(shapely.box(*lower[:2], *upper[:2]), matrix)
        yield Prism(outline, lower[2], upper[2])


def _to_triangle(corners, floor, points):
    """With a floor, the solid is the hull of the triangle and its shadow."""
    if np.isnan(floor):
        faces, inside = [corners], False
    else:
        shadow = corners * (1, 1, 0) + (0, 0, min(floor, corners[:, 2].min()))
        hull = ConvexHull(np.vstack([corners, shadow]))
        faces = hull.points[hull.simplices]
        inside = (points @ hull.equations[:, :3].T + hull.equations[:, 3] <= 0).all(axis=1)
    nearest = [closest_point(np.tile(face, (len(points), 1, 1)), points) for face in faces]
    return np.where(inside, 0.0, np.linalg.norm(np.array(nearest) - points, axis=2).min(axis=0))


def ground(terrain, points):
    """The height of a terrain under each point, (n, 3)."""
    turn, shift = terrain.placement[:, :2], terrain.placement[:, 2]
    columns, rows = np.linalg.solve(turn, (np.asarray(points)[:, :2] - shift).T)
    return map_coordinates(terrain.heights, [rows, columns], order=1, mode="nearest")


def random_terrain(seed, size=200.0, cells=20, rise=30.0):
    """Rough hills on a turned grid, from about -size / 2 to size / 2."""
    random = np.random.default_rng(seed)
    heights = gaussian_filter(random.normal(size=(cells, cells + 3)), 1.5)
    angle, cell = random.uniform(0, 6), size / cells
    turn = cell * np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
    placement = np.column_stack([turn, -turn @ (cells / 2, cells / 2)])
    return Terrain(heights * rise / np.ptp(heights), placement)


def random_mesh(seed, count=4, size=20.0):
    """Triangles, half of them solid down to a floor."""
    random = np.random.default_rng(seed)
    triangles = random.uniform(0, size, (count, 1, 3)) + random.uniform(-4, 4, (count, 3, 3))
    floors = triangles[..., 2].min(axis=1) - random.uniform(0.1, 5, count)
    return Mesh(triangles, floors=np.where(np.arange(count) % 2, floors, np.nan))


def clearance(obstacles, points):
    """The least distance from any of the points to any obstacle."""
    return min((distances(obstacle, points).min() for obstacle in obstacles), default=np.inf)


def along(points, samples=200):
    """Evenly spaced points on each segment of a polyline."""
    points = np.asarray(points, float)
    return np.linspace(points[:-1], points[1:], samples).reshape(-1, 3)


def separation(positions):
    """The least distance between two drones in (time, drone, 3)."""
    first, second = np.triu_indices(positions.shape[1], 1)
    return min(np.linalg.norm(frame[first] - frame[second], axis=1).min() for frame in positions)


def random_obstacles(seed, count=6, size=20.0):
    """Boxes, cylinders, and star-shaped prisms with a hole."""
    random = np.random.default_rng(seed)
    obstacles = []
    for kind in random.integers(3, size=count):
        centre, extent = random.uniform(0, size, 3), random.uniform(0.01, size / 4, 3)
        if kind == 0:
            obstacles.append(Box(centre - extent, centre + extent))
        elif kind == 1:
            obstacles.append(Cylinder(centre, extent[0], extent[2]))
        else:
            angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) + random.uniform(0, 6)
            rays = np.column_stack([np.cos(angles), np.sin(angles)])
            outline = centre[:2] + rays * random.uniform(2, 6, (9, 1))
            footprint = shapely.Polygon(outline, [centre[:2] + rays[::3]])
            obstacles.append(Prism(footprint, centre[2] - extent[2], centre[2] + extent[2]))
    return obstacles
