from dataclasses import replace

import numpy as np
import pytest

from skeinway.learning.dqn.multi_seed import train_seeds
from skeinway.learning.dqn.trainer import train
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.learning.network import NetworkConfig
from skeinway.learning.recipes import RNDQN
from skeinway.routing.planners import training_problem
from skeinway.studies.scenes import random_boxes


def test_each_seed_of_a_batch_trains_as_it_would_alone():
    small = {"rounds": 4, "stretches_per_round": 5, "capacity": 256, "batch": 8}
    recipe, seeds = replace(RNDQN, design=NetworkConfig(hidden=(8,)), **small), (3, 4)
    splits = [query_tasks(recipe.mdp, *training_problem(random_boxes(s).query()), s) for s in seeds]
    batch = train_seeds(recipe, splits, seeds, "cpu")
    for together, own, seed in zip(batch, splits, seeds, strict=True):
        alone = train(recipe, own, seed)
        assert together.kept.updates == alone.kept.updates
        for ours, theirs in zip(together.curve, alone.curve, strict=True):
            assert ours._replace(seconds=0) == pytest.approx(theirs._replace(seconds=0), rel=1e-3)
        for ours, theirs in ((together.policy, alone.policy), (together.final, alone.final)):
            np.testing.assert_allclose(ours.layers[0].weight, theirs.layers[0].weight, atol=1e-5)
