"""The free space of a rigid formation's leader: obstacles grown by the formation's footprint."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.world.solids import BOTTOM, TOP, Solids, indexed
from skeinway.world.space import Space

_SIDES = 32
"""Of the polygon round the slots, which stands for their hull."""


def space_for_footprint(space: Space, offsets: Floats) -> Space:
    """Where a leader may be so that all its slots, (n, 3), are in `space`.

    The footprint is convex and upright, so this may leave out places where the slots would fit.
    """
    lower, upper = space.lower - offsets.min(axis=0), space.upper - offsets.max(axis=0)
    (west, south, bottom), (east, north, top) = lower.tolist(), np.maximum(lower, upper).tolist()
    solids = _grown(space.solids, -offsets) if len(space.solids.owner) else space.solids
    return Space(solids, space.clearance, (west, south, bottom), (east, north, top))


def _outline(points: Floats) -> Floats:
    """The corners of a convex polygon round points, (n, 2), anticlockwise. Some may repeat."""
    angles = np.arange(_SIDES + 1) * (2 * np.pi / _SIDES)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = (points @ normals.T).max(axis=0)
    sides = np.stack([normals[:-1], normals[1:]], axis=1)
    bounds = np.column_stack([reaches[:-1], reaches[1:]])
    corners: Floats = np.linalg.solve(sides, bounds[..., None])[..., 0]
    return corners


def _grown(solids: Solids, by: Floats) -> Solids:
    """Each piece's Minkowski sum with the outline of some points: both rings' edges, by angle."""
    outline, pieces = _outline(by[:, :2]), np.arange(len(solids.owner))
    following = np.arange(1, len(solids.corners) + 1)
    following[solids.first[1:] - 1] = solids.first[:-1]
    shared = np.roll(outline, -1, axis=0) - outline
    edges = np.vstack(
        [solids.corners[following] - solids.corners, np.tile(shared, (len(pieces), 1))]
    )
    piece = np.concatenate([np.repeat(pieces, np.diff(solids.first)), np.repeat(pieces, _SIDES)])
    keep = np.hypot(*edges.T) > 1e-4
    if not keep[-_SIDES:].any():  # The outline is a point, which only moves each piece.
        corners, first = solids.corners + outline[0], solids.first
    else:
        edges, piece = edges[keep], piece[keep]
        order = np.lexsort([np.arctan2(edges[:, 1], edges[:, 0]), piece])
        corners, first = (
            np.cumsum(edges[order], axis=0),
            np.searchsorted(piece[order], [*pieces, len(pieces)]),
        )
        # The sum's least x and y are the sums of the two rings' own.
        least = np.minimum.reduceat(solids.corners, solids.first[:-1]) + outline.min(axis=0)
        corners += (least - np.minimum.reduceat(corners, first[:-1]))[piece[order]]
    sizes = solids.sizes.copy()
    sizes[:, BOTTOM] += by[:, 2].min()
    sizes[:, TOP] += by[:, 2].max()
    return indexed(corners, first, sizes, solids.owner)
