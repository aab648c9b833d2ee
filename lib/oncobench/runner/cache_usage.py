"""``oncobench cache``: the cache's size, and clearing it."""

import contextlib
import shutil
from pathlib import Path
from typing import Literal

from oncobench.paths import get_cache_directory
from oncobench.temporary import remove_stale_directories

# Only these are ever deleted, since the cache directory may contain other files.
SUBDIRECTORIES = {
    "fits": ["cells", "failed"],
    "temporary": ["scratch"],
    "data": ["downloads", "unpacked", "converted", "matrices", "cohorts"],
}


def _list_directories(key: str) -> list[Path]:
    return [get_cache_directory() / name for name in SUBDIRECTORIES[key]]


def describe_cache() -> str:
    """Return the cache's path, and the size and file count of each category."""
    lines = [f"The cache is {get_cache_directory()}"]
    for key in SUBDIRECTORIES:
        files = [
            path
            for directory in _list_directories(key)
            for path in directory.rglob("*")
            if path.is_file()
        ]
        size = sum(path.stat().st_size for path in files)
        lines.append(f"  {key}: {size / 1e6:,.1f} MB in {len(files):,} files")
    return "\n".join(lines)


def clear_cache(category: Literal["fits", "data", "all"]) -> None:
    """Delete the cache's ``category``, and its stale temporary directories."""
    for directory in filter(Path.is_dir, _list_directories("temporary")):
        remove_stale_directories()  # Always cleared, except for the directories of active runs.
        with contextlib.suppress(OSError):
            directory.rmdir()
    categories = ["fits", "data"] if category == "all" else [category]
    for key in categories:
        for directory in filter(Path.is_dir, _list_directories(key)):
            shutil.rmtree(directory)
