"""Flying by scans at speed: a scan in, the next control point of the track out.

The pilot lays a lookahead path on the map, some seconds ahead. The drone makes for the farthest
point of it that is in view, and leaves that way wherever what it has seen to move would meet it.
"""

import math
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats, Singles
from skeinway.core.errors import place
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import ZERO, Vec, as_vec
from skeinway.navigation.lidar.motion_estimation import MotionEstimator
from skeinway.navigation.lidar.range_image import level_rays
from skeinway.navigation.local.lookahead import Lookahead
from skeinway.navigation.local.motion_primitives import (
    Drone,
    Situation,
    best_step,
    braked,
    horizon,
    is_in_view,
    motion_primitives,
    stopping_way,
    stride_for,
)
from skeinway.navigation.local.perception import NavigatorConfig, Perception
from skeinway.navigation.local.pilots import Pilot, SearchPilot
from skeinway.navigation.local.shield import CORNER
from skeinway.world.free_space import Space

_MAP_GROWTH = 0.01
"""Among moving obstacles the map is cleared where it is seen anew. It takes none to be coming."""
_SLOWEST, _FASTEST = 0.2, 0.5
"""Shares of the drone's speed: the range of the obstacles' that the wanted room follows."""
_SURE_RANGE = 0.8
"""The share of the scanner's range within which a way with no return on it counts as in view."""
_BOLD_AFTER = 4.0
"""Seconds with no new nearest approach, after which half of the wanted room is left."""
_SEARCH_AFTER = 20.0
_LONGEST_STALL = 600.0
_LONGEST_BLOCK = 70.0
"""Seconds in which search finds no route among moving obstacles, since the last headway."""
_LONGEST_REPEAT = 30.0
"""Seconds in which a drone among still obstacles comes to no new cell."""
_TICKS_TO_RETRY = 8


class ReactiveLoop:
    """Flies from rest to a goal, a tick at a time, among obstacles that move at up to `top_speed`.

    That is None if there are only still ones. The drone keeps within `space`, and can always stop
    within the longest move of the config.
    """

    def __init__(
        self,
        config: NavigatorConfig,
        space: Space,
        pilot: Pilot,
        pace: Pace,
        top_speed: float | None,
        ends: tuple[Floats, Floats],
    ) -> None:
        self.position, self._goal = as_vec(ends[0]), as_vec(ends[1])
        self._step = self._change = ZERO
        self._is_still = top_speed is None
        pace = _able_to_stop(pace, config.lead + CORNER * config.cell)
        speed = max(top_speed or 0.0, _SLOWEST * pace.speed)
        heeded = min(speed, _FASTEST * pace.speed)
        self._drone = Drone(space, pace, config.shield, stride_for(pace), heeded)
        self._choices = motion_primitives(pace)
        self._length = min(pace.speed * horizon(self._drone), _SURE_RANGE * config.scanner.range)
        mapping = config if self._is_still else replace(config, obstacle_speed=_MAP_GROWTH)
        self._around = Perception(mapping, ends[0])
        self._motion = MotionEstimator(config.scanner, speed if top_speed else 0.0)
        self._lookahead, self._points = Lookahead(self._around, pilot, self._goal), [self.position]
        self._nearest, self._been = math.inf, set[tuple[int, ...]]()
        self._stalled = self._blocked = self._repeated = 0
        """Ticks."""

    @property
    def unaided(self) -> bool:
        return not isinstance(self._lookahead.pilot, SearchPilot)

    @property
    def can_stand(self) -> bool:
        """Whether its next step may be none."""
        return not any(braked(self._drone.pace, self._step))

    @property
    def has_arrived(self) -> bool:
        return self.can_stand and math.dist(self.position, self._goal) < 1e-9

    @property
    def failure(self) -> str:
        """Why it has stopped looking for a way, if it has. That is no proof that there is none."""
        if self._is_still:
            return "It comes to no new place." * (self._repeated * TICK > _LONGEST_REPEAT)
        if self._blocked * TICK > _LONGEST_BLOCK:
            return (
                f"What has been seen leaves no route to {place(self._goal)} that keeps "
                f"{self._around.config.room:.3g} m from obstacles, and none opened in "
                f"{_LONGEST_BLOCK:g} s."
            )
        if self._stalled * TICK > _LONGEST_STALL:
            return f"It came no nearer to {place(self._goal)} in {_LONGEST_STALL:g} s."
        return ""

    def advance(self, readings: Singles) -> Vec:
        """The next control point of the track, given a scan from the last."""
        around = self._around
        self._note_headway()
        around.take(self.position, level_rays(around.config.scanner), readings, is_at_cell=False)
        self._motion.take(self.position, readings)
        if not around.is_whole:
            return self.brake()
        return self._make(best_step(self._drone, self._situation(), around.image, self._choices))

    def brake(self) -> Vec:
        """The next control point on the line that an earlier scan proved."""
        return self._make(braked(self._drone.pace, self._step))

    def _make(self, step: Vec) -> Vec:
        self._change = as_vec(np.subtract(step, self._step))
        self._step, self.position = step, as_vec(np.add(self.position, step))
        return self.position

    def _note_headway(self) -> None:
        """While there is none, the map is cleared ever less often, or search would shuttle."""
        around, left = self._around, math.dist(self.position, self._goal)
        if left < self._nearest - around.config.cell:
            self._nearest, self._stalled, self._blocked = left, 0, 0
        self._stalled += not self.has_arrived
        self._blocked += self._lookahead.is_blocked
        cell = tuple(map(round, around.place(self.position)))
        self._repeated = self._repeated + 1 if cell in self._been else 0
        self._been.add(cell)
        if self._stalled * TICK > _SEARCH_AFTER and self.unaided:
            self._lookahead.pilot = SearchPilot()
            self._lookahead.drop()
        ticks = self._blocked if self._lookahead.is_blocked else self._stalled
        around.may_clear = ticks.bit_count() <= 1

    def _situation(self) -> Situation:
        drone, position = self._drone, self.position
        within = (drone.pace.speed + drone.top_speed) * horizon(drone) + drone.shield.clearance
        points, velocities = self._motion.returns(self._around.image, within)
        returns, moves = np.hstack([points - position, velocities]), velocities.any(axis=1)
        standing, moving = (np.array(returns[k].T, np.float32, order="C") for k in (~moves, moves))
        caution, target = 1 / (1 + self._stalled * TICK / _BOLD_AFTER), self._target(standing)
        is_last = target == self._goal
        return Situation(
            position, self._step, self._change, target, standing, moving, caution, is_last
        )

    def _target(self, standing: Singles) -> Vec:
        """The goal if it is near and in view, or else the last lookahead point that is."""
        position, lookahead = self.position, self._lookahead

        def is_within(point: Vec, length: float) -> bool:
            is_near = math.dist(position, point) <= length
            return is_near and is_in_view(self._drone, standing, position, point)

        if is_within(self._goal, self._length / 2):
            lookahead.drop()
            lookahead.is_blocked = False
            return self._goal
        if not lookahead.is_blocked or self._blocked % _TICKS_TO_RETRY == 0:
            self._points = lookahead.points(position, self._length)
        for point in self._points[:0:-1]:
            if is_within(point, self._length):
                return point
        lookahead.drop()
        return self._points[0]


def _able_to_stop(pace: Pace, length: float) -> Pace:
    """The pace, slowed until its `stopping_way` is within `length` in any direction.

    Each round lowers the horizontal or the vertical speed: that which takes longer to stop.
    """
    speed, vertical = pace.speed, max(pace.climb, pace.upward)
    while math.hypot(*stopping_way(pace, (speed * TICK, 0.0, vertical * TICK))) > length:
        if speed / pace.level_acceleration > vertical / pace.vertical_acceleration:
            speed *= 0.98
        else:
            vertical *= 0.98
    climb, ascent = min(pace.climb, vertical), min(pace.upward, vertical)
    return pace._replace(speed=speed, climb=climb, ascent=ascent)
