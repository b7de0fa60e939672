"""Compiled kernels on disk. A cache that is damaged or cannot be written costs only time.

Numba's own cache runs whatever bytes it finds, and numbers its entries in an index that two
processes may write at once. Here an entry is one file, named after its key, behind a checksum.
"""

import hashlib
import os
import pickle
import shutil
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from skeinway.core.cache import cache_folder

UNUSED_DAYS = 30
"""After this long, a module's kernels are deleted when others are next compiled."""

_CHECKSUM_BYTES = 4


class KernelCache(NullCache):  # type: ignore[misc]
    """The compiled forms of one function, in the folder of its module's `version`."""

    def __init__(self, function: Callable[..., Any], version: str) -> None:
        self._function = function
        self._folder = cache_folder("kernels") / version

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            entry = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, content = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != _checksum(content):
            return None
        saved_signature, compiled = pickle.loads(content)
        if saved_signature != signature:  # Two named tuples may print alike.
            return None
        _mark_as_used(self._folder)
        # Compiled code needs only Numba's runtime and its hash keys. Numba's own cache loads all
        # that compiling needs, SciPy included, which takes a quarter of a small plan's time.
        import_module("numba.cpython.hashing")
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *compiled)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        content = dumps((signature, compiled._reduce()))
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(signature, compiled.codegen).write_bytes(_checksum(content) + content)
            _delete_unused(self._folder.parent)

    def _file(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        platform = sys.version, numba.__version__, codegen.magic_tuple()
        key = function.__module__, function.__code__.co_firstlineno, signature, platform
        digest = hashlib.sha256(repr(key).encode() + dumps(captured)).hexdigest()[:16]
        return self._folder / f"{function.__name__}-{digest}"


def _checksum(content: bytes) -> bytes:
    """It starts from 1, so that a file of zeros does not pass."""
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)


@cache
def _mark_as_used(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder)


@cache
def _delete_unused(kernels: Path) -> None:
    oldest = time.time() - UNUSED_DAYS * 86_400
    for folder in kernels.glob("[0-9a-f]" * 16):
        if folder.stat().st_mtime < oldest:
            shutil.rmtree(folder, ignore_errors=True)
