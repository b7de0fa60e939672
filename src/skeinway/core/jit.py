"""Decorators that compile with Numba and keep the result on disk.

Numba's cache misses a change to a callee in another file. So each module's kernels are cached in
a folder named after a hash of that module and of every skeinway module that it imports.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from skeinway.core import kernel_cache

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(
    r"^(?:import skeinway\.([\w.]+)|from skeinway\.([\w.]+) import (\([^)]*|.*))", re.MULTILINE
)
"""Imports at the top level, which are all that a kernel can call. Every start reads them, so
they are matched and not parsed."""


def imported_files(source: str, package: Path = _PACKAGE) -> list[Path]:
    """The files of the package's modules that a source imports, at any depth."""
    modules = []
    for plain, parent, names in _IMPORT.findall(source):
        path = package.joinpath(*(plain or parent).split("."))
        members = re.findall(r"\w+", names) if path.is_dir() else []
        modules += [path, path / "__init__", *(path / member for member in members)]
    files = (module.with_suffix(".py") for module in modules)
    return [file for file in files if file.is_file()]


@cache
def source_hash(file: Path, package: Path = _PACKAGE) -> str:
    """A hash of a module of this package and of all that it imports from the package."""
    source = file.read_text("utf-8")
    digest = hashlib.sha256(source.encode())
    for imported in imported_files(source, package):
        digest.update(source_hash(imported, package).encode())
    return digest.hexdigest()[:16]


def _compile(function: Function, **options: bool | set[str]) -> Function:
    decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = decorate(function)
    version = source_hash(Path(function.__code__.co_filename))
    compiled._cache = kernel_cache.KernelCache(function, version)
    return cast(Function, compiled)


def plain_int(value: int) -> int:
    """A constant to pass between kernels. For a literal, Numba compiles each callee anew."""
    return cast(int, np.int64(value))


def kernel(function: Function) -> Function:
    """Compile a function that creates no array and returns none.

    Such a function needs no reference counts, which cost more than the arithmetic of a query.
    It is inlined in its callers, which saves passing tuples of many arrays.
    """
    return _compile(function, _nrt=False, forceinline=True)


def fused_kernel(function: Function) -> Function:
    """As `kernel`, but free to reorder sums and to fuse them with products: last digits vary."""
    return _compile(function, _nrt=False, forceinline=True, fastmath={"contract", "reassoc"})


def finite_kernel(function: Function) -> Function:
    """As `fused_kernel`, for code that never meets a NaN. It halves the cost of complex numbers."""
    flags = {"contract", "reassoc", "nnan", "nsz", "arcp"}
    return _compile(function, _nrt=False, forceinline=True, fastmath=flags)


def rare_kernel(function: Function) -> Function:
    """As `kernel`, but called and not inlined: a copy in every caller would be slow to compile."""
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates or returns arrays or lists."""
    return _compile(function)
