"""Comparing a learner's numbers with the expected ones, in any container and after rounding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oncobench.workshop.feedback import NotYetError, require_true

# Allows for single precision and for the order of a sum.
RELATIVE_TOLERANCE = 1e-4


def align_values(values: Any, index: pd.Index) -> Any:
    """Return a dict or Series in the order of ``index`` if it has those labels, else ``values``."""
    if isinstance(values, Mapping | pd.Series) and set(values.keys()) == set(index):
        return pd.Series(values)[index]
    return values


def convert_to_array(name: str, value: Any) -> np.ndarray:
    """Return the learner's variable ``name`` as floats, without axes of length 1."""
    values = value.values() if isinstance(value, Mapping) else value
    if isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = values if isinstance(values, str) else list(values)
    try:
        require_true(values is not None, f"`{name}` is None, and should be numeric.")
        return np.asarray(values, dtype=float).squeeze()
    except TypeError, ValueError:
        raise NotYetError(f"`{name}` should be numeric, and is {value!r:.60}.") from None


def _is_equal(actual: np.ndarray, expected: np.ndarray, tolerance: float = 1e-9) -> bool:
    if actual.shape != expected.shape:
        return False
    return np.allclose(actual, expected, rtol=tolerance, atol=0, equal_nan=True)


def _list_roundings(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the roundings of ``values`` that keep two decimals or two significant digits."""
    for decimals in range(2, 8):
        if (rounded := values.round(decimals)).any():
            yield rounded
    min_digits = 1 if (abs(values) < 0.1).all() else 2
    for digits in range(min_digits, 5):
        yield np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)


def is_equivalent(actual: np.ndarray, expected: Any, *, exact: bool = False) -> bool:
    """Return whether ``actual`` is ``expected`` or, unless ``exact``, a rounding of it."""
    expected = np.asarray(expected, dtype=float)
    if exact or actual.shape != expected.shape:
        return _is_equal(actual, expected)
    if _is_equal(actual, expected, RELATIVE_TOLERANCE):
        return True
    # Single-precision values remain inexact after rounding.
    return any(_is_equal(actual, rounded, 1e-6) for rounded in _list_roundings(expected))


def _describe_shape(values: np.ndarray) -> str:
    return f"{' × '.join(map(str, values.shape))} numbers" if values.ndim else "one number"


def require_close(
    name: str,
    value: Any,
    expected: Any,
    mistakes: Mapping[str, Any],
    *,
    alternatives: Sequence[Any] = (),
    exact: bool = False,
) -> None:
    """Raise ``NotYetError`` unless the learner's variable ``name`` has the ``expected`` value.

    Parameters
    ----------
    mistakes : mapping
        For each common mistake, its message and the value that it produces. A message describes
        that value, since a learner may have reached it in another way.
    alternatives : sequence, default=()
        Other correct values, such as one that follows from an earlier, rounded answer.
    exact : bool, default=False
        Whether to refuse rounding, as for counts and masks.
    """
    actual = convert_to_array(name, value)
    expected = np.asarray(expected, dtype=float)
    if any(is_equivalent(actual, correct, exact=exact) for correct in (expected, *alternatives)):
        return
    if not exact and (abs(expected - 0.5) <= 0.5).all():
        mistakes = {**mistakes, "That is a percentage. Give a proportion.": 100 * expected}
    reasons = [
        message
        for message, mistaken_value in mistakes.items()
        if is_equivalent(actual, mistaken_value, exact=exact)
    ]
    require_true(not reasons, f"`{name}`: {' A second mistake gives this too. '.join(reasons)}")
    require_true(
        actual.shape == expected.shape,
        f"`{name}` should be {_describe_shape(expected)}, and is {_describe_shape(actual)}.",
    )
    if not exact and any(_is_equal(actual, expected.round(decimals)) for decimals in (0, 1, 2)):
        raise NotYetError(f"`{name}` has too few digits to check. Keep two significant digits.")
    if is_equivalent(np.sort(actual, axis=None), np.sort(expected, axis=None), exact=exact):
        raise NotYetError(f"`{name}` has the expected values, but not at the expected indices.")
    raise NotYetError(f"`{name}` differs from the value that the data gives.")
