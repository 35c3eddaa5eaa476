"""Where converted models and indexes are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_root() -> Path:
    """`$WEEBILL_CACHE`, or the system's usual place for a program's cache."""
    chosen = os.environ.get("WEEBILL_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("weebill", appauthor=False)
