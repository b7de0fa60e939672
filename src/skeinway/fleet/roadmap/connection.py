"""Roadmaps that join each drone to a goal. Where one does not, routes show it the way."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoFlightError, NoRouteError, place
from skeinway.core.vectors import as_vec
from skeinway.fleet.assignment.matching import match
from skeinway.fleet.roadmap.construction import Roadmap, build_roadmap
from skeinway.fleet.roadmap.graph import NONE
from skeinway.fleet.roadmap.occupancy import Rules, is_clear
from skeinway.fleet.roadmap.sampling import Layout, sample_space
from skeinway.routing.any_angle import any_angle_route

_FIRST_ROUTES, _MORE_ROUTES, _ROUNDS_OF_ROUTES = 4, 8, 8


class NoPlanError(NoFlightError):
    """One roadmap gave no plan. Another may. `is_proven` says that this one holds none."""

    def __init__(self, message: str, *, is_proven: bool = False) -> None:
        super().__init__(message)
        self.is_proven = is_proven


@dataclass
class Problem:
    """A fleet's starts and goals, and the routes that have been found between them."""

    rules: Rules
    padded: Rules
    """With room to cut corners. They are kept wherever they can be."""
    ends: Floats
    """(2 drones, 3): the starts, then the goals."""
    any_goal: bool
    random: np.random.Generator
    routes: dict[tuple[int, int], Floats] = field(default_factory=dict)
    """By drone and goal."""

    @property
    def count(self) -> int:
        return len(self.ends) // 2

    def find_first_routes(self) -> None:
        """Those of a few drones that differ most. They show the roadmap where to go."""
        starts, goals = np.split(self.ends, 2)
        taken = match(starts, goals) if self.any_goal else np.arange(self.count)
        trips = np.hstack([starts, goals[taken]])
        novelty = np.linalg.norm(trips - trips.mean(axis=0), axis=1)
        for _ in range(min(_FIRST_ROUTES, self.count)):
            drone = int(novelty.argmax())
            try:
                self._add_route(drone, int(taken[drone]))
            except NoRouteError:
                if not self.any_goal:
                    raise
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

    def connected_roadmap(self, layout: Layout) -> tuple[Roadmap, float]:
        """A roadmap that joins the drones to their goals. Routes are added until it does."""
        for _ in range(_ROUNDS_OF_ROUTES):
            routes = list(self.routes.values())
            samples = sample_space(self.padded, self.ends, routes, layout, self.random)
            roadmap = build_roadmap(self.rules, self.padded, samples, len(self.ends))
            cut_off = self._cut_off(roadmap)
            if not cut_off:
                return roadmap, samples.coarse_pitch
            if not self._add_routes(cut_off):
                break
        drone, goal = cut_off[0]
        raise NoPlanError(
            f"No plan exists on the roadmap: it does not join drone {drone} at "
            f"{place(self.ends[drone])} to the goal at {place(self.ends[self.count + goal])}.",
            is_proven=True,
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
