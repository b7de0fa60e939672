"""A* between any two free points, on finer lattices until one has a route."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.polylines import without_repeats
from skeinway.search.astar import astar
from skeinway.search.infeasibility import is_cut_off, no_route
from skeinway.world.airspace import Airspace
from skeinway.world.lattice import Lattice

MOST_POINTS = 12_000_000
"""No lattice larger than this is tried unless it is asked for."""

_PROOF_CELLS = 1 << 18


class LatticeRoute(NamedTuple):
    lattice: Lattice
    cells: Ints
    """(n, 3)."""

    def points(self, start: Floats, goal: Floats) -> Floats:
        """The route in metres, joined to its true ends."""
        return without_repeats(np.vstack([start, self.lattice.points(self.cells), goal]))


def lattice_route(
    airspace: Airspace, start: Floats, goal: Floats, step: float, *, refine: bool = True
) -> LatticeRoute:
    """The shortest route on the lattice of this step or, failing that, of half of it, and so on."""
    while True:
        lattice = airspace.lattice(step)
        ends = lattice.attach(start), lattice.attach(goal)
        cells = None if ends[0] is None or ends[1] is None else astar(lattice, ends[0], ends[1])
        if cells is not None:
            return LatticeRoute(lattice, cells)
        proven = any(
            is_cut_off(airspace.space, one, other, step, _PROOF_CELLS)
            for one, other in ((goal, start), (start, goal))
        )
        if proven or not refine or airspace.point_count(step / 2) > MOST_POINTS or step < 1e-3:
            cause = (
                f"A passage too narrow for a lattice of {step:g} m may exist; the planner 'search' "
                "looks for narrower ones."
            )
            raise no_route(airspace.space, start, goal, None if proven else cause)
        step /= 2
