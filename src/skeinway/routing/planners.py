"""The planners: each turns a start and a goal into a route that keeps the clearance."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError, NoRouteError, suggestion
from skeinway.core.polylines import path_length, without_repeats
from skeinway.learning.inference.policy import Policy, roll_out
from skeinway.routing.any_angle import any_angle_route, has_route_within, is_walled_in
from skeinway.routing.names import BASELINES, PLANNERS, TRAINED_HERE
from skeinway.routing.shortening import shorten
from skeinway.search.apf import descend
from skeinway.search.infeasibility import no_route
from skeinway.search.multiresolution import LatticeRoute, lattice_route
from skeinway.search.rrt import STEP_CELLS, rrt
from skeinway.world.airspace import Airspace
from skeinway.world.lattice import Lattice

PolicySource: TypeAlias = Callable[[str, Lattice, Ints, Ints], Policy]
"""Gives the policy of a named planner, for a lattice and the cells of a start and a goal."""

_TRAINING_SIDE = 40
"""The papers' agents learn on lattices of about this many points a side, as in their scenes."""
_MOST_EXACT_POINTS = 16_000_000
"""`astar` may visit much of its lattice, so by default that has no more points, or is of voxels."""
_ATTACH_HALVINGS = 3


class NarrowWayError(NoRouteError):
    """No route keeps the planners' margins, but one with less may exist."""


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
    """The step of the lattice that it was found on, or the unit of a baseline's settings. `search`
    needs no lattice, and gives the step of the one that would go with its route."""
    alternatives: dict[str, float] = field(default_factory=dict)
    """For `auto`, the length of each planner's route."""

    @property
    def length(self) -> float:
        return path_length(self.points)


@dataclass(frozen=True, eq=False)
class Query:
    """Two free points of an airspace. `cell` fixes the lattice step, or the finest cell."""

    airspace: Airspace
    start: Floats
    goal: Floats
    cell: float | None = None

    def has_route_within(self, longest: float) -> bool:
        """Whether a brief search finds a route of at most so many metres between the ends."""
        step = self.airspace.default_step()
        return has_route_within(self.airspace.space, self.start, self.goal, longest, step)

    def search(self, step: float) -> LatticeRoute:
        """The lattice optimum at `cell`, or else at `step` or the first finer one with a route."""
        with self._refusing_truly():
            return lattice_route(
                self.airspace, self.start, self.goal, self.cell or step, refine=self.cell is None
            )

    def any_angle_route(self) -> Floats:
        with self._refusing_truly():
            return any_angle_route(self.airspace.space, self.start, self.goal, self.cell)

    @contextmanager
    def _refusing_truly(self) -> Iterator[None]:
        """Let a proof that no route exists stand only if it holds without the planners' margins."""
        try:
            yield
        except NoRouteError as error:
            margin, band = self.airspace.margin, self.airspace.band
            if not (error.proven and (margin or band)):
                raise
            widest = self.airspace.widest()
            spare = f"the {100 * margin:.1f} cm that a plan keeps beyond the clearance"
            kept = [spare] * bool(margin)
            kept += ["the room that planners keep within the altitudes over a terrain"] * bool(band)
            doubt = f"A way may exist, but none that leaves {' and '.join(kept)}."
            if is_walled_in(widest, self.start, self.goal):
                raise no_route(widest, self.start, self.goal, None) from None
            raise NarrowWayError(str(no_route(widest, self.start, self.goal, doubt))) from None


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
        # Search goes first, since it is the quicker to tell that there is no route.
        searched = plan_route(query, "search", policies)
        routes = [plan_route(query, "learned", policies, refine=refine), searched]
        lengths = {route.planner: route.length for route in routes}
        return replace(min(routes, key=lambda route: route.length), alternatives=lengths)
    if planner == "search":
        cell = float(query.cell or query.airspace.default_step())
        return Route(query.any_angle_route(), planner, False, cell)
    if planner in BASELINES:
        route = baseline_route(query, planner, seed)
    elif planner == "astar":
        route = _exact_route(query)
    else:
        route = _network_route(query, planner, policies)
    if refine:
        return replace(route, points=shorten(query.airspace.space, route.points, route.cell))
    return route


def baseline_route(query: Query, planner: str, seed: int) -> Route:
    """The raw route of `rrt` or `apf`. Their steps and ranges scale with the lattice step."""
    space, cell = query.airspace.space, float(query.cell or query.airspace.whole_step())
    if planner == "rrt":
        points = rrt(space, query.start, query.goal, STEP_CELLS * cell, seed)
    else:
        points = descend(space, query.start, query.goal, cell)
    return Route(points, planner, False, cell)


def _exact_route(query: Query) -> Route:
    airspace, step = query.airspace, query.airspace.default_step()
    if not airspace.is_voxels:
        step = max(step, airspace.whole_step(_MOST_EXACT_POINTS))
    found = query.search(step)
    return Route(found.points(query.start, query.goal), "astar", False, found.lattice.step)


def training_problem(query: Query) -> tuple[Lattice, Ints, Ints]:
    """The lattice, start and goal that an agent is trained on: the coarsest with a route."""
    lattice, cells = query.search(query.airspace.step_for(_TRAINING_SIDE))
    return lattice, cells[0], cells[-1]


def _shipped_problem(query: Query) -> tuple[Lattice, Ints, Ints] | None:
    """The default lattice, or the first finer one that both ends can join, if there is one."""
    step = query.cell or query.airspace.default_step()
    for halvings in range(1 if query.cell else 1 + _ATTACH_HALVINGS):
        lattice = query.airspace.lattice(step / 2**halvings)
        start, goal = lattice.attach(query.start), lattice.attach(query.goal)
        if start is not None and goal is not None:
            return lattice, start, goal
    return None


def _network_route(query: Query, planner: str, policies: PolicySource) -> Route:
    """The network's route. If that does not arrive, search goes on from its nearest approach."""
    problem = training_problem(query) if planner in TRAINED_HERE else _shipped_problem(query)
    if problem is None:
        return replace(plan_route(query, "search", policies), planner=planner)
    lattice, _, goal = problem
    cells, arrived = roll_out(policies(planner, *problem), *problem)
    if arrived:
        points = LatticeRoute(lattice, cells).points(query.start, query.goal)
        return Route(points, planner, True, lattice.step)
    flown = lattice.points(cells[: np.linalg.norm(cells - goal, axis=1).argmin() + 1])
    try:
        rest = any_angle_route(lattice.space, flown[-1], query.goal)
    except NoRouteError:  # The answer should speak of the true start.
        return replace(plan_route(query, "search", policies), planner=planner)
    return Route(
        without_repeats(np.vstack([query.start, flown, rest])), planner, False, lattice.step
    )
