"""The planners: each turns a start and a goal into a route that keeps the clearance."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError, suggestion
from skeinway.core.paths import path_length
from skeinway.learning.policy import Policy, roll_out
from skeinway.routing.names import BASELINES, PLANNERS, TRAINED_HERE
from skeinway.routing.shortening import shorten
from skeinway.search.astar import astar
from skeinway.search.descent import descend
from skeinway.search.refining import LatticeRoute, lattice_route
from skeinway.search.rrt import STEP_CELLS, rrt
from skeinway.world.airspace import Airspace
from skeinway.world.lattice import Lattice

PolicySource: TypeAlias = Callable[[str, Lattice, Ints, Ints], Policy]
"""Gives the policy of a named planner, for a lattice and the cells of a start and a goal."""

_TRAINING_SIDE = 40
"""The papers' agents learn on lattices of about this many points a side, as in their scenes."""


@dataclass(frozen=True, eq=False)
class Route:
    """A polyline from a start to a goal that keeps the clearance."""

    points: Floats
    """(n, 3), in metres."""
    planner: str
    """The planner that found it. For `auto`, the one whose route was shorter."""
    unaided: bool
    """True only if a network found the whole route, with no search to finish it."""
    cell: float
    """The step of the lattice that it was found on, or the unit of a baseline's settings."""
    alternatives: dict[str, float] = field(default_factory=dict)
    """For `auto`, the length of each planner's route."""

    @property
    def length(self) -> float:
        return path_length(self.points)


@dataclass(frozen=True, eq=False)
class Query:
    """Two free points of an airspace. `cell` fixes the lattice step; None leaves it open."""

    airspace: Airspace
    start: Floats
    goal: Floats
    cell: float | None = None

    def has_route_within(self, longest: float) -> bool:
        """Whether the default lattice has a route of at most so many metres between the ends."""
        lattice = self.airspace.lattice(self.airspace.default_step())
        start, goal = lattice.attach(self.start), lattice.attach(self.goal)
        return not (start is None or goal is None or astar(lattice, start, goal, longest) is None)

    def search(self, step: float) -> LatticeRoute:
        """The lattice optimum at `cell`, or else at `step` or the first finer one with a route."""
        return lattice_route(
            self.airspace, self.start, self.goal, self.cell or step, refine=self.cell is None
        )


def require_planner(name: str) -> str:
    if name not in PLANNERS:
        raise InputError(f"There is no planner '{name}'. {suggestion(name, PLANNERS)}")
    return name


def plan_route(
    query: Query, planner: str, policies: PolicySource, *, refine: bool = True, seed: int = 0
) -> Route:
    """Find a route. With `refine` it is pulled taut; without, it is as the planner left it.

    `seed` is that of the random tree.
    """
    if require_planner(planner) == "auto":
        routes = [
            plan_route(query, name, policies, refine=refine) for name in ("learned", "search")
        ]
        lengths = {route.planner: route.length for route in routes}
        return replace(min(routes, key=lambda route: route.length), alternatives=lengths)
    if planner in BASELINES:
        route = baseline_route(query, planner, seed)
    else:
        route = _lattice_route(query, planner, policies)
    if refine or planner == "search":
        return replace(route, points=shorten(query.airspace.space, route.points, route.cell))
    return route


def baseline_route(query: Query, planner: str, seed: int) -> Route:
    """The raw route of `rrt` or `apf`. Their steps and ranges scale with the lattice step."""
    space, cell = query.airspace.space, float(query.cell or query.airspace.default_step())
    if planner == "rrt":
        points = rrt(space, query.start, query.goal, STEP_CELLS * cell, seed)
    else:
        points = descend(space, query.start, query.goal, cell)
    return Route(points, planner, False, cell)


def _lattice_route(query: Query, planner: str, policies: PolicySource) -> Route:
    if planner in ("astar", "search"):
        found, unaided = query.search(query.airspace.default_step()), False
    else:
        found, unaided = _by_network(query, planner, policies)
    return Route(found.points(query.start, query.goal), planner, unaided, found.lattice.step)


def training_problem(query: Query) -> tuple[Lattice, Ints, Ints]:
    """The lattice, start and goal that an agent is trained on: the coarsest with a route."""
    lattice, cells = query.search(query.airspace.step_for(_TRAINING_SIDE))
    return lattice, cells[0], cells[-1]


def _shipped_problem(query: Query) -> tuple[Lattice, Ints, Ints]:
    """The default lattice, or the first finer one that both ends can join."""
    lattice = query.airspace.lattice(query.cell or query.airspace.default_step())
    start, goal = lattice.attach(query.start), lattice.attach(query.goal)
    if start is None or goal is None:
        lattice, cells = query.search(lattice.step)
        start, goal = cells[0], cells[-1]
    return lattice, start, goal


def _by_network(query: Query, planner: str, policies: PolicySource) -> tuple[LatticeRoute, bool]:
    """The network's route, and whether it arrived. If not, A* goes on from its nearest approach."""
    problem = training_problem(query) if planner in TRAINED_HERE else _shipped_problem(query)
    lattice, _, goal = problem
    cells, arrived = roll_out(policies(planner, *problem), *problem)
    if arrived:
        return LatticeRoute(lattice, cells), True
    nearest = int(np.linalg.norm(cells - goal, axis=1).argmin())
    rest = astar(lattice, cells[nearest], goal)
    if rest is None:
        return query.search(lattice.step), False
    return LatticeRoute(lattice, np.vstack([cells[:nearest], rest])), False
