"""Lines of sight for the searches, which ask for many that the same piece hides."""

from skeinway.core.jit import plain_int, rare_kernel
from skeinway.core.spatial.bvh import END, START, item_at, next_leaf
from skeinway.core.vectors import Vec
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import least_distance, piece_is_clear

NOTHING = plain_int(-1)


@rare_kernel
def obstruction(space: Space, a: Vec, b: Vec, clearance: float, suspect: int) -> int:
    """A piece within a clearance of the segment a-b, or NOTHING. `suspect` is tried first."""
    solids, least = space.solids, least_distance(clearance)
    leaf, piece = START, suspect
    while piece == NOTHING or piece_is_clear(solids, piece, a, b, least):
        leaf = next_leaf(solids.tree, leaf, a, b, least)
        if leaf == END:
            return NOTHING
        piece = item_at(solids.tree, leaf)
    return piece
