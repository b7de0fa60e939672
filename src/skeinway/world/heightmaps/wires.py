"""Wires in a scan. A scanner hits one only here and there, so its points are joined up."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from skeinway.core.arrays import Floats, Ints

_NEAR = 30.0
"""Metres within which any two neighbouring points may lie on one wire."""
_SPAN = 300.0
"""Metres within which a point, or a run of points, is joined to the nearest other."""


def points_along_wires(points: Floats, step: float) -> Floats:
    """Points `step` apart in plan, on the lines between neighbours among some points, (n, 3)."""
    highest_first = points[np.argsort(-points[:, 2], kind="stable")]
    cells = np.floor(highest_first[:, :2] / (5 * step))
    points = highest_first[np.unique(cells, axis=0, return_index=True)[1]]
    if len(points) < 2:
        return np.empty((0, 3))
    pairs = _neighbours(points[:, :2] - points[0, :2])
    lengths = np.hypot(*(points[pairs[:, 0], :2] - points[pairs[:, 1], :2]).T)
    tree = minimum_spanning_tree(coo_array((lengths, tuple(pairs.T)), (len(points),) * 2)).tocoo()
    spanning = np.column_stack([tree.row, tree.col])[(tree.data > _NEAR) & (tree.data <= _SPAN)]
    starts, ends = points[np.vstack([pairs[lengths <= _NEAR], spanning]).T]
    counts = np.ceil(np.hypot(*(ends - starts)[:, :2].T) / step).astype(np.int64)
    line = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line]) / counts[line]
    return np.asarray(starts[line] + shares[:, None] * (ends - starts)[line])


def _neighbours(places: Floats) -> Ints:
    """(pair, 2): the edges of the Delaunay triangulation.

    A far triangle round the places lets them lie on one line.
    """
    frame = 10 * (np.abs(places).max() + 1) * np.array([(-1.0, -1.0), (1.0, -1.0), (0.0, 1.0)])
    triangles = Delaunay(np.vstack([places, frame])).simplices
    edges = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1).reshape(-1, 2))
    return np.unique(edges[edges[:, 1] < len(places)], axis=0).astype(np.int64)
