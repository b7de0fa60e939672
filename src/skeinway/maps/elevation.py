"""Rasters and ground faces as cells in the world, and cells as terrain and obstacles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import FLOOR_PLAN, UNSTATED
from skeinway.maps.georeference import Georeference
from skeinway.maps.grid_placement import area_of_cells, fit_cells, place_cells
from skeinway.world.ground.ground_range import highest_under_cells
from skeinway.world.ground.terrain import Terrain
from skeinway.world.heightmaps.heightmap import (
    Cells,
    cells_of_faces,
    columns_under,
    filled,
    finest_side,
    mosaic,
    pooled,
)
from skeinway.world.heightmaps.roofs import edge_tops, lowest_ground
from skeinway.world.obstacles import Boxes

_LOWEST_LAND, _HIGHEST_LAND = -12_000.0, 9_000.0
_FACE_CELLS = 1_000_000
_SUNK = 2.0
"""Metres that most of a surface may lie beneath the terrain."""


class ElevationGrid(NamedTuple):
    """What one map says of the land, in metres from its own zero."""

    area: shapely.Polygon
    ground: Cells | None = None
    tops: Cells | None = None
    is_above_ground: bool = False
    """Whether the tops count from the ground."""
    miss: float = 0.0
    """Metres by which a cell of the tops may be out of place."""
    lowest_ground: Cells | None = None
    """Set where the ground may hold roofs and trees. The tops are then the edges of those."""
    water: BaseGeometry | None = None

    def lowest_level(self) -> float:
        """Of the tops, but for lone pits, which are a scanner's errors."""
        assert self.tops is not None
        known = np.where(np.isfinite(self.tops.heights), self.tops.heights, -np.inf)
        return float(ndimage.maximum_filter(known, 3)[known > -np.inf].min())


def grid_from_raster(georef: Georeference, raster: Cells) -> ElevationGrid:
    file, kind, heights = georef.file, georef.layer.kind, georef.heights(raster.heights)
    if kind != FLOOR_PLAN:
        _require_land(heights, file.subject)
        if file.kind is None:
            georef.assumptions[f"rasters_read_as_{'either' if kind == UNSTATED else kind}"] += 1
    sides = fit_cells(georef, raster)[0].sides
    if sides.min() < 1e-3:
        raise InputError(f"{file.subject} has cells of {sides.min():.2g} m. Give its 'crs'.")
    factor = min(max(round((file.cell or 0.0) / sides.min()), 1), max(heights.shape))
    cells = raster.coarser(pooled(heights, factor), factor)
    area = area_of_cells(georef, raster)
    if kind not in ("terrain", UNSTATED):
        tops, miss = place_cells(georef, cells, is_smooth=False)
        return ElevationGrid(area, None, tops, kind != "surface", miss)
    ground = place_cells(georef, cells, is_smooth=True)[0]
    if kind == "terrain":
        return ElevationGrid(area, ground)
    edges, miss = place_cells(
        georef, cells._replace(heights=edge_tops(cells.heights)), is_smooth=False
    )
    return ElevationGrid(area, ground, edges, miss=miss, lowest_ground=lowest_ground(ground))


def _require_land(heights: Floats, subject: str) -> None:
    if np.isnan(heights).all():
        raise InputError(f"{subject} has no heights: every cell is no-data.")
    if not _LOWEST_LAND <= np.nanmin(heights) <= np.nanmax(heights) <= _HIGHEST_LAND:
        raise InputError(
            f"{subject} has heights from {np.nanmin(heights):g} to {np.nanmax(heights):g} m. "
            "Give their unit as 'z_scale', or the value of its voids as 'nodata'."
        )


def grid_from_faces(georef: Georeference, triangles: Floats, span: Floats) -> ElevationGrid:
    """The ground in a rectangle, (2, 2), from faces that are in the world and cover some of it."""
    side = max(georef.file.cell or 1.0, finest_side(span[0], span[1], _FACE_CELLS))
    cells = cells_of_faces(triangles, span[0] - side, span[1] + side, side)
    georef.assumptions["filled_ground_cells"] += int(np.isnan(cells.heights).sum())
    area = shapely.Polygon(cells.outline())
    return ElevationGrid(area, ground=cells._replace(heights=filled(cells.heights)))


def terrain_of(grounds: Sequence[Cells], zero: float | None = None) -> tuple[Terrain, float, Cells]:
    """A terrain, the height that is its z = 0, and the cells of all the grounds.

    That height is `zero`, or else the one at the origin.
    """
    whole = mosaic(grounds)
    terrain = whole.terrain()
    elevation = float(terrain.under((0.0, 0.0))) if zero is None else zero
    return Terrain(terrain.heights - elevation, terrain.placement), elevation, whole


def unknown_columns(
    cells: Cells,
    name: str,
    bottom: float,
    assumptions: Counter[str],
    has_zeros: bool,
    miss: float = 0.0,
) -> list[Boxes]:
    """Endless columns on the cells with no data, among which zeros may have been counted."""
    if not (is_unknown := np.isnan(cells.heights)).any():
        return []
    assumptions["blocked_cells"] += int(is_unknown.sum())
    tops = cells._replace(heights=np.where(is_unknown, np.inf, -np.inf))
    zeros = " (or with zeros: see 'nodata')" * has_zeros
    columns = _columns(tops, f"a place with no data in {name}{zeros}", bottom, miss, assumptions)
    return [replace(each, is_unknown=True) for each in columns]


def standing_columns(
    georef: Georeference, grid: ElevationGrid, terrain: Terrain, zero: float, low: float
) -> list[Boxes]:
    """The columns under a grid's tops, whose height `zero` is z = 0.

    What rises no more than `low` over the terrain is a part of it.
    """
    cells, name, bottom = grid.tops, georef.file.path.name, terrain.ground.lowest
    assert cells is not None
    if grid.lowest_ground is not None:
        name = (
            f"what may be a roof or a tree in {name} (if it is bare ground, give 'kind: terrain')"
        )
        tops = np.where(
            np.isfinite(cells.heights), np.maximum(cells.heights - zero, bottom), -np.inf
        )
        return _columns(cells._replace(heights=tops), name, bottom, grid.miss, georef.assumptions)
    if grid.is_above_ground:
        stands = cells.heights > 0
        tops = cells.heights + highest_under_cells(terrain, cells.placement, stands)
    else:
        tops = cells.heights - zero
        rises = tops if terrain.is_flat else tops - _ground_at_centres(terrain, cells)
        stands = rises > low
        if (depth := -np.median(rises[np.isfinite(rises)])) > _SUNK and not terrain.is_flat:
            raise InputError(
                f"{georef.file.subject} lies mostly {depth:.0f} m beneath the terrain. If it holds "
                "heights above the ground, give 'kind: heights'; if its heights have another "
                "zero or unit, give 'offset' or 'z_scale'."
            )
    has_zeros = "zeros_as_no_data" in georef.assumptions
    what = "a wall" if georef.layer.kind == FLOOR_PLAN else "the surface"
    standing = cells._replace(heights=np.where(stands, np.maximum(tops, bottom), -np.inf))
    return [
        *_columns(standing, f"{what} of {name}", bottom, grid.miss, georef.assumptions),
        *unknown_columns(cells, name, bottom, georef.assumptions, has_zeros, grid.miss),
    ]


def _ground_at_centres(terrain: Terrain, cells: Cells) -> Floats:
    depth, width = cells.heights.shape
    columns = np.arange(width) + 0.5
    rows = (cells.places(columns, row + 0.5) for row in range(depth))
    return np.array([terrain.under(row) for row in rows])


def _columns(
    tops: Cells, name: str, bottom: float, miss: float, assumptions: Counter[str]
) -> list[Boxes]:
    columns, factor = columns_under(tops.heights)
    assumptions["coarsened_maps"] += factor > 1
    margin = (miss + 1e-6) / tops.sides
    lower = np.column_stack([columns[:, :2] - margin, np.full(len(columns), bottom)])
    upper = np.column_stack([columns[:, 2:4] + margin, columns[:, 4]])
    return [Boxes(lower, upper, name, tops.placement)] if len(columns) else []
