"""A fleet's flight by way of a roadmap: build it, enter it, search it, leave it, smooth and time.

The search is complete on its roadmap. Where that holds no plan, or none is found within the effort,
other roadmaps are tried.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoFlightError, NoRouteError, place
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import as_vec
from skeinway.fleet.assignment.matching import match
from skeinway.fleet.roadmap.construction import Roadmap, build_roadmap, legs_of
from skeinway.fleet.roadmap.entry import Entry, enter
from skeinway.fleet.roadmap.graph import NONE
from skeinway.fleet.roadmap.lacam import lacam
from skeinway.fleet.roadmap.moves import one_at_a_time, without_loops
from skeinway.fleet.roadmap.occupancy import Rules, is_clear
from skeinway.fleet.roadmap.paths import Paths, paths_of
from skeinway.fleet.roadmap.sampling import Layout, sample_space
from skeinway.fleet.roadmap.scheduling import schedule
from skeinway.fleet.roadmap.smoothing import smooth, tight_legs
from skeinway.fleet.roadmap.speed_limits import Agility, course_of
from skeinway.fleet.roadmap.tswap import tswap
from skeinway.routing.any_angle import any_angle_route
from skeinway.world.airspace import Airspace

_PITCHES = 1.45, 1.01, 1.45, 2.05, 1.01, 1.2, 1.45, 1.01
"""Of each roadmap in turn, in separations. From sqrt 2 up, drones have room to cut corners."""
_FEWEST_VERTICES, _VERTICES_A_DRONE, _MOST_VERTICES = 20_000, 400, 1_000_000
_MOST_DISTANCES = 2_000_000_000
"""Vertices times drones. Each takes two bits."""
_FIRST_ROUTES, _MORE_ROUTES, _ROUNDS_OF_ROUTES = 4, 8, 8
_EFFORT = 100_000
"""Steps that LaCAM may propose on one roadmap."""
_REMEDY = "Give the drones more room: lower the separation or the clearance, or widen the bounds."


class _NoPlanError(NoFlightError):
    """One roadmap gave no plan."""


def plan_on_roadmap(
    airspace: Airspace,
    starts: Floats,
    goals: Floats,
    *,
    any_goal: bool,
    pace: Pace,
    separation: float,
    downwash: float,
    drift: float,
    seed: int,
) -> tuple[list[Floats], Ints]:
    """Each drone's track from tick 0, and the goal that it takes.

    The starts, (drone, 3), must keep the clearance and the separation, and so must the goals. The
    tracks' polylines keep both, and their splines stay within `drift` metres of them.
    """
    rules, agility = (
        Rules(airspace.space, float(separation), float(downwash)),
        Agility.of(pace, drift),
    )
    padded, ends = rules.padded(agility.cut), np.vstack([starts, goals]).astype(np.float64)
    problem = _Problem(rules, padded, ends, any_goal, np.random.default_rng(seed))
    paths, taken, pitch = problem.solve()
    paths = smooth(paths, padded, pitch)
    is_tight = tight_legs(paths, padded)
    while True:
        tracks = schedule(paths, course_of(paths, is_tight, pace, agility), padded, agility.along)
        # Speeding up and turning are not quite at right angles in a sharp turn.
        changes = (np.diff(track, 2, axis=0) / TICK**2 for track in tracks)
        excess = max(pace.shares_of_acceleration(change).max() for change in changes)
        if excess <= 1.0:
            return tracks, taken
        agility = Agility(*(0.98 / excess * most for most in agility))


@dataclass
class _Problem:
    rules: Rules
    padded: Rules
    ends: Floats
    """(2 drones, 3): the starts, then the goals."""
    any_goal: bool
    random: np.random.Generator
    routes: dict[tuple[int, int], Floats] = field(default_factory=dict)
    """By drone and goal."""

    @property
    def count(self) -> int:
        return len(self.ends) // 2

    def solve(self) -> tuple[Paths, Ints, float]:
        """The paths, each drone's goal, and the pitch of the roadmap that they are on."""
        self._find_first_routes()
        failures = []
        for attempt in range(len(_PITCHES)):
            try:
                roadmap, pitch = self._connected_roadmap(self._layout(attempt))
                return *self._search(roadmap), pitch
            except _NoPlanError as error:
                failures.append(str(error))
        raise NoFlightError(
            f"{failures[0]} {len(failures) - 1} other roadmaps failed too. {_REMEDY}"
        )

    def _layout(self, attempt: int) -> Layout:
        """Each attempt reaches farther, with more vertices, on a lattice in another place."""
        pitch = _PITCHES[attempt] * self.padded.separation
        most = (_FEWEST_VERTICES + _VERTICES_A_DRONE * self.count) * (1 + attempt)
        most = min(most, _MOST_VERTICES, _MOST_DISTANCES // self.count)
        margin = pitch * (3 + np.sqrt(self.count) / 2) * 1.5**attempt
        anchor = self.ends[0] + (attempt > 0) * self.random.uniform(-pitch, pitch, 3)
        return Layout(pitch, margin, most, anchor)

    def _find_first_routes(self) -> None:
        """Those of a few drones that differ most. They show the roadmap where to go."""
        starts, goals = np.split(self.ends, 2)
        taken = match(starts, goals) if self.any_goal else np.arange(self.count)
        trips = np.hstack([starts, goals[taken]])
        novelty = np.linalg.norm(trips - trips.mean(axis=0), axis=1)
        for _ in range(min(_FIRST_ROUTES, self.count)):
            drone = int(novelty.argmax())
            with suppress(NoRouteError if self.any_goal else _NoPlanError):
                self._add_route(drone, int(taken[drone]))
            novelty = np.minimum(novelty, np.linalg.norm(trips - trips[drone], axis=1))

    def _add_route(self, drone: int, goal: int) -> bool:
        """Find a route, with room to cut its corners if there is any. False if it is known."""
        if (drone, goal) in self.routes:
            return False
        a, b = self.ends[drone], self.ends[self.count + goal]
        roomy = self.padded.space
        if all(is_clear(roomy, as_vec(end), as_vec(end)) for end in (a, b)):
            with suppress(NoRouteError):
                self.routes[drone, goal] = any_angle_route(roomy, a, b)
                return True
        try:
            self.routes[drone, goal] = any_angle_route(self.rules.space, a, b)
        except NoRouteError as error:
            raise NoRouteError(f"Drone {drone}: {error}", proven=error.proven) from None
        return True

    def _connected_roadmap(self, layout: Layout) -> tuple[Roadmap, float]:
        """A roadmap that joins the drones to their goals. Routes are added until it does."""
        for _ in range(_ROUNDS_OF_ROUTES):
            routes = list(self.routes.values())
            samples = sample_space(self.padded, self.ends, routes, layout, self.random)
            roadmap = build_roadmap(self.rules, samples, len(self.ends))
            cut_off = self._cut_off(roadmap)
            if not cut_off:
                return roadmap, samples.coarse_pitch
            if not self._add_routes(cut_off):
                break
        drone, goal = cut_off[0]
        raise _NoPlanError(
            f"No plan exists on the roadmap: it does not join drone {drone} at "
            f"{place(self.ends[drone])} to the goal at {place(self.ends[self.count + goal])}."
        )

    def _add_routes(self, pairs: list[tuple[int, int]]) -> bool:
        """Whether a new route was found. With free goals, any one of the pairs may have none."""
        added, errors = 0, []
        for drone, goal in pairs:
            try:
                added += self._add_route(drone, goal)
            except NoRouteError as error:
                errors.append(error)
            if added + len(errors) == _MORE_ROUTES or (errors and not self.any_goal):
                break
        if errors and not (added and self.any_goal):
            raise errors[0]
        return added > 0

    def _cut_off(self, roadmap: Roadmap) -> list[tuple[int, int]]:
        """A drone and a goal for each two components that need joining."""
        vertices = roadmap.cells.vertices[: len(self.ends)]
        alone = -1 - np.arange(len(vertices))
        parts = np.where(vertices == NONE, alone, np.append(roadmap.components, NONE)[vertices])
        labels, parts = np.unique(parts, return_inverse=True)
        starts, goals = np.split(parts, 2)
        if not self.any_goal:
            drones = np.unique(starts * len(labels) + goals, return_index=True)[1].tolist()
            return [(drone, drone) for drone in drones if starts[drone] != goals[drone]]
        surplus = np.bincount(parts, np.repeat([1, -1], self.count))
        crowded = [int((starts == part).argmax()) for part in np.flatnonzero(surplus > 0)]
        empty = [int((goals == part).argmax()) for part in np.flatnonzero(surplus < 0)]
        return [
            (drone, empty[(index + shift) % len(empty)])
            for shift in range(min(len(empty), _MORE_ROUTES))
            for index, drone in enumerate(crowded)
        ]

    def _enter(self, roadmap: Roadmap, first: int, what: str) -> Entry:
        entry = enter(roadmap, self.rules, first + np.arange(self.count))
        for index in np.flatnonzero(entry.vertices == NONE)[:1]:
            raise _NoPlanError(
                f"No plan was found: {what} {index} at {place(self.ends[first + index])} is shut "
                "in by its neighbours and the obstacles."
            )
        return entry

    def _search(self, roadmap: Roadmap) -> tuple[Paths, Ints]:
        entry, exit_ = self._enter(roadmap, 0, "drone"), self._enter(roadmap, self.count, "goal")
        starts, goals, graph = entry.vertices, exit_.vertices, roadmap.graph
        if self.any_goal:
            matched = np.empty_like(goals)
            for part in np.unique(roadmap.components[starts]):
                drones, slots = (
                    np.flatnonzero(roadmap.components[at] == part) for at in (starts, goals)
                )
                matched[drones] = slots[
                    match(graph.points[starts[drones]], graph.points[goals[slots]])
                ]
            moves, taken = tswap(graph, starts, goals[matched])
            taken = matched[taken]
        else:
            moves, taken = self._own_goals(roadmap, starts, goals), np.arange(self.count)
        middle = legs_of(roadmap, starts, without_loops(starts, moves, len(graph.points)))
        drones = np.arange(self.count)
        legs = np.vstack([np.column_stack([drones, drones]), entry.legs, middle])
        points = roadmap.cells.points
        outward = paths_of(
            np.vstack([self.ends[self.count :], points[exit_.legs[:, 1]]]),
            np.append(drones, exit_.legs[:, 0]),
        )
        inward = outward.origins()[self.count :][::-1], np.argsort(taken)[exit_.legs[::-1, 0]]
        return paths_of(
            np.vstack([points[legs[:, 1]], inward[0]]), np.append(legs[:, 0], inward[1])
        ), taken

    def _own_goals(self, roadmap: Roadmap, starts: Ints, goals: Ints) -> Ints:
        graph = roadmap.graph
        outcome = lacam(graph, starts, goals, _EFFORT, int(self.random.integers(1 << 31)))
        if outcome.is_solved:
            return one_at_a_time(outcome.configurations, len(graph.points))
        nearest = outcome.configurations[0]
        drone = int((nearest != goals).argmax())
        verdict = "exists on the roadmap" if outcome.is_complete else "was found within the effort"
        raise _NoPlanError(
            f"No plan {verdict}: drone {drone} cannot get past the others at "
            f"{place(graph.points[nearest[drone]])}, on its way to "
            f"{place(self.ends[self.count + drone])}."
        )
