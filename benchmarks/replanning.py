"""Yardsticks for a policy: A* on what the policy's own rays have met, with all else taken as free.

Each pilot flies its plan until that is seen to be blocked, and then plans again. Neither forgets.
"""

import numpy as np

from skeinway.learning.inference.policy import Rollout
from skeinway.learning.mdp.ray_sensor import RAYS, STAIRCASES, indices_in, ranges_at
from skeinway.search.astar import astar
from skeinway.world.lattice import EMPTY, MOVES, legal_moves
from skeinway.world.world import World

MOST_MOVES = 2000


def _lattice_with(scene, obstacles):
    return scene._replace(world=World(obstacles, scene.world.bounds)).lattice()


class MetMoves:
    """Knows what the policy is told: the move at which each ray ends is blocked."""

    def __init__(self, scene):
        self.lattice = _lattice_with(scene, ())
        self.lattice.free_table()  # Works out every cell's moves, so that they can be struck out.
        self.lattice.grid.moves[:] &= ~EMPTY  # Or A* would skip moves as if none were.

    def learn(self, cell, ranges):
        for ray in np.flatnonzero(ranges < ranges_at(self.lattice, cell, len(RAYS))):
            last = cell + MOVES[STAIRCASES[ray, : ranges[ray]]].sum(0)
            move = STAIRCASES[ray, ranges[ray]]
            for end, way in ((last, move), (last + MOVES[move], len(MOVES) - 1 - move)):
                self.lattice.grid.moves[self.lattice.index(end)] &= ~(1 << way)


class MetObstacles:
    """Knows more than any sensor tells: the whole of each obstacle that a ray has touched."""

    def __init__(self, scene):
        self._scene, self._met = scene, []
        self._unmet = [(each, _lattice_with(scene, [each])) for each in scene.world.obstacles]
        self.lattice = _lattice_with(scene, ())

    def learn(self, cell, ranges):
        surprises = ranges < ranges_at(self.lattice, cell, len(RAYS))
        if not surprises.any():
            return
        for obstacle, alone in list(self._unmet):
            if (ranges_at(alone, cell, len(RAYS)) == ranges)[surprises].any():
                self._unmet.remove((obstacle, alone))
                self._met.append(obstacle)
        self.lattice = _lattice_with(self._scene, self._met)


def _is_open(lattice, plan):
    moves = indices_in(np.diff(plan, axis=0), MOVES)
    steps = zip(map(lattice.index, plan), moves, strict=False)
    return all(legal_moves(lattice.grid, index) >> move & 1 for index, move in steps)


def replan(knowledge, lattice, start, goal):
    """Fly over the true lattice by what `knowledge` makes of the ranges."""
    cells, plan = [start], None
    while (cells[-1] != goal).any() and len(cells) <= MOST_MOVES:
        knowledge.learn(cells[-1], ranges_at(lattice, cells[-1], len(RAYS)))
        if plan is None or not _is_open(knowledge.lattice, plan):
            plan = astar(knowledge.lattice, cells[-1], goal)
        if not _is_open(lattice, plan[:2]):
            raise RuntimeError(f"The pilot would crash from {plan[0]} to {plan[1]}.")
        plan = plan[1:]
        cells.append(plan[0])
    return Rollout(np.array(cells), bool((cells[-1] == goal).all()))


YARDSTICKS = {"met-moves": MetMoves, "met-obstacles": MetObstacles}
