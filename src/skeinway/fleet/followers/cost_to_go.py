"""Guidance for followers that cannot see their slots.

Far from the goal they all descend one cost-to-go field, which covers a corridor round the leader's
route and widens if one strays. Near the goal, a follower gets a route of its own.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import kernel
from skeinway.core.polylines import arc_lengths, without_repeats
from skeinway.core.spatial.bvh import BVH, build_tree
from skeinway.core.vectors import Vec, as_vec, distance, lerp, row
from skeinway.fleet.reference import Formation
from skeinway.routing.any_angle import any_angle_route
from skeinway.routing.shortening import shorten
from skeinway.search.astar import astar
from skeinway.search.best_first import (
    SearchTree,
    best_first_search,
    cost_of,
    empty_tree,
    is_reached,
    parent,
)
from skeinway.world.airspace import Airspace
from skeinway.world.free_space import sees
from skeinway.world.lattice import Grid, Lattice, nearest_visible, point_of

_WAYPOINTS = 16
_AT_WAYPOINT = 0.1
_NEAR_CELLS = 128
"""The longest route of its own that a drone looks for on the lattice."""
_ROUGH = 0.05
"""How far such a route keeps off corners, in cells."""
_MOST_HALVINGS = 3
_MOST_REFINED = 500_000
"""A field of more points is not made finer."""
_SIGHT_CELLS = 12
_CORRIDOR_CELLS = 8
_CORRIDOR_TICKS = 16
_WIDEST_CORRIDOR = 64
_SHALLOW = 0.7
"""The sine of the steepest aim that is levelled: just under a diagonal move's."""


class GuideArrays(NamedTuple):
    grid: Grid
    field: SearchTree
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
        self._finest = step / 2**_MOST_HALVINGS
        count, grid = formation.size, self._lattice.grid
        self.guide = GuideArrays(
            grid,
            empty_tree(),
            np.zeros((count, _WAYPOINTS, 3)),
            np.zeros((count, _WAYPOINTS)),
            np.zeros(count, np.int64),
            np.zeros(count, np.bool_),
        )

    def help_lost(self, positions: Floats, slots: Ints) -> None:
        """Widen the field for a drone outside it. Give any other lost drone a route of its own."""
        lost = self.guide.lost.nonzero()[0].tolist()
        if not lost:
            return
        self.guide.lost[:] = False
        goals = self._formation.slots(-1)
        can_widen = self._width < min(max(self._lattice.shape), _WIDEST_CORRIDOR)
        if can_widen and any(map(self._is_outside_field, positions[lost])):
            self._width = 2 * self._width or _CORRIDOR_CELLS
            self._grow_field(goals)
            return
        for drone in lost:
            self._assign(drone, self._way(positions[drone], goals[slots[drone]]))

    def _is_outside_field(self, position: Floats) -> bool:
        index = nearest_visible(self.guide.grid, as_vec(position))
        return index >= 0 and not is_reached(self.guide.field, index)

    def _grow_field(self, goals: Floats) -> None:
        """The lattice is made finer until it sees the passages that the leader takes."""
        while True:
            lattice = self._lattice
            sources = _indices(lattice, goals)
            corridor = _corridor(self._formation, self._width * lattice.step, lattice.step)
            field = best_first_search(lattice.grid, sources, corridor=corridor)[0]
            self.guide = self.guide._replace(grid=lattice.grid, field=field)
            starts = _indices(lattice, self._formation.slots(0))
            is_finest = lattice.step <= self._finest or field.used[0] > _MOST_REFINED
            if is_finest or any(is_reached(field, index) for index in starts):
                return
            self._lattice = self._airspace.lattice(lattice.step / 2)

    def _way(self, position: Floats, goal: Floats) -> Floats:
        """The lattice's route, which keeps out of crannies, if it has a short one."""
        lattice = self._lattice
        first, last = lattice.attach(position), lattice.attach(goal)
        if first is not None and last is not None:
            cells = astar(lattice, first, last, _NEAR_CELLS * lattice.step)
            if cells is not None:
                way = without_repeats(np.vstack([position, lattice.points(cells), goal]))
                return shorten(lattice.space, way, lattice.step, _ROUGH * lattice.step)
        return any_angle_route(lattice.space, position, goal)

    def _assign(self, drone: int, points: Floats) -> None:
        arc = arc_lengths(points)
        count = self.guide.counts[drone] = min(len(points) - 1, _WAYPOINTS)
        self.guide.waypoints[drone, :count] = points[1 : count + 1]
        self.guide.remaining[drone, :count] = arc[-1] - arc[1 : count + 1]


def _indices(lattice: Lattice, points: Floats) -> list[int]:
    """The lattice points at which some points, (n, 3), join it."""
    return sorted({nearest_visible(lattice.grid, as_vec(point)) for point in points} - {-1})


def _corridor(formation: Formation, width: float, step: float) -> BVH:
    """The boxes that the formation sweeps, with `width` metres and a cell more round them."""
    lower, upper = [], []
    for tick in range(0, len(formation.leader), _CORRIDOR_TICKS):
        slots = np.vstack([formation.slots(tick), formation.slots(tick + _CORRIDOR_TICKS)])
        lower.append(slots.min(axis=0) - width - step)
        upper.append(slots.max(axis=0) + width + step)
    return build_tree(np.array(lower), np.array(upper))


@kernel
def _along_route(guide: GuideArrays, drone: int, position: Vec) -> tuple[Vec, float]:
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
def _down_field(guide: GuideArrays, position: Vec) -> tuple[Vec, float]:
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
    return aim, distance(position, aim) + cost_of(field, index) * grid.step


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
def guided_aim(guide: GuideArrays, drone: int, position: Vec, target: Vec) -> tuple[Vec, float]:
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
