"""YAML, and so JSON too, read as plain data within limits. A repeated key is an error.

libyaml finds the structure. The values are made here, by the rules of YAML 1.2 where PyYAML has
those of 1.1, in which `1e3` is text and `NO` is false.

ruamel.yaml reads 1.2, but took 0.90 s of CPU time to our 0.14 s for a mission of 5,000 boxes, with
its C parser. It also lacks what the manual promises: `text: 007` as typed, the limits on depth and
aliases, and an error for a key that stands before `<<`.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import yaml

from skeinway.core.errors import InputError
from skeinway.formats.io.files import collector_paused, decode_text

MAX_DEPTH = 32
MAX_VALUES = 400_000
"""Keys, scalars, lists and mappings. An alias counts as all that it stands for."""

_SCALARS: dict[str, Callable[[str], Any]] = {
    r"[-+]?[0-9][0-9_]{0,300}": lambda text: int(text.replace("_", "")),
    r"[-+]?(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?": (
        lambda text: float(text.replace("_", ""))
    ),
    r"0x[0-9a-fA-F]{1,200}|0o[0-7]{1,200}": lambda text: int(text, 0),
    r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)": lambda text: float(text.replace(".", "")),
    r"true|True|TRUE|false|False|FALSE": lambda text: text.lower() == "true",
    r"null|Null|NULL|~|": lambda _: None,
}
_SCALAR = re.compile("|".join(f"({pattern})" for pattern in _SCALARS))
_READERS = tuple(_SCALARS.values())
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE = "<<"
_SURROGATES = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
"""How JSON escapes an emoji. libyaml refuses it."""


@collector_paused()
def parse_yaml(data: bytes, subject: str) -> Any:
    """`subject` opens the message of an error, such as "The mission 'a.yaml'"."""
    text = _SURROGATES.sub(lambda pair: json.loads(f'"{pair[0]}"'), decode_text(data, subject))
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark
        problem = error.problem
        if text[mark.index : mark.index + 1] == "\t":
            problem = "found a tab; indent with spaces"
        elif "expected ':'" in str(problem):
            mark, problem = error.context_mark, "a key needs ':' and a plain space after it"
        elif re.search("escape|hexdecimal", str(problem)):
            problem = f"{problem}; write a path with / or in single quotes"
        fault = "cannot be read" if type(error) is yaml.MarkedYAMLError else "is not valid YAML"
        raise InputError(
            f"{subject} {fault} at line {mark.line + 1}, column {mark.column + 1}: {problem}."
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{subject} holds a control character. Save it as plain text.") from error


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class _Builder:
    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        self._next()  # The start of the stream.
        if isinstance(self._next(), yaml.StreamEndEvent):
            return None
        value = self._value(self._next(), 0)
        self._next()  # The end of the document.
        if not isinstance(event := self._next(), yaml.StreamEndEvent):
            raise _fault(event, "a second document begins; remove the '---'")
        return value

    def _value(self, event: Any, depth: int, *, as_typed: bool = False) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event)
        before = self._values
        self._count(1, event)
        if event.tag not in (None, _TEXT_TAG):
            raise _fault(event, f"the tag '{event.tag:.60}' is not read; remove it")
        if type(event) is yaml.ScalarEvent:
            value = _scalar(event, as_typed)
        elif depth == MAX_DEPTH:
            raise _fault(event, f"it nests too deeply; the limit is {MAX_DEPTH} levels")
        elif type(event) is yaml.SequenceStartEvent:
            value = self._list(depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _count(self, values: int, event: Any) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise _fault(
                event, f"it holds too many values, with its aliases; the limit is {MAX_VALUES:,}"
            )

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"the alias '*{event.anchor}' follows no finished anchor")
        value, size = self._anchors[event.anchor]
        self._count(size, event)
        return value

    def _list(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        """The value of `text` stays as it was typed: 007 is not 7."""
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._value(event, depth, as_typed=True)
            if not isinstance(key, str):
                raise _fault(event, "a key must be a word")
            if key in own:
                raise _fault(event, f'found duplicate key "{key:.60}"')
            own[key] = self._value(self._next(), depth, as_typed=key == "text")
            if key == _MERGE:
                merged = _merged(own, event)
        own.pop(_MERGE, None)
        return merged | own


def _merged(own: dict[str, Any], event: Any) -> dict[str, Any]:
    """What `<<` brings. Only a key written after it may change a value."""
    merged: dict[str, Any] = {}
    for source in own[_MERGE] if isinstance(own[_MERGE], list) else [own[_MERGE]]:
        if not isinstance(source, dict):
            raise _fault(event, "'<<' takes a mapping, or a list of them")
        for key, value in source.items():
            if key in own or key in merged:
                raise _fault(event, f"found duplicate key \"{key:.60}\" in what '<<' merges")
            merged[key] = value
    return merged


def _scalar(event: Any, as_typed: bool) -> Any:
    text = event.value
    if event.style or event.tag or (as_typed and text):
        return text
    kind = _SCALAR.fullmatch(text)
    return _READERS[kind.lastindex - 1](text) if kind and kind.lastindex else text
