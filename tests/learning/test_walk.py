import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.learning.network import q_values
from skeinway.learning.process import advance, begin
from skeinway.learning.rays import REACH
from skeinway.mission.agents import shipped_policy
from skeinway.world.lattice import MOVES


def test_a_walk_remembers_and_chooses_as_the_arrays_of_training_do():
    rng, policy = np.random.default_rng(3), shipped_policy()
    walk, observer, shape = policy.walk(), policy.observer, np.array([60, 50, 40], np.int32)
    for start, goal in rng.integers(15, 25, (2, 2, 3), np.int32):
        walk.begin(*(tuple(each.tolist()) for each in (start, goal, shape)))
        walker = begin(start, goal, observer.memory)
        for move in rng.integers(26, size=150).tolist():
            assert all(map(np.array_equal, walk.walker, walker))
            ranges = rng.integers(rng.choice([3, REACH + 1]), size=observer.rays, dtype=np.uint8)
            view = observer.view(walker, ranges, shape)
            values = np.where(
                view.legal, q_values(policy.design, policy.layers, view.features), -9e9
            )
            (chosen,) = values[view.moves == walk.choose(ranges)]
            assert chosen == pytest.approx(values.max(), abs=1e-3)
            walk.advance(move)
            walker = advance(walker, MOVES[move])


def test_a_walk_refuses_too_few_ranges():
    with pytest.raises(InputError, match="ranges, not 26"):
        shipped_policy().walk().choose(np.ones(26, np.uint8))
