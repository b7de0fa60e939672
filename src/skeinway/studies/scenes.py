"""The scenes of the studies. They are plain values, so that they travel to workers."""

from dataclasses import dataclass, replace

import numpy as np

from skeinway.core.limits import Limits
from skeinway.core.vectors import Vec, as_vec
from skeinway.learning.mdp.tasks import connected_cells
from skeinway.routing.planners import Query
from skeinway.world.obstacles import Box, Cylinder
from skeinway.world.world import World

START_DISTANCES = 20.0, 30.0
"""Cells from a random start to the goal. The paper's own start is 25.5 away."""


@dataclass(frozen=True)
class PaperScene:
    """Obstacles in a box, and one query among them, in metres."""

    obstacles: tuple[Box | Cylinder, ...]
    bounds: tuple[Vec, Vec]
    start: Vec
    goal: Vec
    limits: Limits

    def world(self) -> World:
        return World(self.obstacles, self.bounds)

    def query(self) -> Query:
        airspace = self.world().airspace(self.limits.clearance, self.limits.min_altitude)
        return Query(airspace, np.array(self.start, float), np.array(self.goal, float))


_BOXES = (
    Box((4, 8, 0), (10, 14, 15)),
    Box((12, 4, 0), (16, 8, 7)),
    Box((0, 14, 0), (4, 20, 8)),
    Box((5, 15, 0), (9, 19, 20)),
    Box((11, 12, 0), (15, 15, 9)),
    Box((12, 16, 0), (16, 20, 8)),
    Box((18, 10, 0), (23, 14, 10)),
    Box((22, 24, 0), (26, 30, 8)),
    Box((18, 25, 0), (22, 28, 6)),
    Box((3, 22, 0), (10, 28, 10)),
)

TEN_BOXES = PaperScene(
    _BOXES, ((0, 0, 0), (30, 30, 20)), (2, 2, 6), (20, 20, 7), Limits(clearance=0, min_altitude=0)
)
"""The RNDQN paper's Table 2 and its query. The bounds and the clearance are ours."""

TEN_CYLINDERS = PaperScene(
    tuple(
        Cylinder((x, y, 0), radius, height)
        for x, y, radius, height in (
            (22, 18, 4, 25),
            (19, 42, 4, 20),
            (42, 46, 6, 30),
            (45, 22, 5, 22),
            (68, 60, 5, 28),
            (34, 66, 5, 24),
            (68, 36, 4, 18),
            (56, 78, 4, 26),
            (84, 50, 4, 20),
            (64, 12, 4, 15),
        )
    ),
    ((-10, -10, 0), (100, 100, 22)),
    (5, 5, 5),
    (82, 82, 15),
    Limits(clearance=1, separation=1.5, speed=5, acceleration=3),
)
"""Ours, at the scale of the formation paper's lengths. That paper gives no scene."""

TRIANGLE: tuple[Vec, ...] = (
    (-3.54, -0.71, 0),
    (-0.71, -3.54, 0),
    (-7.07, -1.41, 0),
    (-4.24, -4.24, 0),
    (-1.41, -7.07, 0),
)
"""The offsets of five followers, in two rows behind a leader that heads north-east."""


def random_boxes(seed: int) -> PaperScene:
    """The ten boxes stood at random places clear of the goal, and a random start joined to it."""
    rng = np.random.default_rng(seed)
    scene = replace(TEN_BOXES, obstacles=tuple(_moved(box, rng) for box in _BOXES))
    lattice = scene.query().airspace.lattice(1.0)
    goal = lattice.index(np.array(scene.goal, np.int64))
    points = lattice.points(lattice.cells(connected_cells(lattice, goal)))
    distances = np.linalg.norm(points - scene.goal, axis=1)
    nearest, farthest = START_DISTANCES
    starts = points[(nearest <= distances) & (distances <= farthest)]
    return replace(scene, start=as_vec(rng.choice(starts)))


def _moved(box: Box, rng: np.random.Generator) -> Box:
    size = np.subtract(box.upper, box.lower)
    room = np.subtract(TEN_BOXES.bounds[1], size)[:2]
    while True:
        lower = np.append(rng.integers(room, endpoint=True), 0)
        if ((lower - 1 > TEN_BOXES.goal) | (lower + size + 1 < TEN_BOXES.goal)).any():
            return Box(as_vec(lower), as_vec(lower + size))
