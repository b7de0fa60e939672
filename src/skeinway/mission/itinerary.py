"""From a mission's steps to the moves that carry them out, refusing any that cannot be flown.

Nothing is planned here, so a fault in the last step is found before time is spent on the first.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, place
from skeinway.fleet.vertical import layer_heights
from skeinway.mission.margins import Margins
from skeinway.mission.model import Fly, Land, Mission, Takeoff
from skeinway.mission.positions import blocked_column, require_apart, require_clear, require_inside

_FLAT = np.array([1.0, 1.0, 0.0])
_LAYER_SLACK = 1.02


@dataclass(frozen=True, eq=False)
class Travel:
    """The formation follows its leader from `start` to `goal`."""

    label: str
    start: Floats
    goal: Floats
    offsets: Floats
    is_leg: bool
    """True for a fly step, and false for the way back to the pads."""


@dataclass(frozen=True, eq=False)
class Vertical:
    """The drones rise from the ground to their slots, (drone, 3), or descend from them."""

    label: str
    slots: Floats
    upward: bool


Move: TypeAlias = Travel | Vertical


class Itinerary:
    """The moves of a mission, and the margins that they are planned with."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        stations = [mission.at, *(step.to for step in mission.steps if isinstance(step, Fly))]
        stations += [
            mission.at * _FLAT + (0.0, 0.0, step.height)
            for step in mission.steps
            if isinstance(step, Takeoff)
        ]
        self.positions: Floats = np.concatenate([at + mission.offsets for at in stations])
        self.least = Margins.least(self.positions)
        self.ample = Margins.ample(self.positions, mission.limits, mission.world.bounds)
        self.moves: list[Move] = []
        self._at, self._offsets = mission.at, mission.offsets
        self._above_pads: Floats | None = None
        self.starts_on_ground = self.is_on_ground
        if not self.is_on_ground:
            self._require_free("the start")
        for number, step in enumerate(mission.steps, start=1):
            label = f"step {number} ({type(step).__name__.lower()})"
            match step:
                case Takeoff():
                    self._take_off(label, step.height)
                case Fly():
                    self._travel(label, step.to, is_leg=True)
                case Land():
                    self._land(label)

    @property
    def is_on_ground(self) -> bool:
        """Whether the fleet is on the ground after the moves so far."""
        return bool(np.abs(self._slots[:, 2]).max() < 1e-9)

    @property
    def _slots(self) -> Floats:
        return self._at + self._offsets

    def _require_free(self, what: str) -> None:
        world, limits, margin = self._mission.world, self._mission.limits, self.least.total
        require_inside(world, self._slots, what, limits.min_altitude, limits.ceiling)
        require_clear(world, self._slots, what, limits.clearance, margin)
        require_apart(self._slots, "Slots", "separation", limits.separation, 2 * margin)

    def _require_pads(self, label: str) -> None:
        world, limits, pads = self._mission.world, self._mission.limits, self._slots * _FLAT
        what = f"the ground position of {label}"
        require_inside(world, pads, what, 0.0, limits.ceiling)
        require_clear(world, pads, what, limits.clearance, self.least.total)
        limit = "pad_separation" if limits.min_altitude else "separation"
        require_apart(
            pads, f"In {label}, pads", limit, getattr(limits, limit), 2 * self.least.total
        )

    def _blocked_column(self) -> tuple[Floats, str] | None:
        clearance = self._mission.limits.clearance + self.least.total
        return blocked_column(self._mission.world, self._slots, clearance)

    def _vertical(self, label: str, *, upward: bool) -> None:
        if blocked := self._blocked_column():
            raise InputError(
                f"In {label}, the way between the ground and {place(blocked[0])} passes within "
                f"the clearance of {blocked[1]}. Choose a place that is open overhead."
            )
        self.moves.append(Vertical(label, self._slots, upward))

    def _take_off(self, label: str, height: float) -> None:
        if not self.is_on_ground:
            raise InputError(
                f"The fleet is not on the ground before {label}. Start it with z = 0 in every "
                "slot, or land first."
            )
        self._require_pads(label)
        separation = self._mission.limits.separation
        apart = _LAYER_SLACK * (separation + 2 * self.ample.total)
        heights = layer_heights(self._slots, separation + 2 * self.least.total, apart)
        self._offsets = np.column_stack([self._offsets[:, :2], heights])
        self._at = self._above_pads = self._at * _FLAT + (0.0, 0.0, height)
        self._require_free(f"the top of {label}")
        self._vertical(label, upward=True)

    def _travel(self, label: str, goal: Floats, *, is_leg: bool) -> None:
        if self.is_on_ground:
            if self._mission.limits.min_altitude:
                raise InputError(
                    f"The fleet is on the ground before {label}. Put a step such as "
                    "'takeoff: {height: 10}' before it, or start in the air."
                )
            self._require_free("the start")
        start, self._at = self._at, goal
        self._require_free(f"the goal of {label}")
        self.moves.append(Travel(label, start, goal, self._offsets, is_leg))

    def _land(self, label: str) -> None:
        if self.is_on_ground:
            raise InputError(f"The fleet is already on the ground before {label}. Remove the step.")
        home = self._above_pads
        if home is not None and ((self._at != home)[:2].any() or self._blocked_column()):
            self._travel(label, home, is_leg=False)
        self._require_pads(label)
        self._vertical(label, upward=False)
        self._at, self._offsets = self._at * _FLAT, self._offsets * _FLAT
