"""The JSON documents of a show, in an archive or as a bare `show.json`."""

from typing import Any, NamedTuple, TypeVar

from skeinway.core.errors import InputError
from skeinway.core.limits import MAX_DRONES
from skeinway.formats.flights.show.archive import Archive, Node
from skeinway.formats.flights.show.trajectory import parse_with_trajectories
from skeinway.formats.io.files import refuse_many
from skeinway.formats.io.json import parse_json, validated
from skeinway.formats.io.zip import Zip

SHOW = "show.json"

Value = TypeVar("Value")


class Asset(NamedTuple):
    """A member that is no document, such as the music."""

    name: str
    data: bytes


def parse_document(text: bytes, subject: str) -> Any:
    """JSON that may be part of a show, with its trajectories left for `decode_trajectory`."""
    refuse_many(text, b'"trajectory":', MAX_DRONES, f"{subject} has too many drones")
    refuse_many(text, b'"points"', 10 * MAX_DRONES, f"{subject} has too many lists of points")
    # A JSON pointer may lead into a list of points, which must then stay a list.
    has_pointer = b"#" in text and b"#/" in text
    return (parse_json if has_pointer else parse_with_trajectories)(text, subject)


def open_archive(members: Zip, *, with_assets: bool = False) -> Archive:
    """Messages continue a sentence whose subject is the archive."""

    def parse(member: str) -> tuple[Any, bytes]:
        text = members.read(member)
        if with_assets and not member.lower().endswith((".json", ".yaml", ".yml")):
            return Asset(member, text), b""
        return parse_document(text, f"the member '{member}'"), text

    if SHOW not in members.names:
        raise InputError(f"it has no '{SHOW}' at its top level.")
    return Archive(parse, members.size)


def open_bare(document: Any, text: bytes) -> Archive:
    """A `show.json` that holds its trajectories itself."""

    def parse(member: str) -> tuple[Any, bytes]:
        if member != SHOW:
            raise InputError(f"it refers to '{member}'. Give the whole .skyc that it came from.")
        return document, text

    return Archive(parse, len(text))


def setting(archive: Archive, show: Node, path: str, kind: type[Value]) -> Value | None:
    """The value under a dotted path of keys, as the type `kind`; None if it is absent."""
    value = plain_value(archive, archive.child(show, *path.split(".")))
    return None if value is None else validated(value, kind, path)


def plain_value(archive: Archive, node: Node) -> Any:
    """A value with its references replaced, and its lists of points parsed."""

    def parsed(value: Any) -> Any:
        if isinstance(value, memoryview):
            return parse_json(bytes(value), "a list of points")
        if isinstance(value, dict):
            return {key: parsed(each) for key, each in value.items()}
        return list(map(parsed, value)) if isinstance(value, list) else value

    return parsed(archive.expand(node))
