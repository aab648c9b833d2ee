"""The location and the freshness of the code that numba has compiled."""

import contextlib
import os
from pathlib import Path

_COMPILED_PACKAGES = ("fast", "models/weka")


def prepare_numba_cache(package_directory: Path) -> None:
    """Give numba a writable cache, and delete the entries that predate any compiled source.

    Numba checks only a function's own file, so it misses a change in a function that it calls. It
    also unpickles an index before that check, which fails after a class was renamed.
    """
    packages = [package_directory / name for name in _COMPILED_PACKAGES]
    if os.access(package_directory, os.W_OK):
        indices = [path for package in packages for path in package.glob("__pycache__/*.nbi")]
    else:
        # Numba's own fallback is the home directory, which may be read-only too.
        from oncobench.paths import get_cache_directory

        cache_directory = get_cache_directory("numba")
        os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_directory))
        indices = list(cache_directory.glob("*/*.nbi"))
    source_times = [path.stat().st_mtime for package in packages for path in package.glob("*.py")]
    for index in indices:
        with contextlib.suppress(OSError):  # Another process may have deleted it.
            if index.stat().st_mtime < max(source_times):
                index.unlink()
