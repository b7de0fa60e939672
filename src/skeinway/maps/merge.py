"""Several maps as one world: one origin, one ground, and nothing unknown left free."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.formats.maps.area import Part, span_of
from skeinway.formats.maps.assumptions import summary_of
from skeinway.formats.maps.layer import RASTERS, Layer, MapFile, Zone
from skeinway.maps.georeference import Georeference, settle
from skeinway.maps.placed_layer import PlacedLayer, outwards
from skeinway.maps.zones import fence_solids, fenced_area, surround
from skeinway.world.ground.buried_obstacles import Upright, ground_range, with_z_range, z_range
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.pads import bare_of
from skeinway.world.obstacles import Obstacle, as_zones
from skeinway.world.world import World

_SEAM = 0.1
"""Half the widest gap between two tiles that is taken for rounding."""


class MapSet:
    """Maps that are placed together. With a `base`, they join that world as it stands."""

    def __init__(
        self,
        maps: Sequence[tuple[MapFile, Layer]],
        origin: Location | None,
        base: World | None = None,
    ) -> None:
        georefs, self._base = (
            [Georeference(*each) for each in _near_the_mission(maps)],
            base or World(),
        )
        self.origin = settle(georefs, origin, is_fixed=bool(self._base.obstacles))
        self.layers = [PlacedLayer(georef) for georef in georefs]
        self.terrain, self.elevation = self._base.terrain, self._base.elevation
        self._ceiling_ground = self._base.ceiling_ground
        self._ground_clearance = self._base.ground_clearance
        self._assumptions = Counter(self._base.assumptions)
        self._obstacles = list(self._base.obstacles)
        is_ground_known = self._lay_terrain() or self._lay_flat_ground()
        for placed in self.layers:
            placed.level_zones(self._sea_level_elevation)
            low = LOW if is_ground_known else 0.0
            self._obstacles += placed.obstacles(self.terrain, self.elevation or 0.0, low)

    @property
    def ground(self) -> World:
        """A world with no obstacle, to turn positions into metres by."""
        return World(origin=self.origin, terrain=self.terrain)

    def _lay_terrain(self) -> bool:
        """Whether there is one."""
        layers = [placed for placed in self.layers if placed.grid and placed.grid.ground]
        if not layers:
            return not bare_of(self.terrain).is_flat
        from skeinway.maps.elevation import terrain_of, unknown_columns

        if self.elevation is not None or not self.terrain.is_flat:
            raise InputError(
                f"{layers[0].file.subject} has a terrain, but the mission's maps have set "
                "the ground already. Add it to the mission's maps."
            )
        for placed in self.layers:
            if placed.has_levels and placed.file.ground is not None:
                raise InputError(
                    f"{placed.file.subject} has a 'ground', but the world has a terrain. "
                    "Leave it out; 'offset' raises or lowers a map."
                )
        _require_known_kinds(layers)
        grids = [placed.grid for placed in layers if placed.grid]
        grounds = [grid.ground for grid in grids if grid.ground]
        self.terrain, self.elevation, cells = terrain_of(grounds)
        self._ceiling_ground, self._ground_clearance = self.terrain, _ground_clearance(layers)
        if any(grid.lowest_ground for grid in grids):
            lowest_grounds = [
                each.lowest_ground or own for each, own in zip(grids, grounds, strict=True)
            ]
            self._ceiling_ground = terrain_of(lowest_grounds, self.elevation)[0]
        name = " or ".join(placed.file.path.name for placed in layers)
        lowest = self.terrain.ground.lowest
        has_zeros = any("zeros_as_no_data" in placed.georef.assumptions for placed in layers)
        self._obstacles += unknown_columns(cells, name, lowest, self._assumptions, has_zeros)
        return True

    def _lay_flat_ground(self) -> bool:
        """Whether its level is given. Roofs are not ground, so otherwise it is the lowest."""
        layers = [placed for placed in self.layers if placed.has_levels]
        given = [level for placed in layers if (level := placed.file.ground) is not None]
        if layers and self.elevation is None:
            for placed in () if given else layers:
                if placed.layer.part is not None and placed.layer.raster is not None:
                    raise InputError(
                        f"{placed.file.subject} is too large to read whole, so its lowest "
                        "level is not known. Add a terrain, or give the map its 'ground'."
                    )
            self.elevation = min(given or [placed.lowest_level() for placed in layers])
            self._assumptions["ground_at_lowest_level"] += not given
        return bool(given)

    def from_zero_or_the_ground(self, obstacle: Upright) -> Upright:
        """An obstacle that begins at z = 0, grown to cover what it would if it stood on the ground.

        One that is wholly beneath the ground stays there, for the world to refuse.
        """
        (lowest, highest), top = ground_range(obstacle, self.terrain), z_range(obstacle)[1]
        if top < lowest:
            return obstacle
        self._assumptions["obstacles_from_zero"] += max(highest, -lowest) > LOW
        return with_z_range(obstacle, min(lowest, 0.0), top + max(highest, 0.0))

    def world(
        self,
        bounds: ArrayLike | None = None,
        obstacles: Sequence[Obstacle] = (),
        fences: Sequence[Sequence[Zone]] = (),
        pads: ArrayLike = (),
        *,
        is_preview: bool = False,
    ) -> World:
        """With further obstacles, keep-in fences and raised pads.

        The bounds default to the maps' extent. A preview is only looked at, and never flown in.
        """
        for placed in () if is_preview else self.layers:
            if "pixels_as_metres" in placed.georef.assumptions:
                raise InputError(
                    f"{placed.file.subject} does not say how large a pixel is. Give that in "
                    "metres as 'scale' or, for a ROS map, name its .yaml file."
                )
        fences = [*(fence for placed in self.layers for fence in placed.keep_in), *fences]
        known, walls = self._known_area(), []
        for part in self._parts:
            read = shapely.box(*part.known.ravel())
            known = read if known is None else known.intersection(read)
        box = self._bounds(known, fences) if bounds is None else World(bounds=bounds).bounds
        if box is not None:
            walls = [wall for fence in fences for wall in fence_solids(fence, box, self.terrain)]
            if known is not None and not known.buffer(1e-6).covers(
                shapely.box(*box[:, :2].ravel())
            ):
                name = "the unknown land beyond the maps"
                beyond = surround(known, box, self.terrain.ground.lowest, name, None)
                walls += [replace(each, is_unknown=True) for each in beyond]
        assumptions = sum((placed.georef.assumptions for placed in self.layers), +self._assumptions)
        everything = [*self._obstacles, *obstacles, *as_zones(walls)]
        counts = dict(sorted(assumptions.items()))
        elevation = self._sea_level_elevation
        summaries = [summary_of(each.file, each.layer) for each in self.layers]
        water = [*self._base.water, *(each for placed in self.layers for each in placed.water)]
        return World(
            everything,
            box,
            self.origin,
            counts,
            self.terrain,
            elevation,
            moving=self._base.moving,
            water=water,
            map_summaries=[*self._base.map_summaries, *summaries],
            pads=pads,
            ceiling_ground=self._ceiling_ground,
            ground_clearance=self._ground_clearance,
        )

    @property
    def _sea_level_elevation(self) -> float | None:
        """The height of z = 0 above the sea. A scanner's own zero does not tell it."""
        is_surveyed = any(placed.has_levels and placed.is_surveyed for placed in self.layers)
        return self.elevation if is_surveyed else self._base.elevation

    @property
    def _parts(self) -> list[Part]:
        """Of the maps that were read only near the mission."""
        return [part for placed in self.layers if (part := placed.layer.part) is not None]

    def _known_area(self) -> BaseGeometry | None:
        """Where the terrain is known or, with none, any map; None if no map has a grid."""
        grids = [placed.grid for placed in self.layers if placed.grid is not None]
        areas = [grid.area for grid in grids if grid.ground is not None]
        if not grids or not bare_of(self._base.terrain).is_flat:
            return None
        if not areas:
            others = [placed.extent for placed in self.layers if placed.grid is None]
            areas = [shapely.box(*box[:, :2].ravel()) for box in others if box is not None]
            areas += [grid.area for grid in grids]
        if len(areas) == 1:
            return areas[0]
        grown = shapely.union_all(shapely.buffer(areas, _SEAM, join_style="mitre"))
        return grown.buffer(-_SEAM, join_style="mitre")

    def _bounds(
        self, known: BaseGeometry | None, fences: Sequence[Sequence[Zone]]
    ) -> Floats | None:
        """The box round the maps, cut to the known area and to the fences."""
        extents = [placed.extent for placed in self.layers if placed.extent is not None]
        if not extents and not fences and not self._parts:
            return None
        open_box = np.array([[-np.inf, -np.inf, 0.0], [np.inf] * 3])
        box = span_of(np.array(extents)) if extents else open_box
        box[0, 2] = min(box[0, 2], np.inf if self.terrain.is_flat else self.terrain.ground.lowest)
        near = [shapely.box(*part.bounds.ravel()) for part in self._parts]
        for area in filter(None, [known, fenced_area(fences) if fences else None, *near]):
            lower, upper = outwards(np.reshape(area.bounds, (2, 2)))
            box[:, :2] = np.maximum(box[0, :2], lower), np.minimum(box[1, :2], upper)
        if (box[0] > box[1]).any():
            raise InputError("The maps and the keep-in fences have no area in common.")
        return box


def _near_the_mission(maps: Sequence[tuple[MapFile, Layer]]) -> list[tuple[MapFile, Layer]]:
    """Without the tiles of a raster of which no cell was near enough to read."""
    near = [
        (file, layer)
        for file, layer in maps
        if layer.raster or not (layer.part and layer.kind in RASTERS)
    ]
    for file, layer in maps:
        if not any(other.kind == layer.kind for _, other in near):
            raise InputError(
                f"{file.subject} does not reach the place where the mission flies. Check the "
                "origin, the positions and the map's 'crs'."
            )
    return near


def _require_known_kinds(layers: Sequence[PlacedLayer]) -> None:
    """Of two grounds in one place the higher counts, so heights above the ground would be lost."""
    grids = {placed: placed.grid for placed in layers if placed.grid is not None}
    for placed, grid in grids.items():
        if grid.lowest_ground is None:
            continue
        inner = grid.area.buffer(-2 * float(grid.lowest_ground.sides.max()))
        for other, others in grids.items():
            if other is not placed and others.area.intersects(inner or grid.area.centroid):
                raise InputError(
                    f"{placed.file.subject} does not say what it holds, and overlaps "
                    f"{other.file.path.name}. Give it 'kind: terrain' for bare ground, "
                    "'kind: surface' for roofs and treetops, or 'kind: heights' for heights above "
                    "the ground."
                )


def _ground_clearance(layers: Sequence[PlacedLayer]) -> float | None:
    """That which the maps of a terrain have of their own. A scan's is for what stands on it."""
    files = [placed.file for placed in layers if placed.layer.kind.startswith("terrain")]
    if len({file.clearance for file in files}) > 1:
        names = " and ".join(file.path.name for file in files)
        raise InputError(f"The maps {names} make one terrain. Give them the same 'clearance'.")
    return files[0].clearance if files else None
