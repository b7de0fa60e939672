"""ZIP and gzip archives, unpacked within limits and packed reproducibly."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, refuse_many

MAX_MEMBER_BYTES = 256 * MEGABYTE
MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_MEMBERS = 100_000

# Python unpacks only these two a bounded amount at a time.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)
_UNSAFE = re.compile(r"[^\w ().-]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.I)
_LONGEST_STEM = 60
_DIRECTORY_ENTRY = b"PK\x01\x02"


class Zip:
    """The members of an archive. Messages continue a sentence whose subject is the archive."""

    def __init__(self, data: bytes) -> None:
        refuse_many(data, _DIRECTORY_ENTRY, MAX_MEMBERS, "it has too many members")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise InputError("it is not a ZIP archive, or it is cut short.") from error
        self.data = data
        self.names = self._zip.namelist()
        self.size = sum(info.file_size for info in self._zip.infolist())
        self._unpacked = 0
        _refuse_past(self.size, MAX_UNPACKED_BYTES, "it unpacks")
        if len(set(self.names)) < len(self.names):
            raise InputError("two of its members have the same name.")

    def read(self, member: str, limit: int | None = None) -> bytes:
        try:
            info = self._zip.getinfo(member)
        except KeyError as error:
            raise InputError(f"the member '{member}' is missing.") from error
        self._unpacked += info.file_size
        _refuse_past(info.file_size, limit or MAX_MEMBER_BYTES, f"'{member}' unpacks")
        _refuse_past(self._unpacked, MAX_UNPACKED_BYTES, "its references unpack")
        if info.flag_bits & 1 or info.compress_type not in _METHODS:
            raise InputError(
                f"'{member}' is encrypted, or packed with a method other than deflate."
            )
        try:
            with self._zip.open(info) as stream:
                return stream.read(info.file_size + 1)
        except _DAMAGE as error:
            raise InputError(f"the member '{member}' is damaged.") from error


def _refuse_past(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"{what} to {size / MEGABYTE:,.0f} MB; the limit is {limit / MEGABYTE:,.0f} MB."
        )


def gunzip(data: bytes) -> bytes:
    """The content of a gzip file. Messages continue a sentence whose subject is the file."""
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_MEMBER_BYTES + 1)
    except _DAMAGE as error:
        raise InputError("it is a damaged gzip file.") from error
    if len(content) > MAX_MEMBER_BYTES:
        raise InputError(f"it unpacks too far; the limit is {MAX_MEMBER_BYTES / MEGABYTE:,.0f} MB.")
    return content


def pack_archive(members: Iterable[tuple[str, bytes]]) -> bytes:
    """A ZIP archive whose bytes depend on nothing but the members' names and contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members:
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16  # A plain Unix file.
            archive.writestr(info, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def member_names(names: Iterable[str], suffix: str) -> list[str]:
    """File names for some drones that differ, and stay in their folder, on any system."""
    members: dict[str, str] = {}
    for number, name in enumerate(names, start=1):
        stem = _UNSAFE.sub("_", name[:_LONGEST_STEM]) or "_"
        while stem.casefold() in members:
            stem += f" ({number})"
        members[stem.casefold()] = stem + suffix
    return list(members.values())
