"""Free space, with the lattices that have been laid over it."""

import math

from skeinway.core.arrays import Position
from skeinway.core.vectors import as_vec
from skeinway.world.lattice import Lattice, lattice_shape
from skeinway.world.space import Space, sees

_MOST_POINTS = 1_000_000
_FEWEST_POINTS = 4_000
_FINEST_STEP = 2.0**-10


class Airspace:
    """Where the centre of a drone may be."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._lattices: dict[float, Lattice] = {}
        self._parts: dict[tuple[float, float], Airspace] = {}

    def between(self, bottom: float, top: float) -> "Airspace":
        """The part between two heights. It is kept, with its lattices, for the next query."""
        (west, south, floor), (east, north, roof) = self.space.lower, self.space.upper
        if (bottom, top) == (floor, roof):
            return self
        part = self.space._replace(lower=(west, south, bottom), upper=(east, north, top))
        return self._parts.setdefault((bottom, top), Airspace(part))

    def sees(self, a: Position, b: Position) -> bool:
        """Whether the segment a-b keeps the clearance."""
        return sees(self.space, as_vec(a), as_vec(b))

    def lattice(self, step: float) -> Lattice:
        if step not in self._lattices:
            self._lattices[step] = Lattice(self.space, float(step))
        return self._lattices[step]

    def point_count(self, step: float) -> int:
        return math.prod(lattice_shape(self.space, step))

    def default_step(self) -> float:
        """The power of two nearest to 1 m that gives a lattice neither huge nor tiny."""
        step = 1.0
        while self.point_count(step) < _FEWEST_POINTS and step > _FINEST_STEP:
            step /= 2
        while self.point_count(step) > _MOST_POINTS:
            step *= 2
        return step

    def step_for(self, longest_side: int) -> float:
        """The finest power of two that gives at most so many points a side."""
        step = _FINEST_STEP
        while max(lattice_shape(self.space, step)) > longest_side:
            step *= 2
        return step
