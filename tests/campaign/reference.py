"""The true scene of a mission, and how far a densely sampled flight goes past each limit in it.

Nothing here comes from skeinway.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely

STEP = 0.02
"""Seconds between samples. Each of a drone's knots is sampled too, from both sides."""
TOLERANCE = 2e-4
_NEAR = 1.5
"""Metres beyond the separation within which a pair is measured."""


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
    is_fence: bool = False
    """Whether it is all that lies outside its circle."""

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
        flat = self.radius - flat if self.is_fence else flat - self.radius
        rise = points[:, 2] - points[:, 2].clip(self.bottom, self.top)
        return (np.hypot(flat.clip(0), rise) - self.rounded).clip(0)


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
    has_pads: bool = False
    """Whether the fleet starts on the ground."""

    def keep(self, solid):
        usual = max(self.limits["clearance"], self.limits["separation"] * solid.is_drone)
        return usual if solid.clearance is None else solid.clearance

    def intrusion(self, points, times):
        """How far points, (n, 3), each at its time, come within the clearance of any solid."""
        worst = -np.inf
        for solid in self.solids:
            seen = points if solid.track is None else points - solid.track(times)
            keep = max(self.keep(solid), 10 * TOLERANCE)
            lower, upper = np.reshape(solid.outline.bounds, (2, 2))
            reach = keep + solid.radius + solid.rounded + 3
            near = np.ones(len(seen), bool)
            for axis in () if solid.is_fence else (0, 1):
                near &= (lower[axis] - reach < seen[:, axis]) & (
                    seen[:, axis] < upper[axis] + reach
                )
            if near.any():
                worst = max(worst, keep - solid.distances(seen[near]).min())
        return worst


class Samples:
    """A flight's states, (sample, 3), drone after drone. Each path is a SciPy PPoly."""

    def __init__(self, paths, is_timed=True):
        self.paths, self.is_timed, self.is_curved = paths, is_timed, len(paths[0].c) > 2
        self.end = max(path.x[-1] for path in paths)
        ticks = np.append(np.arange(0, self.end, STEP), self.end - 1e-8)
        own = [np.sort(np.r_[ticks, path.x[:-1] + 1e-8, path.x[1:] - 1e-8]) for path in paths]
        self.times, self.ticks = np.concatenate(own), np.unique(np.concatenate(own[:6]))
        self.positions, self.velocities, self.accelerations = (
            np.vstack([_state(*each, order) for each in zip(paths, own, strict=True)])
            for order in range(3)
        )

    def at(self, times):
        """Positions, (time, drone, 3)."""
        return np.stack([_state(path, np.array(times), 0) for path in self.paths], axis=1)


def _state(path, times, order):
    """A drone holds its place before its path and after it."""
    state = path(np.clip(times, path.x[0], path.x[-1]), order)
    if order:
        state[(times < path.x[0]) | (times > path.x[-1])] = 0
    return state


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
        found["separation"] = _crowding(flight, scene)
    if flight.is_timed and "endurance" in limits:
        is_reset = (altitudes <= 1e-3 + scene.doubt) | (flight.times == 0)
        aloft = (
            flight.times - flight.times[np.maximum.accumulate(is_reset * np.arange(len(points)))]
        )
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
        at_knots = np.abs(np.diff(flight.times)) < 1e-7
        at_ends = (flight.times == 0) | (flight.times > flight.end - 2e-8)
        jumps = np.vstack([np.diff(velocities, axis=0)[at_knots], velocities[at_ends]])
        found["velocity_jump"] = _norms(jumps).max() - 0.1 * (_norms(jumps).max() < 0.1) - 1e-3
        found["position_jump"] = _norms(np.diff(flight.positions, axis=0)[at_knots]).max(initial=0)
    return found | {name: peaks[name].max() - limits[name] for name in peaks if name in limits}


def low_drift(flight, scene):
    """The farthest that a drone goes sideways in one stay below the minimum altitude."""
    points = flight.positions
    is_low = points[:, 2] - scene.ground(points[:, :2]) < scene.limits["min_altitude"]
    is_first = ~np.roll(is_low, 1) | (flight.times == 0)
    firsts = np.maximum.accumulate(is_first * np.arange(len(points)))
    return _norms((points - points[firsts])[is_low, :2]).max(initial=0)


def overdriven(flight, figures):
    """The figures of a vehicle that the curves exceed by over 1%, and by how much."""
    velocities, accelerations = flight.velocities, flight.accelerations
    peaks = {
        "speed": _norms(velocities[..., :2]).max(),
        "ascent": velocities[..., 2].max(),
        "descent": -velocities[..., 2].min(),
        "acceleration_xy": _norms(accelerations[..., :2]).max(),
        "acceleration_z": np.abs(accelerations[..., 2]).max(),
    }
    return {name: peaks[name] - most for name, most in figures.items() if peaks[name] > 1.01 * most}


def _crowding(flight, scene):
    """In windows of time, among the pairs whose boxes about the fleet's middle come near."""
    limits, worst = scene.limits, -np.inf
    points, (first, second) = flight.at(flight.ticks), np.triu_indices(len(flight.paths), 1)
    for window in np.array_split(points, len(points) // 100 + 1):
        squashed = (window - window.mean(axis=1, keepdims=True)) / (1, 1, limits.get("downwash", 1))
        lower, upper = squashed.min(axis=0), squashed.max(axis=0)
        gaps = np.maximum(lower[first] - upper[second], lower[second] - upper[first]).clip(0)
        is_near = _norms(gaps) < limits["separation"] + _NEAR
        a, b = first[is_near], second[is_near]
        offsets = squashed[:, a] - squashed[:, b]
        lack = limits["separation"] - _norms(offsets)
        if lack.max(initial=-np.inf) <= worst:
            continue
        altitudes = window[..., 2] - scene.ground(window[..., :2]) - scene.doubt
        is_low = altitudes < limits["min_altitude"] - 1e-6
        on_pads = np.minimum(lack, limits["pad_separation"] - _norms(offsets[..., :2]))
        worst = max(worst, np.where(is_low[:, a] | is_low[:, b], on_pads, lack).max())
    return worst


def broken(found, scene):
    """The limits that are broken by more than the ground is in doubt."""
    over_ground = "ceiling", "ground", "min_altitude", "clearance"
    return {
        name: float(excess)
        for name, excess in found.items()
        if excess > TOLERANCE + scene.doubt * (name in over_ground)
    }
