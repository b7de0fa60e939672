"""Points of free space for a roadmap, and which of them are its vertices.

Open space gets a lattice. Narrow places, which a lattice misses, get random points beside the
obstacles and the points of known routes.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skeinway.core.arrays import Floats, Ints
from skeinway.core.polylines import subdivided
from skeinway.fleet.roadmap.occupancy import Rules
from skeinway.world.geometry.distance import least_distance, point_distances

_ROOM_A_DRONE = 6
"""Points of the fine lattice round the starts, and round the goals."""
_SAMPLES_A_CELL = 20
_ROUTE_SAMPLES = 3
"""For each pitch along a route."""
_LATTICE_LINKS, _SAMPLE_LINKS = 3, 10
"""A sample is linked to so many of the nearest lattice points, and of the nearest other samples."""


class Layout(NamedTuple):
    pitch: float
    """The least distance between two vertices, with heights divided by the downwash."""
    margin: float
    """How far the roadmap reaches beyond the starts, goals and routes."""
    most: int
    """Lattice points. Past that number, the lattice is coarser away from the starts and goals."""
    anchor: Floats
    """(3,): a point of the lattice."""


class Samples(NamedTuple):
    points: Floats
    """(sample, 3). The starts come first, then the goals."""
    links: Ints
    """(link, 2): pairs that are near each other. Obstacles may lie between them."""
    vertices: Ints
    """The samples that are vertices."""
    coarse_pitch: float


def sample_space(
    rules: Rules, ends: Floats, routes: list[Floats], layout: Layout, random: np.random.Generator
) -> Samples:
    """Samples round the `ends`, (2 drones, 3), which are the starts and then the goals."""
    space, cell = rules.space, layout.pitch * np.array([1.0, 1.0, rules.downwash])
    known, margin = np.vstack([ends, *routes]), layout.margin / layout.pitch * cell
    box = np.clip(
        [known.min(axis=0) - margin, known.max(axis=0) + margin], space.lower, space.upper
    )
    lattice, stride = _lattice(box, cell, ends, layout)
    lattice = lattice[_spare_clearance(rules, lattice, layout.pitch) >= 0]
    cells = np.maximum((box[1] - box[0]) / cell, 1).prod()
    count = min(math.ceil(_SAMPLES_A_CELL * cells), layout.most)
    scattered = random.uniform(box[0], box[1], (count, 3))
    spare = _spare_clearance(rules, scattered, 2 * layout.pitch)
    lanes = [subdivided(route, layout.pitch / _ROUTE_SAMPLES) for route in routes]
    others = np.vstack([ends, *lanes, scattered[(spare >= 0) & (spare < layout.pitch)]])
    lasts = np.cumsum([len(ends), *map(len, lanes)]) - 1
    along = np.setdiff1d(np.arange(len(ends), lasts[-1]), lasts)
    squashed = rules.squash(others)
    other_tree, lattice_tree = _tree(squashed), _tree(rules.squash(lattice))
    axes = max(int((box[1] - box[0] >= cell).sum()), 1)
    links = [
        np.column_stack([along, along + 1]),
        _nearest(other_tree, squashed, _SAMPLE_LINKS + 1),
        _nearest(lattice_tree, squashed, _LATTICE_LINKS) + np.array([0, len(others)]),
        _nearest(lattice_tree, lattice_tree.data, 2 * axes + 1) + len(others),
    ]
    order = np.argsort(-_spare_clearance(rules, others, layout.pitch), kind="stable")
    order = order[lattice_tree.query(squashed[order])[0] >= layout.pitch]
    vertices = np.append(
        _thinned(other_tree, order, layout.pitch), len(others) + np.arange(len(lattice))
    )
    return Samples(np.vstack([others, lattice]), np.vstack(links), vertices, stride * layout.pitch)


def _tree(points: Floats) -> KDTree:
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def _spare_clearance(rules: Rules, points: Floats, most: float) -> Floats:
    clearance = least_distance(rules.space.clearance)
    return point_distances(rules.space.solids, points, clearance + most) - clearance


def _lattice(box: Floats, cell: Floats, ends: Floats, layout: Layout) -> tuple[Floats, int]:
    """The points of a lattice in a box, and how many cells lie between its coarse points."""
    anchor = np.clip(layout.anchor, box[0], box[1])
    low = np.ceil((box[0] - anchor) / cell).astype(np.int64)
    shape = np.floor((box[1] - anchor) / cell).astype(np.int64) - low + 1
    stride = 1
    while np.ceil(shape / stride).prod() > layout.most:
        stride += 1
    axes = [
        np.arange(-start % stride, size, stride) for start, size in zip(low, shape, strict=True)
    ]
    keys = np.ravel_multi_index(np.ix_(*axes), shape).ravel()
    if stride > 1:
        nearest = np.rint((ends - anchor) / cell).astype(np.int64) - low
        fine = [_cells_round(half, shape) for half in np.split(nearest, 2)]
        keys = np.unique(np.concatenate([keys, *fine]))
    points = anchor + (low + np.column_stack(np.unravel_index(keys, shape))) * cell
    return np.clip(points, box[0], box[1]), stride


def _cells_round(cells: Ints, shape: Ints) -> Ints:
    """The numbers of some cells, (n, 3), and of enough round them to give each drone room."""
    wanted = min(_ROOM_A_DRONE * len(cells), math.prod(shape.tolist()))
    steps = np.array(list(product((-1, 0, 1), repeat=3)))
    while True:
        grown = (cells[:, None] + steps).reshape(-1, 3)
        keys = np.unique(np.ravel_multi_index(tuple(grown.T), shape, mode="clip"))
        if len(keys) >= wanted:
            return keys
        cells = np.column_stack(np.unravel_index(keys, shape))


def _nearest(tree: KDTree, points: Floats, count: int) -> Ints:
    """Pairs, (pair, 2), of each point with the nearest of a tree."""
    found = np.reshape(tree.query(points, count)[1], -1)
    pairs = np.column_stack([np.repeat(np.arange(len(points)), count), found])
    return pairs[found < tree.n]


def _thinned(tree: KDTree, order: Ints, pitch: float) -> Ints:
    """In order, each of a tree's points that lies a pitch from all that were taken before."""
    is_covered, taken = np.zeros(tree.n, np.bool_), []
    for index in order.tolist():
        if not is_covered[index]:
            taken.append(index)
            is_covered[tree.query_ball_point(tree.data[index], pitch)] = True
    return np.array(taken, np.int64)
