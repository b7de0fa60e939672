"""A range scanner that looks all round, and how wide a gap its rays may leave."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError

DEFAULT_RANGE = 50.0
MOST_NOISE = 0.2
MOST_DROPOUT = 0.5
MOST_RAYS = 1_000_000
WIDEST_GAP = math.radians(10)

_COLUMNS = 240
_BLIND_SHARE = 0.01
"""The share of scans that may be of no use, because a ray and all its stand-ins were dropped."""


class Cover(NamedTuple):
    """How a set of rays covers the sphere of directions."""

    stand_ins: NDArray[np.int32]
    """(ray, n): the nearest other rays. One of them must answer for a ray that is dropped."""
    gap: float
    """Radians from any direction to the nearest ray that answers, at most."""


@cache
def _default_rays() -> Floats:
    """Unit vectors, (column, row, 3), in upright fans from pole to pole.

    Every other fan is raised by half a row, which makes equilateral triangles at the equator.
    """
    rows = round(_COLUMNS * math.sqrt(3) / 4)
    column, row = np.ogrid[:_COLUMNS, :rows]
    azimuth = math.tau * (column + 0.5) / _COLUMNS
    elevation = math.pi * ((row + 0.25 + column % 2 / 2) / rows - 0.5)
    level = np.cos(elevation)
    rays = np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)
    rays.setflags(write=False)
    return rays


class Scanner:
    """Rays that each give the distance, in metres, to the first thing that they meet.

    A reading is within `noise`, a share, of the true distance. One of `range` or more says that the
    ray met nothing. About `dropout` of the rays give NaN, which says nothing at all. `directions`,
    (ray, 3), must look all round; by default there are 24,960, 1.7 degrees apart.
    """

    def __init__(
        self,
        range: float = DEFAULT_RANGE,
        noise: float = 0.0,
        dropout: float = 0.0,
        directions: ArrayLike | None = None,
    ) -> None:
        if not 0 < range < math.inf:
            raise InputError(f"The scanner's range must be a number above 0, not {range:g}.")
        for name, share, most in ("noise", noise, MOST_NOISE), ("dropout", dropout, MOST_DROPOUT):
            if not 0 <= share <= most:
                raise InputError(
                    f"The scanner's {name} is a share from 0 to {most:g}, not {share:g}. "
                    "For 5%, write 0.05."
                )
        self.range, self.noise, self.dropout = float(range), float(noise), float(dropout)
        self.fans = _default_rays() if directions is None else _unit_vectors(directions)[:, None]
        """(column, row, 3): the rays of a column share an azimuth."""
        self.directions = self.fans.reshape(-1, 3)
        self.cover = _cover(self.directions.tobytes(), self.dropout)

    @property
    def stretch(self) -> float:
        """The ratio of the farthest to the nearest distance that one reading may stand for."""
        return (1 + self.noise) / (1 - self.noise)


def _unit_vectors(directions: ArrayLike) -> Floats:
    try:
        vectors = np.array(directions, np.float64)
    except (TypeError, ValueError):
        raise InputError("The scanner's directions must be an array of numbers.") from None
    if vectors.shape[1:] != (3,) or not 0 < len(vectors) <= MOST_RAYS:
        raise InputError(
            f"The scanner's directions must be of shape (ray, 3), with up to {MOST_RAYS:,} rays, "
            f"not {vectors.shape}."
        )
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise InputError("Each of the scanner's directions must be finite and not zero.")
    units: Floats = vectors / lengths
    return units


@lru_cache(maxsize=4)
def _widest_gap(packed: bytes) -> float:
    """The largest angle from any direction to its nearest ray: that of the hull's widest face."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        offsets = ConvexHull(np.frombuffer(packed).reshape(-1, 3)).equations[:, 3]
    except QhullError:  # The rays lie in one plane.
        return math.pi / 2
    return math.acos(-offsets.max())


@lru_cache(maxsize=4)
def _cover(packed: bytes, dropout: float) -> Cover:
    from scipy.spatial import KDTree

    directions, gap = np.frombuffer(packed).reshape(-1, 3), _widest_gap(packed)
    stand_ins = np.empty((len(directions), 0), np.int32)
    if dropout and gap <= WIDEST_GAP:
        needed = math.ceil(math.log(_BLIND_SHARE / len(directions)) / math.log(dropout))
        chords, nearest = KDTree(directions).query(directions, max(needed, 2))
        stand_ins = np.ascontiguousarray(np.asarray(nearest)[:, 1:], np.int32)
        gap += 2 * math.asin(np.max(chords) / 2)
    if gap > WIDEST_GAP:
        raise InputError(
            f"Some direction is {math.degrees(gap):.1f} degrees from the nearest ray that is sure "
            f"to answer, and the most is {math.degrees(WIDEST_GAP):g}. The scanner must look all "
            "round, up and down too: join several, or give more rays."
        )
    return Cover(stand_ins, gap)
