"""The estimators nested in a model, and the modules that they import on first use."""

import contextlib
import importlib
from collections.abc import Iterator, Mapping
from typing import Any


def iter_estimators(value: Any) -> Iterator[Any]:
    """Yield each estimator in ``value``, including those in the parameters of another."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from iter_estimators(item)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        yield from iter_estimators(value.get_params(deep=False))


def import_deferred_modules(estimator: Any) -> None:
    """Import the modules in the ``deferred_imports`` of ``estimator`` and of those nested in it."""
    for nested in iter_estimators(estimator):
        for module in getattr(nested, "deferred_imports", ()):
            with contextlib.suppress(
                Exception
            ):  # The fit raises it again, and is recorded as failed.
                importlib.import_module(module)
