import json
import math

import pytest

from skeinway.core.errors import InputError
from skeinway.formats.io.yaml import parse_yaml

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
READ = {
    "[1e3, -.5, 2., 1_000, 017, 0x1F, -.inf]": [1000.0, -0.5, 2.0, 1000, 17, 31, -math.inf],
    "[NO, on, 12:30, 2027-01-01, '1', !!str 2]": ["NO", "on", "12:30", "2027-01-01", "1", "2"],
    "{a: True, b: ~, c: , text: 007}": {"a": True, "b": None, "c": None, "text": "007"},
    "%YAML 1.2\n---\ntext: null\n...\n": {"text": "null"},
    "- &a {x: 1, y: 2}\n- {<<: *a, y: 3}": [{"x": 1, "y": 2}, {"x": 1, "y": 3}],
    json.dumps({"text": "é😀/"}, separators=(",", ":")): {"text": "é😀/"},
    r"file: maps\new.tif": {"file": r"maps\new.tif"},
}
REFUSED = {
    '{"a": 1, "a": 2}': 'duplicate key "a"',
    "{<<: {b: 1}, a: 1, a: 2}": 'duplicate key "a"',
    "{<<: [{a: 1}, {a: 2}]}": 'duplicate key "a"',
    "{a: 1, <<: {a: 2}}": 'duplicate key "a"',
    "{<<: {a: 1}, <<: {b: 2}}": 'duplicate key "<<"',
    "a: 1\n---\na: 2": "line 2, column 1: a second document",
    "a: &a [*a]": "no finished anchor",
    "!!python/object/apply:os.getcwd []": "the tag",
    r'file: "C:\Users\me"': "single quotes",
    "é: é\na:\n\tb: 1": "indent with spaces",
    "a: 1\nb:\u00a02\nc: 3": "line 2, column 1: a key needs",
    "a: \0": "control character",
    "[" * 33: "nests too deeply",
    "[" * 100_000: "nest",
    LAUGHS: "too many values",
}


@pytest.mark.parametrize("text", READ)
def test_values_are_those_of_yaml_1_2(text):
    assert repr(parse_yaml(text.encode(), "It")) == repr(READ[text])


@pytest.mark.parametrize("text", REFUSED, ids=REFUSED.values())
def test_a_fault_is_named(text):
    with pytest.raises(InputError, match=REFUSED[text]):
        parse_yaml(text.encode(), "It")
