"""Comparing a learner's model with reference models, by what each predicts after fitting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from oncobench.workshop.feedback import NotYetError, require_true

# The largest difference in a probability that is attributed to a solver's stopping criterion.
PROBABILITY_TOLERANCE = 0.005


def make_probe_data() -> tuple[np.ndarray, np.ndarray]:
    """Return features of unequal scales, and labels of which one in five is 1."""
    rng = np.random.default_rng(0)
    y = (np.arange(150) % 5 == 0).astype(int)
    X = rng.normal(size=(len(y), 20)) + 0.5 * y[:, None]
    return X * np.geomspace(0.1, 5, X.shape[1]), y


def require_classifier(name: str, model: Any) -> None:
    """Raise ``NotYetError`` unless the learner's variable ``name`` can predict probabilities."""
    require_true(not isinstance(model, type), f"`{name}` is a class. Call it to make a model.")
    require_true(
        hasattr(model, "predict_proba"),
        f"`{name}` should be a classifier with `predict_proba`. This {type(model).__name__} has "
        "no such method.",
    )


def predict_probe(model: Any, X: Any, y: Any) -> np.ndarray:
    """Fit a clone of ``model`` on two thirds of the rows, and return the others' probabilities."""
    X, y = np.asarray(X), np.asarray(y)
    is_test = np.arange(len(y)) % 3 == 0
    return clone(model).fit(X[~is_test], y[~is_test]).predict_proba(X[is_test])


def are_probabilities_close(
    actual: np.ndarray, expected: np.ndarray, tolerance: float = PROBABILITY_TOLERANCE
) -> bool:
    return actual.shape == expected.shape and np.allclose(actual, expected, rtol=0, atol=tolerance)


def require_same_predictions(
    name: str,
    model: Any,
    expected_models: Sequence[Any],
    description: str,
    mistakes: Mapping[str, Any],
    data: tuple[Any, Any] | None = None,
) -> None:
    """Raise ``NotYetError`` unless ``model`` predicts as one of ``expected_models`` does.

    Parameters
    ----------
    description : str
        A noun phrase for the expected model.
    mistakes : mapping
        For each common mistake, a noun phrase with any advice, and the model that it produces.
    data : tuple, optional
        The features and labels to fit and predict. By default, those of ``make_probe_data``.
    """
    require_classifier(name, model)
    X, y = data or make_probe_data()
    actual = predict_probe(model, X, y)

    def is_equivalent(reference: Any) -> bool:
        return are_probabilities_close(actual, predict_probe(reference, X, y))

    if any(map(is_equivalent, expected_models)):
        return
    for message, mistaken_model in mistakes.items():
        require_true(not is_equivalent(mistaken_model), f"`{name}` predicts like {message}")
    raise NotYetError(f"`{name}` predicts differently from {description}")
