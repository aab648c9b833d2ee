"""Detecting whether a notebook's existing results are up to date."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from oncobench import installation
from oncobench.data.catalogue import CATALOGUE
from oncobench.evaluation.engine.cache import FitCache
from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.paths import NOTEBOOKS, PARAMS, SCRIPTS
from oncobench.report.directories import get_unmodified_digests
from oncobench.runner.manifest import collect_checksums, read_device_types

# Suffixes of parameters that name a user's files, whose changes the digest cannot detect.
_USER_FILE_SUFFIXES = ("_file", "_files", "_folder", "saved", "shared_with")


def compute_input_digest(notebook: str, values: dict[str, Any]) -> str:
    """Digest a run's code, data and parameters. Return ``""`` if it reads a user's files."""
    if any(value for name, value in values.items() if name.endswith(_USER_FILE_SUFFIXES)):
        return ""
    paths = [NOTEBOOKS / f"{notebook}.ipynb", CATALOGUE]
    paths += sorted([*PARAMS.glob("claims/*"), *SCRIPTS.glob("*.py")])
    contents = [path.read_bytes().hex() for path in paths if path.is_file()]
    return compute_digest(contents, values, collect_checksums(values), installation.get_identity())


def mark_up_to_date(directory: Path, input_digest: str) -> None:
    """Record in the cache that the results in ``directory`` came from ``input_digest``."""
    if input_digest:
        FitCache().write_arrays(
            compute_digest(input_digest, get_unmodified_digests(directory)), notebook=directory.name
        )


def is_up_to_date(
    directory: Path, input_digest: str, get_device_types: Callable[[], set[str]]
) -> bool:
    """Return whether the results in ``directory`` came from ``input_digest`` and are unmodified.

    Any networks must also have been fitted on a device type that ``get_device_types`` returns.
    """
    if (
        FitCache().read_arrays(compute_digest(input_digest, get_unmodified_digests(directory)))
        is None
    ):
        return False
    device_types = read_device_types(directory)
    return not device_types or device_types <= get_device_types()
