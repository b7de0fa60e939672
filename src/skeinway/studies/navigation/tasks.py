"""The worlds and queries of the navigation study. None of them is trained on."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.polylines import arc_lengths, path_length
from skeinway.learning.mdp.tasks import Purpose, largest_region
from skeinway.mission.load_maps import load_world
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.navigation.local.perception import NavigatorConfig
from skeinway.search.astar import astar
from skeinway.world.dynamic.obstacles import Moving, Shape, Sphere
from skeinway.world.lattice import Lattice
from skeinway.world.obstacles import Cylinder
from skeinway.world.random_worlds import random_scene
from skeinway.world.world import World

QUERIES_A_WORLD = 10
NOISE, DROPOUT = 0.05, 0.1
RANGE_CELLS = 36
MOVERS, OBSTACLE_SPEED = 20, 0.5
MAP_CELL, MAP_ALTITUDES = 4.0, (2.5, 40.0)

_SIZE = 47.0, 47.0, 23.0
_STREAM = 1000
"""Sets the study's random numbers apart from those of the policy's benchmark."""
_TRACK_LEGS = 40
_LATEST_START = 200.0
_HEAD_START = 2.0
"""Cells beyond the room that every moving obstacle is from a start, as the drone leaves it."""


@dataclass(frozen=True)
class Region:
    """Where a set of queries is flown: random worlds of a kind, or one map."""

    name: str
    kind: str = ""
    has_movers: bool = False
    path: str = ""
    digest: str = ""
    """Of the map's bytes, so that kept runs change with it."""
    clearance: float = 0.0
    cell: float = MAP_CELL
    """Of a map. A random world has its own."""

    @classmethod
    def of_map(cls, path: Path, clearance: float) -> "Region":
        if not (load_world(path).obstacles and clearance >= 0):
            raise InputError(f"The map '{path}' needs obstacles, and a clearance of 0 or more.")
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        return cls(path.stem, path=str(path.resolve()), digest=digest, clearance=clearance)


GENERATED = (
    Region("clutter", "clutter"),
    Region("walls", "walls"),
    Region("city", "city"),
    Region("moving", "clutter", has_movers=True),
)


class NavigationTask(NamedTuple):
    start: Floats
    goal: Floats
    begins: float
    """In seconds, of which the drone takes one for each metre."""
    optimum: float
    """The length of the shortest route on the true lattice, at the clearance."""
    roomy_optimum: float
    """The same with the navigator's room."""


class Arena(NamedTuple):
    world: World
    config: NavigatorConfig
    tasks: list[NavigationTask]


@lru_cache(maxsize=2)
def arena(region: Region, is_noisy: bool, number: int) -> Arena:
    """One world of a set. Ends are drawn evenly from the largest region that has the room."""
    name = int.from_bytes(hashlib.sha256(region.name.encode()).digest()[:4])
    rng = np.random.default_rng([Purpose.BENCHMARK, _STREAM, name, number])
    if region.path:
        world, config, lattices, cells = _mapped(region, is_noisy)
    else:
        scene = random_scene(region.kind, rng, None if region.kind == "city" else _SIZE)
        world, config, lattices, cells = _laid(region, is_noisy, *scene, (None, None))
    if region.has_movers:
        world = World(world.obstacles, world.bounds, moving=[_mover(rng) for _ in range(MOVERS)])
    tasks = []
    for _ in range(QUERIES_A_WORLD * (len(cells) > 1)):
        ends = lattices[0].cells(cells[rng.choice(len(cells), 2, replace=False)])
        start, goal = lattices[0].points(ends)
        routes = [astar(lattice, *ends) for lattice in lattices]
        lengths = [config.cell * path_length(np.asarray(route, np.float64)) for route in routes]
        tasks.append(NavigationTask(start, goal, _clear_time(world, config, start, rng), *lengths))
    return Arena(world, config, tasks)


_Laid = tuple[World, NavigatorConfig, list[Lattice], np.ndarray]


@lru_cache(maxsize=1)
def _mapped(region: Region, is_noisy: bool) -> _Laid:
    world = load_world(region.path)
    return _laid(region, is_noisy, world, region.clearance, region.cell, MAP_ALTITUDES)


def _laid(
    region: Region,
    is_noisy: bool,
    world: World,
    clearance: float,
    cell: float,
    altitudes: tuple[float | None, float | None],
) -> _Laid:
    """With its lattices at the clearance and at the room, and the latter's largest region."""
    space = world.airspace(clearance, *altitudes).space
    config = NavigatorConfig(
        bounds=np.array([space.lower, space.upper]),
        scanner=scanner_for(cell, is_noisy),
        clearance=clearance,
        cell=cell,
        obstacle_speed=OBSTACLE_SPEED * region.has_movers,
    )
    box = config.bounds
    lattices = [
        world.airspace(kept, *altitudes, box=box).lattice(cell) for kept in (clearance, config.room)
    ]
    return world, config, lattices, largest_region(lattices[1])


@lru_cache(maxsize=4)
def scanner_for(cell: float, is_noisy: bool) -> Scanner:
    return Scanner(RANGE_CELLS * cell, NOISE * is_noisy, DROPOUT * is_noisy)


def _mover(rng: Generator) -> Moving:
    """A ball, or a post from floor to ceiling, that heeds nothing on its way to random places."""
    radius, points = rng.uniform(0.5, 2), rng.uniform(0, _SIZE, (_TRACK_LEGS, 3))
    shape: Shape = Sphere(radius)
    if rng.random() < 0.5:
        shape, points[:, 2] = Cylinder((0, 0, -1), radius, _SIZE[2] + 2), 0.0
    return Moving(shape, arc_lengths(points) / (OBSTACLE_SPEED * rng.uniform(0.5, 1)), points)


def _clear_time(world: World, config: NavigatorConfig, start: Floats, rng: Generator) -> float:
    if not world.moving:
        return 0.0
    times = rng.uniform(0, _LATEST_START, 64)
    gaps = world.moving_distances(np.tile(start, (len(times), 1)), times)
    return float(times[np.argmax(np.minimum(gaps, config.room + _HEAD_START * config.cell))])
