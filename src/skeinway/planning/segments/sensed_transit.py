"""A leader that knows only what its scanner has met, flown tick by tick through the true world."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints, Position
from skeinway.core.curves import derivative_controls
from skeinway.core.errors import InputError, NoFlightError, NoRouteError, place
from skeinway.core.motion import LONGEST, TICK, Pace, duration_in_ticks, time_scale
from skeinway.core.polylines import without_repeats
from skeinway.learning.recipes import LEARNED
from skeinway.navigation.casting import Simulator
from skeinway.navigation.gliding import Glide
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.navigation.local.perception import MOST_CLEARANCE, NavigatorConfig
from skeinway.navigation.local.pilots import Pilot, PolicyPilot, SearchPilot
from skeinway.navigation.local.reactive_loop import ReactiveLoop
from skeinway.navigation.local.shield import CORNER
from skeinway.navigation.local.waypoint_loop import Status, WaypointLoop
from skeinway.planning.segments.primitives import PlanningContext
from skeinway.routing.planners import PolicySource, Query, Route
from skeinway.world.geometry.convex_pieces import Solids, indexed, pieces_of
from skeinway.world.inflation import space_for_footprint
from skeinway.world.world import World

_LEAD, _MOST_LEAD = 3.0, 6.0
"""Cells, beyond one move, to where the drone could stop. More is quicker, and sees less surely."""
_LEAD_SHARE = 0.3
"""Of the scanner's range beyond the clearance."""
_CELLS_IN_RANGE = 12, 32
"""The fewest beyond the clearance that show a move to be safe, and as many as the policy sees."""
_MOST_HOLDS = 480
"""Ticks in a row without a new waypoint."""


class SensedTransit:
    """A query to fly by scans. With `offsets`, (n, 3), a rigid formation goes with the leader."""

    def __init__(
        self, context: PlanningContext, query: Query, offsets: Floats | None, drift: float
    ) -> None:
        self._context, self._query, self._drift = context, query, drift
        world, space = context.mission.world, query.airspace.space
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
        world, limits = self._context.mission.world, self._context.mission.limits
        own = [each.clearance or 0.0 for each in world.obstacles if not each.is_zone]
        own += [group.clearance(limits) + group.rounding for group in world.traffic]
        return max([limits.clearance, *own]) - limits.clearance

    def fly(
        self, planner: str, policies: PolicySource, pace: Pace, begins: float, spare: int = 0
    ) -> tuple[Route, Floats, float]:
        """The route, the track, (tick, 3), and the thinnest obstacle sure to be seen.

        Among moving obstacles it stays on watch at the goal for `spare` more ticks, or longer.
        If it gets stuck among still ones, it flies back as it came and tries the slow, sure way.
        """
        mission, (start, goal) = self._context.mission, (self._query.start, self._query.goal)
        world, scanner = mission.world, mission.sensing or Scanner()
        cell, is_known = self._cell(scanner), len(self.space.solids.owner) > 0
        if is_known:
            pace = pace._replace(acceleration=min(pace.acceleration, 8 * self._drift / TICK**2))
        cut = max(pace.acceleration * TICK**2 / 8 - self._drift, 0.0)  # Off the track's corners.
        config = NavigatorConfig(
            bounds=np.array([self.space.lower, self.space.upper]),
            scanner=scanner,
            clearance=self._clearance + cut,
            cell=cell,
            lead=self._lead(scanner, cell, pace),
            known=self.space if is_known else None,
        )
        planner, pilot = self._pilot(planner, policies)
        things, rng = _owned_by(world.solids, ~self._is_zone), _rng(mission.seed, begins)
        simulator = Simulator(scanner, things, rng, world.traffic, world.terrain)
        top_speed = _top_speed(world) if world.traffic else None
        evader = ReactiveLoop(config, self.space, pilot, pace, top_speed, (start, goal))
        track = self._evaded(evader, simulator, begins, spare)
        if evader.failure and world.traffic:
            raise _stopped(evader.position, evader.failure)
        if evader.failure:
            while not evader.can_stand:
                track.append(evader.brake())
            track += [*_retraced(track, pace), *self._glided(config, pace.isotropic(), simulator)]
        self._context.progress("Flying by scans", 1.0)
        points = np.vstack([start, start, np.array(track).clip(*config.bounds)[1:-1], goal, goal])
        unaided = evader.unaided and not evader.failure
        return Route(without_repeats(points), planner, unaided, cell), points, config.thinnest

    def _lead(self, scanner: Scanner, cell: float, pace: Pace) -> float:
        """Among moving obstacles speed is safety, so it grows to what the full speed needs."""
        if not self._context.mission.world.traffic:
            return _LEAD * cell
        speed = math.hypot(pace.speed, pace.climb)
        needed = speed**2 / (2 * pace.level_acceleration) + speed * TICK - CORNER * cell
        return max(min(needed, _MOST_LEAD * cell, _LEAD_SHARE * self._sight(scanner)), 0.0)

    def _sight(self, scanner: Scanner) -> float:
        """How far beyond the clearance the scanner is sure to reach."""
        return max(scanner.range / (1 + scanner.noise) - 1.2 * self._clearance, 1e-3)

    def _cell(self, scanner: Scanner) -> float:
        fewest, most = _CELLS_IN_RANGE
        cell = min(self._query.airspace.default_step(), max(self._clearance, scanner.range / most))
        least = max(self._clearance / (MOST_CLEARANCE - 1), 1e-3)
        return max(min(cell, self._sight(scanner) / fewest), least)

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

    def _evaded(
        self, evader: ReactiveLoop, simulator: Simulator, begins: float, spare: int
    ) -> list[Position]:
        """The track from the start. Each scan is made before the next point shapes the curve."""
        track: list[Position] = [evader.position]
        ends = math.inf
        while not evader.failure:
            if evader.has_arrived:
                ends = min(ends, max(len(track), 2) + spare)
                if len(track) >= ends:
                    break
            if len(track) * TICK > LONGEST:
                raise NoFlightError("Flown by scans, the step would last over a day.")
            self._report(evader.position)
            now = begins + TICK * (len(track) - 1)
            track.append(evader.advance(simulator.scan(evader.position, now)))
        return track

    def _glided(self, config: NavigatorConfig, pace: Pace, simulator: Simulator) -> list[Position]:
        """The track from the start by search, from cell to cell. It finds any route with room."""
        start, goal = self._query.start, self._query.goal
        guide, glide = WaypointLoop(config, SearchPilot()), Glide(start, pace, config.lead)
        track: list[Position] = [start]
        waypoint, holds = start, 0
        while holds <= _MOST_HOLDS and len(track) * TICK < LONGEST:
            if glide.is_ready:
                at = glide.position
                decision = guide.step(at, goal, simulator.scan(at))
                if decision.status == Status.ARRIVED:
                    return track
                if decision.status == Status.NO_ROUTE:
                    raise _stopped(at, decision.reason)
                holds = holds + 1 if (decision.waypoint == waypoint).all() else 0
                glide.make_for(waypoint := decision.waypoint)
                self._report(at)
            track.append(glide.advance())
        raise NoFlightError(
            f"The leader makes no headway at {place(glide.position)}. {decision.reason}".strip()
        )

    def _report(self, at: Position) -> None:
        start, goal = self._query.start, self._query.goal
        left = math.dist(at, goal) / max(math.dist(start, goal), 1e-9)
        self._context.progress("Flying by scans", min(max(1 - left, 0.0), 0.99))


def _retraced(track: list[Position], pace: Pace) -> Floats:
    """A track that ends at rest, flown back: more slowly, if it climbs faster than it may sink."""
    back = np.array([track[-1], *track[::-1], track[0]])
    excess = pace.seconds_at_top_speed(np.diff(back, axis=0)).max() / TICK
    return time_scale(back, math.ceil(duration_in_ticks(back) * excess - 1e-6))[1:-1]


def _stopped(at: Position, reason: str) -> NoRouteError:
    return NoRouteError(
        f"The leader stopped at {place(at)}. {reason} Move the start or the goal away from "
        "obstacles, or lower the clearance, noise or dropout."
    )


def _rng(seed: int, begins: float) -> np.random.Generator:
    return np.random.default_rng([seed, round(begins / TICK)])


def _owned_by(solids: Solids, obstacles: Flags) -> Solids:
    kept = obstacles[solids.owner]
    return solids if kept.all() else indexed(pieces_of(solids).only(kept))


def _top_speed(world: World) -> float:
    """Of any moving obstacle, in m/s. It is all that the leader is told of them."""
    tracks = [group.movers.arrays for group in world.traffic]
    velocities = [derivative_controls(each.controls, np.diff(each.spans)[:, 0]) for each in tracks]
    return float(np.linalg.norm(np.concatenate(velocities), axis=-1).max())
