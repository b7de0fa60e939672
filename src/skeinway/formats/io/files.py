"""Reading and writing whole files, with errors that name the file and the cause."""

import codecs
import gc
import glob
import math
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path

from skeinway.core.errors import InputError

MEGABYTE = 1 << 20

_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_ABANDONED_AFTER = 600.0
"""Seconds after which a partial file is that of a process which was killed."""


def located(folder: Path, name: str) -> Path:
    """The file that a mission in `folder` names, as it is typed on any system."""
    if not os.path.lexists(folder / name):
        name = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111, since Path's may raise.
    return folder / name


def title_of(file: Path) -> str:
    """A file's stem as text that can be written, though its name is in an old encoding."""
    return file.stem.encode(errors="replace").decode()


def read_bytes(path: str | os.PathLike[str], what: str, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes. Messages call it `what`, such as "map"."""
    file = Path(path)
    require_file(file, what, limit)
    with _unreadable_reported(file, what):
        return file.read_bytes()


def require_file(file: Path, what: str, limit: float = math.inf) -> None:
    """As `read_bytes`, for a file that a library is to open."""
    with _unreadable_reported(file, what):
        if not file.exists():
            raise InputError(f"The {what} '{file}' does not exist. {_hint(file)}")
        if not file.is_file():
            kind = "a folder" if file.is_dir() else "a device or a pipe"
            raise InputError(f"The {what} '{file}' is {kind}. Name a file.")
        size = file.stat().st_size
        if size > limit:
            raise InputError(
                f"The {what} '{file}' is too large: {size / MEGABYTE:.4g} MB, "
                f"and the limit is {limit / MEGABYTE:.4g} MB."
            )


@contextmanager
def _unreadable_reported(file: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read the {what} '{file}': {error.strerror}.") from error


def _hint(missing: Path) -> str:
    """Another system may have found the file in spite of its letter case or its accents."""
    siblings = missing.parent.iterdir() if missing.parent.is_dir() else ()
    names = {path.name.casefold(): path.name for path in siblings}
    nearest = get_close_matches(missing.name.casefold(), names, n=1, cutoff=0.85)
    return f"Did you mean '{names[nearest[0]]}'?" if nearest else "Check the path."


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file in an existing folder so that it is either whole or as it was before."""
    file = Path(os.path.realpath(path))
    prefix = f".{file.name:.50}."
    partial = file.parent / f"{prefix}{secrets.token_hex(4)}.partial"
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"Cannot write '{path}': it is a folder, a device or a pipe.")
        try:
            write_durably(partial, data)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from error
    with suppress(OSError):
        for other in file.parent.glob(f"{glob.escape(prefix)}????????.partial"):
            if time.time() - other.stat().st_mtime > _ABANDONED_AFTER:
                other.unlink()


def write_durably(file: Path, data: bytes) -> None:
    """Create a file, and return once it is on the disk."""
    with file.open("xb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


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
    """UTF-8 text, or UTF-16 behind its mark. `subject` opens the message of an error."""
    try:
        return data.decode("utf-16" if data.startswith(_UTF_16) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{subject} is not UTF-8 text. Save it as UTF-8.") from error


def as_utf8(data: bytes, subject: str) -> bytes:
    """A text file without its byte-order mark. One that has none is left as it is."""
    if data.startswith(_UTF_16):
        return decode_text(data, subject).encode()
    return data.removeprefix(codecs.BOM_UTF8)


def refuse_many(data: bytes, mark: bytes, limit: int, fault: str) -> None:
    """Count what a file holds by a mark, such as the line end, before it is parsed."""
    if len(data) > limit and data.count(mark) > limit:
        raise InputError(f"{fault}; the limit is {limit:,}.")


@contextmanager
def error_context(opening: str) -> Iterator[None]:
    """Put `opening` before the message of an InputError that is raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{opening}{error}") from error


def printable(text: str) -> str:
    """With `?` for each control character, which could move a cursor or spoil XML."""
    return "".join(c if c.isprintable() else "?" for c in text)
