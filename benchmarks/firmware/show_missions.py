"""Seeded mission files that leave a real drone little room, and their geometry for a judge."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml

from benchmarks.firmware.simulator import TUNINGS


@dataclass
class Site:
    kind: str
    file: Path
    lat: float
    lon: float
    clearance: float
    separation: float
    obstacles: list = field(default_factory=list)
    """As the mission lists them. All are taller than any flight."""
    slope: tuple = (0.0, 0.0)
    """The ground's rise for each metre east, and north."""

    def ground(self, points):
        return points[..., :2] @ self.slope

    def altitudes(self, points):
        return points[..., 2] - self.ground(points)

    def distances(self, points):
        """From points, (..., 3), to the nearest obstacle."""
        flat, least = points[..., :2], np.full(points.shape[:-1], np.inf)
        for entry in self.obstacles:
            if box := entry.get("box"):
                outside = flat - np.clip(flat, box["min"][:2], box["max"][:2])
                least = np.minimum(least, np.linalg.norm(outside, axis=-1))
            else:
                mast = entry["cylinder"]
                from_axis = np.linalg.norm(flat - mast["base"][:2], axis=-1)
                least = np.minimum(least, from_axis - mast["radius"])
        return least


def _wall(site, random):
    """One drone rounds a block, and lands just short of a wall, up to 500 m from the origin."""
    north, gap = random.uniform(0, 500), site.clearance + random.uniform(0.15, 0.8)
    east = random.uniform(40, 90)
    site.obstacles += [
        {"box": {"min": [east + gap, north - 30, 0], "max": [east + 20, north + 30, 150]}},
        {"box": {"min": [15, north - 40, 0], "max": [22, north + random.uniform(0, 9), 150]}},
    ]
    height = random.uniform(4, 15)
    steps = [{"takeoff": {"height": height}}, {"fly": {"to": [east, north, height]}}]
    return {"at": [0, north, 0]}, [*steps, {"land": {"pads": "here"}}]


def _close_pads(site, random):
    """Layers from pads just over a metre apart."""
    count = int(random.choice([4, 4, 9, 25]))
    goal = [*random.uniform(-25, 25, 2), random.uniform(5, 12)]
    steps = [{"takeoff": {"height": random.uniform(3, 8)}}, {"fly": {"to": goal}}, "land"]
    return {"at": [0, 0, 0], "count": count, "spacing": random.uniform(1.15, 1.6)}, steps


def _spin(site, random):
    """A tight shape that turns beside a mast."""
    count, spacing = int(random.choice([4, 12, 150])), site.separation * random.uniform(1.15, 1.5)
    shape = {"shape": "sphere" if count > 50 else "circle", "spacing": spacing}
    height = 12 + np.sqrt(count) * spacing / 2
    if count < 50:
        radius = spacing / 2 / np.sin(np.pi / count)
        base = [radius + site.clearance + 2 + random.uniform(0.4, 1), 0, 0]
        site.obstacles.append({"cylinder": {"base": base, "radius": 2, "height": 150}})
        shape["plane"] = "horizontal"
    steps = [
        {"takeoff": {"height": 5}},
        {"form": shape | {"at": [0, 0, height]}},
        {"spin": {"degrees": random.choice([-180, 120, 360]) if count < 50 else 45}},
        "land",
    ]
    return {"at": [-12, 0, 0], "count": count, "spacing": 2 * site.separation / 3}, steps


def _followers(site, random):
    """A formation that flows through a row of masts."""
    for east, north in (25, -7), (27, 4), (42, -1):
        base = [east + random.uniform(-2, 2), north + random.uniform(-1, 1), 0]
        mast = {"base": base, "radius": random.uniform(0.5, 2), "height": 150}
        site.obstacles.append({"cylinder": mast})
    fleet = {"count": int(random.choice([4, 9, 36])), "spacing": 1.3 * site.separation}
    fly = {"to": [70, random.uniform(-4, 4), 10], "keep_shape": False}
    steps = [{"takeoff": {"height": 8}}, {"fly": fly}, {"land": {"pads": "here"}}]
    return fleet | {"at": [0, 0, 0]}, steps


def _slope(site, random):
    """Pads on a hillside, and a change of shape above it."""
    site.slope = tuple(random.uniform(-0.12, 0.12, 2).tolist())
    fleet = {"count": int(random.choice([4, 16])), "spacing": random.uniform(2, 5)}
    form = {"shape": "sphere", "at": [5, 5, 22], "spacing": 1.5 * site.separation}
    steps = [{"takeoff": {"height": 5}}, {"form": form}, {"land": {"pads": "own"}}]
    return fleet | {"at": [0, 0, 0]}, steps


KINDS = _wall, _close_pads, _spin, _followers, _slope


def write_mission(seed, folder):
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    lat, lon = 1 + seed * 23 % 60 * random.choice([-1, 1]), random.uniform(-170, 170)
    limits = {"clearance": random.uniform(1.5, 3), "separation": random.uniform(2.5, 3.5)}
    site = Site(kind.__name__[1:], folder / "mission.yaml", lat - 0.5, lon, **limits)
    fleet, steps = kind(site, random)
    world = {"origin": {"lat": site.lat, "lon": lon}, "obstacles": site.obstacles}
    if any(site.slope):
        world["maps"] = [{"file": _write_hillside(site, folder), "kind": "terrain", "up": "z"}]
    mission = {"world": world, "vehicle": list(TUNINGS)[seed % 2], "limits": limits}
    site.file.write_text(yaml.safe_dump(_plain(mission | {"fleet": fleet, "steps": steps})))
    return site


def _write_hillside(site, folder):
    corners = np.array([(-100, -100), (100, -100), (100, 100), (-100, 100)], float)
    lines = [f"v {x} {y} {site.ground(np.array([x, y]))}" for x, y in corners.tolist()]
    (folder / "hillside.obj").write_text("\n".join([*lines, "f 1 2 3", "f 1 3 4"]))
    return "hillside.obj"


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value
