from dataclasses import replace

import numpy as np
import pytest

from skeinway.learning.cohort import train_cohort
from skeinway.learning.course import query_courses
from skeinway.learning.network import Design
from skeinway.learning.recipes import RNDQN
from skeinway.learning.training import train
from skeinway.routing.planners import training_problem
from skeinway.studies.scenes import random_boxes


def test_each_member_of_a_cohort_trains_as_it_would_alone():
    small = {"rounds": 4, "stretches_per_round": 5, "capacity": 256, "batch": 8}
    recipe, seeds = replace(RNDQN, design=Design(hidden=(8,)), **small), (3, 4)
    courses = [query_courses(recipe, *training_problem(random_boxes(s).query()), s) for s in seeds]
    cohort = train_cohort(recipe, courses, seeds, "cpu")
    for together, own, seed in zip(cohort, courses, seeds, strict=True):
        alone = train(recipe, own, seed)
        assert together.kept.updates == alone.kept.updates
        for ours, theirs in zip(together.curve, alone.curve, strict=True):
            assert ours._replace(seconds=0) == pytest.approx(theirs._replace(seconds=0), rel=1e-3)
        for ours, theirs in ((together.policy, alone.policy), (together.final, alone.final)):
            np.testing.assert_allclose(ours.layers[0].weight, theirs.layers[0].weight, atol=1e-5)
