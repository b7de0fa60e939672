"""From a mission's steps to the moves that carry them out, refusing any that cannot be flown.

Nothing is planned here, so a fault in the last step is found before time is spent on the first.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from skeinway.core.arrays import Colours, Floats
from skeinway.core.errors import InputError, place
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.mission.model import Fly, Form, Land, Mission, Spin, Step, Takeoff
from skeinway.planning.script.formation_state import (
    LEVEL,
    at_goals,
    formed,
    off_the_limits,
    on_pads,
    outermost_positions,
    starting_state,
    take_off_level,
)
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.nearest_free import Room, suggesting
from skeinway.planning.script.preconditions import (
    BlockedError,
    blocked_column,
    require_apart,
    require_clear,
    require_inside,
    require_pads,
    require_room,
)
from skeinway.planning.script.segments import (
    NO_VIA,
    CompiledStep,
    FormationState,
    Reshape,
    Rest,
    Rotation,
    Script,
    Segment,
    Travel,
    Vertical,
    Via,
)
from skeinway.planning.script.takeoff_layers import layer_heights
from skeinway.planning.script.vehicle_pace import tracking_error
from skeinway.shapes.paint import WHITE, Paint
from skeinway.trajectory.synchronised import turned
from skeinway.world.geodesy import MAX_REACH

_AS_PLACED = Margins(-1e-6, 0.0)
"""Pads may be exactly their separation apart."""
_NO_HEADING = 0.02
"""Metres sideways within which a move is vertical. Seven decimals of a degree are no more exact."""


def compile_mission(mission: Mission) -> Script:
    """Raises InputError for a step that cannot be flown."""
    wide = _Compiler(mission, may_widen=True)
    try:
        return wide.compile()
    except InputError:
        if not wide.is_widened:
            raise
    # Wide layers let a vehicle fly briskly, but a later step has no room for them.
    return _Compiler(mission, may_widen=False).compile()


class _Compiler:
    """Follows the formation from step to step."""

    def __init__(self, mission: Mission, *, may_widen: bool) -> None:
        self._mission, self._may_widen, self.is_widened = mission, may_widen, False
        self._terrain = mission.world.terrain
        self._state = starting_state(mission)
        self.positions = outermost_positions(mission, self._state)
        if (reach := np.abs(self.positions - self.positions[0]).max()) > 2 * MAX_REACH:
            raise InputError(
                f"The mission goes {reach:,.0f} m from its start, and a world reaches "
                f"{MAX_REACH:,.0f} m from its origin. Check the positions, or split the mission."
            )
        self.minimum, self.nominal = self._margins()
        self._front = _from_east(mission.front)
        self._above_pads: FormationState | None = None
        self._paint = Paint((WHITE,))
        self._lit = np.ones(len(mission.offsets), np.bool_) if mission.lit is None else mission.lit

    def _margins(self) -> tuple[Margins, Margins]:
        world, vehicle = self._mission.world, self._mission.vehicle
        nominal = Margins.nominal(self.positions, self._mission.limits, world, vehicle)
        return Margins.minimum(self.positions, world, vehicle), nominal

    def compile(self) -> Script:
        mission, starts_on_ground = self._mission, self.is_on_ground
        colours = self._painted(mission.paint, mission.colours)
        if not starts_on_ground:
            self._require_placed("the start")
        start = self._state
        steps = tuple(
            self._compile_step(number, step) for number, step in enumerate(mission.steps, start=1)
        )
        margins = self.minimum, self.nominal, tracking_error(mission.limits, mission.vehicle)
        is_grounded = starts_on_ground and self.is_on_ground
        return Script(start, colours, steps, is_grounded, self.positions, *margins)

    @property
    def is_on_ground(self) -> bool:
        """Whether the fleet is on the ground after the steps so far."""
        return bool(np.abs(self._state.slots - self._terrain.pads(self._state.slots)).max() < 1e-9)

    def _compile_step(self, number: int, step: Step) -> CompiledStep:
        label = f"step {number} ({type(step).__name__.lower()})"
        kind = next((kind for kind in _STEPS if isinstance(step, kind)), Step)
        moves = _STEPS[kind](self, label, step)
        colours = None
        if isinstance(step, Form) or step.paint:
            colours = self._painted(step.paint, step.colours if isinstance(step, Form) else None)
        return CompiledStep(label, step, moves, colours)

    def _painted(self, paint: Paint | None, own: Colours | None) -> Colours:
        """The paint, else a shape's own colours, else the last paint. Surplus drones are dark."""
        self._paint = paint or self._paint
        colours = self._paint.on(self._state.offsets) if paint or own is None else own
        return np.where(self._lit[:, None], colours, 0).astype(np.uint8)

    def _require_free(self, what: str) -> None:
        world, limits = self._mission.world, self._mission.limits
        require_inside(world, self._state.slots, what, limits.min_altitude, limits.ceiling)
        self._state = off_the_limits(self._state, world, limits, self.minimum.tracking)
        slots = self._state.slots
        require_room(world, slots, what, limits.ceiling, self.minimum)
        require_clear(world, slots, what, limits.clearance, self.minimum)
        counted = " with downwash" if limits.downwash > 1 else ""
        squashed = limits.squashed(slots)
        require_apart(
            squashed, f"At {what}{counted}, slots", "separation", limits.separation, self.minimum
        )

    def _room(self, *, on_pads: bool = False) -> Room:
        """With a margin that holds wherever the fleet is moved to."""
        limits, margin = (
            self._mission.limits,
            self.nominal._replace(fit_tolerance=self.minimum.fit_tolerance).total,
        )
        altitudes = (0.0, 0.0) if on_pads else (limits.min_altitude, limits.ceiling)
        return Room(
            self._mission.world,
            limits.clearance,
            margin,
            *altitudes,
            self.minimum.tracking,
            limits.pad_slope,
        )

    def _require_placed(self, what: str, accepts: Callable[[Floats], bool] | None = None) -> None:
        """As `_require_free`, for a formation whose place the mission gives."""
        with suggesting(self._room(), self._state.at, self._state.offsets, accepts):
            self._require_free(what)

    def _require_airborne(self, label: str) -> FormationState:
        if self.is_on_ground:
            if self._mission.limits.min_altitude:
                raise InputError(
                    f"The fleet is on the ground before {label}. Put a step such as "
                    "'takeoff: {height: 10}' before it, or start in the air."
                )
            self._require_free("the start")
        return self._state

    def _require_pads(self, label: str) -> None:
        world, limits = self._mission.world, self._mission.limits
        pads = self._terrain.pads(self._state.slots)
        what = f"the ground position of {label}"
        require_inside(world, pads, what, 0.0, limits.ceiling)
        require_room(world, pads, what, limits.ceiling, self.minimum)
        require_pads(world, pads, what, limits, self.minimum)
        limit = "pad_separation" if limits.min_altitude else "separation"
        margins = _AS_PLACED if limits.min_altitude else self.minimum
        require_apart(pads * LEVEL, f"In {label}, pads", limit, getattr(limits, limit), margins)

    def _blocked_column(self) -> tuple[Floats, str] | None:
        world, clearance = self._mission.world, self._mission.limits.clearance
        return blocked_column(world, self._state.slots, clearance, self.minimum.total)

    def _vertical(self, label: str, *, upward: bool) -> Vertical:
        if blocked := self._blocked_column():
            raise BlockedError(
                f"In {label}, the way between the ground and {place(blocked[0])} passes within "
                f"the clearance of {blocked[1]}. Choose a place that is open overhead."
            )
        return Vertical(self._state.slots, self._terrain.pads(self._state.slots), upward)

    def _take_off(self, label: str, step: Takeoff) -> list[Segment]:
        height = step.height
        if not self.is_on_ground:
            raise InputError(
                f"The fleet is not on the ground before {label}. Start it at z = 0, or on the top "
                "of an obstacle, or land first."
            )
        if self._above_pads is not None:
            return [self._rise(label, height)]
        pads = self._state

        def is_open(at: Floats) -> bool:
            self._state = on_pads(self._terrain, FormationState(at, pads.offsets))
            try:
                self._rise(label, height)
            except InputError:
                return False
            return True

        with suggesting(self._room(on_pads=True), pads.at, pads.offsets, is_open):
            return [self._rise(label, height)]

    def _rise(self, label: str, height: float) -> Vertical:
        self._require_pads(label)
        level = take_off_level(self._state, height)
        pads, margins = self._state.slots, (self.minimum, self.nominal)
        above = layer_heights(self._mission, label, pads, height, margins, is_wide=self._may_widen)
        self.is_widened |= bool(above.any())
        offsets = np.column_stack([self._state.offsets[:, :2], above])
        self._state = FormationState(self._state.at * LEVEL + (0, 0, level), offsets)
        self.positions = np.vstack([self.positions, self._state.slots[above.argmax()]])
        self.minimum, self.nominal = self._margins()
        self._require_free(f"the top of {label}")
        self._above_pads = self._state
        return self._vertical(label, upward=True)

    def _fly(self, label: str, step: Fly) -> list[Segment]:
        start, turn = self._require_airborne(label), None
        if step.to is None:
            return self._fly_to_goals(label, start, step)
        via = self._via(label, step)
        self._state, last = start._replace(at=step.to), [start.at, *via.points][-1]
        east, north, _ = step.to - last
        if step.face_heading and math.hypot(east, north) > _NO_HEADING:
            if step.keep_shape:
                raise InputError(
                    f"In {label}, give 'keep_shape: true' or 'face_heading', not both."
                )
            turn = self._front, math.atan2(north, east) - self._front
            self._turn(turn[1])

        def fits_turned(at: Floats) -> bool:
            angle = math.atan2(*(at - last)[1::-1]) - math.atan2(north, east)
            return bool(self._room().holds(at + turned(self._state.offsets, angle)).all())

        self._require_placed(f"the goal of {label}", fits_turned if turn else None)
        return [Travel(start, self._state, step.keep_shape, turn, is_leg=True, via=via)]

    def _via(self, label: str, step: Fly) -> Via:
        """A formation that may deform needs room at a via point only for its leader."""
        if step.via is None:
            return NO_VIA
        if self._mission.sensing:
            raise InputError(
                f"In {label}, 'via' does not work with 'sensing': the leader flies to one goal at "
                "a time. Give each point a fly step of its own."
            )
        offsets, passed = self._state.offsets, []
        offsets = offsets if step.keep_shape or len(offsets) == 1 else np.zeros((1, 3))
        for number, point in enumerate(step.via, start=1):
            self._state = FormationState(point, offsets)
            self._require_placed(f"via point {number} of {label}")
            passed.append(self._state)
        return Via(np.array([each.at for each in passed]), tuple(each.slots for each in passed))

    def _fly_to_goals(self, label: str, start: FormationState, step: Fly) -> list[Segment]:
        self._state, drones = at_goals(step), len(start.offsets)
        if len(self._state.offsets) != drones:
            count = len(self._state.offsets)
            raise InputError(f"In {label}, give one goal a drone: {drones:,}, and not {count:,}.")
        if self._mission.sensing:
            raise InputError(
                f"In {label}, 'goals' need the known map. Leave out 'sensing', or give 'to'."
            )
        self._lit = np.ones_like(self._lit)
        self._require_free(f"the goals of {label}")
        return [Reshape(start, self._state, own_goals=True)]

    def _turn(self, angle: float) -> None:
        self._state = self._state._replace(offsets=turned(self._state.offsets, angle))
        self._front += angle

    def _form(self, label: str, step: Form) -> list[Segment]:
        start = self._require_airborne(label)
        if step.offsets.shape != start.offsets.shape:
            raise InputError(f"The shape of {label} needs {len(start.offsets)} slots, one a drone.")
        self._state = formed(start, step)
        self._front = _from_east(step.front)
        self._lit = np.ones_like(self._lit) if step.lit is None else step.lit
        self._require_placed(f"the shape of {label}")
        return [Reshape(start, self._state)]

    def _spin(self, label: str, step: Spin) -> list[Segment]:
        start, angle = self._require_airborne(label), math.radians(step.degrees)
        self._turn(angle)
        self._require_free(f"the end of {label}")
        return [Rotation(start, angle)]

    def _rest(self, _label: str, _step: Step) -> list[Segment]:
        return [Rest(self._state.slots)]

    def _land(self, label: str, step: Land) -> list[Segment]:
        if self.is_on_ground:
            raise InputError(f"The fleet is already on the ground before {label}. Remove the step.")
        start, home = self._state, None if step.pads == "here" else self._above_pads
        own_pads = step.pads == "own"
        moves: list[Segment] = []
        if home is None:
            if own_pads:
                raise InputError(f"The fleet began in the air, so in {label} no drone has a pad.")
            if closest_pair(start.slots * LEVEL)[0] < self._mission.limits.pad_separation - 1e-6:
                raise InputError(
                    f"In {label} the fleet lands where it is, but some drones are above others. "
                    "Form a shape with 'plane: horizontal' first."
                )
        elif (own_pads and len(start.offsets) > 1) or start.offsets is not home.offsets:
            moves, self._state = [Reshape(start, home, own_pads)], home
        elif (start.at != home.at)[:2].any() or self._blocked_column():
            moves, self._state = [Travel(start, home)], home
        self._require_pads(label)
        moves.append(self._vertical(label, upward=False))
        self._state = on_pads(self._terrain, self._state)
        self._lit = np.ones_like(self._lit)
        return moves


_STEPS: dict[type, Callable[[_Compiler, str, Any], list[Segment]]] = {
    Takeoff: _Compiler._take_off,
    Fly: _Compiler._fly,
    Form: _Compiler._form,
    Spin: _Compiler._spin,
    Land: _Compiler._land,
    Step: _Compiler._rest,
}
"""The segments of each kind of step. Any other kind stays still."""


def _from_east(bearing: float) -> float:
    """A compass bearing in degrees, as radians anticlockwise from east."""
    return math.radians(90 - bearing)
