"""Convex pieces, as the compiled queries want them. Every obstacle is a union of such pieces.

An upright piece is a convex polygon, inflated by a radius and raised between two heights: a box has
four corners and no radius, and a cylinder has one corner. A tilted piece has no radius, and its
corners lie in one plane. It is that face alone, or the part of its column beneath or above it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.spatial.bvh import BVH, build_tree

RADIUS, BOTTOM, TOP, INFLATION, FORM, NORMAL = range(6)
"""Columns of `sizes`. INFLATION is taken off every distance to a piece, so that one clearance can
stand for several. NORMAL begins the three of a tilted face's unit normal, which does not point
down."""
UPRIGHT, FACE, BENEATH, ABOVE = 0.0, 2.0, 1.0, -1.0
"""Values of FORM."""
NO_OWNER = -1

_COLUMNS = NORMAL + 3


class Pieces(NamedTuple):
    corners: Floats
    """(corner, 3), anticlockwise from above within each piece. An upright one ignores their z."""
    counts: Ints
    """(piece,): how many corners each has."""
    sizes: Floats
    """(piece, 8)."""
    owner: Ints
    """(piece,): the index of the obstacle that each belongs to."""

    def only(self, kept: Flags) -> "Pieces":
        corners = self.corners[np.repeat(kept, self.counts)]
        return Pieces(corners, self.counts[kept], self.sizes[kept], self.owner[kept])


class Solids(NamedTuple):
    """Pieces with an index."""

    corners: Floats
    first: Ints
    """(piece + 1,): piece k has the corners from first[k] up to first[k + 1]."""
    sizes: Floats
    owner: Ints
    tree: BVH
    """Its items are the pieces."""


def upright_pieces(
    corners: Floats,
    counts: Ints,
    bottoms: ArrayLike,
    tops: ArrayLike,
    owner: ArrayLike,
    radii: ArrayLike = 0.0,
) -> Pieces:
    """Pieces from their corners, (corner, 2). The rest are for each piece, or one for all."""
    sizes = np.zeros((len(counts), _COLUMNS))
    sizes[:, RADIUS], sizes[:, BOTTOM], sizes[:, TOP] = radii, bottoms, tops
    owners = np.broadcast_to(np.asarray(owner, np.int64), len(counts))
    return Pieces(np.column_stack([corners, np.zeros(len(corners))]), counts, sizes, owners)


def tilted_pieces(faces: Floats, forms: ArrayLike, ends: ArrayLike, owner: int) -> Pieces:
    """Pieces from flat convex faces, (piece, corner, 3), that turn either way.

    The column of each reaches to the height in `ends`. One too steep to have a column is a FACE.
    """
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    is_turned = normals[:, 2] < 0
    faces = np.where(is_turned[:, None, None], faces[:, ::-1], faces)
    areas = np.linalg.norm(normals, axis=1)
    normals *= (np.where(is_turned, -1.0, 1.0) / np.maximum(areas, 1e-100))[:, None]
    forms = np.where((normals[:, 2] > 1e-6) & (areas > 1e-12), forms, FACE)
    lowest, highest = faces[..., 2].min(axis=1), faces[..., 2].max(axis=1)
    sizes = np.zeros((len(faces), _COLUMNS))
    sizes[:, BOTTOM] = np.where(forms == BENEATH, np.minimum(ends, lowest), lowest)
    sizes[:, TOP] = np.where(forms == ABOVE, np.maximum(ends, highest), highest)
    sizes[:, FORM], sizes[:, NORMAL:] = forms, normals
    counts = np.full(len(faces), faces.shape[1])
    return Pieces(faces.reshape(-1, 3), counts, sizes, np.full(len(faces), owner))


def gathered(parts: Sequence[Pieces]) -> Pieces:
    """The pieces of one or more parts, in order."""
    return Pieces(*map(np.concatenate, zip(*parts, strict=True)))


def pieces_of(solids: Solids) -> Pieces:
    return Pieces(solids.corners, np.diff(solids.first), solids.sizes, solids.owner)


def piece_boxes(pieces: Pieces) -> tuple[Floats, Floats]:
    """The lower and upper corners of a box round each piece, (piece, 3)."""
    corners, counts, sizes, _ = pieces
    starts, inflation = np.cumsum(counts) - counts, np.maximum(sizes[:, [INFLATION]], 0.0)
    lower = np.minimum.reduceat(corners, starts) - sizes[:, [RADIUS]]
    upper = np.maximum.reduceat(corners, starts) + sizes[:, [RADIUS]]
    lower[:, 2], upper[:, 2] = sizes[:, BOTTOM], sizes[:, TOP]
    return lower - inflation, upper + inflation


def indexed(pieces: Pieces) -> Solids:
    corners, sizes = np.ascontiguousarray(pieces.corners), np.ascontiguousarray(pieces.sizes)
    first = np.cumulative_sum(pieces.counts, dtype=np.int64, include_initial=True)
    return Solids(corners, first, sizes, np.array(pieces.owner), build_tree(*piece_boxes(pieces)))
