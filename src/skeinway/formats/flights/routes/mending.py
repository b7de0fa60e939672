"""Changing waypoints so that a predicted path keeps a limit that it broke.

Waypoints move outward. Where one cannot, the drone stops at it, or comes up to it slowly.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.formats.flights.routes.shortfalls import Shortfall, into_airspace
from skeinway.formats.flights.routes.simplify import Waypoint, is_grounded
from skeinway.verify.waypoints.prediction import Path, Role
from skeinway.world.world import World

_ROUNDS_BEFORE_SPLITS, _ROUNDS_BEFORE_STOPS = 4, 12
_SPARE = 0.04
"""Metres that a waypoint moves beyond what is needed."""
_LEAST_LEVERAGE = 0.2
_NEAR = 6.0
"""Metres from a waypoint within which a shortfall is put down to its corner or its stop."""
_LEAST_ACCEPTANCE_RADIUS = 0.5
"""In wind, PX4 may never come within less."""
_LONGEST_ADDED_HOLD = 4.0
_APPROACH = 4.0
"""Metres. On so short a last leg the drone gains little speed, and overshoots little."""
_SHORTEST_LEG = 0.25
_AT_A_STOP, _PLUMB = 0.5, 1e-3


class Mender:
    """Changes a route for one shortfall after another, from its last leg to its first."""

    def __init__(
        self, route: list[Waypoint], limits: Limits, world: World, rounds_done: int
    ) -> None:
        self.route = list(route)
        # Moves alone may go to and fro for ever, as for a leg with obstacles on both sides.
        self._splits = rounds_done >= _ROUNDS_BEFORE_SPLITS and rounds_done % 3 == 1
        self._stops = rounds_done >= _ROUNDS_BEFORE_STOPS and rounds_done % 3 == 0
        self._limits, self._world = limits, world
        self._moves = np.zeros((len(route), 3))
        self.has_changed = False

    def mend(self, leg: int, path: Path, shortfall: Shortfall) -> None:
        ends = self.route[leg - 1 : leg + 1]
        nearest = leg - 1 + round(shortfall.share)
        is_near = math.dist(shortfall.place, self.route[nearest].position) < _NEAR
        is_own = path.role is Role.LEGS
        weights = np.array([1 - shortfall.share, shortfall.share])
        weights *= [not end.is_fixed for end in ends]
        if path.role is Role.CUT and self._narrow(leg, shortfall):
            return
        is_stuck = self._stops and not is_own if is_near else self._splits
        if weights.sum() > _LEAST_LEVERAGE and not is_stuck:
            self._move(leg, weights, shortfall)
        elif is_own or not is_near:
            if not self._nudge(nearest, shortfall):
                self._insert(leg, shortfall.share, shortfall.move)
        elif path.role is not Role.TRACKED:
            self._stop_at(nearest)
        elif nearest:
            length = math.dist(self.route[nearest - 1].position, self.route[nearest].position)
            if length > _APPROACH / 2 or not self._nudge(nearest, shortfall):
                self._insert(nearest, 1 - min(_APPROACH / length, 0.5), np.zeros(3))

    def _set(self, at: int, waypoint: Waypoint) -> None:
        self.route[at], self.has_changed = waypoint, True

    def _narrow(self, leg: int, shortfall: Shortfall) -> bool:
        """Halve the acceptance radius of the corner that PX4 cuts, if it is not the least."""
        for at in (leg - 1, leg)[:: -1 if shortfall.share > 0.9 else 1]:
            if (radius := self.route[at].acceptance_radius / 2) >= _LEAST_ACCEPTANCE_RADIUS:
                self._set(at, self.route[at]._replace(acceptance_radius=radius))
                return True
        return False

    def _move(self, leg: int, weights: Floats, shortfall: Shortfall) -> None:
        """The least move of a leg's ends that gives what this round's moves have not."""
        size = max(math.hypot(*shortfall.move), 1e-9)
        direction = shortfall.move / size
        lacking = size + _SPARE - weights @ self._moves[leg - 1 : leg + 1] @ direction
        for at, weight in zip((leg - 1, leg), weights, strict=True):
            if weight and lacking > 0:
                step = direction * lacking * weight / (weights @ weights)
                self._moves[at] += step
                moved = self._allowed(self.route[at].position + step)
                self._set(at, self.route[at]._replace(position=moved))

    def _nudge(self, at: int, shortfall: Shortfall) -> bool:
        """Move a stop that itself lacks room, unless it is over a pad."""
        waypoint, terrain = self.route[at], self._world.terrain
        pads = (
            end.position for end in (self.route[0], self.route[-1]) if is_grounded(end, terrain)
        )
        if math.dist(shortfall.place, waypoint.position) > _AT_A_STOP or any(
            math.dist(pad[:2], waypoint.position[:2]) < _PLUMB for pad in pads
        ):
            return False
        moved = self._allowed(waypoint.position + _with_spare(shortfall.move))
        self._set(at, waypoint._replace(position=moved))
        return True

    def _insert(self, leg: int, share: float, move: Floats) -> None:
        """A further waypoint on a leg, moved off it."""
        start, end = (each.position for each in self.route[leg - 1 : leg + 1])
        length = math.dist(start, end)
        if length < 2 * _SHORTEST_LEG or math.dist(start[:2], end[:2]) < _PLUMB:
            return
        share = min(max(share, _SHORTEST_LEG / length), 1 - _SHORTEST_LEG / length)
        place = start + (end - start) * share + _with_spare(move)
        self.route.insert(leg, Waypoint(self._allowed(place)))
        self._moves, self.has_changed = np.insert(self._moves, leg, 0.0, axis=0), True

    def _stop_at(self, at: int) -> None:
        """A longer hold also lets PX4 come nearer before it goes on."""
        if 0 < at < len(self.route) - 1 and self.route[at].hold < _LONGEST_ADDED_HOLD:
            self._set(at, self.route[at]._replace(hold=self.route[at].hold // 1 + 1))

    def _allowed(self, position: Floats) -> Floats:
        return into_airspace(position, self._limits, self._world, _SPARE)


def _with_spare(move: Floats) -> Floats:
    return move * (1 + _SPARE / max(math.hypot(*move), 1e-9))
