from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from skeinway import InputError, load_recipe
from skeinway.formats.training.recipes import parse_settings
from skeinway.learning.mdp.rewards import ROUTE_LENGTH, crash_penalty
from skeinway.learning.recipes import DQN, RECIPES, TUNED


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_every_field_can_be_set_from_plain_data(recipe):
    assert load_recipe("ddqn", **recipe.description()) == recipe


def test_settings_override_the_file_and_the_file_its_base(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("base: dqn\nbatch: 64\nrounds: 3\ndesign: {hidden: [8], dueling: true}")
    settings = ["rounds=9", "design.hidden=[4, 5]", "learning_rate=3e-4", "worlds={city: 2}"]
    assert load_recipe(file, **parse_settings(settings)) == replace(
        DQN,
        batch=64,
        rounds=9,
        design=replace(DQN.design, hidden=(4, 5), dueling=True),
        learning_rate=(3e-4, 3e-4),
        worlds=(("city", 2),),
    )


def test_python_may_give_functions_and_numpy_numbers():
    own = partial(max, 0)
    recipe = load_recipe(TUNED, reward=["route_length", "crash_penalty", own], batch=np.int64(4))
    assert (recipe.reward, recipe.batch) == ((*ROUTE_LENGTH, crash_penalty, own), 4)
    assert recipe.description()["reward"][-1] == "partial"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("discont=0.9", "Did you mean 'discount'"),
        ("discount", "needs a value"),
        ("discount=high", "'discount' cannot be 'high'"),
        ("discount=1.5", "from 0 to 1"),
        ("temperature=.nan", "0 or more"),
        ("gradient_limit=0", "above 0"),
        ("rounds=true", "valid integer"),
        ("rounds=2027-01-01", "valid integer"),
        ("hidden=[64", "not valid YAML"),
        ("hidden=[0]", "above 0"),
        ("epsilon=[1]", "too short"),
        ("noise=loud", "'factorised' or 'independent'"),
        ("reward=[atraction]", "Did you mean 'attraction'"),
        ("reward=[]", "one term or more"),
        ("worlds={city: 0}", "one world or more"),
        ("design=3", "'design' cannot be 3"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        load_recipe("tuned", **parse_settings([setting]))


@pytest.mark.parametrize(
    ("text", "message"),
    [("batch: 4", "base: tuned"), ("", "base: tuned"), ("base: tunde", "Did you mean 'tuned'")],
)
def test_a_file_needs_a_known_base(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(str(tmp_path / "r.yaml"))
