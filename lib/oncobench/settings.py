"""The user's configuration. This is the only module that reads the ``ONCOBENCH_*`` variables."""

import contextlib
import math
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from oncobench.errors import UserError

_NUMERIC_FIELDS = ("jobs", "time_limit", "memory_limit")
_PATH_FIELDS = ("cache", "data", "checksums")

# Process-wide, not thread-local, because notebooks and fits are started from thread pools.
_overrides: dict[str, Any] = {}


@dataclass(frozen=True)
class Settings:
    """Validated configuration. ``None`` selects a setting's default.

    Each field is read from the variable ``ONCOBENCH_<FIELD>``, such as ``ONCOBENCH_TIME_LIMIT``.

    Attributes
    ----------
    jobs : int or None
        The number of local workers. By default, one per core.
    time_limit : float or None
        The timeout of one fit, in seconds. By default, four hours.
    memory_limit : float or None
        The memory limit of one fit, in GiB. By default, an equal share of 80% of the memory.
    scheduler : str or None
        The address of a Dask scheduler. By default, fits run on this machine.
    cache : Path or None
        The cache directory. By default, ``.cache/`` in a checkout, or else the user's cache.
    data : Path or None
        A read-only directory that is searched before a file is downloaded.
    checksums : Path or None
        The checksum file for unpinned downloads. By default, ``outputs/checksums.sha256``.
    """

    jobs: int | None = None
    time_limit: float | None = None
    memory_limit: float | None = None
    scheduler: str | None = None
    cache: Path | None = None
    data: Path | None = None
    checksums: Path | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UserError(f"The number of jobs must be at least 1, not {self.jobs}.")
        for name in ("time_limit", "memory_limit"):
            limit = getattr(self, name)
            if limit is not None and not limit > 0:
                raise UserError(f"{name} must be above 0, not {limit}.")

    def to_environment(self) -> dict[str, str]:
        """Return the variables that give a child process these settings."""
        return {
            _get_variable_name(name): str(value)
            for name, value in asdict(self).items()
            if value is not None
        }


def _get_variable_name(name: str) -> str:
    return f"ONCOBENCH_{name.upper()}"


def _read_variable(name: str) -> float | Path | str | None:
    """Return the environment's value for the field ``name``, or None if it is unset or empty."""
    variable = _get_variable_name(name)
    text = os.environ.get(variable)
    if not text:
        return None
    if name in _PATH_FIELDS:
        return Path(text).absolute()
    if name not in _NUMERIC_FIELDS:
        return text
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if name == "jobs":
        if not 1 <= number < math.inf:
            raise UserError(f"{variable} is {text!r}. Give a number of at least 1, or unset it.")
        return int(number)
    if not number > 0:
        raise UserError(f"{variable} is {text!r}. Give a number above 0, or unset it.")
    return number


def get_settings() -> Settings:
    """Return the current settings: the active overrides, and the environment for the rest.

    The environment is read on every call, so a change made in a notebook takes effect.

    Raises
    ------
    UserError
        If a variable that is not overridden has an invalid value.
    """
    values = dict(_overrides)
    for field in fields(Settings):
        if field.name not in values:
            values[field.name] = _read_variable(field.name)
    return Settings(**values)


@contextlib.contextmanager
def override_settings(**overrides: Any) -> Iterator[Settings]:
    """Override settings in every thread of this process, for the duration of a ``with`` block.

    Parameters
    ----------
    **overrides
        Values for fields of ``Settings``. Paths may be strings. ``None`` keeps the current value.

    Yields
    ------
    Settings
        The settings that apply inside the block.

    Examples
    --------
    >>> with override_settings(jobs=3):
    ...     get_settings().jobs
    3
    """
    global _overrides
    values = {name: value for name, value in overrides.items() if value is not None}
    for name in values.keys() & _PATH_FIELDS:
        values[name] = Path(values[name]).absolute()
    previous = _overrides
    _overrides = previous | values
    try:
        yield get_settings()
    finally:
        _overrides = previous
