"""The loop of sensing and flying among moving obstacles: a scan in, the next control point out.

The pilot lays a trail on the chart, some seconds ahead. The drone makes for the farthest point of
it that is in view, and leaves that way wherever what it has seen to move would meet it.
"""

import math
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import place
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import ZERO, Vec, as_vec
from skeinway.navigation.chart import moved
from skeinway.navigation.dodging import (
    Drone,
    Scene,
    best_step,
    braked,
    horizon,
    is_in_view,
    manoeuvres,
    stopping_way,
    stride_for,
)
from skeinway.navigation.doors import Doors
from skeinway.navigation.flow import Watch
from skeinway.navigation.pilots import Pilot, SearchPilot
from skeinway.navigation.scanner import Singles
from skeinway.navigation.sight import level_rays
from skeinway.navigation.surroundings import Setup, Surroundings
from skeinway.world.lattice import Cell, as_cell
from skeinway.world.space import Space

_CHART_GROWTH = 0.01
"""The chart is cleared wherever it is seen anew, but takes nothing to be coming."""
_SLOWEST, _FASTEST = 0.2, 0.5
"""Shares of the drone's speed: the range of the obstacles' that the wish for room follows."""
_LONGEST_TRAIL = 48
"""Moves."""
_BOLD_AFTER = 4.0
"""Seconds with no new nearest approach, after which half of the wish for room is left."""
_SEARCH_AFTER = 20.0
_LONGEST_STALL = 600.0
_LONGEST_BLOCK = 60.0
"""Seconds for which search may find no route."""
_TICKS_TO_RETRY = 8


class Trail:
    """The cells that a pilot would fly through next. Search takes over if it stalls."""

    def __init__(self, around: Surroundings, pilot: Pilot, goal: Vec) -> None:
        self._around, self._goal, self._doors = around, goal, Doors(around, goal)
        self.pilot = pilot
        self._cells: list[Cell] = []
        self._moves: list[int] = []
        self.is_blocked = False
        """Whether the latest search found no route."""

    def drop(self) -> None:
        self._cells, self._moves = [], []

    def points(self, position: Vec, length: float) -> list[Vec]:
        """From the cell nearest to the drone until it is so long, laid anew if it is barred."""
        around = self._around
        if self._cells:
            passed = int(np.argmin([math.dist(around.point(c), position) for c in self._cells]))
            del self._cells[:passed], self._moves[:passed]
            around.move_to(self._cells[0])
        if not (self._cells and around.stays_open(np.array(self._moves, np.int64))):
            nearest = np.rint(around.place(position)).clip(0, np.subtract(around.shape, 1))
            around.move_to(as_cell(nearest))
            self._cells, self._moves, self._door = [around.cell], [], self._doors.best()
            self.pilot.aim(around, self._door or around.cell)
        around.move_to(self._cells[-1])
        while around.cell != self._door and len(self._moves) < _LONGEST_TRAIL:
            if math.dist(around.point(around.cell), position) > length or not self._extend():
                break
        return [*map(around.point, self._cells), *[self._goal] * (around.cell == self._door)]

    def _extend(self) -> bool:
        around = self._around
        move = self.pilot.choose(around) if around.moves else None
        self.is_blocked = move is None and isinstance(self.pilot, SearchPilot)
        if move is not None:
            self.pilot.note(move)
            around.move_to(moved(around.cell, move))
            self._cells.append(around.cell)
            self._moves.append(move)
        return move is not None


class Evader:
    """Flies from rest to a goal, a tick at a time, among obstacles that move at up to `top_speed`.

    It flies no faster than lets it stop within `setup.lead`, and keeps within `space`.
    """

    def __init__(
        self,
        setup: Setup,
        space: Space,
        pilot: Pilot,
        pace: Pace,
        top_speed: float,
        ends: tuple[Floats, Floats],
    ) -> None:
        self.position, self._goal, self._step = as_vec(ends[0]), as_vec(ends[1]), ZERO
        pace = _able_to_stop(pace, setup.lead)
        top_speed = max(float(top_speed), _SLOWEST * pace.speed)
        heeded = min(top_speed, _FASTEST * pace.speed)
        self._drone = Drone(space, pace, setup.shield, stride_for(pace), heeded)
        self._choices = manoeuvres(pace)
        self._around = Surroundings(replace(setup, obstacle_speed=_CHART_GROWTH), ends[0])
        self._watch = Watch(setup.scanner, top_speed)
        self._trail, self._points = Trail(self._around, pilot, self._goal), [self.position]
        self._nearest, self._stalled, self._blocked = math.inf, 0, 0

    @property
    def unaided(self) -> bool:
        return not isinstance(self._trail.pilot, SearchPilot)

    @property
    def has_arrived(self) -> bool:
        """Whether it is at the goal, and can stay there."""
        is_slow = not any(braked(self._drone.pace, self._step))
        return is_slow and math.dist(self.position, self._goal) < 1e-9

    @property
    def failure(self) -> str:
        """Why it has stopped looking for a way, if it has."""
        if self._blocked * TICK > _LONGEST_BLOCK:
            return (
                f"What has been seen leaves no route to {place(self._goal)} that keeps "
                f"{self._around.setup.room:.3g} m from obstacles, and none opened in "
                f"{_LONGEST_BLOCK:g} s."
            )
        if self._stalled * TICK > _LONGEST_STALL:
            return f"It came no nearer to {place(self._goal)} in {_LONGEST_STALL:g} s."
        return ""

    def advance(self, readings: Singles) -> Vec:
        """The next control point of the track, given a scan from the last."""
        around, drone = self._around, self._drone
        self._note_headway()
        around.take(self.position, level_rays(around.setup.scanner), readings, is_at_cell=False)
        self._watch.take(self.position, readings)
        if around.is_whole:
            self._step = best_step(drone, self._scene(), around.sight, self._choices)
        else:
            self._step = braked(drone.pace, self._step)
        self.position = as_vec(np.add(self.position, self._step))
        return self.position

    def _note_headway(self) -> None:
        """While there is none, the chart is cleared ever less often, or search would shuttle."""
        left = math.dist(self.position, self._goal)
        if left < self._nearest - self._around.setup.cell:
            self._nearest, self._stalled = left, 0
        self._stalled += not self.has_arrived
        self._blocked = self._blocked + 1 if self._trail.is_blocked else 0
        if self._stalled * TICK > _SEARCH_AFTER and self.unaided:
            self._trail.pilot = SearchPilot()
            self._trail.drop()
        self._around.may_clear = self._stalled.bit_count() <= 1 or self._blocked > 0

    def _scene(self) -> Scene:
        drone, position = self._drone, self.position
        closing = drone.pace.speed + drone.top_speed
        within = closing * horizon(drone) + drone.shield.clearance
        points, velocities = self._watch.returns(self._around.sight, within)
        returns, moves = np.hstack([points - position, velocities]), velocities.any(axis=1)
        standing, moving = (np.array(returns[k].T, np.float32, order="C") for k in (~moves, moves))
        caution = 1 / (1 + self._stalled * TICK / _BOLD_AFTER)
        return Scene(position, self._step, self._mark(standing), standing, moving, caution)

    def _mark(self, standing: Singles) -> Vec:
        drone, position = self._drone, self.position
        if self._blocked % _TICKS_TO_RETRY == 0:
            self._points = self._trail.points(position, drone.pace.speed * horizon(drone))
        for point in self._points[:0:-1]:
            if is_in_view(drone, standing, position, point):
                return point
        self._trail.drop()
        return self._points[0]


def _able_to_stop(pace: Pace, lead: float) -> Pace:
    """The pace, slowed until its `stopping_way` is within `lead` in any direction."""
    while math.hypot(*stopping_way(pace, (pace.speed * TICK, 0.0, pace.climb * TICK))) > lead:
        speed = 0.98 * max(pace.speed, pace.climb)
        pace = Pace(min(pace.speed, speed), min(pace.climb, speed), pace.acceleration)
    return pace
