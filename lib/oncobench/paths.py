"""The paths of the notebooks, the parameter files, the cache and the user's data directory."""

import contextlib
from pathlib import Path

import platformdirs

from oncobench.settings import get_settings

_PACKAGE = Path(__file__).parent

# A wheel contains the notebooks, parameters and scripts; a checkout has them at its root.
_IS_INSTALLED = (_PACKAGE / "project").is_dir()
PROJECT = _PACKAGE / "project" if _IS_INSTALLED else _PACKAGE.parents[1]
NOTEBOOKS = PROJECT / "notebooks"
PARAMS = PROJECT / "params"
SCRIPTS = PROJECT / "scripts"
# These cache directories can contain patient data, so only their owner may access them.
_PRIVATE_SUBDIRECTORIES = ("cells", "scratch", "failed")


def get_cache_directory(subdirectory: str = "") -> Path:
    """Create and return ``subdirectory`` of the cache, whose root is the ``cache`` setting."""
    default = platformdirs.user_cache_path("oncobench") if _IS_INSTALLED else PROJECT / ".cache"
    directory = (get_settings().cache or default).absolute() / subdirectory
    directory.mkdir(parents=True, exist_ok=True)
    if subdirectory in _PRIVATE_SUBDIRECTORIES and directory.stat().st_mode & 0o077:
        with contextlib.suppress(PermissionError):  # Shared by the other user who owns it.
            directory.chmod(0o700)
    return directory


def get_data_directory() -> Path | None:
    """Return the read-only directory to search before downloading (``DATA=`` or ``--data``)."""
    return get_settings().data


def get_output_directory() -> Path:
    """Return the default output directory: in the checkout, or else the working directory."""
    return (Path.cwd() if _IS_INSTALLED else PROJECT) / "outputs"
