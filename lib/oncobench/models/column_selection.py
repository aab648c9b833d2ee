"""Inspect how a user's estimator selects its input columns."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer


def list_input_selectors(estimator: Any) -> list[Any]:
    """Return the column selectors of each ``ColumnTransformer`` that reads the input itself.

    A list of selectors is flattened to its names and indices.
    """
    selectors: list[Any] = []
    for step in _iter_input_steps(estimator):
        for _, _, columns in getattr(step, "transformers", ()):
            if isinstance(columns, slice):
                selectors += [bound for bound in (columns.start, columns.stop) if bound is not None]
            else:
                selectors += [columns] if callable(columns) else np.ravel(columns).tolist()
    return selectors


def _keeps_columns(step: Any) -> bool:
    is_imputer = type(step).__module__.startswith("sklearn.impute")
    adds_columns = getattr(step, "add_indicator", False)
    return isinstance(step, OneToOneFeatureMixin) or (is_imputer and not adds_columns)


def _iter_input_steps(estimator: Any) -> Iterator[Any]:
    """Yield the estimators in ``estimator`` that get its input's columns, in their order."""
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        children = steps[: 1 + len(list(takewhile(_keeps_columns, steps)))]
    elif hasattr(estimator, "transformers"):
        children = []
    else:  # A search, a calibrator, an ensemble or a feature union.
        members = getattr(estimator, "estimators", getattr(estimator, "transformer_list", []))
        children = [getattr(estimator, "estimator", None), *(member for _, member in members)]
    yield estimator
    for child in children:
        if child is not None:
            yield from _iter_input_steps(child)


def _list_nested(estimator: Any) -> list[Any]:
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else []
    return [estimator, *(value for value in nested if hasattr(value, "get_params"))]


def selects_by_name(estimator: Any) -> bool:
    """Return whether a ``ColumnTransformer`` in ``estimator`` selects by name or by a function."""
    return any(
        isinstance(selector, str) or callable(selector)
        for step in _list_nested(estimator)
        if hasattr(step, "transformers")
        for selector in list_input_selectors(step)
    )


def has_custom_transformer(estimator: Any) -> bool:
    """Return whether ``estimator`` transforms its input with code that may read column names."""
    return any(
        isinstance(step, FunctionTransformer)
        or type(step).__module__.partition(".")[0] not in ("sklearn", "oncobench")
        for step in _iter_input_steps(estimator)
        if hasattr(step, "transform") and not hasattr(step, "predict")
    )
