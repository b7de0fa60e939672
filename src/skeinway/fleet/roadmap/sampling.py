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
_FEWEST_LAYERS = 4
_STEPS = np.array(list(product((-1, 0, 1), repeat=3)))
_FORWARD = [step for step in _STEPS[14:] if not step.all()]
"""One of each two opposite steps along an axis or across a face. With the diagonals many ways are
equally short, so a crowd spreads over them."""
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
    needed: int
    """The first so many links follow routes or begin at an end. They may have no room to spare."""
    vertices: Ints
    """The samples that are vertices."""
    coarse_pitch: float


class _Lattice(NamedTuple):
    points: Floats
    links: Ints
    stride: int
    """The cells between its coarse points."""


def sample_space(
    rules: Rules, ends: Floats, routes: list[Floats], layout: Layout, random: np.random.Generator
) -> Samples:
    """Samples round the `ends`, (2 drones, 3), which are the starts and then the goals."""
    space, cell = rules.space, layout.pitch * np.array([1.0, 1.0, rules.downwash])
    known, margin = np.vstack([ends, *routes]), layout.margin / layout.pitch * cell
    box = np.clip(
        [known.min(axis=0) - margin, known.max(axis=0) + margin], space.lower, space.upper
    )
    lattice, lattice_links, stride = _lattice(rules, box, cell, ends, layout)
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
    nearest = np.vstack(
        [
            _nearest(other_tree, squashed, _SAMPLE_LINKS + 1),
            _nearest(lattice_tree, squashed, _LATTICE_LINKS) + np.array([0, len(others)]),
        ]
    )
    needed = np.vstack([np.column_stack([along, along + 1]), nearest[nearest[:, 0] < len(ends)]])
    links = np.vstack([needed, nearest, lattice_links + len(others)])
    order = np.argsort(-_spare_clearance(rules, others, layout.pitch), kind="stable")
    order = order[lattice_tree.query(squashed[order])[0] >= layout.pitch]
    vertices = np.append(
        _thinned(other_tree, order, layout.pitch), len(others) + np.arange(len(lattice))
    )
    return Samples(
        np.vstack([others, lattice]), links, len(needed), vertices, stride * layout.pitch
    )


def _tree(points: Floats) -> KDTree:
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def _spare_clearance(rules: Rules, points: Floats, most: float) -> Floats:
    clearance = least_distance(rules.space.clearance)
    return point_distances(rules.space.solids, points, clearance + most) - clearance


def _lattice(rules: Rules, box: Floats, cell: Floats, ends: Floats, layout: Layout) -> _Lattice:
    """The free points of a lattice in a box. A coarse one keeps some layers, for their lanes."""
    anchor = np.clip(layout.anchor, box[0], box[1])
    low = np.ceil((box[0] - anchor) / cell).astype(np.int64)
    shape = np.floor((box[1] - anchor) / cell).astype(np.int64) - low + 1
    stride, strides = 1, np.ones(3, np.int64)
    while np.ceil(shape / strides).prod() > layout.most:
        stride += 1
        strides = np.clip(shape // _FEWEST_LAYERS, 1, stride)
    axes = map(np.arange, -low % strides, shape, strides)
    keys = np.ravel_multi_index(np.ix_(*axes), shape).ravel()
    if stride > 1:
        nearest = np.rint((ends - anchor) / cell).astype(np.int64) - low
        keys = np.unique(
            np.concatenate([keys, *(_cells_round(at, shape) for at in np.split(nearest, 2))])
        )
    cells = np.column_stack(np.unravel_index(keys, shape))
    points = np.clip(anchor + (low + cells) * cell, box[0], box[1])
    is_free = _spare_clearance(rules, points, layout.pitch) >= 0
    keys, cells = keys[is_free], cells[is_free]
    links = [_links(keys, shape, cells + step) for step in _FORWARD]
    if stride > 1:
        beyond = (cells + low) % strides
        is_fine = beyond.any(axis=1)[:, None]
        links += [
            _links(keys, shape, np.where(is_fine, -1, cells + step * strides)) for step in _FORWARD
        ]
        corners = np.array(list(product((0, 1), repeat=3))) * strides
        links += [_links(keys, shape, np.where(is_fine, cells - beyond + at, -1)) for at in corners]
    return _Lattice(points[is_free], np.vstack(links), stride)


def _links(keys: Ints, shape: Ints, targets: Ints) -> Ints:
    """Pairs of each lattice point with that in its target cell, (point, 3), where there is one."""
    sources = np.flatnonzero(((targets >= 0) & (targets < shape)).all(axis=1))
    wanted = np.ravel_multi_index(tuple(targets[sources].T), shape)
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.compress(keys[found] == wanted, np.column_stack([sources, found]), axis=0)


def _cells_round(cells: Ints, shape: Ints) -> Ints:
    """The numbers of some cells, (n, 3), and of enough round them to give each drone room."""
    wanted = min(_ROOM_A_DRONE * len(cells), math.prod(shape.tolist()))
    while True:
        grown = (cells[:, None] + _STEPS).reshape(-1, 3)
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
