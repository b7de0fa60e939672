"""What the multi-drone planner is asked, as kernels see it."""

from typing import NamedTuple

from skeinway.core.arrays import Floats
from skeinway.core.motion import Pace
from skeinway.world.free_space import Space

START, GOAL = 0, 1


class Problem(NamedTuple):
    """Drones that go from rest to rest, each to its own goal."""

    space: Space
    pace: Pace
    ends: Floats
    """(2, drone, 3): each drone's START and GOAL."""
    separation: float
    """Metres between the polylines of two tracks at any instant, with heights over `downwash`."""
    downwash: float = 1.0
    columns: tuple[float, float] = (0.0, 0.0)
    """Where the starts or the goals are pads, the metres above each that are flown vertically."""
    low: float = 0.0
    """Metres above its pad within which a drone conflicts with none, as all that fly by are a
    separation higher."""
