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
from skeinway.core.flight import Location
from skeinway.formats.layers import Layer, MapFile, Zone
from skeinway.formats.maps.area import Part
from skeinway.mission.frames import Frame, settle, span_of
from skeinway.mission.map_sheets import Sheet, outwards
from skeinway.mission.zones import fence_solids, fenced_area, surround
from skeinway.world.obstacles import Obstacle, as_zones
from skeinway.world.standing import LOW
from skeinway.world.world import World

_SEAM = 0.1
"""Half the widest gap between two tiles that is taken for rounding."""


class Atlas:
    """Maps that are placed together. With a `base`, they join that world as it stands."""

    def __init__(
        self,
        maps: Sequence[tuple[MapFile, Layer]],
        origin: Location | None,
        base: World | None = None,
    ) -> None:
        frames, self._base = [Frame(*each) for each in maps], base or World()
        self.origin = settle(frames, origin, is_fixed=bool(self._base.obstacles))
        self.sheets = [Sheet(frame) for frame in frames]
        self.terrain, self.elevation = self._base.terrain, self._base.elevation
        self._assumptions = Counter(self._base.assumptions)
        self._obstacles = list(self._base.obstacles)
        is_ground_known = self._lay_terrain() or self._lay_flat_ground()
        for sheet in self.sheets:
            sheet.level_zones(self._sea_level_elevation)
            low = LOW if is_ground_known else 0.0
            self._obstacles += sheet.obstacles(self.terrain, self.elevation or 0.0, low)

    @property
    def ground(self) -> World:
        """A world with no obstacle, to turn positions into metres by."""
        return World(origin=self.origin, terrain=self.terrain)

    def _lay_terrain(self) -> bool:
        """Whether there is one."""
        sheets = [sheet for sheet in self.sheets if sheet.relief and sheet.relief.ground]
        if not sheets:
            return not self.terrain.is_flat
        from skeinway.mission.reliefs import terrain_of, unknown_columns

        if self.elevation is not None or not self.terrain.is_flat:
            raise InputError(
                f"{sheets[0].frame.file.subject} has a terrain, but the mission's maps have set "
                "the ground already. Add it to the mission's maps."
            )
        for sheet in self.sheets:
            if sheet.has_levels and sheet.frame.file.ground is not None:
                raise InputError(
                    f"{sheet.frame.file.subject} has a 'ground', but the world has a terrain. "
                    "Leave it out; 'offset' raises or lowers a map."
                )
        grounds = [sheet.relief.ground for sheet in sheets if sheet.relief and sheet.relief.ground]
        self.terrain, self.elevation, cells = terrain_of(grounds)
        name = " or ".join(sheet.frame.file.path.name for sheet in sheets)
        lowest = self.terrain.ground.lowest
        self._obstacles += unknown_columns(cells, name, lowest, self._assumptions)
        return True

    def _lay_flat_ground(self) -> bool:
        """Whether its level is given. Roofs are not ground, so otherwise it is the lowest."""
        sheets = [sheet for sheet in self.sheets if sheet.has_levels]
        given = [level for sheet in sheets if (level := sheet.frame.file.ground) is not None]
        if sheets and self.elevation is None:
            self.elevation = min(given or [sheet.lowest_level() for sheet in sheets])
            self._assumptions["ground_at_lowest_level"] += not given
        return bool(given)

    def world(
        self,
        bounds: ArrayLike | None = None,
        obstacles: Sequence[Obstacle] = (),
        fences: Sequence[Sequence[Zone]] = (),
    ) -> World:
        """With further obstacles and keep-in fences. The bounds default to the maps' extent."""
        fences = [*(fence for sheet in self.sheets for fence in sheet.keep_in), *fences]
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
        assumptions = sum((sheet.frame.assumptions for sheet in self.sheets), +self._assumptions)
        everything = [*self._obstacles, *obstacles, *as_zones(walls)]
        counts = dict(sorted(assumptions.items()))
        elevation = self._sea_level_elevation
        water = [*self._base.water, *(each for sheet in self.sheets for each in sheet.water)]
        return World(
            everything,
            box,
            self.origin,
            counts,
            self.terrain,
            elevation,
            moving=self._base.moving,
            water=water,
        )

    @property
    def _sea_level_elevation(self) -> float | None:
        """The height of z = 0 above the sea. A scanner's own zero does not tell it."""
        is_surveyed = any(sheet.has_levels and sheet.is_surveyed for sheet in self.sheets)
        return self.elevation if is_surveyed else self._base.elevation

    @property
    def _parts(self) -> list[Part]:
        """Of the maps that were read only near the mission."""
        return [part for sheet in self.sheets if (part := sheet.frame.layer.part) is not None]

    def _known_area(self) -> BaseGeometry | None:
        """Where the terrain is known or, with none, any map; None if no map is a relief."""
        reliefs = [sheet.relief for sheet in self.sheets if sheet.relief is not None]
        areas = [relief.area for relief in reliefs if relief.ground is not None]
        if not reliefs or not self._base.terrain.is_flat:
            return None
        if not areas:
            others = [sheet.extent for sheet in self.sheets if sheet.relief is None]
            areas = [shapely.box(*box[:, :2].ravel()) for box in others if box is not None]
            areas += [relief.area for relief in reliefs]
        if len(areas) == 1:
            return areas[0]
        grown = shapely.union_all(shapely.buffer(areas, _SEAM, join_style="mitre"))
        return grown.buffer(-_SEAM, join_style="mitre")

    def _bounds(
        self, known: BaseGeometry | None, fences: Sequence[Sequence[Zone]]
    ) -> Floats | None:
        """The box round the maps, cut to the known area and to the fences."""
        extents = [sheet.extent for sheet in self.sheets if sheet.extent is not None]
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
