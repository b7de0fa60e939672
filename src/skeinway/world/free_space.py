"""Free space as kernels see it: a box, less everything within a clearance of an obstacle."""

from typing import NamedTuple

from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import Vec
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import blocking_piece, segment_is_clear


class Space(NamedTuple):
    solids: Solids
    clearance: float
    lower: Vec
    upper: Vec


@kernel
def sees(space: Space, a: Vec, b: Vec) -> bool:
    """Whether the segment between two points of the box keeps the clearance."""
    return segment_is_clear(space.solids, a, b, space.clearance)


@rare_kernel
def obstruction(space: Space, a: Vec, b: Vec, clearance: float, suspect: int) -> int:
    """`blocking_piece` for the searches, which ask for many lines that the same piece hides."""
    return blocking_piece(space.solids, a, b, clearance, suspect)
