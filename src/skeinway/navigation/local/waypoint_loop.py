"""The loop of sensing and deciding: a position, a goal and a scan in, a safe waypoint out."""

import math
from enum import StrEnum
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Floats, Singles
from skeinway.core.errors import InputError, place
from skeinway.core.vectors import Vec, nearest_on_segment
from skeinway.navigation.lidar.range_image import Rays, level_rays, rays_along
from skeinway.navigation.local.astar import TOO_LONG
from skeinway.navigation.local.goal_cells import GoalCells
from skeinway.navigation.local.perception import NavigatorConfig, Perception
from skeinway.navigation.local.pilots import Pilot, SearchPilot
from skeinway.search.best_first import MOST_REACHED
from skeinway.world.lattice import MOVES, Cell

FARTHEST_GOAL = 20_000
"""In cells. The policy squares distances in 32 bits."""

_ROUNDING = 1e-6
"""Of a cell."""
_MOST_WAITS = 200
"""Scans for which a drone waits for moving obstacles to open a way to one goal."""
_WAITS_TO_FORGET = 50
_IN_THE_WAY = "Something is in the way, and may move."
_STEPS = MOVES.tolist()

_Number = TypeVar("_Number", bound=np.floating)


class Status(StrEnum):
    FLYING = "flying"
    HOLDING = "holding"
    """There is no new waypoint yet. Stop at this one, and scan again."""
    ARRIVED = "arrived"
    NO_ROUTE = "no_route"


class Decision(NamedTuple):
    waypoint: Floats
    """(3,): fly straight to it, slowly enough to stop there."""
    status: Status
    unaided: bool
    """False once search has taken over on the way to this goal."""
    reason: str = ""
    """Why it holds, or has no route."""


class WaypointLoop:
    """A pilot behind the shield. With `fallback`, search takes over when the pilot gives up."""

    def __init__(self, config: NavigatorConfig, pilot: Pilot, *, fallback: bool = True) -> None:
        self.config, self._first_pilot, self._has_fallback = config, pilot, fallback
        self._close = config.tolerance + _ROUNDING * config.cell
        self._lower, self._upper = config.bounds.tolist()
        self.reset()

    def reset(self) -> None:
        """Forget the map and the way. The next position is a new start, at rest."""
        self._around: Perception | None = None
        self._goal: Vec | None = None
        self._is_fresh = False

    def step(
        self,
        position: ArrayLike,
        goal: ArrayLike,
        ranges: ArrayLike,
        attitude: ArrayLike | None = None,
    ) -> Decision:
        """`observe`, then `decide`."""
        self.observe(position, ranges, attitude)
        return self.decide(goal)

    def observe(
        self, position: ArrayLike, ranges: ArrayLike, attitude: ArrayLike | None = None
    ) -> None:
        """Take in a scan, (ray,), made at a position.

        `attitude`, (3, 3), turns the scanner's directions into the world's axes.
        """
        self._is_fresh = False
        at, readings = _point(position, "position"), self._readings(ranges)
        rays = self._rays(attitude)
        if self._around is None:
            self._require_inside(at, "start")
            self._around = Perception(self.config, np.array(at))
            self._waypoint = self._around.point(self._around.cell)
            self._leg = at, self._waypoint
        self._require_on_the_way(at)
        self._position = at
        gap = math.dist(at, self._around.point(self._around.cell))
        self._around.take(at, rays, readings, is_at_cell=gap <= self._close)
        self._is_fresh = True

    def decide(self, goal: ArrayLike) -> Decision:
        """The waypoint to fly to, by the latest scan. A scan gives at most one new waypoint."""
        around, end = self._around, _point(goal, "goal")
        if around is None:
            raise InputError("There is no scan to decide by. Call 'observe' first, or use 'step'.")
        if end != self._goal:
            self._set_goal(around, end)
        if self._failure:
            return self._decision(Status.NO_ROUTE, self._failure)
        gap, is_fresh = math.dist(self._position, self._waypoint), self._is_fresh
        self._is_fresh, self._is_settled = False, gap <= self._close
        if math.dist(self._waypoint, end) <= _ROUNDING * self.config.cell:
            return self._decision(Status.ARRIVED if self._is_settled else Status.FLYING)
        if not (self._is_settled or gap <= self.config.lead):
            return self._decision(Status.FLYING)
        if not is_fresh:
            return self._decision(Status.HOLDING, "The latest scan has been used.")
        if not around.is_whole:
            return self._decision(Status.HOLDING, "Too many neighbouring rays gave no reading.")
        if self._waypoint != around.point(around.cell):
            return self._back_to_lattice(around)
        return self._next(around, end)

    def _readings(self, ranges: ArrayLike) -> Singles:
        readings, rays = _numbers(ranges, "ranges", np.float32), len(self.config.scanner.directions)
        if readings.shape != (rays,):
            raise InputError(
                f"The ranges must be of shape ({rays},), one for each of the scanner's directions, "
                f"not {readings.shape}."
            )
        return readings if readings.flags.carray else readings.copy()

    def _rays(self, attitude: ArrayLike | None) -> Rays:
        if attitude is None:
            return level_rays(self.config.scanner)
        turn = _numbers(attitude, "attitude", np.float64)
        if turn.shape != (3, 3) or not abs(turn @ turn.T - np.eye(3)).max() < 1e-4:
            raise InputError("The attitude must be a rotation matrix, of shape (3, 3).")
        return rays_along(self.config.scanner.directions @ turn.T)

    def _require_inside(self, point: Vec, name: str) -> None:
        (x, y, z), lower, upper = point, self._lower, self._upper
        below = max(lower[0] - x, lower[1] - y, lower[2] - z)
        if max(below, x - upper[0], y - upper[1], z - upper[2]) > 1e-9:
            raise InputError(
                f"The {name} {place(point)} is outside the bounds, "
                f"{place(lower)} to {place(upper)}."
            )

    def _require_on_the_way(self, at: Vec) -> None:
        if at == self._leg[1]:
            return
        off = math.dist(at, nearest_on_segment(at, *self._leg))
        if off > self.config.cell + self.config.lead:
            raise InputError(
                f"The position {place(at)} is {off:.3g} m off the way to the waypoint "
                f"{place(self._waypoint)}. If the drone or its frame has truly jumped, stop it "
                "and call 'reset'."
            )

    def _set_goal(self, around: Perception, goal: Vec) -> None:
        self._require_inside(goal, "goal")
        if math.dist(goal, self._position) > FARTHEST_GOAL * self.config.cell:
            raise InputError(
                f"The goal is over {FARTHEST_GOAL:,} cells away. Use a larger cell, or stages."
            )
        self._goal_cells = GoalCells(around, goal)
        self._goal, self._pilot, self._failure, self._waits = goal, self._first_pilot, "", 0
        self._entry: Cell | None = None
        around.may_clear = True

    def _next(self, around: Perception, goal: Vec) -> Decision:
        is_static = not self.config.obstacle_speed
        while entry := self._open_entry(around):
            if entry == around.cell:
                if around.proves(self._waypoint, goal):
                    return self._fly_to(goal)
                if not self._is_settled or not is_static:
                    return self._wait(around)
                self._goal_cells.refuse(entry)
            elif not around.moves and not (is_static and self._is_settled):
                return self._wait(around)
            elif (move := self._pilot.choose(around)) is not None:
                return self._make(around, move)
            elif isinstance(self._pilot, SearchPilot):
                if self._pilot.outcome == TOO_LONG:
                    return self._give_up(f"Search gave up after {MOST_REACHED:,} cells.")
                if not is_static:
                    return self._wait(around)
                self._goal_cells.refuse(entry)
            elif self._has_fallback:
                self._pilot, self._entry = SearchPilot(), None
            else:
                return self._give_up("The pilot has stalled, and there is no fallback.")
        return self._give_up(self._no_route())

    def _open_entry(self, around: Perception) -> Cell | None:
        entry = self._goal_cells.best()
        if entry and entry != self._entry:
            self._entry = entry
            self._pilot.aim(around, entry)
        return entry

    def _make(self, around: Perception, move: int) -> Decision:
        (x, y, z), (east, north, up) = around.cell, _STEPS[move]
        cell = x + east, y + north, z + up
        waypoint = around.point(cell)
        if not (self._is_settled or around.proves(self._waypoint, waypoint)):
            return self._decision(Status.FLYING)
        around.note_flown(move)
        self._pilot.note(move)
        around.cell = cell
        return self._fly_to(waypoint)

    def _back_to_lattice(self, around: Perception) -> Decision:
        """From an earlier goal, the way that it came."""
        point = around.point(around.cell)
        is_safe = around.proves(self._waypoint, point) or (
            self._is_settled and not self.config.obstacle_speed
        )
        return self._fly_to(point) if is_safe else self._decision(Status.HOLDING, _IN_THE_WAY)

    def _wait(self, around: Perception) -> Decision:
        if not self._is_settled:
            return self._decision(Status.FLYING)
        self._waits, around.may_clear = self._waits + 1, True
        if self._waits > _MOST_WAITS:
            return self._give_up(f"{self._no_route()} None opened in {_MOST_WAITS} scans.")
        if self._waits % _WAITS_TO_FORGET == 0:
            around.forget()
        elif (move := around.dodge()) >= 0:
            return self._make(around, move)
        return self._decision(Status.HOLDING, _IN_THE_WAY)

    def _no_route(self) -> str:
        return (
            f"What has been seen leaves no route to {place(self._goal or ())} that keeps "
            f"{self.config.room:.3g} m from obstacles, on a lattice of {self.config.cell:g} m."
        )

    def _give_up(self, reason: str) -> Decision:
        self._failure = reason
        return self._decision(Status.NO_ROUTE, reason)

    def _fly_to(self, waypoint: Vec) -> Decision:
        self._leg, self._waypoint = (self._position, waypoint), waypoint
        return self._decision(Status.FLYING)

    def _decision(self, status: Status, reason: str = "") -> Decision:
        unaided = not isinstance(self._pilot, SearchPilot)
        return Decision(np.array(self._waypoint), status, unaided, reason)


def _numbers(values: ArrayLike, name: str, kind: type[_Number]) -> NDArray[_Number]:
    try:
        return np.asarray(values, kind)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be an array of numbers.") from None


def _point(values: ArrayLike, name: str) -> Vec:
    array = _numbers(values, name, np.float64)
    if array.shape != (3,) or not math.isfinite(sum(point := tuple(array.tolist()))):
        raise InputError(f"The {name} must be three finite numbers, not {values!r:.60}.")
    return point
