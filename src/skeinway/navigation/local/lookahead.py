"""The cells that a pilot would fly through next, by the map alone. No shield has judged them."""

import math
from collections import deque

import numpy as np

from skeinway.core.vectors import Vec
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.ray_sensor import indices_in
from skeinway.navigation.local.goal_cells import GoalCells
from skeinway.navigation.local.perception import Perception
from skeinway.navigation.local.pilots import Pilot, SearchPilot
from skeinway.world.lattice import MOVES, Cell, as_cell, moved

_MOST_MOVES = 48
_MOST_RECALLED = OBSERVERS["local"].memory


class Lookahead:
    def __init__(self, around: Perception, pilot: Pilot, goal: Vec) -> None:
        self._around, self._goal, self._goal_cells = around, goal, GoalCells(around, goal)
        self.pilot = pilot
        self._cells: list[Cell] = []
        self._moves: list[int] = []
        self._entry: Cell | None = None
        self._passed: deque[Cell] = deque(maxlen=_MOST_MOVES)
        """The latest cells that the drone was nearest to."""
        self._flown: deque[int] = deque(maxlen=_MOST_RECALLED)
        """The latest moves of the drone's way, as near as the lattice follows it."""
        self._flown_to = around.cell
        self._is_astray = False
        self.is_blocked = False
        """Whether search found no route when the path was last laid."""

    def drop(self) -> None:
        """Have it laid anew."""
        self._cells, self._moves = [], []

    def points(self, position: Vec, length: float) -> list[Vec]:
        """From the cell nearest to the drone until it is so far away. It is laid anew if barred."""
        around = self._around
        nearest = as_cell(np.rint(around.place(position)).clip(0, np.subtract(around.shape, 1)))
        if nearest not in self._passed:
            self._passed.append(nearest)
        self._follow(nearest, slack=1)
        self._is_astray = (self._is_astray or self.is_blocked) and around.is_shut(nearest)
        if self._cells:
            passed = int(np.argmin([math.dist(around.point(c), position) for c in self._cells]))
            del self._cells[:passed], self._moves[:passed]
            around.move_to(self._cells[0])
        if not (self._cells and around.stays_open(np.array(self._moves, np.int64))):
            self._begin(nearest)
        around.move_to(self._cells[-1])
        self.is_blocked = False
        while around.cell != self._entry and len(self._moves) < _MOST_MOVES:
            if math.dist(around.point(around.cell), position) > length or not self._extend():
                break
        return [*map(around.point, self._cells), *[self._goal] * (around.cell == self._entry)]

    def _begin(self, nearest: Cell) -> None:
        """A drone can enter a gap that the map then shuts. Its path begins where it came in."""
        around = self._around
        if self._is_astray:
            nearest = next((c for c in reversed(self._passed) if not around.is_shut(c)), nearest)
        around.move_to(nearest)
        self._cells, self._moves, self._entry = [nearest], [], self._goal_cells.best()
        self._remind_pilot(nearest)

    def _follow(self, cell: Cell, slack: int) -> None:
        """Extend the way flown to within so many moves of a cell. Slack lets it take diagonals."""
        while abs(way := np.subtract(cell, self._flown_to)).max() > slack:
            move = int(indices_in(np.rint(way / abs(way).max()).astype(np.int64), MOVES))
            self._flown.append(move)
            self._flown_to = moved(self._flown_to, move)

    def _remind_pilot(self, cell: Cell) -> None:
        """Lead it along the way flown. With no memory a policy goes to and fro before a wall."""
        around = self._around
        self._follow(cell, slack=0)
        around.move_to(as_cell(cell - MOVES[list(self._flown)].sum(axis=0)))
        self.pilot.aim(around, self._entry or cell)
        for move in self._flown:
            self.pilot.note(move)
        around.move_to(cell)

    def _extend(self) -> bool:
        around = self._around
        move = self.pilot.choose(around) if around.moves and self._entry else None
        if move is None:
            self.is_blocked = isinstance(self.pilot, SearchPilot)
            return False
        self.pilot.note(move)
        around.move_to(moved(around.cell, move))
        self._cells.append(around.cell)
        self._moves.append(move)
        return True
