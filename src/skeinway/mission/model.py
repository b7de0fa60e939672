"""A mission, in metres and ready to plan."""

from dataclasses import dataclass, field

from skeinway.core.arrays import Flags, Floats
from skeinway.core.limits import Limits
from skeinway.fleet.paint import Colours, Paint
from skeinway.navigation.scanner import Scanner
from skeinway.world.world import World


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """What every step may have. Each begins and ends at rest."""

    seconds: float | None = None
    """How long it takes; by default, the least that the limits allow."""
    until: float | None = None
    """The show time at which it ends, in place of `seconds`."""
    paint: Paint | None = None
    fade: float | None = None
    """Seconds from its start in which the colours change; by default, as long as it moves."""
    name: str | None = None
    """Its cue in the show file."""


@dataclass(frozen=True, eq=False)
class Takeoff(Step):
    """Rise straight from the pads until the lowest drone is `height` metres up."""

    height: float


@dataclass(frozen=True, eq=False)
class Fly(Step):
    """Take the virtual leader to a position, with every slot filled at the end."""

    to: Floats
    keep_shape: bool | None = None
    """True demands a rigid formation and False lets it flow. None is rigid where that is short."""
    face_heading: bool = False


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

    own_pads: bool = False
    """Each drone on the pad that it left, and not on any."""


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
