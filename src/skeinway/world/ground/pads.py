"""Pads: where drones may stand. They lie on the ground, or are raised on a roof or a stand."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.world.ground.terrain import ON_GROUND, Terrain
from skeinway.world.ground.water import Water, water_under

RADIUS = 0.5
"""Of a raised pad, in metres."""

_FEET = np.array([[(1.0, 0.0), (0.0, 1.0)], [(-1.0, 0.0), (0.0, -1.0)]])
"""Metres from a pad, where the ground gives its slope."""
_MOST_CELLS = 1_000_000


class TerrainWithPads(Terrain):
    """A terrain with raised pads, (n, 3). Over one, altitudes count from the pad.

    `under` and `ground`, and so the kernels, still give the terrain itself.
    """

    def __init__(self, bare: Terrain, raised: ArrayLike) -> None:
        from scipy.spatial import KDTree  # It is slow to import.

        super().__init__(bare.heights, bare.placement)
        self.bare, self.raised = bare, np.array(raised, np.float64)
        if self.raised.shape[1:] != (3,) or not np.isfinite(self.raised).all():
            raise InputError("The pads must be positions of three finite numbers each.")
        if (is_buried := bare.altitudes(self.raised) < 0).any():
            raise InputError(
                f"Pad {is_buried.argmax() + 1} of the world lies beneath the ground. Raise it."
            )
        self._index = KDTree(self.raised[:, :2])

    @property
    def is_flat(self) -> bool:
        return False

    def levels(self, points: ArrayLike) -> Floats:
        """The z of the raised pad under each point, (..., 2) or (..., 3); NaN where none is."""
        array = np.nan_to_num(np.asarray(points, np.float64))
        nearest = self._index.query(array[..., :2], distance_upper_bound=RADIUS)[1]
        levels: Floats = np.append(self.raised[:, 2], np.nan)[nearest]
        if array.shape[-1] == 2:
            return levels
        return np.where(array[..., 2] >= levels - ON_GROUND, levels, np.nan)

    def altitudes(self, points: ArrayLike) -> Floats:
        floors = np.fmax(self.levels(points), self.under(points))
        return np.asarray(np.asarray(points, np.float64)[..., 2] - floors)

    def pad_heights(self, points: Floats) -> Floats:
        ground = super().pad_heights(points)
        raised = (self.levels(points) + ON_GROUND / 2).round(6)
        return np.where(np.isnan(raised + ground), ground, raised)


def with_raised_pads(terrain: Terrain, pads: ArrayLike) -> Terrain:
    """A terrain with further raised pads, (n, 3)."""
    if not np.size(pads):
        return terrain
    more = TerrainWithPads(bare_of(terrain), pads)
    if not isinstance(terrain, TerrainWithPads):
        return more
    return TerrainWithPads(terrain.bare, np.vstack([terrain.raised, more.raised]))


def bare_of(terrain: Terrain) -> Terrain:
    """A terrain without its raised pads."""
    return terrain.bare if isinstance(terrain, TerrainWithPads) else terrain


def raised_levels(terrain: Terrain, points: Floats) -> Floats:
    """As `TerrainWithPads.levels`, for any terrain."""
    if isinstance(terrain, TerrainWithPads):
        return terrain.levels(points)
    return np.full(points.shape[:-1], np.nan)


class PadFaults(NamedTuple):
    """What is wrong with the ground under some pads. Each array is (pad,)."""

    waters: Ints
    """The index of the water that it lies on, or -1."""
    slopes: Floats
    """In degrees."""
    steepest: float
    """The limit on them."""

    @property
    def indices(self) -> Ints:
        """Of the pads that cannot be used."""
        return np.flatnonzero((self.waters >= 0) | (self.slopes > self.steepest))

    def cause(self, index: int, waters: Sequence[Water]) -> str:
        """What a pad lies on."""
        if self.waters[index] >= 0:
            return str(waters[self.waters[index]].name)
        slope = math.ceil(10 * self.slopes[index]) / 10
        return f"a slope of {slope:g} degrees, and 'pad_slope' allows {self.steepest:g}"


def pad_faults(
    terrain: Terrain, waters: Sequence[Water], pads: Floats, steepest: float
) -> PadFaults:
    """For pads, (n, 3). A raised one is level and dry, whatever lies beneath it."""
    ahead, behind = terrain.under(pads[:, None, None, :2] + _FEET).swapaxes(0, 1)
    slopes = np.degrees(np.arctan(np.hypot(*(ahead - behind).T) / 2))
    is_raised = np.isfinite(raised_levels(terrain, pads))
    lakes = np.where(is_raised, -1, water_under(waters, pads))
    return PadFaults(lakes, slopes * ~is_raised, steepest)


def terrain_through(pads: Floats, spacing: float) -> Terrain:
    """Ground through pads, (n, 3), that are at least `spacing` apart in plan.

    It is the plane that fits them best, plus what that misses of the nearest pad.
    """
    from scipy.spatial import KDTree

    places, middle = pads[:, :2], pads.mean(axis=0)
    gradient = np.linalg.lstsq(places - middle[:2], pads[:, 2] - middle[2], rcond=1e-3)[0]
    width, depth = np.ptp(places, axis=0)
    side = max(spacing / 3, math.sqrt(width * depth / _MOST_CELLS), (width + depth) / _MOST_CELLS)
    corner = places.min(axis=0) - side
    x, y = (np.arange(math.ceil(length / side) + 3) * side for length in (width, depth))
    nodes = np.stack(np.meshgrid(x, y), axis=-1) + corner
    nearest = KDTree(places).query(nodes)[1]
    heights = pads[nearest, 2] + (nodes - places[nearest]) @ gradient
    return Terrain(heights, np.column_stack([np.eye(2) * side, corner]))
