"""A world's moving obstacles, in groups from which drones keep one distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Position
from skeinway.core.limits import Limits
from skeinway.world.dynamic.arrays import DynamicArrays, dynamic_arrays, moving_distances
from skeinway.world.dynamic.obstacles import MovingObstacle, OtherShow
from skeinway.world.geometry.distance import FAR


class Traffic(NamedTuple):
    obstacles: tuple[MovingObstacle, ...]
    movers: DynamicArrays

    def clearance(self, limits: Limits) -> float:
        own, is_show, _ = _terms(self.obstacles[0])
        usual = max(limits.clearance, limits.separation) if is_show else limits.clearance
        return usual if own is None else own

    @property
    def rounding(self) -> float:
        """How far the bodies may be from their curves, in metres."""
        return _terms(self.obstacles[0])[2]

    def nearest(self, point: Position, time: float) -> str:
        """The name of the body that is nearest to a point at a time."""
        points = np.reshape(point, (1, 1, 3))
        body = int(moving_distances(self.movers, points, np.array([time]), FAR)[1][0, 0])
        owner = int(self.movers.owner[body])
        obstacle = self.obstacles[owner]
        if not isinstance(obstacle, OtherShow):
            return obstacle.name
        drone = body - np.searchsorted(self.movers.owner, owner)
        return f"{obstacle.flight.names[drone]} of {obstacle.name}"


def _terms(obstacle: MovingObstacle) -> tuple[float | None, bool, float]:
    if isinstance(obstacle, OtherShow):
        return obstacle.clearance, True, obstacle.flight.rounding
    return obstacle.clearance, False, 0.0


def traffic_of(obstacles: Sequence[MovingObstacle]) -> tuple[Traffic, ...]:
    groups: dict[object, list[MovingObstacle]] = {}
    for obstacle in obstacles:
        groups.setdefault(_terms(obstacle), []).append(obstacle)
    return tuple(Traffic(tuple(group), dynamic_arrays(group)) for group in groups.values())
