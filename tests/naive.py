"""Slow, plain geometry that shares nothing with the compiled queries."""

import numpy as np
import shapely

from skeinway import Box, Cylinder, Prism


def distances(obstacle, points):
    """The distance from each point, (n, 3), to one obstacle."""
    points = np.asarray(points, float).reshape(-1, 3)
    match obstacle:
        case Box():
            return np.linalg.norm(points - np.clip(points, obstacle.lower, obstacle.upper), axis=1)
        case Cylinder():
            flat = np.maximum(np.hypot(*(points - obstacle.base).T[:2]) - obstacle.radius, 0)
            bottom, top = obstacle.base[2], obstacle.base[2] + obstacle.height
        case Prism():
            flat = shapely.distance(obstacle.footprint, shapely.points(points[:, :2]))
            bottom, top = obstacle.bottom, obstacle.top
    return np.hypot(flat, points[:, 2] - np.clip(points[:, 2], bottom, top))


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
