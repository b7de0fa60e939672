"""The segments that steps come down to. They speak of slots, and not of which drone is in each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.mission.model import Step
from skeinway.planning.script.margins import Margins


class FormationState(NamedTuple):
    """A formation at rest."""

    at: Floats
    """(3,): the virtual leader."""
    offsets: Floats
    """(slot, 3)."""

    @property
    def slots(self) -> Floats:
        return self.at + self.offsets


class Via(NamedTuple):
    """The points that a leader passes through on its way."""

    points: Floats
    """(via, 3)."""
    occupied: tuple[Floats, ...]
    """For each, the positions, (n, 3), that are known to be free: the slots, or the leader's."""
    has_goals: bool = False
    """Whether some are the goals of steps, which could also be flown one by one."""


NO_VIA = Via(np.empty((0, 3)), ())


@dataclass(frozen=True, eq=False, kw_only=True)
class Segment:
    group: Ints | None = None
    """The fleet's slots that fly it, in rising order. By default all do."""


@dataclass(frozen=True, eq=False)
class Travel(Segment):
    """The formation goes from one place to another, and its slots keep their numbers."""

    start: FormationState
    end: FormationState
    keep_shape: bool | None = None
    turn: tuple[float, float] | None = None
    """To face its heading: the direction that it faces, from east, and its whole turn. Radians."""
    is_leg: bool = False
    """Whether it is a `fly` step, and not a return to the pads."""
    via: Via = NO_VIA

    @property
    def must_be_rigid(self) -> bool:
        return bool(self.keep_shape) or len(self.start.offsets) == 1


@dataclass(frozen=True, eq=False)
class Reshape(Segment):
    """The drones change to other slots: whichever suit best, unless each has its own."""

    start: FormationState
    end: FormationState
    own_pads: bool = False
    """Whether each goes to the slot above the pad that it left."""
    own_goals: bool = False
    """Whether each goes to the slot that has its own number."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PadFlight(Reshape):
    """A change of shape that begins or ends on the pads, and not in the layers above them."""

    pads: Floats
    """(slot, 3): beneath the slots of the start if it is `upward`, and else of the end."""
    upward: bool


@dataclass(frozen=True, eq=False)
class Rotation(Segment):
    start: FormationState
    angle: float
    """Radians, anticlockwise."""


@dataclass(frozen=True, eq=False)
class Vertical(Segment):
    """The drones rise from the ground to their slots, or descend from them."""

    slots: Floats
    pads: Floats
    upward: bool


@dataclass(frozen=True, eq=False)
class Rest(Segment):
    slots: Floats


@dataclass(frozen=True, eq=False)
class CompiledStep:
    """A step, with its segments."""

    label: str
    """How messages name it."""
    step: Step
    segments: list[Segment]
    """The first takes any time that the step has to spare, and carries its change of colour."""
    colours: Colours | None
    """(slot, 3) after the step, or None if the drones keep theirs."""

    @property
    def is_timed(self) -> bool:
        return self.step.seconds is not None or self.step.until is not None

    def holds(self, segment: Segment) -> bool:
        return segment in self.segments


@dataclass(frozen=True, eq=False)
class Script:
    """A mission's steps as segments, and the margins that they are planned with."""

    start: FormationState
    colours: Colours
    """(slot, 3) at the start."""
    steps: tuple[CompiledStep, ...]
    is_ground_to_ground: bool
    positions: Floats
    """The first drone's start, then the corners of a box round the slots of each step."""
    minimum: Margins
    nominal: Margins
    tracking_room: float
    """Metres beyond the margins that segments keep where they can, so as to fly at full pace."""
