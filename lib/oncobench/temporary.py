"""Atomic file writes, and private temporary directories that are removed even after a kill."""

import contextlib
import errno
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from oncobench.paths import get_cache_directory

_PREFIX = ".partial-"


@contextlib.contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to ``target`` only if the block succeeds."""
    partial_path = target.with_name(f"{_PREFIX}{uuid.uuid4().hex[:12]}-{target.name}")
    try:
        yield partial_path
        partial_path.replace(target)
    except OSError as error:
        # NumPy reports a full disk without an errno, as "N requested and M written".
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or "requested and" in str(error):
            raise OSError(
                errno.ENOSPC,
                f"There is no room left to write in {target.parent}. Free some, or "
                "move the cache with ONCOBENCH_CACHE. Finished fits are kept.",
            ) from error
        raise
    finally:
        partial_path.unlink(missing_ok=True)


def _get_lock_path(directory: Path) -> Path:
    return directory.with_name(f"{directory.name}.lock")


def _remove_directory(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    with contextlib.suppress(OSError):
        _get_lock_path(directory).unlink()


def remove_stale_directories(root: Path | None = None) -> None:
    """Remove the unlocked temporary directories in ``root``, or by default in the cache."""
    candidates = (
        get_cache_directory("scratch").iterdir() if root is None else root.glob(f"{_PREFIX}*")
    )
    for directory in filter(Path.is_dir, candidates):
        with contextlib.suppress(Timeout), FileLock(_get_lock_path(directory), timeout=0):
            _remove_directory(directory)


@contextlib.contextmanager
def create_temporary_directory(root: Path | None = None) -> Iterator[Path]:
    """Yield an empty, private directory in ``root``, or by default in the cache.

    A lock file beside it marks it as in use, so that other runs do not remove it.
    """
    remove_stale_directories(root)
    directory = (root or get_cache_directory("scratch")) / f"{_PREFIX}{uuid.uuid4().hex}"
    try:
        with FileLock(_get_lock_path(directory)):
            directory.mkdir(mode=0o700)
            yield directory
    finally:
        _remove_directory(directory)
