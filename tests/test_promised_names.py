"""Every name, parameter and flag that version 0.1.0 documented is still there."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

from skeinway.cli.main import app

LINES = Path(__file__).with_name("promised_names.txt").read_text().splitlines()
NAMES = [line for line in LINES if re.match(r"[\w.]+:", line)]
COMMANDS = [line for line in LINES if line.startswith("skeinway ")]


def instances_have(cls, name):
    """A field, or an attribute that a method sets."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("skeinway")]
    is_field = any(name in inspect.get_annotations(base) for base in own)
    assigned = rf"self\.{name}\b(, self\.\w+)*(: [^=\n]+)? = "
    return is_field or any(re.search(assigned, inspect.getsource(base)) for base in own)


@pytest.mark.parametrize("line", NAMES)
def test_a_documented_name_keeps_its_parameters(line):
    module, name, member, listed = re.fullmatch(r"(.+):(\w+)\.?(\w*)(?:\((.*)\))?", line).groups()
    found = getattr(import_module(module), name)
    if member and not hasattr(found, member):
        assert listed is None
        assert instances_have(found, member)
    elif listed is not None:
        parameters = inspect.signature(getattr(found, member) if member else found).parameters
        now = [each for each in parameters.values() if each.name != "self"]
        then = re.findall(r"\w+", listed)
        in_order = re.findall(r"\b\w+\b(?!=)", listed)
        by_position = [each.name for each in now if each.kind is not each.KEYWORD_ONLY]
        assert by_position[: len(in_order)] == in_order
        assert set(then) <= set(parameters)
        for added in (each for each in now if each.name not in then):
            assert added.default is not added.empty or added.kind is added.VAR_KEYWORD


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line.split()[1])
def test_a_command_keeps_its_flags(line):
    _, name, *flags = line.split()
    parameters = get_command(app).commands[name].params
    assert set(flags) <= {flag for parameter in parameters for flag in parameter.opts}
