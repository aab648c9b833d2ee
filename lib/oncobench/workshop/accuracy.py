"""Checks for lesson 1. Each computes its expected value from the learner's data and split."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oncobench.workshop.feedback import NotYetError, make_check, require_true
from oncobench.workshop.probes import are_probabilities_close, require_classifier
from oncobench.workshop.values import align_values, convert_to_array, is_equivalent, require_close

# With more weights than samples, solvers stop further apart than PROBABILITY_TOLERANCE.
_SOLVER_TOLERANCE = 0.05


@make_check(
    "`train_test_split` takes `X` and `y`, and returns four things: two sets of each.",
    "It needs `test_size=`, `stratify=` with the labels, and `random_state=`.",
)
def split(X_train: Any, X_test: Any, y_train: Any, y_test: Any, y: pd.Series) -> str:
    require_true(
        [np.ndim(part) for part in (X_train, X_test, y_train, y_test)] == [2, 2, 1, 1],
        "`X_train` and `X_test` should be tables, and `y_train` and `y_test` single columns. "
        "`train_test_split` returns them in that order.",
    )
    require_true(
        all(
            isinstance(part, pd.DataFrame | pd.Series)
            for part in (X_train, X_test, y_train, y_test)
        ),
        "The next cells need the tumours' ids. Split `X` and `y` as they are, not as arrays.",
    )
    require_true(
        X_train.index.equals(y_train.index) and X_test.index.equals(y_test.index),
        "The ids of the rows differ from those of the labels. Split `X` and `y` in one call.",
    )
    require_true(
        sorted([*y_train.index, *y_test.index]) == sorted(y.index),
        "Every tumour should be in exactly one of the two sets.",
    )
    test_fraction = len(y_test) / len(y)
    require_true(
        abs(test_fraction - 0.25) < 0.01,
        f"The test set has {test_fraction:.0%} of the rows, not a quarter.",
    )
    count_errors = y_test.value_counts().sub(test_fraction * y.value_counts(), fill_value=0).abs()
    require_true(
        count_errors.max() < 1,
        f"The split is not stratified: {count_errors.idxmax()} is over- or under-represented in "
        "the test set. Pass `stratify=y`.",
    )
    return f"There are {len(y_train)} tumours for training, and {len(y_test)} for testing."


@make_check(
    "Build the pipeline as in the first attempt. Only the rows that it is given change.",
    "`fit` takes `X_train` and `y_train`, and `score` takes `X_test` and `y_test`.",
)
def held_out(
    model: Any, test_accuracy: Any, X_train: Any, X_test: Any, y_train: Any, y_test: Any
) -> str:
    require_classifier("model", model)
    try:
        actual = model.predict_proba(X_test)
    except NotFittedError:
        raise NotYetError("`model` has not been fitted yet.") from None
    reference = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    expected = reference.fit(X_train, y_train).predict_proba(X_test)
    if not are_probabilities_close(actual, expected, _SOLVER_TOLERANCE):
        refitted = clone(model).fit(X_train, y_train).predict_proba(X_test)
        require_true(
            are_probabilities_close(refitted, expected, _SOLVER_TOLERANCE),
            "`model` predicts differently from the first attempt's pipeline: a `StandardScaler`, "
            "then `LogisticRegression(max_iter=1000)`.",
        )
        raise NotYetError(
            "The pipeline is right, but its predictions change if it is fitted on `X_train` and "
            "`y_train`. Fit every step on those alone."
        )
    mistakes = {"That is the score on the training set.": model.score(X_train, y_train)}
    require_close("test_accuracy", test_accuracy, model.score(X_test, y_test), mistakes)
    return "This is the score to expect on new tumours from the same source."


@make_check(
    "Which subtype is the most common in `y_train`? Try `value_counts()`.",
    "`y_test == name` is true for each correct prediction, and the mean of that is the accuracy.",
)
def baseline(baseline_accuracy: Any, y_train: pd.Series, y_test: pd.Series) -> str:
    majority_class = y_train.mode()[0]
    is_correct = y_test == majority_class
    mistakes = {
        "That is the accuracy of a uniform guess, not of the majority class.": 1
        / y_train.nunique(),
        "That is a count. Divide it by the number of test tumours.": is_correct.sum(),
        "That is the error rate.": 1 - is_correct.mean(),
        "That is the accuracy on the training set. Score the rule on the test set.": (
            y_train == majority_class
        ).mean(),
    }
    require_close("baseline_accuracy", baseline_accuracy, is_correct.mean(), mistakes)
    return (
        f"Always predicting {majority_class} scores {is_correct.mean():.0%}, without any feature."
    )


@make_check(
    "The correct predictions are on the diagonal: `np.diag(confusion)`.",
    "Each row is one true subtype, so its size is `confusion.sum(axis=1)`.",
)
def recalls(recalls: Any, balanced_accuracy: Any, confusion: pd.DataFrame) -> str:
    counts = confusion.to_numpy()
    correct_counts, class_sizes = np.diag(counts), counts.sum(axis=1)
    expected = correct_counts / class_sizes
    mistakes = {
        "Those are precisions, which divide by the column totals. Recall divides by the row "
        "totals.": correct_counts / counts.sum(axis=0),
        "Those are fractions of all tumours. Divide by the size of each subtype.": (
            correct_counts / class_sizes.sum()
        ),
        "Those are counts. Divide each by the size of its subtype.": correct_counts,
    }
    actual = convert_to_array("recalls", align_values(recalls, confusion.index))
    has_labels = isinstance(recalls, dict | pd.Series) and confusion.index[0] in recalls
    # Values without labels are accepted in any order.
    if has_labels or not is_equivalent(np.sort(actual, axis=None), np.sort(expected)):
        require_close("recalls", actual, expected, mistakes)
    accuracy = correct_counts.sum() / class_sizes.sum()
    mistakes = {
        "That is ordinary accuracy, which weights subtypes by size.": accuracy,
        "That is the sum of the recalls. Take their mean.": expected.sum(),
    }
    require_close(
        "balanced_accuracy",
        balanced_accuracy,
        expected.mean(),
        mistakes,
        alternatives=[actual.mean()],
    )
    worst_class = confusion.index[expected.argmin()]
    return (
        f"The recalls range from {expected.min():.0%}, for {worst_class}, to {expected.max():.0%}."
    )


@make_check(
    "`cross_val_predict` takes a model, all of `X` and `y`, and `cv=folds`. It does the splitting.",
    "`balanced_accuracy_score` takes the true labels first, and the predictions second.",
)
def cross_validation(
    predictions: Any, score: Any, model: Any, X: pd.DataFrame, y: pd.Series, folds: Any
) -> str:
    predictions = np.ravel(align_values(predictions, y.index))
    require_true(
        predictions.shape == y.shape,
        f"There should be one prediction for each of the {len(y)} tumours. Give "
        "`cross_val_predict` all of `X` and `y`; `cross_val_score` returns one score per fold "
        "instead.",
    )
    expected = cross_val_predict(model, X, y, cv=folds)
    if not np.array_equal(predictions, expected):
        require_true(
            not np.array_equal(predictions, clone(model).fit(X, y).predict(X)),
            "These are the predictions of a model that was trained on the same tumours.",
        )
        raise NotYetError("These are not the subtypes that `bayes` predicts with `cv=folds`.")
    mistakes = {
        "That is ordinary accuracy.": np.mean(y == expected),
        "That is the score with swapped arguments. The true labels come first.": recall_score(
            expected, y, average="macro", zero_division=0
        ),
    }
    require_close("bayes_score", score, recall_score(y, expected, average="macro"), mistakes)
    return "Each tumour was predicted once, by a model that had not seen it."
