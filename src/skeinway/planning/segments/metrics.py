"""What the summary says of each step."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import derivative_controls
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import TICK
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

    route: Route
    """The leader's route, shortened but not yet smoothed. For a sensed leg, as it was flown."""
    length: float
    """Metres that the leader flies."""
    measures: Measures
    thinnest: float | None = None
    """For a sensed leg, the width of the thinnest obstacle that was sure to be seen."""
    track: Floats | None = None
    """For a sensed leg, the leader's, (tick, 3)."""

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


def peak_jerk(flight: Flight) -> float:
    """The fastest change of acceleration, in m/s^3. A step at a knot is spread over a tick."""
    durations = np.diff(flight.spans, axis=1)[:, 0]
    ends = derivative_controls(derivative_controls(flight.controls, durations), durations)
    within = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / durations
    before = np.roll(ends[:, 1], 1, axis=0)
    before[flight.first[:-1]] = 0.0
    steps = np.vstack([ends[:, 0] - before, ends[flight.first[1:] - 1, 1]])
    return float(max(within.max(), np.linalg.norm(steps, axis=1).max() / TICK))
