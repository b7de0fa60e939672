"""A mission, in metres and ready to plan."""

from dataclasses import dataclass, field
from typing import TypeAlias

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.world.world import World


@dataclass(frozen=True)
class Takeoff:
    """Rise straight from the pads until the lowest drone is `height` metres up."""

    height: float


@dataclass(frozen=True, eq=False)
class Fly:
    """Take the virtual leader to a position, and end at rest with every slot filled."""

    to: Floats


@dataclass(frozen=True)
class Land:
    """Return to the pads and descend. A fleet that began in the air lands where it is."""


Step: TypeAlias = Takeoff | Fly | Land


@dataclass(frozen=True, eq=False)
class Mission:
    world: World
    limits: Limits
    at: Floats
    """(3,): where the virtual leader starts."""
    offsets: Floats
    """(drone, 3): the slots, from the leader."""
    steps: tuple[Step, ...]
    planner: str = "auto"
    seed: int = 0
    name: str = "mission"
    stated_limits: dict[str, float] = field(default_factory=dict)
    """Those limits that the mission file gives itself."""
