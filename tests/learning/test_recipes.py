from dataclasses import replace

import pytest

from skeinway.core.errors import InputError
from skeinway.learning.mdp.rewards import GOAL_PROGRESS, POTENTIAL_FIELD
from skeinway.learning.recipes import DDQN, DQN, RNDQN, recipe_named


@pytest.mark.parametrize("recipe", [RNDQN, DQN])
def test_the_rndqn_papers_agents_keep_its_published_settings(recipe):
    assert (recipe.learning_rate, recipe.discount) == ((0.001, 0.001), 0.995)
    assert (recipe.design.hidden, recipe.reward) == ((128, 256, 256), POTENTIAL_FIELD)
    assert not (recipe.double or recipe.design.masked or recipe.gap_share or recipe.stretch > 1)


def test_rndqn_differs_from_its_baseline_only_in_replay_and_exploration():
    ours, baseline = RNDQN.description(), DQN.description()
    changed = {name for name in ours if ours[name] != baseline[name]}
    assert changed == {"name", "epsilon", "noise", "priority_exponent"}
    assert RNDQN.sigma == 0.7


def test_ddqn_keeps_the_formation_papers_settings():
    assert (DDQN.batch, DDQN.capacity, DDQN.discount) == (256, 100_000, 0.99)
    assert (DDQN.target_rate, DDQN.epsilon) == (0.001, (0.8, 0.03))
    assert (DDQN.learning_rate, DDQN.reward) == ((1.5e-5, 6e-6), GOAL_PROGRESS)
    assert DDQN.double and DDQN.priority_exponent and not DDQN.design.masked


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("batch", 0),
        ("rounds", 2.5),
        ("discount", float("nan")),
        ("epsilon", (2, 0)),
        ("learning_rate", (-1, 0)),
        ("noise", "white"),
        ("optimiser", "sgd"),
        ("capacity", 3),
        ("reward", ()),
    ],
)
def test_a_wrong_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"'{name}' must be"):
        replace(DQN, **{name: value})


def test_a_misspelt_recipe_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'rndqn'"):
        recipe_named("rnqdn")
