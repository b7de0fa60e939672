"""A leader that knows only what its scanner has met, flown tick by tick through the true world."""

import math
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.curves import derivative_controls
from skeinway.core.errors import InputError, NoFlightError, NoRouteError, place
from skeinway.core.motion import LONGEST, TICK, Pace
from skeinway.core.paths import without_repeats
from skeinway.learning.recipes import LEARNED
from skeinway.mission.motions import Setting
from skeinway.navigation.casting import Simulator
from skeinway.navigation.gliding import Glide
from skeinway.navigation.guide import Guide, Status
from skeinway.navigation.pilots import Pilot, PolicyPilot, SearchPilot
from skeinway.navigation.scanner import Scanner
from skeinway.navigation.surroundings import MOST_CLEARANCE, Setup
from skeinway.routing.planners import PolicySource, Query, Route
from skeinway.world.footprint import space_for_footprint
from skeinway.world.solids import Solids, indexed, pieces_of
from skeinway.world.world import World

_LEAD = 3.0
"""Cells by which the drone may trail its stop point. More is quicker, and sees less surely."""
_CELLS_IN_RANGE = 12, 32
"""The fewest beyond the clearance that show a move to be safe, and as many as the policy sees."""
_MOST_OBSTACLE_SPEED = 0.5
_MOST_HOLDS = 480
"""Ticks in a row without a new waypoint."""


class Scout:
    """A query to fly by scans. With `offsets`, (n, 3), a rigid formation goes with the leader."""

    def __init__(
        self, setting: Setting, query: Query, offsets: Floats | None, drift: float
    ) -> None:
        self._setting, self._query, self._drift = setting, query, drift
        world, space = setting.mission.world, query.airspace.space
        self._is_zone = np.array([*(each.is_zone for each in world.obstacles), True])
        """By obstacle. The last is for the pieces that have none: the limits over a terrain."""
        self.space = space._replace(solids=_owned_by(space.solids, self._is_zone))
        """What is known beforehand."""
        self._clearance = space.clearance + self._extra_clearance()
        if offsets is not None and offsets.any():
            self.space = space_for_footprint(self.space, offsets)
            self._clearance += float(np.linalg.norm(offsets, axis=1).max())

    def _extra_clearance(self) -> float:
        """A scanner cannot tell obstacles apart, so the greatest clearance is kept from all."""
        world, limits = self._setting.mission.world, self._setting.mission.limits
        own = [each.clearance or 0.0 for each in world.obstacles if not each.is_zone]
        own += [group.clearance(limits) + group.rounding for group in world.traffic]
        return max([limits.clearance, *own]) - limits.clearance

    def fly(
        self, planner: str, policies: PolicySource, pace: Pace, begins: float
    ) -> tuple[Route, Floats, float]:
        """The waypoints, the track, (tick, 3), and the thinnest obstacle sure to be seen."""
        mission, (start, goal) = self._setting.mission, (self._query.start, self._query.goal)
        scanner = mission.sensing or Scanner()
        cell = self._cell(scanner)
        pace = pace._replace(acceleration=min(pace.acceleration, 8 * self._drift / TICK**2))
        glide = Glide(start, pace, _LEAD * cell)
        setup = Setup(
            bounds=np.array([self.space.lower, self.space.upper]),
            scanner=scanner,
            clearance=self._clearance,
            cell=cell,
            lead=_LEAD * cell,
            known=self.space if len(self.space.solids.owner) else None,
        )
        if mission.world.traffic:
            share = _top_speed(mission.world) / min(glide.speed, pace.speed)
            setup = replace(setup, obstacle_speed=min(share, _MOST_OBSTACLE_SPEED))
        planner, pilot = self._pilot(planner, policies)
        things, rng = _owned_by(mission.world.solids, ~self._is_zone), _rng(mission.seed, begins)
        simulator = Simulator(scanner, things, rng, mission.world.traffic, mission.world.terrain)
        waypoints, track, unaided = self._flown(Guide(setup, pilot), glide, simulator, begins)
        route = Route(without_repeats(np.vstack([waypoints, goal])), planner, unaided, cell)
        track = np.vstack([start, start, np.clip(track, *setup.bounds)[:-1], goal, goal])
        return route, track, setup.thinnest

    def _cell(self, scanner: Scanner) -> float:
        fewest, most = _CELLS_IN_RANGE
        cell = min(self._query.airspace.default_step(), max(self._clearance, scanner.range / most))
        beyond = scanner.range / (1 + scanner.noise) - 1.2 * self._clearance
        return max(min(cell, beyond / fewest), self._clearance / MOST_CLEARANCE, 1e-3)

    def _pilot(self, planner: str, policies: PolicySource) -> tuple[str, Pilot]:
        if planner in ("search", "astar"):
            return planner, SearchPilot()
        if planner not in ("auto", LEARNED.name):
            raise InputError(
                f"The planner '{planner}' needs the whole map, so it cannot fly with 'sensing'. "
                "Use 'learned' or 'search'."
            )
        airspace = self._query.airspace
        corner: Ints = np.zeros(3, np.int64)
        lattice = airspace.lattice(airspace.default_step())
        return LEARNED.name, PolicyPilot(policies(LEARNED.name, lattice, corner, corner))

    def _flown(
        self, guide: Guide, glide: Glide, simulator: Simulator, begins: float
    ) -> tuple[Floats, Floats, bool]:
        """A scan is made whenever the stop point is at a waypoint."""
        start, goal, progress = self._query.start, self._query.goal, self._setting.progress
        waypoints, track, holds = [start], [start], 0
        while holds <= _MOST_HOLDS and len(track) * TICK < LONGEST:
            if glide.is_ready:
                at, now = glide.position, begins + TICK * len(track)
                decision = guide.step(at, goal, simulator.scan(at, now))
                if decision.status == Status.ARRIVED:
                    progress("Flying by scans", 1.0)
                    return np.array(waypoints), np.array(track[1:] or track), decision.unaided
                if decision.status == Status.NO_ROUTE:
                    raise NoRouteError(
                        f"The leader stopped at {place(at)}. {decision.reason} Move the start or "
                        "the goal away from obstacles, or lower the clearance, noise or dropout."
                    )
                holds = holds + 1 if (decision.waypoint == waypoints[-1]).all() else 0
                waypoints.append(decision.waypoint)
                glide.make_for(decision.waypoint)
                left = math.dist(at, goal) / max(math.dist(start, goal), 1e-9)
                progress("Flying by scans", min(max(1 - left, 0.0), 0.99))
            track.append(glide.advance())
        raise NoFlightError(
            f"The leader makes no headway at {place(glide.position)}. {decision.reason}".strip()
        )


def _rng(seed: int, begins: float) -> np.random.Generator:
    return np.random.default_rng([seed, round(begins / TICK)])


def _owned_by(solids: Solids, obstacles: Flags) -> Solids:
    kept = obstacles[solids.owner]
    return solids if kept.all() else indexed(pieces_of(solids).only(kept))


def _top_speed(world: World) -> float:
    """Of any moving obstacle, in m/s. It is all that the leader is told of them."""
    tracks = [group.movers.tracks for group in world.traffic]
    velocities = [derivative_controls(each.controls, np.diff(each.spans)[:, 0]) for each in tracks]
    return float(np.linalg.norm(np.concatenate(velocities), axis=-1).max())
