"""What the summary says of each step."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.polylines import path_length, turning_per_metre
from skeinway.routing.planners import Route


class Measures(NamedTuple):
    """How the drones fly a move."""

    method: str
    """vertical, straight, rigid, followers or rest."""
    length: float = 0.0
    """Metres that a drone flies, on average."""
    turning: float = 0.0
    """Degrees a metre that a drone turns, on average."""
    mean_shape_error: float = 0.0
    """Metres from a drone to its slot, on average."""
    max_shape_error: float = 0.0

    @classmethod
    def of(cls, method: str, paths: Iterable[Floats]) -> "Measures":
        each = [(path_length(path), turning_per_metre(path)) for path in paths]
        return cls(method, *np.mean(each, axis=0).tolist())

    def then(self, later: "Measures") -> "Measures":
        """Of this move and a straight one after it. The first that moves gives the method."""
        if self.method == "rest":
            return later
        length = self.length + later.length
        turning = self.turning * self.length / length if length else 0.0
        return self._replace(length=length, turning=turning)

    def as_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "mean_drone_length_m": round(self.length, 3),
            "mean_drone_turning_deg_m": round(self.turning, 3),
            "mean_shape_error_m": round(self.mean_shape_error, 3),
            "max_shape_error_m": round(self.max_shape_error, 3),
        }


@dataclass(frozen=True)
class Leg:
    """One fly step."""

    routes: tuple[Route, ...]
    """The leader's route to each via point and then to the goal, shortened but not yet smoothed.

    For a sensed leg, it is as it was flown.
    """
    lengths: tuple[float, ...]
    """The metres that the leader flies along each."""
    measures: Measures
    thinnest: float | None = None
    """For a sensed leg, the width of the thinnest obstacle that was sure to be seen."""
    track: Floats | None = None
    """For a sensed leg, the leader's, (tick, 3)."""

    @property
    def length(self) -> float:
        return sum(self.lengths)

    @property
    def route(self) -> Route:
        """The whole route, by the planner that found most of its parts."""
        routes = self.routes
        return Route(
            np.vstack([routes[0].points, *(route.points[1:] for route in routes[1:])]),
            Counter(route.planner for route in routes).most_common(1)[0][0],
            all(route.unaided for route in routes),
            min(route.cell for route in routes),
            {
                name: sum(each.alternatives[name] for each in routes)
                for name in routes[0].alternatives
            },
        )

    def as_dict(self) -> dict[str, Any]:
        lengths = self.route.alternatives or {self.route.planner: self.route.length}
        return {
            "planner": self.route.planner,
            "unaided": self.route.unaided,
            "sensed": self.thinnest is not None,
            "thinnest_obstacle_m": self.thinnest and round(self.thinnest, 3),
            "length_m": round(self.length, 3),
            "route_lengths_m": {name: round(length, 3) for name, length in lengths.items()},
            "cell_m": self.route.cell,
        } | self.measures.as_dict()
