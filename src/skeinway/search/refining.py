"""A* between any two free points, on finer lattices until one has a route."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoRouteError, place
from skeinway.core.paths import without_repeats
from skeinway.search.astar import astar
from skeinway.search.cutoff import is_cut_off
from skeinway.world.airspace import Airspace
from skeinway.world.lattice import Lattice

MOST_POINTS = 12_000_000
"""No lattice larger than this is tried unless it is asked for."""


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
        proven = is_cut_off(airspace.space, start, goal, step)
        if proven or not refine or airspace.point_count(step / 2) > MOST_POINTS or step < 1e-3:
            raise _no_route(airspace, start, goal, step, proven)
        step /= 2


def _no_route(
    airspace: Airspace, start: Floats, goal: Floats, step: float, proven: bool
) -> NoRouteError:
    space = airspace.space
    route = (
        f"from {place(start)} to {place(goal)} that keeps {space.clearance:.3g} m from obstacles, "
        f"within the bounds and between z = {space.lower[2]:g} and {space.upper[2]:g}"
    )
    remedy = "Move the start or the goal, lower the clearance, or raise the ceiling or the bounds."
    if proven:
        cause = f"No route exists {route}: one end is walled in."
    else:
        cause = (
            f"No route was found {route}. A passage too narrow for a lattice of {step:g} m may "
            "exist; smaller bounds allow a finer one."
        )
    return NoRouteError(f"{cause} {remedy}", proven=proven)
