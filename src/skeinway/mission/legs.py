"""What the summary says of each step."""

from dataclasses import dataclass
from typing import Any

from skeinway.routing.planners import Route


@dataclass(frozen=True)
class Leg:
    """One fly step."""

    route: Route
    """The leader's route, shortened but not yet smoothed."""
    length: float
    """Metres that the leader flies."""
    drone_length: float
    """Metres that a drone flies, on average."""
    drone_turning: float
    """Degrees a metre that a drone turns, on average."""

    def as_dict(self) -> dict[str, Any]:
        lengths = self.route.alternatives or {self.route.planner: self.route.length}
        return {
            "planner": self.route.planner,
            "unaided": self.route.unaided,
            "length_m": round(self.length, 3),
            "route_lengths_m": {name: round(length, 3) for name, length in lengths.items()},
            "cell_m": self.route.cell,
            "mean_drone_length_m": round(self.drone_length, 3),
            "mean_drone_turning_deg_m": round(self.drone_turning, 3),
        }
