"""Where compiled kernels and trained agents are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder under $SKEINWAY_CACHE, or under the user's cache directory. It may not exist yet."""
    return Path(os.environ.get("SKEINWAY_CACHE") or user_cache_path("skeinway")) / name
