import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.learning.network import (
    DenseLayer,
    NetworkConfig,
    best_action,
    dueling_values,
    q_values,
)

LAYERS = (
    DenseLayer(np.array([[1.0, -1.0], [2.0, 0.0]]), np.array([0.0, -2.0])),
    DenseLayer(np.array([[1.0, 3.0, 10.0], [7.0, 7.0, 7.0]]), np.array([0.5, 0.0, 0.0])),
)
FEATURES = np.array([2.0, 0.5])  # The hidden layer is (3, -4) before its rectifier.


def test_the_forward_pass_by_hand():
    assert q_values(NetworkConfig(), LAYERS, FEATURES) == pytest.approx([3.5, 9, 30])


def test_a_normalised_layer_is_divided_by_its_root_mean_square():
    hidden = 3 / np.sqrt(12.5)
    expected = [hidden + 0.5, 3 * hidden, 10 * hidden]
    assert q_values(NetworkConfig(normalised=True), LAYERS, FEATURES) == pytest.approx(expected)


def test_the_dueling_head_centres_the_advantages_on_the_value():
    assert dueling_values(np.array([10.0]), np.array([1.0, 2.0, 6.0])).tolist() == [8, 9, 13]
    assert q_values(NetworkConfig(dueling=True), LAYERS, FEATURES) == pytest.approx([27.25, 32.75])


def test_the_best_action_is_an_allowed_one():
    values = np.array([[-5.0, 9.0, -2.0], [1.0, 9.0, 2.0]])
    assert best_action(values, np.array([[1, 0, 1], [1, 1, 1]], bool)).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"observer": "locl"}, "Did you mean 'local'"), ({"hidden": (8, 0)}, "above 0")],
)
def test_a_wrong_design_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        NetworkConfig(**fields)
