"""What a drone knows of the world: its latest scan, and the map of all so far."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skeinway.core.arrays import Floats, Ints, Singles
from skeinway.core.errors import InputError
from skeinway.core.vectors import Vec, as_vec, sub
from skeinway.learning.mdp.ray_sensor import Ranges
from skeinway.navigation.lidar.range_image import Rays, empty_image, look
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.navigation.local.action_mask import best_dodge, open_moves, safe_moves, stays_open
from skeinway.navigation.local.astar import shortest_route
from skeinway.navigation.local.shield import Shield, berth, bulge, proves, sure_radius
from skeinway.navigation.mapping.integration import (
    HORIZON,
    Viewpoint,
    forget_in_view,
    integrate_scan,
)
from skeinway.navigation.mapping.local_map import (
    MOST_CELLS,
    SIDE,
    Known,
    empty_map,
    is_shut,
    mark_as_flown,
    with_room,
)
from skeinway.navigation.mapping.policy_ranges import fill_ranges, staircase_pixels
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import segment_is_clear
from skeinway.world.lattice import Cell, as_cell

MOST_GROWTH = 0.9
MOST_CLEARANCE = 16
"""In cells."""

_LEAST_RADIUS = 0.6
"""In cells. With less, moves slip between the returns from a wall, and search tries every one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NavigatorConfig:
    """A drone, its scanner and its lattice. `Navigator` explains the fields."""

    bounds: Floats
    scanner: Scanner
    clearance: float
    cell: float
    tolerance: float = 0.0
    lead: float = 0.0
    obstacle_speed: float = 0.0
    known: Space | None = None
    """Solids that are avoided without being sensed, by their space's clearance."""

    def __post_init__(self) -> None:
        for name in "clearance", "cell", "tolerance", "lead", "obstacle_speed":
            if not 0 <= getattr(self, name) < math.inf:
                raise InputError(f"'{name}' must be 0 or more, not {getattr(self, name):g}.")
        lower, upper = self.bounds if self.bounds.shape == (2, 3) else (np.nan, np.nan)
        if not (np.isfinite(self.bounds).all() and np.all(lower <= upper)):
            raise InputError("The bounds must be two corners of three finite numbers, least first.")
        least = max(
            float(np.max(upper - lower)) / (MOST_CELLS - 2), self.clearance / MOST_CLEARANCE
        )
        if not self.cell > least * (1 - 1e-9):
            raise InputError(f"With these bounds and clearance, 'cell' must be over {least:.3g} m.")
        if self.tolerance > self.cell / 2:
            raise InputError(f"'tolerance' may be at most half a cell, {self.cell / 2:g} m.")
        if self.obstacle_speed > MOST_GROWTH:
            raise InputError(
                f"'obstacle_speed' is a share of the drone's own speed, up to {MOST_GROWTH:g}."
            )
        if (needed := self.reach * (1 + self.scanner.noise)) >= self.scanner.range:
            raise InputError(
                f"The scanner's range of {self.scanner.range:g} m is too short to show a move to "
                f"be safe. That takes over {needed:.3g} m, or a smaller cell or clearance."
            )

    @cached_property
    def shield(self) -> Shield:
        settings = self.clearance, self.tolerance, math.sin(self.scanner.cover.gap)
        return Shield(*map(float, (*settings, self.obstacle_speed)))

    @property
    def _diagonal(self) -> float:
        return math.sqrt(3) * self.cell

    @cached_property
    def _longest(self) -> float:
        """The farthest that a waypoint can be from the drone."""
        return self._diagonal + max(self.lead, self.tolerance)

    @cached_property
    def reach(self) -> float:
        """The distance within which a return can bear on a move."""
        swing = min(max(self.lead, self.tolerance), self._diagonal)
        return (1 + self.obstacle_speed) * self._longest + berth(self.shield, self._longest) + swing

    @cached_property
    def radius(self) -> float:
        """The distance from obstacles within which the map bars moves."""
        length = self._diagonal + self.tolerance
        kept = berth(self.shield, length) + self.obstacle_speed * length
        return self.scanner.stretch * max(kept, _LEAST_RADIUS * self.cell)

    @property
    def room(self) -> float:
        """The distance from obstacles at which neither map nor shield ever bars a move."""
        stretch, length = self.scanner.stretch, self._diagonal + self.tolerance
        return self.radius + (stretch - 1) * length + (stretch + 1) * self.tolerance

    @property
    def thinnest(self) -> float:
        """The width of the thinnest obstacle that is sure to be seen in time."""
        return 2 * sure_radius(self.shield, self._longest)


class Perception:
    """The lattice has a point at `start`, and fills the bounds."""

    def __init__(self, config: NavigatorConfig, start: Floats) -> None:
        self.config = config
        before, after = np.floor(abs(config.bounds - start) / config.cell + 1e-9).astype(np.int64)
        self.shape = as_cell(before + after + 1)
        self.cell: Cell = as_cell(before)
        """The cell that the drone is at, or is making for."""
        self.moves = 0
        """The bits of the moves that may be made from there."""
        self.image = empty_image(len(config.scanner.directions))
        self.is_whole = False
        """Whether the latest scan left no direction unseen."""
        self.may_clear = True
        """Whether the next scan opens what it sees, where obstacles move."""
        self._position, self.origin = as_vec(start), as_vec(start - before * config.cell)
        self._known = config.known and Known(config.known, self.origin, float(config.cell))
        self._radius = config.radius / config.cell
        across = 2 * (HORIZON + self._radius + 2) // SIDE + 2
        self._bricks_in_sight = int(math.prod(min(n // SIDE + 1, across) for n in self.shape))
        self._pixels = staircase_pixels()
        self.forget()

    def forget(self) -> None:
        self._map = empty_map(self.shape)

    def point(self, cell: Cell) -> Vec:
        (x, y, z), step = self.origin, self.config.cell
        return x + step * cell[0], y + step * cell[1], z + step * cell[2]

    def place(self, point: Vec) -> Vec:
        """The inverse of `point`, unrounded."""
        (x, y, z), step = self.origin, self.config.cell
        return (point[0] - x) / step, (point[1] - y) / step, (point[2] - z) / step

    def take(self, position: Vec, rays: Rays, readings: Singles, *, is_at_cell: bool) -> None:
        """Map a scan. At the cell, the shield also judges each of its moves."""
        config, scanner, image = self.config, self.config.scanner, self.image
        view = Viewpoint(self.place(position), float(config.cell), scanner.noise, scanner.range)
        self._position, self._view, self.rays = position, view, rays
        self.is_whole = look(scanner, rays, readings, config.reach, image)
        local_map = self._map = with_room(self._map, self._bricks_in_sight)
        if config.obstacle_speed and self.is_whole and self.may_clear:
            forget_in_view(local_map, view, image)
        integrate_scan(local_map, view, rays, image, self._radius)
        self.moves = open_moves(local_map, self._known, self.cell)
        if is_at_cell and self.is_whole:
            self.moves = safe_moves(local_map, view, image, config.shield, self.cell, self.moves)

    def move_to(self, cell: Cell) -> None:
        """Have a pilot choose from another cell, by the map alone."""
        self.cell, self.moves = cell, open_moves(self._map, self._known, cell)

    def sense(self, ranges: Ranges) -> None:
        """Fill what the policy is shown, along the first so many of its rays."""
        fill_ranges(
            self._map[:],
            self._known,
            self._view[:],
            self.image.farthest,
            self._pixels,
            self._radius,
            self.cell,
            self.moves,
            ranges,
        )

    def is_shut(self, cell: Cell) -> bool:
        return is_shut(self._map[:], cell)

    def proves(self, corner: Vec, end: Vec) -> bool:
        """Whether the drone, while making for `corner`, may turn towards `end`."""
        start, known = self._position, self.config.known
        turn, way = sub(corner, start), sub(end, start)
        return proves(self.config.shield, self.image, turn, way) and (
            known is None
            or segment_is_clear(known.solids, start, end, known.clearance + bulge(turn, way))
        )

    def dodge(self) -> int:
        """The move that best keeps away from all that is near, or -1 for none."""
        growth = self.config.shield.growth
        return best_dodge(self._map, self._known, self._view, self.image, growth, self.cell)

    def note_flown(self, move: int) -> None:
        if not self.config.obstacle_speed:
            self._map = with_room(self._map, 2)
            mark_as_flown(self._map[:], self.cell, move)

    def stays_open(self, moves: Ints) -> bool:
        return stays_open(self._map, self._known, self.cell, moves)

    def route(self, goal: Cell) -> tuple[int, Ints]:
        """The outcome of a search, and the moves of a shortest route on the map."""
        self._map, outcome, moves = shortest_route(self._map, self._known, self.cell, goal)
        return outcome, moves
