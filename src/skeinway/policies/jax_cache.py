"""JAX's cache of compiled training loops."""

import time
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from skeinway.core.cache import cache_folder
from skeinway.core.kernel_cache import UNUSED_DAYS

_ZSTANDARD = b"\x28\xb5\x2f\xfd"
"""How an entry begins where JAX has that library to pack it with."""


def keep_compiled_loops() -> None:
    """Keep JAX's compiled loops in our cache, unless the caller keeps them somewhere."""
    import jax

    config: Any = jax.config
    if not config.jax_compilation_cache_dir:
        config.update("jax_compilation_cache_dir", str(cache_folder("jax")))
        config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        delete_unusable_loops(cache_folder("jax"))


def delete_unusable_loops(folder: Path) -> None:
    """JAX writes an entry in place, so a kill may cut one short, and it never replaces one."""
    for entry in folder.glob("*-cache"):
        with suppress(OSError):
            is_old = time.time() - entry.stat().st_mtime > UNUSED_DAYS * 86_400
            if is_old or _is_damaged(entry.read_bytes()):
                entry.unlink()


def _is_damaged(entry: bytes) -> bool:
    try:
        zlib.decompress(entry)
    except zlib.error:
        return not entry.startswith(_ZSTANDARD)
    return False
