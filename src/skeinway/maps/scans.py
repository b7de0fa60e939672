"""A scan in the world: its surface, ground, wires and water, or the voxels of its shell."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Flags, Floats
from skeinway.formats.maps.area import span_of
from skeinway.formats.maps.layer import Points
from skeinway.maps.elevation import ElevationGrid
from skeinway.maps.georeference import Georeference, lattice_over
from skeinway.maps.grid_placement import area_of_cells, place_cells
from skeinway.world.heightmaps.heightmap import Cells, columns_under, filled, finest_side
from skeinway.world.heightmaps.lidar_gridding import (
    gaps_closed,
    ground_of_scan,
    highest_points,
    side_for,
)
from skeinway.world.heightmaps.voxel_boxes import voxel_boxes
from skeinway.world.heightmaps.wires import points_along_wires
from skeinway.world.obstacles import Boxes

_GROUND_SHARE = 0.01
"""Of a scan's points. With fewer on the ground, they make no terrain."""
_MOST_WATER_BLOCKS = 20_000


def _sides_in_units(georef: Georeference, span: Floats) -> Floats:
    """(2,): the metres in one unit of each of a map's axes."""
    metres: Floats = np.hypot(*georef.fit(lattice_over(span[0], span[1] + 1e-6))[0][:, :2])
    return metres


def _side(georef: Georeference, places: Floats) -> float:
    """The side of a scan's cells, for its places in metres."""
    wanted, finest = georef.file.cell or side_for(places), finest_side(*span_of(places))
    georef.assumptions["coarsened_maps"] += finest > wanted
    return max(wanted, finest)


def grid_from_scan(georef: Georeference, points: Points) -> ElevationGrid:
    positions = np.column_stack([points.positions[:, :2], georef.heights(points.positions[:, 2])])
    span = span_of(positions[:, :2])
    metres = _sides_in_units(georef, span)
    side = _side(georef, positions[:, :2] * metres)

    def highest_of(some: Floats) -> Cells:
        return highest_points(some, span[0], span[1], side / metres)

    highest = highest_of(positions)
    surface = highest._replace(heights=gaps_closed(highest.heights, side))
    georef.assumptions["filled_cells"] += int(
        np.isnan(highest.heights).sum() - np.isnan(surface.heights).sum()
    )
    ground = None
    if points.is_ground.mean() >= _GROUND_SHARE:
        bare = highest_of(positions[points.is_ground])
        ground = place_cells(georef, ground_of_scan(bare, surface.heights), is_smooth=True)[0]
    if points.is_wire.any():
        units = np.append(metres, 1.0)
        wires = points_along_wires(positions[points.is_wire] * units, side / 10) / units
        wire_tops = np.nan_to_num(highest_of(wires).heights, nan=-np.inf)
        np.maximum(surface.heights, wire_tops, out=surface.heights)
    water = None
    if points.is_water.any():
        is_wet = np.isfinite(highest_of(positions[points.is_water]).heights)
        wetness = filled(np.where(np.isnan(highest.heights), np.nan, is_wet))
        water = shapely.transform(_outline_of(highest, wetness > 0), georef.placed)
    tops, miss = place_cells(georef, surface, is_smooth=False)
    return ElevationGrid(area_of_cells(georef, surface), ground, tops, miss=miss, water=water)


def _outline_of(cells: Cells, is_within: Flags) -> BaseGeometry:
    """The area of some cells. Where it is very ragged, that of larger cells round them."""
    blocks = columns_under(np.where(is_within, 0.0, -np.inf), _MOST_WATER_BLOCKS)[0]
    area = shapely.union_all(shapely.box(*blocks[:, :4].T))
    return shapely.transform(area, lambda places: cells.places(*places.T))


def shell_of_points(
    georef: Georeference, points: Floats, is_floor: Flags, is_wire: Flags
) -> list[Boxes]:
    """The voxels that hold some points, (n, 3), in the world, other than those of the floor."""
    from scipy.spatial import KDTree

    if is_floor.all():
        return []
    side = georef.file.cell
    if side is None:  # Twice the gap that nine in ten points have to their fourth neighbour.
        gaps = KDTree(points).query(points[:: len(points) // 2000 + 1], k=[min(5, len(points))])[0]
        side = max(round(2 * float(np.quantile(gaps, 0.9)), 2), 0.05)
    corner, farthest = span_of(points)
    side = max(side, float((farthest - corner).max()) / 1e6)
    blocking = np.vstack([points[~is_floor], points_along_wires(points[is_wire], side / 10)])
    voxels = ((blocking - corner) / side).astype(np.int64)
    first, last, pool = voxel_boxes(voxels[:, [0, 1, 2, 2]])
    georef.assumptions["coarsened_maps"] += pool > 1
    name = f"the points of {georef.file.path.name}"
    return [Boxes(corner + first * side, corner + (last + 1) * side, name)]
