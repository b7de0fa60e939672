"""Guidance for followers that cannot see their slots.

Far from the goal they all descend one cost-to-go field, which covers a corridor round the leader's
route and widens if one strays. Near the goal, a follower gets a route of its own.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import NoRouteError
from skeinway.core.jit import kernel
from skeinway.core.paths import arc_lengths, without_repeats
from skeinway.core.vectors import Vec, as_vec, distance, lerp, row
from skeinway.fleet.formation import Formation
from skeinway.routing.shortening import shorten
from skeinway.search.frontier import NO_GOAL, Tree, empty_tree, grow, is_reached, parent
from skeinway.search.refining import lattice_route
from skeinway.world.airspace import Airspace
from skeinway.world.lattice import Grid, Lattice, is_open, nearest_visible, point_of
from skeinway.world.space import sees

_WAYPOINTS = 16
_AT_WAYPOINT = 0.1
_RETRACED_TICKS = 0, 32, 256
_SIGHT_CELLS = 12
_CORRIDOR_CELLS = 8
_CORRIDOR_TICKS = 16
_WIDEST_CORRIDOR = 64
_SHALLOW = 0.7
"""The sine of the steepest aim that is levelled: just under a diagonal move's."""
_WALL_TOLL = 2
"""The cost of flying beside an obstacle. It keeps crowds off corners and out of narrow gaps."""


class Guide(NamedTuple):
    grid: Grid
    field: Tree
    """The ways to the nearest slot at the goal. Nothing is reached until a drone needs it."""
    waypoints: Floats
    """(drone, _WAYPOINTS, 3): the start of a drone's own route."""
    remaining: Floats
    """(drone, _WAYPOINTS): metres from each waypoint to the slot."""
    counts: Ints
    """(drone,): how many of the waypoints are in use."""
    lost: Flags
    """(drone,): set for a drone that needs the field or a new route."""


class Guidance:
    """Builds what lost drones need, when they need it."""

    def __init__(self, airspace: Airspace, step: float, formation: Formation) -> None:
        self._airspace = airspace
        self._lattice = airspace.lattice(step)
        self._formation = formation
        self._width = 0
        count, grid = len(formation.before), self._lattice.grid
        self.guide = Guide(
            grid,
            empty_tree(grid),
            np.zeros((count, _WAYPOINTS, 3)),
            np.zeros((count, _WAYPOINTS)),
            np.zeros(count, np.int64),
            np.zeros(count, np.bool_),
        )

    def help_lost(self, tracks: list[Floats], slots: Ints) -> None:
        """Widen the field for a drone outside it. Give any other lost drone a route of its own.

        `tracks` has the drones' positions at every tick so far.
        """
        lost = np.flatnonzero(self.guide.lost).tolist()
        if not lost:
            return
        self.guide.lost[:] = False
        goals = self._formation.slots(-1)
        can_widen = self._width < min(max(self._lattice.shape), _WIDEST_CORRIDOR)
        if can_widen and any(map(self._is_outside_field, tracks[-1][lost])):
            self._width = 2 * self._width or _CORRIDOR_CELLS
            self._grow_field(goals)
            return
        for drone in lost:
            self._assign(drone, self._way(drone, tracks, goals[slots[drone]]))

    def _is_outside_field(self, position: Floats) -> bool:
        index = nearest_visible(self.guide.grid, as_vec(position))
        return index >= 0 and not is_reached(self.guide.field, index)

    def _grow_field(self, goals: Floats) -> None:
        lattice, field = self._lattice, empty_tree(self.guide.grid)
        cells = [cell for goal in goals if (cell := lattice.attach(goal)) is not None]
        if cells:
            tolls = _corridor(lattice, self._formation, self._width).ravel()
            _charge_for_walls(lattice.grid, tolls)
            sources = np.unique([lattice.index(cell) for cell in cells])
            grow(lattice.grid, field, sources, NO_GOAL, tolls, np.inf)
        self.guide = self.guide._replace(field=field)

    def _way(self, drone: int, tracks: list[Floats], goal: Floats) -> Floats:
        """A drone in a cranny that the lattice does not see first goes back the way it came."""
        step = self._lattice.step
        for ticks in _RETRACED_TICKS:
            back = np.array([positions[drone] for positions in tracks[: -ticks - 2 : -1]])
            with suppress(NoRouteError):
                found = lattice_route(self._airspace, back[-1], goal, step, refine=False)
                return without_repeats(np.vstack([back, found.points(back[-1], goal)]))
        return lattice_route(self._airspace, back[0], goal, step).points(back[0], goal)

    def _assign(self, drone: int, way: Floats) -> None:
        points = shorten(self._airspace.space, way, 2 * self._lattice.step)
        arc = arc_lengths(points)
        count = self.guide.counts[drone] = min(len(points) - 1, _WAYPOINTS)
        self.guide.waypoints[drone, :count] = points[1 : count + 1]
        self.guide.remaining[drone, :count] = arc[-1] - arc[1 : count + 1]


def _corridor(lattice: Lattice, formation: Formation, width: int) -> NDArray[np.uint8]:
    """1 at the cells that the formation's box sweeps, and `width` more round them; 0 elsewhere."""
    corridor, ticks = np.zeros(lattice.shape, np.uint8), len(formation.leader)
    margin = np.array([[-width], [width + 2]]) - lattice.grid.corner
    for tick in range(0, ticks, _CORRIDOR_TICKS):
        slots = np.vstack([formation.slots(tick), formation.slots(tick + _CORRIDOR_TICKS)])
        extent = np.array([slots.min(axis=0), slots.max(axis=0)]) / lattice.step
        corridor[tuple(map(slice, *np.maximum(extent + margin, 0).astype(np.int64)))] = 1
    return corridor


@kernel
def _charge_for_walls(grid: Grid, tolls: NDArray[np.uint8]) -> None:
    for index in range(len(tolls)):
        if tolls[index] and not is_open(grid, index):
            tolls[index] = _WALL_TOLL


@kernel
def _along_route(guide: Guide, drone: int, position: Vec) -> tuple[Vec, float]:
    """The last waypoint of its own that a drone sees, and the metres to go; 0 if it sees none.

    A taut route grazes corners, so a drone at one waypoint heads for the next even unseen.
    """
    waypoints, near = guide.waypoints[drone], _AT_WAYPOINT * guide.grid.step
    for index in range(guide.counts[drone] - 1, -1, -1):
        waypoint = row(waypoints, index)
        is_next = index > 0 and distance(position, row(waypoints, index - 1)) < near
        if is_next or sees(guide.grid.space, position, waypoint):
            if index == _WAYPOINTS - 1:  # It has run out of waypoints.
                break
            return waypoint, distance(position, waypoint) + guide.remaining[drone, index]
    return position, 0.0


@kernel
def _down_field(guide: Guide, position: Vec) -> tuple[Vec, float]:
    """The farthest point of the way down that a drone sees, and the metres to go; 0 if none.

    The field leads to any slot, so it says nothing once the end of the way is in sight.
    """
    grid, field = guide.grid, guide.field
    index = nearest_visible(grid, position)
    if index < 0 or not is_reached(field, index):
        return position, 0.0
    for _ in range(_SIGHT_CELLS):
        ahead = parent(grid, field, index)
        if ahead == index:
            return position, 0.0
        if not sees(grid.space, position, point_of(grid, ahead)):
            break
        index = ahead
    aim = point_of(grid, index)
    return aim, distance(position, aim) + field.cost[index] * grid.step


@kernel
def _levelled(grid: Grid, position: Vec, aim: Vec, target: Vec) -> Vec:
    """A shallow aim moved to the height that leads to the target, if that is in sight.

    Lattice routes climb early or late where it costs the same, which would scatter a formation.
    """
    reach = distance(position, aim)
    height = lerp(position, target, min(reach / distance(position, target), 1.0))[2]
    level = aim[0], aim[1], height
    is_shallow = abs(aim[2] - position[2]) < _SHALLOW * reach
    return level if is_shallow and sees(grid.space, position, level) else aim


@kernel
def guided_aim(guide: Guide, drone: int, position: Vec, target: Vec) -> tuple[Vec, float]:
    """Where a drone that cannot see its target should head, and the metres to the goal.

    A drone for which there is no answer yet is marked as lost, and gets its own position and 0.
    """
    if guide.counts[drone]:
        aim, to_go = _along_route(guide, drone, position)
    else:
        aim, to_go = _down_field(guide, position)
        aim = _levelled(guide.grid, position, aim, target)
    guide.lost[drone] = to_go == 0.0
    return aim, to_go
