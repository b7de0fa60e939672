"""What a raster holds, where neither an option nor its name says so."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError

_STOREY = 2.5
"""Metres. Nothing lower is taken for a building."""
_COARSE_CELL, _WALL_SHARE, _BARE_SHARE = 4.0, 1e-4, 0.3
_HOUSE = 15.0
"""The side of a cell, in metres, in which a whole building is averaged with its streets."""
_HILLOCK_SLOPE = 0.15
_TILT_WEIGHTS = {10.0: 0.5, 20.0: 1.0, 40.0: 4.0, 80.0: 8.0}
"""For each reach in metres, how high a peak may be for each metre by which its feet differ."""


def likely_kind(heights: Floats, side: float, subject: str) -> str:
    """For heights, (row, column), on cells of `side`, both in metres.

    Drones keep no clearance from a terrain and the ceiling follows it, so one that may hold a
    building is refused.
    """
    if _has_walls(heights, side):
        is_mostly_bare = np.count_nonzero(heights == 0) > _BARE_SHARE * heights.size
        return "heights" if is_mostly_bare and np.nanmin(heights) == 0 else "surface"
    for reach, weight in _TILT_WEIGHTS.items():
        if rise := _highest_knob(heights, max(round(reach / side), 1), side, weight):
            raise InputError(
                f"{subject} has a knob {rise:.0f} m high, and is too coarse or too smooth to tell "
                "a building from a hill. Give 'kind: terrain' if it is bare ground, or 'kind: "
                "surface' if it has roofs or trees; or put 'dtm' or 'dsm' in its name."
            )
    return "terrain"


def _has_walls(heights: Floats, side: float) -> bool:
    """A wall is a steep step between two treads. Coarse cells make a few cliffs look like them."""
    walls = 0
    for steps in (np.abs(np.diff(heights, axis=1)), np.abs(np.diff(heights, axis=0)).T):
        is_wall = steps > max(_STOREY, 1.5 * side)
        if side >= _COARSE_CELL:
            is_wall[:, 1:] &= steps[:, :-1] < steps[:, 1:] / 10
            is_wall[:, :-1] &= steps[:, 1:] < steps[:, :-1] / 10
        walls += int(np.count_nonzero(is_wall))
    return walls > (_WALL_SHARE * heights.size if side >= _COARSE_CELL else 0)


def _highest_knob(heights: Floats, cells: int, side: float, tilt_weight: float) -> float:
    """How far a knob rises over its feet, which are `cells` away on four sides; 0 if none does.

    It must rise by a storey more than a hillock would, and than a peak on such uneven feet.
    No such allowance is made where a building would be less than a cell.
    """
    inner, before, after = slice(cells, -cells), slice(None, -2 * cells), slice(2 * cells, None)
    feet = [heights[at] for off in (before, after) for at in ((off, inner), (inner, off))]
    rises = heights[inner, inner] - np.maximum(np.maximum(*feet[:2]), np.maximum(*feet[2:]))
    is_raised = rises > _STOREY
    rises, tilts = rises[is_raised], np.ptp([foot[is_raised] for foot in feet], axis=0)
    natural = cells * side * _HILLOCK_SLOPE + tilts * tilt_weight
    is_knob = (rises > _STOREY + natural) | (cells == 1 and side >= _HOUSE)
    return float(rises.max(initial=0.0, where=is_knob))
