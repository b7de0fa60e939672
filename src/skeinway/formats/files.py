"""Reading and writing whole files, with errors that name the file and the cause."""

import gc
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from skeinway.core.errors import InputError

MEGABYTE = 1 << 20

Value = TypeVar("Value")


def read_bytes(path: str | os.PathLike[str], what: str, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes. Messages call it `what`, such as "map"."""
    file = Path(path)
    try:
        if not file.exists():
            raise InputError(f"The {what} '{file}' does not exist. Check the path.")
        if not file.is_file():
            kind = "a folder" if file.is_dir() else "a device or a pipe"
            raise InputError(f"The {what} '{file}' is {kind}. Name a file.")
        size = file.stat().st_size
        if size > limit:
            raise InputError(
                f"The {what} '{file}' is too large: {size / MEGABYTE:.4g} MB, "
                f"and the limit is {limit / MEGABYTE:.4g} MB."
            )
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} '{file}': {error.strerror}.") from error


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file in an existing folder so that it is either whole or as it was before."""
    file = Path(path)
    partial = file.parent / f".{file.name}.{secrets.token_hex(4)}.partial"
    try:
        stream = partial.open("xb")
        try:
            with stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write '{file}': {error.strerror}.") from error


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the search for garbage cycles, of which JSON's millions of lists have none.

    The search would otherwise take a third of the time of reading or writing a large show.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def decode_text(data: bytes, subject: str) -> str:
    """UTF-8 text. `subject` opens the message of an error, such as "The map 'a.json'"."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{subject} is not UTF-8 text. Save it as UTF-8.") from error


def parse_json(data: bytes, subject: str) -> Any:
    """JSON in UTF-8. `subject` opens the message of an error."""
    text = decode_text(data, subject)
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{subject} is not valid JSON: {error}.") from error


def validated(value: Any, kind: type[Value], where: str) -> Value:
    """A JSON value as the type `kind`. `where` is its dotted path of keys, for the message."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        path = ".".join([where, *map(str, fault["loc"])])
        raise InputError(f"'{path}' is wrong. {fault['msg']}.") from error
