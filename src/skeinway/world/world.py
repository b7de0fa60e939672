"""A world: obstacles, the box that drones must stay in, and where on Earth it is."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats, Position
from skeinway.core.errors import InputError, place
from skeinway.core.flight import Location
from skeinway.core.vectors import as_vec
from skeinway.world.airspace import Airspace
from skeinway.world.distance import FAR, point_distance, point_distances
from skeinway.world.obstacles import Obstacle
from skeinway.world.solids import BOTTOM, Solids, pack
from skeinway.world.space import Space

_KEPT_AIRSPACES = 4


class World:
    """Obstacles on flat ground at z = 0, with x east, y north and z up, in metres.

    `bounds` is the lower and the upper corner of a box, whose top may be infinite, or None for no
    bounds. `assumptions` counts what had to be assumed of the maps, by its description.
    """

    def __init__(
        self,
        obstacles: Iterable[Obstacle] = (),
        bounds: ArrayLike | None = None,
        origin: Location | None = None,
        assumptions: Mapping[str, int] | None = None,
    ) -> None:
        self.obstacles = tuple(obstacles)
        self.bounds = None if bounds is None else _valid_bounds(bounds)
        self.origin = origin
        self.assumptions = dict(assumptions or {})
        self._airspaces: dict[tuple[float, ...], Airspace] = {}

    @cached_property
    def solids(self) -> Solids:
        return pack(self.obstacles)

    def distances(self, points: ArrayLike) -> Floats:
        """The distance from each point, (..., 3), to the nearest obstacle; 0 inside one."""
        array = np.asarray(points, np.float64)
        distances = point_distances(self.solids, array.reshape(-1, 3))
        return np.where(distances < FAR, distances, np.inf).reshape(array.shape[:-1])

    def nearest_obstacle(self, point: Position) -> Obstacle:
        """The obstacle nearest to a point, in a world that has any."""
        piece = point_distance(self.solids, as_vec(point), FAR)[1]
        return self.obstacles[int(self.solids.owner[piece])]

    def extent(self, points: ArrayLike, room: float) -> Floats:
        """A box from the ground up, (2, 3), that leaves `room` round the obstacles and `points`."""
        tree = self.solids.tree
        tops = self.solids.sizes[:, BOTTOM:]
        corners = np.asarray(points, np.float64).reshape(-1, 3)
        if self.obstacles:
            top = tops[np.isfinite(tops)].max()
            corners = np.vstack([corners, tree.lower[1], [*tree.upper[1, :2], top]])
        lower = np.floor(corners.min(axis=0, initial=np.inf) - room)
        upper = np.ceil(corners.max(axis=0, initial=-np.inf) + room)
        return np.array([[*lower[:2], 0.0], [*upper[:2], max(upper[2], 1.0)]])

    def box(self, points: ArrayLike = (), room: float = 0.0) -> Floats:
        """A finite box to plan in, (2, 3): the bounds or, where they are open, the `extent`."""
        enough = self.extent(points, room)
        if self.bounds is None:
            return enough
        return np.where(np.isfinite(self.bounds), self.bounds, enough)

    def airspace(
        self,
        clearance: float,
        min_altitude: float | None = None,
        ceiling: float | None = None,
        box: Floats | None = None,
    ) -> Airspace:
        """The part of `box`, by default the world's, that keeps a clearance and two altitudes.

        The last few airspaces are kept, with their lattices, for the next query.
        """
        lower, upper = np.array(self.box(room=2 * clearance + 1) if box is None else box)
        if min_altitude is not None:
            lower[2] = max(lower[2], min_altitude)
        if ceiling is not None:
            upper[2] = min(upper[2], ceiling)
        key = (float(clearance), *as_vec(lower), *as_vec(upper))
        space = Space(self.solids, float(clearance), as_vec(lower), as_vec(upper))
        self._airspaces[key] = self._airspaces.pop(key, Airspace(space))
        if len(self._airspaces) > _KEPT_AIRSPACES:
            del self._airspaces[next(iter(self._airspaces))]
        return self._airspaces[key]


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
