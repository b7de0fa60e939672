"""The true scene of a mission, and how far a densely sampled flight goes past each limit in it.

Nothing here comes from skeinway.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely

STEP = 0.02
"""Seconds between samples. Each knot is sampled too, from both sides."""
TOLERANCE = 2e-4


@dataclass
class Solid:
    """An outline grown by `radius` between two heights, and then by `rounded` all round."""

    outline: shapely.Geometry
    bottom: float
    top: float
    radius: float = 0.0
    rounded: float = 0.0
    clearance: float | None = None
    track: Callable | None = None
    """From times to where its (0, 0, 0) is, if it moves."""
    is_drone: bool = False

    def distances(self, points):
        """From points, (n, 3), to the solid as it stands with no track."""
        places = points[:, :2]
        if isinstance(self.outline, shapely.Point):
            flat = np.hypot(*(places - self.outline.coords[0]).T)
        else:
            flat = np.full(len(points), np.inf)
            for ring in shapely.get_rings(self.outline):
                corners = shapely.get_coordinates(ring)
                for a, edge in zip(corners, np.diff(corners, axis=0), strict=False):
                    share = ((places - a) @ edge / (edge @ edge)).clip(0, 1)
                    flat = np.minimum(flat, np.hypot(*(places - a - share[:, None] * edge).T))
            flat[shapely.contains_xy(self.outline, *places.T)] = 0
        rise = points[:, 2] - points[:, 2].clip(self.bottom, self.top)
        return (np.hypot((flat - self.radius).clip(0), rise) - self.rounded).clip(0)


def flat_ground(places):
    return np.zeros(np.shape(places)[:-1])


@dataclass
class Scene:
    """In the world's metres."""

    limits: dict
    plane: Callable | None = None
    """PROJ's projection from degrees to the world, if that is on Earth."""
    ground: Callable = flat_ground
    solids: list = field(default_factory=list)
    bounds: np.ndarray | None = None
    doubt: float = 0.0
    """Metres by which the map's cells may misplace the ground."""
    growth: float = 0.0
    """Metres by which the map's cells may grow its obstacles."""

    def keep(self, solid):
        usual = max(self.limits["clearance"], self.limits["separation"] * solid.is_drone)
        return usual if solid.clearance is None else solid.clearance

    def intrusion(self, points, times):
        """How far points, (time, n, 3), come within the clearance of any solid."""
        worst = -np.inf
        for solid in self.solids:
            seen = points if solid.track is None else points - solid.track(times)[:, None]
            seen, keep = seen.reshape(-1, 3), max(self.keep(solid), 10 * TOLERANCE)
            lower, upper = np.reshape(solid.outline.bounds, (2, 2))
            reach = keep + solid.radius + solid.rounded + 3
            near = ((lower - reach < seen[:, :2]) & (seen[:, :2] < upper + reach)).all(axis=1)
            if near.any():
                worst = max(worst, keep - solid.distances(seen[near]).min())
        return worst


class Samples:
    """A flight's states, (time, drone, 3). Each path is one of SciPy's piecewise polynomials."""

    def __init__(self, paths, is_timed=True):
        knots = np.unique(np.concatenate([path.x for path in paths]))
        times = [np.arange(0, knots[-1], STEP), knots[:-1] + 1e-8, knots[1:] - 1e-8]
        self.paths, self.is_timed, self.times = paths, is_timed, np.sort(np.concatenate(times))
        self.is_curved = len(paths[0].c) > 2
        self.positions, self.velocities, self.accelerations = (
            self.at(self.times, order) for order in range(3)
        )

    def at(self, times, order=0):
        """A drone holds its place before its path and after it."""
        states = [path(np.clip(times, path.x[0], path.x[-1]), order) for path in self.paths]
        if order:
            for state, path in zip(states, self.paths, strict=True):
                state[(times < path.x[0]) | (times > path.x[-1])] = 0
        return np.stack(states, axis=1)


def _norms(vectors):
    return np.sqrt(np.einsum("...k,...k", vectors, vectors))


def excesses(flight, scene):
    """For each limit, the most that any sample is past it. It is negative for one that is kept."""
    limits, points, velocities = scene.limits, flight.positions, flight.velocities
    altitudes = points[..., 2] - scene.ground(points[..., :2])
    speeds = _norms(velocities[..., :2])
    found = {
        "clearance": scene.intrusion(points, flight.times),
        "ceiling": altitudes.max() - limits["ceiling"],
        "ground": -altitudes.min(),
        "min_altitude": limits["min_altitude"] - altitudes[speeds > 1e-3].min(initial=np.inf),
    }
    if scene.bounds is not None:
        found["bounds"] = np.maximum(scene.bounds[0] - points, points - scene.bounds[1]).max()
    if flight.is_timed:
        found |= _motion(flight, limits)
        found["separation"] = _crowding(points, altitudes - scene.doubt, limits)
    if flight.is_timed and "endurance" in limits:
        landed = np.where(altitudes <= 1e-3 + scene.doubt, flight.times[:, None], 0)
        aloft = flight.times[:, None] - np.maximum.accumulate(landed)
        found["endurance"] = aloft.max() - limits["endurance"]
    return found


def _motion(flight, limits):
    velocities, accelerations = flight.velocities, flight.accelerations
    rises = velocities[..., 2]
    peaks = {
        "speed": _norms(velocities[..., :2]),
        "climb": -rises if "ascent" in limits else np.abs(rises),
        "ascent": rises,
    }
    found = {}
    if flight.is_curved:
        peaks["acceleration"] = _norms(accelerations)
        peaks["acceleration_xy"] = _norms(accelerations[..., :2])
        peaks["acceleration_z"] = np.abs(accelerations[..., 2])
        at_knots = np.diff(flight.times) < 1e-7
        jumps = np.vstack([np.diff(velocities, axis=0)[at_knots], velocities[[0, -1]]])
        found["velocity_jump"] = _norms(jumps).max() - 0.1 * (_norms(jumps).max() < 0.1) - 1e-3
        found["position_jump"] = _norms(np.diff(flight.positions, axis=0)[at_knots]).max(initial=0)
    return found | {name: peaks[name].max() - limits[name] for name in peaks if name in limits}


def _crowding(points, altitudes, limits):
    a, b = np.triu_indices(points.shape[1], 1)
    offsets = (points[:, a] - points[:, b]) / (1, 1, limits.get("downwash", 1))
    lack = limits["separation"] - _norms(offsets)
    on_pads = np.minimum(lack, limits["pad_separation"] - _norms(offsets[..., :2]))
    is_low = np.minimum(altitudes[:, a], altitudes[:, b]) < limits["min_altitude"] - 1e-6
    return np.where(is_low, on_pads, lack).max(initial=-np.inf)


def broken(found, scene):
    """The limits that are broken by more than the ground is in doubt."""
    over_ground = "ceiling", "ground", "min_altitude", "clearance"
    return {
        name: excess
        for name, excess in found.items()
        if excess > TOLERANCE + scene.doubt * (name in over_ground)
    }
