"""Rasters, scans and ground faces as cells in the world, and cells as terrain and obstacles."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from numpy.polynomial import polynomial
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.formats.layers import Points
from skeinway.formats.maps.kinds import FLOOR_PLAN, UNSTATED
from skeinway.mission.frames import Frame, lattice_over, span_of
from skeinway.world.cells import (
    Cells,
    cells_of_faces,
    columns_under,
    empty_cells,
    filled,
    finest_side,
    mosaic,
    pooled,
    sampled,
)
from skeinway.world.obstacles import Boxes
from skeinway.world.roofs import edge_tops, opened
from skeinway.world.scans import gaps_closed, ground_of_scan, highest_points, side_for
from skeinway.world.standing import highest_under_cells
from skeinway.world.terrain import Terrain
from skeinway.world.voxels import voxel_boxes
from skeinway.world.wires import points_along_wires

_LOWEST_LAND, _HIGHEST_LAND = -12_000.0, 9_000.0
_BENT = 0.05
"""Metres, or the share of a cell if that is more, from which a grid is too bent to be turned."""
_TANGENT = 1000.0
"""Metres round the origin, where the part of a large map is fitted."""
_GROUND_SHARE = 0.01
"""Of a scan's points. With fewer on the ground, they make no terrain."""
_FACE_CELLS = 1_000_000
_MOST_WATER_BLOCKS = 20_000
_SUNK = 2.0
"""Metres that most of a surface may lie beneath the terrain."""


class Relief(NamedTuple):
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


def raster_relief(frame: Frame, raster: Cells) -> Relief:
    file, kind, heights = frame.file, frame.layer.kind, frame.heights(raster.heights)
    if kind != FLOOR_PLAN:
        if "heights_in_map_units" in frame.assumptions:
            raise InputError(
                f"{file.subject} has x and y in {frame.system}, and no unit for its heights. "
                "Give 'z_scale: 0.3048' for feet, or 'z_scale: 1' for metres."
            )
        _require_land(heights, file.subject)
        if file.kind is None:
            frame.assumptions[f"rasters_read_as_{'either' if kind == UNSTATED else kind}"] += 1
    sides = _turned(frame, raster)[0].sides
    if sides.min() < 1e-3:
        raise InputError(f"{file.subject} has cells of {sides.min():.2g} m. Give its 'crs'.")
    factor = min(max(round((file.cell or 0.0) / sides.min()), 1), max(heights.shape))
    cells = raster.coarser(pooled(heights, factor), factor)
    area = _area(frame, raster)
    if kind not in ("terrain", UNSTATED):
        tops, miss = _placed(frame, cells, is_smooth=False)
        return Relief(area, None, tops, kind != "surface", miss)
    ground = _placed(frame, cells, is_smooth=True)[0]
    if kind == "terrain":
        return Relief(area, ground)
    edges, miss = _placed(frame, cells._replace(heights=edge_tops(cells.heights)), is_smooth=False)
    return Relief(area, ground, edges, miss=miss, lowest_ground=opened(ground))


def _require_land(heights: Floats, subject: str) -> None:
    if np.isnan(heights).all():
        raise InputError(f"{subject} has no heights: every cell is no-data.")
    if not _LOWEST_LAND <= np.nanmin(heights) <= np.nanmax(heights) <= _HIGHEST_LAND:
        raise InputError(
            f"{subject} has heights from {np.nanmin(heights):g} to {np.nanmax(heights):g} m. "
            "Give their unit as 'z_scale', or the value of its voids as 'nodata'."
        )


def _sides_in_units(frame: Frame, span: Floats) -> Floats:
    """(2,): the metres in one unit of each of a map's axes."""
    metres: Floats = np.hypot(*frame.fit(lattice_over(span[0], span[1] + 1e-6))[0][:, :2])
    return metres


def _side(frame: Frame, places: Floats) -> float:
    """The side of a scan's cells, for its places in metres."""
    wanted, finest = frame.file.cell or side_for(places), finest_side(*span_of(places))
    frame.assumptions["coarsened_maps"] += finest > wanted
    return max(wanted, finest)


def scan_relief(frame: Frame, points: Points) -> Relief:
    positions = np.column_stack([points.positions[:, :2], frame.heights(points.positions[:, 2])])
    span = span_of(positions[:, :2])
    metres = _sides_in_units(frame, span)
    side = _side(frame, positions[:, :2] * metres)

    def highest_of(some: Floats) -> Cells:
        return highest_points(some, span[0], span[1], side / metres)

    highest = highest_of(positions)
    surface = highest._replace(heights=gaps_closed(highest.heights, side))
    frame.assumptions["filled_cells"] += int(
        np.isnan(highest.heights).sum() - np.isnan(surface.heights).sum()
    )
    ground = None
    if points.is_ground.mean() >= _GROUND_SHARE:
        bare = highest_of(positions[points.is_ground])
        ground = _placed(frame, ground_of_scan(bare, surface.heights), is_smooth=True)[0]
    if points.is_wire.any():
        units = np.append(metres, 1.0)
        wires = points_along_wires(positions[points.is_wire] * units, side / 10) / units
        np.maximum(
            surface.heights,
            np.nan_to_num(highest_of(wires).heights, nan=-np.inf),
            out=surface.heights,
        )
    water = None
    if points.is_water.any():
        is_wet = np.isfinite(highest_of(positions[points.is_water]).heights)
        wetness = filled(np.where(np.isnan(highest.heights), np.nan, is_wet))
        water = shapely.transform(_outline_of(highest, wetness > 0), frame.placed)
    tops, miss = _placed(frame, surface, is_smooth=False)
    return Relief(_area(frame, surface), ground, tops, miss=miss, water=water)


def _outline_of(cells: Cells, is_within: Flags) -> BaseGeometry:
    """The area of some cells. Where it is very ragged, that of larger cells round them."""
    blocks = columns_under(np.where(is_within, 0.0, -np.inf), _MOST_WATER_BLOCKS)[0]
    area = shapely.union_all(shapely.box(*blocks[:, :4].T))
    return shapely.transform(area, lambda places: cells.places(*places.T))


def faces_relief(frame: Frame, triangles: Floats, span: Floats) -> Relief:
    """The ground in a rectangle, (2, 2), from faces that are in the world and cover some of it."""
    side = max(frame.file.cell or 1.0, finest_side(span[0], span[1], _FACE_CELLS))
    cells = cells_of_faces(triangles, span[0] - side, span[1] + side, side)
    frame.assumptions["filled_ground_cells"] += int(np.isnan(cells.heights).sum())
    area = shapely.Polygon(cells.outline())
    return Relief(area, ground=cells._replace(heights=filled(cells.heights)))


def shell_of_points(frame: Frame, points: Floats, is_floor: Flags, is_wire: Flags) -> list[Boxes]:
    """The voxels that hold some points, (n, 3), in the world, other than those of the floor."""
    from scipy.spatial import KDTree

    if is_floor.all():
        return []
    side = frame.file.cell
    if side is None:  # Twice the gap that nine in ten points have to their fourth neighbour.
        gaps = KDTree(points).query(points[:: len(points) // 2000 + 1], k=[min(5, len(points))])[0]
        side = max(round(2 * float(np.quantile(gaps, 0.9)), 2), 0.05)
    corner, farthest = span_of(points)
    side = max(side, float((farthest - corner).max()) / 1e6)
    blocking = np.vstack([points[~is_floor], points_along_wires(points[is_wire], side / 10)])
    voxels = ((blocking - corner) / side).astype(np.int64)
    first, last, pool = voxel_boxes(voxels[:, [0, 1, 2, 2]])
    frame.assumptions["coarsened_maps"] += pool > 1
    name = f"the points of {frame.file.path.name}"
    return [Boxes(corner + first * side, corner + (last + 1) * side, name)]


def _area(frame: Frame, cells: Cells) -> shapely.Polygon:
    outline = shapely.Polygon(cells.outline())
    if _is_bent(*_turned(frame, cells)):
        outline = shapely.segmentize(outline, outline.length / 128)
    return shapely.transform(outline, frame.placed)


def _controls(cells: Cells) -> Floats:
    return lattice_over(np.zeros(2), np.array(cells.heights.shape[::-1], np.float64))


def _turned(frame: Frame, cells: Cells) -> tuple[Cells, float]:
    controls = cells.places(*_controls(cells).T)
    affine, miss = frame.fit(controls)
    if frame.layer.part is not None:  # Any part of one map then puts its cells in the same places.
        for _ in range(3):
            near_origin = lattice_over(np.full(2, -_TANGENT), np.full(2, _TANGENT)) - affine[:, 2]
            affine = frame.fit(near_origin @ np.linalg.inv(affine[:, :2]).T)[0]
        misses = controls @ affine[:, :2].T + affine[:, 2] - frame.placed(controls)
        miss = float(np.hypot(*misses.T).max())
    return cells._replace(placement=affine @ np.vstack([cells.placement, (0, 0, 1)])), miss


def _is_bent(turned: Cells, miss: float) -> bool:
    return miss > _BENT * max(float(turned.sides.min()), 1.0)


def _placed(frame: Frame, cells: Cells, *, is_smooth: bool) -> tuple[Cells, float]:
    """A map's cells in the world, and their miss. A grid that the projection bends is resampled."""
    turned, miss = _turned(frame, cells)
    if not _is_bent(turned, miss):
        return turned, miss
    frame.assumptions["resampled_maps"] += 1
    controls = _controls(cells)
    places = frame.placed(cells.places(*controls.T))
    lower, upper = span_of(places)
    finest = float(turned.sides.min()) / (2 if is_smooth else 1)  # Which keeps more of each peak.
    side = max(float(f"{finest:.3g}"), finest_side(lower, upper))
    target = empty_cells((np.floor(lower / side) - 1) * side, upper + side, side)
    across = ((places - target.placement[:, 2]) / side - 0.5) / target.heights.shape[::-1]
    terms = polynomial.polyvander2d(across[:, 1], across[:, 0], [4, 4])
    y, x = (np.arange(count) / count for count in target.heights.shape)
    columns, rows = (
        polynomial.polygrid2d(y, x, weights.reshape(5, 5))
        for weights in np.linalg.lstsq(terms, controls)[0].T
    )
    heights = cells.heights
    if not is_smooth:  # A new cell takes the highest of all that it may overlap.
        reach = math.ceil(0.75 * side / turned.sides.min())
        heights = ndimage.maximum_filter(
            np.where(np.isnan(heights), np.inf, heights), 2 * reach + 1
        )
        heights[heights == np.inf] = np.nan
    return target._replace(heights=sampled(heights, columns, rows, is_smooth=is_smooth)), 0.0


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
    frame: Frame, relief: Relief, terrain: Terrain, zero: float, low: float
) -> list[Boxes]:
    """The columns under a relief's tops, whose height `zero` is z = 0.

    What rises no more than `low` over the terrain is a part of it.
    """
    cells, name, bottom = relief.tops, frame.file.path.name, terrain.ground.lowest
    assert cells is not None
    if relief.lowest_ground is not None:
        name = (
            f"what may be a roof or a tree in {name} (if it is bare ground, give 'kind: terrain')"
        )
        tops = np.where(
            np.isfinite(cells.heights), np.maximum(cells.heights - zero, bottom), -np.inf
        )
        return _columns(cells._replace(heights=tops), name, bottom, relief.miss, frame.assumptions)
    if relief.is_above_ground:
        stands = cells.heights > 0
        tops = cells.heights + highest_under_cells(terrain, cells.placement, stands)
    else:
        tops = cells.heights - zero
        rises = tops if terrain.is_flat else tops - _ground_at_centres(terrain, cells)
        stands = rises > low
        if (depth := -np.median(rises[np.isfinite(rises)])) > _SUNK and not terrain.is_flat:
            raise InputError(
                f"{frame.file.subject} lies mostly {depth:.0f} m beneath the terrain. If it holds "
                "heights above the ground, give 'kind: heights'; if its heights have another "
                "zero or unit, give 'offset' or 'z_scale'."
            )
    what = "a wall" if frame.layer.kind == FLOOR_PLAN else "the surface"
    standing = cells._replace(heights=np.where(stands, np.maximum(tops, bottom), -np.inf))
    return [
        *_columns(standing, f"{what} of {name}", bottom, relief.miss, frame.assumptions),
        *unknown_columns(
            cells,
            name,
            bottom,
            frame.assumptions,
            "zeros_as_no_data" in frame.assumptions,
            relief.miss,
        ),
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
    play = (miss + 1e-6) / tops.sides
    lower = np.column_stack([columns[:, :2] - play, np.full(len(columns), bottom)])
    upper = np.column_stack([columns[:, 2:4] + play, columns[:, 4]])
    return [Boxes(lower, upper, name, tops.placement)] if len(columns) else []
