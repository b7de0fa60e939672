"""A rigid formation's configuration space (Lozano-Perez 1983): obstacles inflated by its slots."""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.world.free_space import Space
from skeinway.world.geometry.convex_pieces import (
    ABOVE,
    BENEATH,
    BOTTOM,
    FORM,
    NORMAL,
    TOP,
    UPRIGHT,
    Pieces,
    indexed,
    piece_boxes,
    pieces_of,
)

_SIDES = 32, 8
"""Of the polygon round the slots, which stands for their hull: among few pieces, and many."""
_MANY_PIECES = 20_000
_STEEPEST = 0.3
"""A face whose normal rises less is inflated as its whole column, which is then the tighter fit."""


def space_for_footprint(space: Space, offsets: Floats, within: Floats | None = None) -> Space:
    """Where a leader may be so that all its slots, (n, 3), are in `space`; and in a box, (2, 3).

    The footprint is convex and upright, so this may leave out places where the slots would fit.
    """
    lower, upper = space.lower - offsets.min(axis=0), space.upper - offsets.max(axis=0)
    if within is not None:
        lower, upper = np.maximum(lower, within[0]), np.minimum(upper, within[1])
    (west, south, bottom), (east, north, top) = lower.tolist(), np.maximum(lower, upper).tolist()
    pieces = pieces_of(space.solids)
    lows, highs = piece_boxes(pieces)
    reach = 2 * space.clearance + np.ptp(offsets, axis=0).max()  # The outline exceeds the slots.
    is_near = (lows <= upper + offsets.max(axis=0) + reach) & (
        highs >= lower + offsets.min(axis=0) - reach
    )
    pieces = pieces.only(is_near.all(axis=1))
    solids = indexed(_inflate(pieces, -offsets) if len(pieces.owner) else pieces)
    return Space(solids, space.clearance, (west, south, bottom), (east, north, top))


def _outline(points: Floats, sides: int) -> Floats:
    """The corners of a convex polygon round points, (n, 2), anticlockwise. Some may repeat."""
    angles = np.arange(sides + 1) * (2 * np.pi / sides)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = (points @ normals.T).max(axis=0)
    faces = np.stack([normals[:-1], normals[1:]], axis=1)
    bounds = np.column_stack([reaches[:-1], reaches[1:]])
    corners: Floats = np.linalg.solve(faces, bounds[..., None])[..., 0]
    return corners


def _summed(corners: Floats, counts: Ints, outline: Floats) -> tuple[Floats, Ints]:
    """Each ring's Minkowski sum with an outline: both rings' edges, in order of their angles."""
    shared = np.roll(outline, -1, axis=0) - outline
    shared = shared[np.hypot(*shared.T) > 1e-4]
    if not len(shared):  # The outline is a point, which only moves each ring.
        return corners + outline[0], counts
    rings, starts = np.arange(len(counts)), np.cumsum(counts) - counts
    following = np.arange(1, len(corners) + 1)
    following[starts + counts - 1] = starts
    edges = np.vstack([corners[following] - corners, np.tile(shared, (len(rings), 1))])
    ring = np.concatenate([np.repeat(rings, counts), np.repeat(rings, len(shared))])
    keep = np.hypot(*edges.T) > 1e-4
    edges, ring = edges[keep], ring[keep]
    order = np.lexsort([np.arctan2(edges[:, 1], edges[:, 0]), ring])
    sums, counts = np.cumsum(edges[order], axis=0), np.bincount(ring)
    # The sum's least x and y are the sums of the two rings' own.
    least = np.minimum.reduceat(corners, starts) + outline.min(axis=0)
    shifts = least - np.minimum.reduceat(sums, np.cumsum(counts) - counts)
    return sums + np.repeat(shifts, counts, axis=0), counts


def _inflate(pieces: Pieces, by: Floats) -> Pieces:
    """Pieces that hold each piece's Minkowski sum with some points, (n, 3)."""
    outline = _outline(by[:, :2], _SIDES[len(pieces.owner) > _MANY_PIECES])
    corners, counts = _summed(pieces.corners[:, :2], pieces.counts, outline)
    sizes = pieces.sizes.copy()
    sizes[:, BOTTOM] += by[:, 2].min()
    sizes[:, TOP] += by[:, 2].max()
    sloped = np.isin(sizes[:, FORM], (BENEATH, ABOVE)) & (sizes[:, NORMAL + 2] > _STEEPEST)
    sizes[~sloped, FORM:] = UPRIGHT, 0.0, 0.0, 1.0
    # Each sloping face moves out to where the farthest of the points takes it.
    side, slopes = sizes[:, FORM], -sizes[:, NORMAL : NORMAL + 2] / sizes[:, [NORMAL + 2]]
    anchors = pieces.corners[np.cumsum(pieces.counts) - pieces.counts]
    lifts = (-side[:, None] * slopes @ outline.T).max(axis=1) * side
    lifts += np.where(side > 0, by[:, 2].max(), by[:, 2].min())
    levels = anchors[:, 2] + lifts - np.einsum("ij,ij->i", slopes, anchors[:, :2])
    z = np.repeat(levels, counts) + np.einsum("ij,ij->i", np.repeat(slopes, counts, 0), corners)
    starts = np.cumsum(counts) - counts
    sizes[sloped, BOTTOM] = np.minimum(sizes[:, BOTTOM], np.minimum.reduceat(z, starts))[sloped]
    sizes[sloped, TOP] = np.maximum(sizes[:, TOP], np.maximum.reduceat(z, starts))[sloped]
    return Pieces(np.column_stack([corners, z]), counts, sizes, pieces.owner)
