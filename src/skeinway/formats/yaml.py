"""YAML 1.2, and so JSON too, read as plain data. A repeated key is an error."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from skeinway.core.errors import InputError


class _Constructor(SafeConstructor):
    """Keeps the value of any key `text` as it was typed: 007 is not 7, nor 2027-01-01 a date."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, value in node.value if isinstance(node, MappingNode) else ():
            if key.value == "text" and isinstance(value, ScalarNode) and value.value:
                value.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def parse_yaml(data: bytes, subject: str) -> Any:
    """`subject` opens the message of an error, such as "The mission 'a.yaml'"."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        return reader.load(data)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = str(error.problem or error.context).split(" with value")[0]
        if "'\\t'" in problem:
            problem = "found a tab; indent with spaces"
        raise InputError(
            f"{subject} is not valid YAML at line {mark.line + 1}, column {mark.column + 1}: "
            f"{problem}."
        ) from error
    except YAMLError as error:
        raise InputError(f"{subject} is not UTF-8 text. Save it as UTF-8.") from error
    except (RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{subject} cannot be read: {error}.") from error
