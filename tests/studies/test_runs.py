from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from skeinway import InputError
from skeinway.learning.recipes import RNDQN
from skeinway.studies import runs
from skeinway.studies.runs import Runner, file_name
from tests.studies.toys import draw


@pytest.fixture
def drawn(tmp_path):
    """Gives the records of some seeds, and the seeds that had to be worked out."""
    log = tmp_path / "log"

    def results(*seeds):
        log.write_text("")
        with ThreadPoolExecutor(1) as executor:
            wanted = {seed: partial(draw, seed, str(log)) for seed in seeds}
            records = Runner(tmp_path / "runs", executor).results(wanted, "")
        return records, [int(line) for line in log.read_text().split()]

    return results


def test_more_seeds_reuse_the_runs_that_are_kept(drawn):
    first, _ = drawn(0, 1)
    second, worked_out = drawn(0, 1, 2)
    assert worked_out == [2]
    assert [second[0], second[1]] == [first[0], first[1]]


def test_a_damaged_result_is_worked_out_anew(drawn, tmp_path):
    first = drawn(0)
    (file,) = (tmp_path / "runs").iterdir()
    file.write_bytes(file.read_bytes()[:9])
    assert drawn(0) == first


def test_a_failed_run_loses_no_other(drawn):
    with pytest.raises(ValueError, match="negative seed"):
        drawn(0, -1, 2)
    assert drawn(0, 2)[1] == []


def test_a_changed_recipe_or_reward_term_is_another_run():
    def weighted(weight):
        return lambda step: weight * step.moves

    def term(step):
        return step.moves

    before = term

    def term(step):
        return -step.moves

    rewards = weighted(1), weighted(2), before, term
    recipes = [RNDQN, replace(RNDQN, sigma=0.5), *(replace(RNDQN, reward=(r,)) for r in rewards)]
    assert len({file_name(partial(draw, recipe)) for recipe in recipes}) == len(recipes)
    assert file_name(partial(draw, np.ones(2))) == file_name(partial(draw, np.ones(2)))


@pytest.mark.parametrize("argument", [object(), eval("lambda step: 0")])
def test_an_argument_that_cannot_be_told_from_another_is_refused(argument):
    with pytest.raises(InputError, match="functions defined in a file"):
        file_name(partial(draw, argument))


def test_a_worker_with_other_source_refuses_the_run(drawn, monkeypatch):
    hashes = iter(["here", "there"])
    monkeypatch.setattr(runs, "source_hash", lambda _: next(hashes))
    with pytest.raises(InputError, match="worker's skeinway differs"):
        drawn(0)
