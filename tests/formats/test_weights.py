import json

import numpy as np
import pytest
from safetensors.numpy import load, save

from skeinway.core.errors import InputError
from skeinway.formats.training.weights import encode_weights, read_weights
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.network import NetworkConfig, random_layers

DESIGN = NetworkConfig(hidden=(4, 3), dueling=True, patience=7)
POLICY = GreedyPolicy(DESIGN, random_layers(DESIGN, np.random.default_rng(0)))
GOOD = encode_weights(POLICY, {"seed": 5})
TENSORS = load(GOOD)
RECORD = {"version": 1, "design": {"hidden": [4, 3], "dueling": True}, "training": {}}


def altered(tensors=TENSORS, **record):
    return save(tensors, {"skeinway": json.dumps(RECORD | record)})


def test_weights_design_and_record_come_back_unchanged(tmp_path):
    (tmp_path / "w").write_bytes(GOOD)
    policy, training = read_weights(tmp_path / "w")
    assert (policy.design, training) == (DESIGN, {"seed": 5})
    assert encode_weights(policy, training) == GOOD
    assert (policy.layers[1].weight == POLICY.layers[1].weight).all()


FAULTS = {
    "empty": (b"", "not a whole safetensors file"),
    "cut short": (GOOD[:-9], "not a whole safetensors file"),
    "another program's": (save(TENSORS), "does not hold a skeinway policy"),
    "not JSON": (save(TENSORS, {"skeinway": "{"}), "does not hold a skeinway policy"),
    "newer": (altered(version=2), "format version 2, and this skeinway reads 1"),
    "a layer short": (altered(design={"hidden": [4, 3, 2]}), "lacks 'layers.3.weight'"),
    "other shapes": (altered(design={"hidden": [4, 5]}), "the design needs"),
    "unknown field": (altered(design={"hidden": [4, 3], "wings": 2}), "design is wrong"),
    "no design": (altered(design=None), "design is wrong"),
    "NaN": (altered(TENSORS | {"layers.0.bias": np.full(4, np.nan, "f4")}), "not all finite"),
    "integers": (altered(TENSORS | {"layers.0.bias": np.ones(4, "i4")}), "float32"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, fault):
    data, message = FAULTS[fault]
    (tmp_path / "bad.safetensors").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.safetensors.*{message}"):
        read_weights(tmp_path / "bad.safetensors")
