"""A mission, in metres and ready to plan."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Colours, Flags, Floats
from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.core.vehicle import ARDUCOPTER, Vehicle, as_vehicle
from skeinway.mission.pads import world_with_pads
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.shapes.paint import Paint
from skeinway.world.world import World


def as_points(values: ArrayLike | None, name: str, *, many: bool = False) -> Floats:
    """A caller's position, (3,), or `many` of them, (n, 3), as floats of our own."""
    try:
        points = np.array(values, np.float64)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape[many:] != (3,) or not points.size or not np.isfinite(points).all():
        rows = "rows of " * many
        raise InputError(f"The {name} must be {rows}three finite numbers, not {values!r:.80}.")
    return points


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """What every step may have. Each begins and ends at rest, unless it flows."""

    seconds: float | None = None
    """How long it takes; by default, the least that the limits allow."""
    until: float | None = None
    """The show time at which it ends, in place of `seconds`."""
    paint: Paint | None = None
    fade: float | None = None
    """Seconds from its start in which the colours change; by default, as long as it moves."""
    name: str | None = None
    """Its cue in the show file."""
    flow: bool | None = None
    """Whether it runs into the next move without stopping; by default, as the mission says."""


@dataclass(frozen=True, eq=False)
class Takeoff(Step):
    """Rise straight from the pads until the lowest drone is `height` metres up."""

    height: float


@dataclass(frozen=True, eq=False)
class Fly(Step):
    """Take the virtual leader to a position, or else each drone to a goal of its own."""

    to: Floats | None = None
    keep_shape: bool | None = None
    """True demands a rigid formation and False lets it flow. None is rigid where that is short."""
    face_heading: bool = False
    via: Floats | None = None
    """(n, 3): points that the leader passes through on the way, in order and with no stop."""
    goals: Floats | None = None
    """(drone, 3), in place of all those. Goal i is for the drone that began in slot i."""

    def __post_init__(self) -> None:
        if self.via is not None:
            object.__setattr__(self, "via", as_points(self.via, "via points", many=True))
        if self.goals is None:
            object.__setattr__(self, "to", as_points(self.to, "goal"))
        elif self.face_heading or any(x is not None for x in (self.to, self.via, self.keep_shape)):
            raise InputError(
                "With 'goals' there is no leader. Leave out 'to', 'via', 'keep_shape' and "
                "'face_heading'."
            )
        else:
            object.__setattr__(self, "goals", as_points(self.goals, "goals", many=True))


@dataclass(frozen=True, eq=False)
class Form(Step):
    """Change into a new shape."""

    offsets: Floats
    """(drone, 3): its slots, from its centre."""
    at: Floats | None = None
    """Its centre; by default, that of the fleet."""
    colours: Colours | None = None
    """(drone, 3): the shape's own colours, which `paint` overrides."""
    lit: Flags | None = None
    """(drone,): False for the slots where surplus drones wait dark."""
    front: float = 0.0
    """The compass bearing that it faces, in degrees."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", as_points(self.offsets, "shape's offsets", many=True))
        if self.at is not None:
            object.__setattr__(self, "at", as_points(self.at, "shape's centre"))


@dataclass(frozen=True, eq=False)
class Hold(Step):
    """Stay still."""


@dataclass(frozen=True, eq=False)
class Light(Step):
    """Stay still while the colours change."""


@dataclass(frozen=True, eq=False)
class Spin(Step):
    """Turn about the vertical through the leader; anticlockwise from above for positive degrees."""

    degrees: float = 360.0


@dataclass(frozen=True, eq=False)
class Land(Step):
    """Return to the pads and descend. A fleet that began in the air lands where it is."""

    pads: Literal["any", "own", "here"] = "any"
    """Any of the pads, each drone the one that it left, or the ground beneath the fleet."""

    def __post_init__(self) -> None:
        if self.pads not in ("any", "own", "here"):
            raise InputError(f"'pads' must be 'any', 'own' or 'here', not {self.pads!r}.")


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
    paint: Paint | None = None
    """The colours at the start; white by default."""
    colours: Colours | None = None
    """(drone, 3): the first shape's own colours, which `paint` overrides."""
    front: float = 0.0
    """The compass bearing that the formation faces at the start, in degrees."""
    sensing: Scanner | None = None
    """With a scanner, the leader knows only the obstacles that its rays have met."""
    lit: Flags | None = None
    """(drone,): False for the first shape's slots where surplus drones wait dark."""
    vehicle: Vehicle = ARDUCOPTER
    """What flies it. The name of a preset will do."""
    flow: bool = False
    """Whether steps that move join without stopping. A step may say otherwise."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "vehicle", as_vehicle(self.vehicle))
        object.__setattr__(self, "at", as_points(self.at, "start"))
        object.__setattr__(self, "offsets", as_points(self.offsets, "fleet's offsets", many=True))
        for name in ("colours", "lit"):
            if (each := getattr(self, name)) is not None and len(each) != len(self.offsets):
                raise InputError(
                    f"The mission has {len(self.offsets)} offsets, but its '{name}' has "
                    f"{len(each)} rows. Give one a drone, or None."
                )
        if self.begins_with_takeoff:
            object.__setattr__(self, "world", world_with_pads(self.world, self.at, self.offsets))

    def flows(self, step: Step) -> bool:
        """Whether a step runs into the next move without stopping."""
        return self.flow if step.flow is None else step.flow

    @property
    def begins_with_takeoff(self) -> bool:
        """Whether its first move is a take-off, so that the fleet's slots are its pads."""
        moves = (step for step in self.steps if not isinstance(step, Hold | Light))
        return isinstance(next(moves, None), Takeoff)
