"""JSON documents in a ZIP archive, which may point at one another with `$ref`."""

import posixpath
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from skeinway.core.errors import InputError

MAX_DEPTH = 32
"""How many references may lead from one to the next, and how deep an expanded value may nest."""

_KEPT_MEMBERS = 4


class Node(NamedTuple):
    """A JSON value, and the member that it came from."""

    value: Any
    member: str


class Archive:
    """Follows a reference only when its value is asked for, and never out of the archive.

    Messages continue a sentence whose subject is the archive.
    """

    def __init__(self, parse: Callable[[str], tuple[Any, bytes]], size: int) -> None:
        """`parse` gives a member's value and its text. `size` is that of all members, in bytes."""
        self._parse_member = parse
        self._parsed: dict[str, Any] = {}
        self._referring: set[str] = set()
        # Without references that multiply, there are fewer values than bytes.
        self._values_left = size + 1_000_000

    def root(self, member: str) -> Node:
        return self.follow(Node(self._document(member), member))

    def child(self, node: Node, *keys: str) -> Node:
        """The value under a path of keys. It is None where a key is absent."""
        for key in keys:
            if not isinstance(node.value, dict | None):
                raise InputError(f"the value that should hold '{key}' is not an object.")
            node = self.follow(Node((node.value or {}).get(key), node.member))
        return node

    def expand(self, node: Node, depth: int = 0) -> Any:
        """A value with every reference in it replaced."""
        value, member = self.follow(node)
        if member not in self._referring or not isinstance(value, list | dict):
            return value
        self._values_left -= len(value)
        if depth > MAX_DEPTH or self._values_left < 0:
            raise InputError(f"the values in '{member}' contain themselves, or multiply.")
        if isinstance(value, list):
            return [self.expand(Node(item, member), depth + 1) for item in value]
        return {key: self.expand(Node(item, member), depth + 1) for key, item in value.items()}

    def follow(self, node: Node) -> Node:
        """The value that a node refers to, or the node itself if it is no reference."""
        pointer: list[str] = []
        jumps = 0
        while True:
            if isinstance(node.value, dict) and "$ref" in node.value:
                jumps += 1
                if jumps > MAX_DEPTH:
                    raise InputError(f"a $ref in '{node.member}' leads round in a circle.")
                member, steps = self._target(node)
                node, pointer = Node(self._document(member), member), steps + pointer
            elif pointer:
                node = self._step(node, pointer.pop(0))
            else:
                return node

    def _target(self, node: Node) -> tuple[str, list[str]]:
        """The member that a reference names, and the steps of its JSON pointer."""
        reference = str(node.value["$ref"])
        path, _, fragment = reference.partition("#")
        member = posixpath.normpath(posixpath.join(posixpath.dirname(node.member), unquote(path)))
        if ":" in path.split("/")[0] or member.split("/")[0] in ("", ".."):
            raise InputError(f"the $ref '{reference}' points outside the archive.")
        steps = unquote(fragment).removeprefix("/").split("/", MAX_DEPTH) if fragment else []
        steps = [step.replace("~1", "/").replace("~0", "~") for step in steps]
        return member if path else node.member, steps

    @staticmethod
    def _step(node: Node, key: str) -> Node:
        try:
            return Node(node.value[int(key) if isinstance(node.value, list) else key], node.member)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"a $ref asks for '{key}', which '{node.member}' lacks.") from error

    def _document(self, member: str) -> Any:
        document = self._parsed.pop(member) if member in self._parsed else self._parse(member)
        self._parsed[member] = document
        if len(self._parsed) > _KEPT_MEMBERS:
            del self._parsed[next(iter(self._parsed))]
        return document

    def _parse(self, member: str) -> Any:
        document, text = self._parse_member(member)
        if b"$" in text:
            self._referring.add(member)
        return document
