"""JSON documents in a ZIP archive, which may point at one another with `$ref`."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote

from skeinway.core.errors import InputError
from skeinway.formats.files import MEGABYTE, parse_json

MAX_MEMBER_BYTES = 256 * MEGABYTE
MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_DEPTH = 32
"""How many references may lead from one to the next, and how deep an expanded value may nest."""

# Python unpacks only these two a bounded amount at a time.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_KEPT_MEMBERS = 4
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)


class Node(NamedTuple):
    """A JSON value, and the member that it came from."""

    value: Any
    member: str


class Archive:
    """Follows a reference only when its value is asked for, and never out of the archive.

    Messages continue a sentence whose subject is the archive.
    """

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise InputError("it is not a ZIP archive, or it is cut short.") from error
        self._parsed: dict[str, Any] = {}
        self._referring: set[str] = set()
        self._unpacked = 0
        size = sum(info.file_size for info in self._zip.infolist())
        self._refuse_past(size, MAX_UNPACKED_BYTES, "it unpacks")
        # Without references that multiply, there are fewer values than bytes.
        self._values_left = size + 1_000_000
        if len(set(self.names)) < len(self.names):
            raise InputError("two of its members have the same name.")

    @property
    def names(self) -> list[str]:
        return self._zip.namelist()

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
        try:
            info = self._zip.getinfo(member)
        except KeyError as error:
            raise InputError(f"the member '{member}' is missing.") from error
        self._unpacked += info.file_size
        self._refuse_past(info.file_size, MAX_MEMBER_BYTES, f"'{member}' unpacks")
        self._refuse_past(self._unpacked, MAX_UNPACKED_BYTES, "its references unpack")
        if info.flag_bits & 1 or info.compress_type not in _METHODS:
            raise InputError(
                f"'{member}' is encrypted, or packed with a method other than deflate."
            )
        try:
            with self._zip.open(info) as stream:
                data = stream.read(info.file_size + 1)
        except _DAMAGE as error:
            raise InputError(f"the member '{member}' is damaged.") from error
        if b"$ref" in data:
            self._referring.add(member)
        return parse_json(data, f"the member '{member}'")

    @staticmethod
    def _refuse_past(size: int, limit: int, what: str) -> None:
        if size > limit:
            raise InputError(
                f"{what} to {size / MEGABYTE:,.0f} MB; the limit is {limit / MEGABYTE:,.0f} MB."
            )


def pack_archive(members: Iterable[tuple[str, bytes]]) -> bytes:
    """A ZIP archive whose bytes depend on nothing but the members' names and contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members:
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16  # A plain Unix file.
            archive.writestr(info, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
