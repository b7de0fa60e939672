"""A world: obstacles, the ground, the box that drones must stay in, and where on Earth it is."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats, Position
from skeinway.core.errors import InputError, place
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.vectors import as_vec
from skeinway.world.airspace import Airspace
from skeinway.world.dynamic.arrays import moving_distances
from skeinway.world.dynamic.groups import Traffic, traffic_of
from skeinway.world.dynamic.obstacles import MovingObstacle, OtherShow, valid_moving
from skeinway.world.flight_placement import around, grounded
from skeinway.world.free_space import Space
from skeinway.world.geodesy import MAX_REACH
from skeinway.world.geometry.convex_pieces import BOTTOM, INFLATION, TOP, Solids, indexed, pieces_of
from skeinway.world.geometry.distance import FAR, point_distance, point_distances
from skeinway.world.geometry.to_pieces import pack
from skeinway.world.ground.altitude_band import GRAZE, Band, Steepness
from skeinway.world.ground.buried_obstacles import require_above_ground
from skeinway.world.ground.pads import bare_of, with_raised_pads
from skeinway.world.ground.slopes import STEEP, Slopes, obstacle_slope, slopes_of
from skeinway.world.ground.steep_ground import SteepGround, steep_ground_of
from skeinway.world.ground.terrain import FLAT, Terrain
from skeinway.world.ground.water import Water
from skeinway.world.obstacles import Obstacle, require_clearance

_Kept = TypeVar("_Kept")
_MOST_KEPT = 4


class World:
    """Obstacles on the ground, with x east, y north and z up, in metres.

    `bounds` is the lower and the upper corner of a box, whose top may be infinite, or None for no
    bounds. `assumptions` counts what had to be assumed of the maps, by its description. Without a
    `terrain` the ground is flat, at z = 0. `elevation` is the height of z = 0 above the sea, where
    the maps say. Only `traffic` and what asks for a time know of the obstacles that are `moving`.

    No pad may lie on `water`. `pads`, (n, 3), are places above the ground where drones may stand,
    as on a roof. The ceiling counts from `ceiling_ground`, which is lower than the terrain where
    that may hold roofs. Steep ground has the `ground_clearance`, or else that of the limits.
    """

    def __init__(
        self,
        obstacles: Iterable[Obstacle] = (),
        bounds: ArrayLike | None = None,
        origin: Location | None = None,
        assumptions: Mapping[str, int] | None = None,
        terrain: Terrain | None = None,
        elevation: float | None = None,
        *,
        moving: Iterable[MovingObstacle] = (),
        water: Iterable[Water] = (),
        pads: ArrayLike = (),
        ceiling_ground: Terrain | None = None,
        ground_clearance: float | None = None,
        map_summaries: Iterable[str] = (),
    ) -> None:
        self.obstacles = tuple(obstacles)
        for each in self.obstacles:
            if not isinstance(each, Obstacle):
                raise InputError(
                    f"An obstacle is a Box, Cylinder, Prism, Boxes or Mesh, not {each!r:.40}. "
                    "Give each Moving and OtherShow as `moving`, and not as `obstacles`."
                )
        self.moving = valid_moving(moving, origin)
        self.water = tuple(water)
        self.map_summaries = tuple(map_summaries)
        """For each map, what was read as what."""
        self.bounds = None if bounds is None else _valid_bounds(bounds)
        self.origin = origin
        self.assumptions = dict(assumptions or {})
        self.terrain = with_raised_pads(terrain or FLAT, pads)
        self.ceiling_ground = ceiling_ground or bare_of(self.terrain)
        require_clearance(ground_clearance, "the ground")
        self.ground_clearance = ground_clearance
        require_above_ground(self.obstacles, self.terrain)
        self.elevation = elevation
        self._barriers: dict[Hashable, Solids] = {}
        self._airspaces: dict[Hashable, Airspace] = {}
        self._steep: dict[Hashable, SteepGround] = {}

    @cached_property
    def solids(self) -> Solids:
        """The obstacles as they are."""
        return indexed(pack(self.obstacles))

    @cached_property
    def _own_clearances(self) -> Floats:
        """(piece,): NaN where an obstacle has none."""
        each = np.array([obstacle.clearance for obstacle in self.obstacles], np.float64)
        return each[self.solids.owner]

    @cached_property
    def groups(self) -> dict[float | None, Solids]:
        """The obstacles by their own clearance. None stands for that of the limits."""
        own = self._own_clearances
        if np.isnan(own).all():
            return {None: self.solids} if len(own) else {}
        return {
            None if math.isnan(value) else value: indexed(
                pieces_of(self.solids).only(np.isnan(own) if math.isnan(value) else own == value)
            )
            for value in np.unique(own).tolist()
        }

    @cached_property
    def groups_by_knowledge(self) -> list[tuple[float | None, bool, Solids]]:
        """The `groups`, with unknown land apart: a clearance, whether it is unknown, the solids."""
        is_unknown = np.array([each.is_unknown for each in self.obstacles], np.bool_)
        found = []
        for own, solids in self.groups.items():
            flags = is_unknown[solids.owner]
            for flag in np.unique(flags).tolist():
                is_whole = (flags == flag).all()
                part = solids if is_whole else indexed(pieces_of(solids).only(flags == flag))
                found.append((own, flag, part))
        return found

    @cached_property
    def _slopes(self) -> Slopes:
        open_region = np.array([[-MAX_REACH] * 2, [MAX_REACH] * 2])
        return slopes_of(self.terrain, open_region if self.bounds is None else self.bounds[:, :2])

    def steep_ground(self, slope: float = STEEP) -> SteepGround:
        """The ground that rises by more than `slope` metres in a metre."""
        return _kept(self._steep, slope, lambda: steep_ground_of(self.terrain, self._slopes, slope))

    def steepness(self, clearance: float, min_altitude: float) -> Steepness:
        """Which ground is an obstacle to drones that move sideways under these limits."""
        kept = self.clearance_from_ground(clearance)
        return Steepness(self._slopes, obstacle_slope(kept, min_altitude), kept)

    def clearance_from_ground(self, clearance: float) -> float:
        """What drones keep from steep ground, for the clearance of the limits."""
        return clearance if self.ground_clearance is None else self.ground_clearance

    def gaps(self, points: Floats, clearance: float, reach: float) -> Floats:
        """From points, (n, 3), to the `barriers` and the steep ground; at most `reach`."""
        gaps = point_distances(self.barriers(clearance), points, reach)
        if self.terrain.is_flat:
            return gaps
        inflation = max(self.clearance_from_ground(clearance), GRAZE) - clearance
        slopes = self.steep_ground().distances(points, max(reach + inflation, GRAZE))
        return np.minimum(gaps, np.maximum(slopes - inflation, 0.0))

    def with_ground(self, terrain: Terrain) -> "World":
        """This world with another terrain. Its obstacles stay where they are."""
        world = copy(self)
        if bare_of(terrain) is not bare_of(self.terrain):
            world.ceiling_ground = bare_of(terrain)
        world.terrain, world._barriers, world._airspaces, world._steep = terrain, {}, {}, {}
        for name in ("traffic", "still", "_slopes"):
            vars(world).pop(name, None)
        return world

    @cached_property
    def traffic(self) -> tuple[Traffic, ...]:
        """The moving obstacles, indexed in the world's frame. Empty if there are none."""
        return traffic_of(
            [
                replace(each, flight=self.placed(each.flight, f"The flight of {each.name}"))
                if isinstance(each, OtherShow)
                else each
                for each in self.moving
            ]
        )

    def placed(self, flight: Flight, subject: str = "The flight") -> Flight:
        """A flight with this world's x, y and z. `subject` is what an error calls it."""
        return grounded(around(flight, self.origin, subject), self.terrain, self.elevation)

    def with_moving(self, moving: Iterable[MovingObstacle]) -> "World":
        """This world with other moving obstacles in the place of its own."""
        world = copy(self)
        world.moving = valid_moving(moving, self.origin)
        for name in ("traffic", "still"):
            vars(world).pop(name, None)
        return world

    @cached_property
    def still(self) -> "World":
        """This world without its moving obstacles. The two share their indexes."""
        _ = self.groups
        return self.with_moving(())

    def moving_distances(self, points: ArrayLike, times: ArrayLike) -> Floats:
        """The distance from points, (time, ..., 3), to the nearest moving obstacle at each time."""
        array, instants = np.asarray(points, np.float64), np.asarray(times, np.float64).ravel()
        gaps = np.full(array.shape[:-1], FAR)
        for group in self.traffic:
            found = moving_distances(
                group.movers, array.reshape(len(instants), -1, 3), instants, FAR
            )
            gaps = np.minimum(gaps, found[0].reshape(gaps.shape))
        return np.where(gaps < FAR, gaps, np.inf)

    def barriers(self, clearance: float) -> Solids:
        """The obstacles, inflated so that to keep one clearance from them is to keep their own."""
        if np.isnan(self._own_clearances).all():
            return self.solids
        return _kept(self._barriers, clearance, lambda: self._inflated(clearance))

    def _inflated(self, clearance: float) -> Solids:
        sizes = self.solids.sizes.copy()
        sizes[:, INFLATION] = np.nan_to_num(np.maximum(self._own_clearances, GRAZE) - clearance)
        return indexed(pieces_of(self.solids)._replace(sizes=sizes))

    def distances(self, points: ArrayLike) -> Floats:
        """The distance from each point, (..., 3), to the nearest obstacle; 0 inside one."""
        array = np.asarray(points, np.float64)
        distances = point_distances(self.solids, array.reshape(-1, 3))
        return np.where(distances < FAR, distances, np.inf).reshape(array.shape[:-1])

    def nearest_obstacle(self, point: Position, among: Solids | None = None) -> Obstacle:
        """The obstacle nearest to a point, of all or of some of the world's solids."""
        solids = self.solids if among is None else among
        return self.obstacles[int(solids.owner[point_distance(solids, as_vec(point), FAR)[1]])]

    def extent(self, points: ArrayLike, room: float) -> Floats:
        """A box from the ground up, (2, 3), that leaves `room` round the obstacles and `points`.

        A terrain counts as an obstacle, and an obstacle's own clearance as a part of it.
        """
        tree, ground = self.solids.tree, self.terrain.ground
        tops = self.solids.sizes[:, [BOTTOM, TOP]]
        corners = np.asarray(points, np.float64).reshape(-1, 3)
        if len(tops):
            top, own = tops[np.isfinite(tops)].max(), np.nan_to_num(self._own_clearances).max()
            corners = np.vstack([corners, tree.lower[1] - own, np.r_[tree.upper[1, :2], top] + own])
        if not self.terrain.is_flat:
            rows, columns = self.terrain.heights.shape
            places = [(x, y, 1) for x in (0, columns - 1) for y in (0, rows - 1)]
            outline = np.array(places) @ self.terrain.placement.T
            corners = np.vstack([corners, np.column_stack([outline, [ground.highest] * 4])])
        lower = np.floor(corners.min(axis=0, initial=np.inf) - room)
        upper = np.ceil(corners.max(axis=0, initial=-np.inf) + room)
        return np.array([[*lower[:2], ground.lowest], [*upper[:2], max(upper[2], 1.0)]])

    def box(self, points: ArrayLike = (), room: float = 0.0, min_altitude: float = 0.0) -> Floats:
        """A finite box to plan in, (2, 3): the bounds or, where they are open, the `extent`.

        An open top also leaves the room to cross the highest ground at `min_altitude`.
        """
        if self.bounds is not None and np.isfinite(self.bounds).all():
            return self.bounds.copy()
        enough = self.extent(points, room)
        enough[1, 2] = max(enough[1, 2], self.terrain.ground.highest + min_altitude + room)
        if self.bounds is None:
            return enough
        return np.where(np.isfinite(self.bounds), self.bounds, enough)

    def airspace(
        self,
        clearance: float,
        min_altitude: float | None = None,
        ceiling: float | None = None,
        box: Floats | None = None,
        margin: float = 0.0,
        floor: float = 0.0,
    ) -> Airspace:
        """The part of `box`, by default the world's, that keeps a clearance and two altitudes.

        It keeps `margin` more from obstacles and, over a terrain, from both altitudes. Over a
        terrain it also keeps to the altitude `floor`, with no margin. The last few airspaces are
        kept, with their lattices, for the next query.
        """
        ground, highest = self.terrain.ground, math.inf if ceiling is None else ceiling
        if box is None:
            box = self.box((), 2 * clearance + 1, min_altitude or 0.0)
        lower, upper = np.array(box)
        if min_altitude is not None:
            lower[2] = max(lower[2], ground.lowest + min_altitude)
        upper[2] = min(upper[2], ground.highest + highest)
        corners = as_vec(lower), as_vec(upper)
        altitudes = max(min_altitude or 0.0, floor - margin), highest

        def build() -> Airspace:
            solids, band = self.barriers(clearance), None
            if not self.terrain.is_flat:
                steep = self.steepness(clearance, min_altitude or 0.0)
                band = Band(self.terrain, self.ceiling_ground, *altitudes, solids, clearance, steep)
                key = clearance, min_altitude, altitudes, corners
                solids = _kept(self._barriers, key, partial(band.solids, np.array(corners)))
            return Airspace(Space(solids, float(clearance + margin), *corners), margin, band)

        return _kept(self._airspaces, (clearance, margin, min_altitude, altitudes, corners), build)


def _kept(store: dict[Hashable, _Kept], key: Hashable, build: Callable[[], _Kept]) -> _Kept:
    """What a store holds for a key, built if need be. It holds the few that were last asked for."""
    store[key] = store.pop(key) if key in store else build()
    if len(store) > _MOST_KEPT:
        del store[next(iter(store))]
    return store[key]


def _valid_bounds(bounds: ArrayLike) -> Floats:
    box = np.array(bounds, np.float64)
    if box.shape != (2, 3) or not np.isfinite(box.ravel()[:5]).all():
        raise InputError("The bounds must be two corners of three finite numbers each.")
    if not (box[0] <= box[1]).all():
        raise InputError(
            f"The bounds run from {place(box[0])} to {place(box[1])}. "
            "Give the corner with the least x, y and z first."
        )
    return box
