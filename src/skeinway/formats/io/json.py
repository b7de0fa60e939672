"""JSON read as plain data within limits. A repeated key is an error.

jiter and pydantic cannot report that memory has run out, so neither is given more than fits.
The manual promises a refusal before parsing, and neither has a limit on values, so brackets, commas
and quotes are counted. A file's size cannot stand in for that: a byte of a trajectory takes 7 bytes
of memory, and a byte of nested empty lists takes 26.
"""

from typing import Any, TypeVar

from jiter import from_json
from pydantic import Field, TypeAdapter, ValidationError

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, as_utf8, decode_text

MAX_MEMORY = 1024 * MEGABYTE
"""What one document's values may take."""
BOUNDED = Field(max_length=100_000, fail_fast=True)
"""For each list that is `validated`."""

_BYTES_FOR_MARK = {b"[": 120, b",": 40, b'"': 32, b"{": 200}
"""What Python takes for a list and its first value, a further value, half a text and an object."""

Value = TypeVar("Value")


def parse_json(data: bytes, subject: str) -> Any:
    """`subject` opens the message of an error, such as "The map 'a.json'"."""
    data = as_utf8(data, subject)
    _require_room(data, subject)
    try:
        return from_json(data, catch_duplicate_keys=True)
    except ValueError as error:
        decode_text(data, subject)  # It names a wrong encoding, if that is the cause.
        raise InputError(f"{subject} is not valid JSON: {error}.") from error


def _require_room(data: bytes, subject: str) -> None:
    if len(data) * (1 + max(_BYTES_FOR_MARK.values())) <= MAX_MEMORY:
        return
    memory = len(data)
    for mark, size in _BYTES_FOR_MARK.items():
        if (memory := memory + size * data.count(mark)) > MAX_MEMORY:
            raise InputError(
                f"{subject} has too many values: the limit is as many as fit in "
                f"{MAX_MEMORY // MEGABYTE:,} MB of memory. Crop it, or split it into several files."
            )


def validated(value: Any, kind: type[Value], where: str) -> Value:
    """A JSON value as the type `kind`. `where` is its dotted path of keys, for the message."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        path = ".".join([where, *map(str, fault["loc"])]).lstrip(".")
        raise InputError(f"'{path}' is wrong. {fault['msg']}.") from error
