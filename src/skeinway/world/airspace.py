"""Free space, with the lattices that have been laid over it."""

import math
from functools import cached_property

import numpy as np

from skeinway.core.arrays import Position
from skeinway.core.vectors import as_vec
from skeinway.world.free_space import Space, sees
from skeinway.world.geometry.convex_pieces import BOTTOM, TOP
from skeinway.world.ground.altitude_band import Band
from skeinway.world.lattice import Lattice, lattice_shape

_MOST_POINTS = 1_000_000
_FEWEST_POINTS = 4_000
_FINEST_STEP = 2.0**-10
_COARSEST_STEP = 4.0
"""A coarser lattice misses streets. It is used only where a side would have too many points."""
_LONGEST_SIDE = 4096
_MOST_VOXELS = 1 << 30


class Airspace:
    """Where planners may put the centre of a drone.

    That is less than the limits allow where the space's clearance holds a `margin`, or its solids
    those of a `band`.
    """

    def __init__(self, space: Space, margin: float = 0.0, band: Band | None = None) -> None:
        self.space, self.margin, self.band = space, margin, band
        self._lattices: dict[float, Lattice] = {}
        self._parts: dict[tuple[float, float], Airspace] = {}

    def between(self, bottom: float, top: float) -> "Airspace":
        """The part between two heights. It is kept, with its lattices, for the next query."""
        (west, south, floor), (east, north, roof) = self.space.lower, self.space.upper
        if (bottom, top) == (floor, roof):
            return self
        part = self.space._replace(lower=(west, south, bottom), upper=(east, north, top))
        return self._parts.setdefault((bottom, top), Airspace(part))

    def widest(self) -> Space:
        """A space that holds all that the limits allow. What is cut off in it truly is."""
        space = self.space._replace(clearance=self.space.clearance - self.margin)
        if self.band is None:
            return space
        box = np.array([space.lower, space.upper])
        return space._replace(solids=self.band.solids(box, is_generous=True))

    def sees(self, a: Position, b: Position) -> bool:
        """Whether the segment a-b keeps the clearance."""
        return sees(self.space, as_vec(a), as_vec(b))

    def lattice(self, step: float) -> Lattice:
        if step not in self._lattices:
            self._lattices[step] = Lattice(self.space, float(step))
        return self._lattices[step]

    def point_count(self, step: float) -> int:
        return math.prod(lattice_shape(self.space, step))

    def whole_step(self, most: int = _MOST_POINTS) -> float:
        """The power of two nearest to 1 m whose lattice is not tiny, nor of over `most` points."""
        step = 1.0
        while self.point_count(step) < _FEWEST_POINTS and step > _FINEST_STEP:
            step /= 2
        while self.point_count(step) > most:
            step *= 2
        return step

    def default_step(self) -> float:
        """The step for work that visits only part of the lattice. Among voxels it is theirs."""
        if self.is_voxels:
            return 1.0
        return min(self.whole_step(), max(_COARSEST_STEP, self.step_for(_LONGEST_SIDE)))

    @cached_property
    def is_voxels(self) -> bool:
        """Whether the obstacles are made of the unit cubes round the points of the 1 m lattice."""
        solids = self.space.solids
        sides = solids.corners[:, :2], solids.sizes[:, [BOTTOM, TOP]]
        fits = all((np.floor(each) + 0.5 == each).all() for each in sides)
        return fits and len(solids.owner) > 0 and self.point_count(1.0) <= _MOST_VOXELS

    def step_for(self, longest_side: int) -> float:
        """The finest power of two that gives at most so many points a side."""
        step = _FINEST_STEP
        while max(lattice_shape(self.space, step)) > longest_side:
            step *= 2
        return step
