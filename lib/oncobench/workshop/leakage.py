"""Checks for lesson 2. They accept any random permutation of the labels."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oncobench.workshop.feedback import make_check, require_true
from oncobench.workshop.probes import require_same_predictions
from oncobench.workshop.values import require_close


def _compute_cv_score(model: Any, X: Any, y: Any, folds: Any) -> float:
    return cross_val_score(model, np.asarray(X), y, cv=folds, scoring="balanced_accuracy").mean()


@make_check(
    "A generator such as `rng` has a method that returns a shuffled copy of what it is given.",
    "`rng.permutation(...)` returns the copy. `rng.shuffle(...)` changes its input instead.",
)
def shuffle(y_shuffled: Any, y: pd.Series) -> str:
    require_true(
        y_shuffled is not None,
        "`y_shuffled` is None. If you used `rng.shuffle`, which changes its input and returns "
        "None, load the data again and use `rng.permutation`.",
    )
    require_true(
        np.shape(y_shuffled) == y.shape, f"There should be {len(y)} labels, one per sample."
    )
    require_true(
        sorted(map(str, y_shuffled)) == sorted(y),
        "The labels or their counts differ from those of `y`. Reorder `y`; do not draw new labels.",
    )
    require_true(
        not isinstance(y_shuffled, pd.Series)
        or y_shuffled.index.equals(y.index)
        or not y_shuffled.index.isin(y.index).all(),
        "The sample ids were reordered too, so aligning by id in pandas would undo the shuffle. "
        "Keep the values only, with `.to_numpy()`.",
    )
    shuffled, original = (np.asarray(labels) == y.iloc[0] for labels in (y_shuffled, y))
    unchanged_fraction = np.mean(shuffled == original)
    require_true(unchanged_fraction < 1, "The labels are still in their true order.")
    shifts = (
        np.roll(order, offset) for order in (original, original[::-1]) for offset in range(len(y))
    )
    # In a random permutation, a label correlates with neither its neighbour nor the original.
    max_correlation = max(
        abs(np.corrcoef(shuffled, other)[0, 1]) for other in (np.roll(shuffled, 1), original)
    )
    require_true(
        max_correlation < 4 / len(y) ** 0.5
        and not any(np.array_equal(shuffled, shift) for shift in shifts),
        "That order is more regular, or more closely related to the true order, than a random one "
        "is likely to be. Draw it with `rng`.",
    )
    return f"{unchanged_fraction:.0%} of the samples kept their diagnosis, by chance."


@make_check(
    "After `fit`, the weights are in `model[-1].coef_[0]`, one for each column of `X`.",
    "A large negative weight matters as much as a large positive one: take `abs`.",
    "`pd.Series(values, index=X.columns).nlargest(50).index` gives the names.",
)
def high_score(genes: Any, model: Any, X: pd.DataFrame, y_shuffled: Any, folds: Any) -> str:
    is_collection = isinstance(genes, Iterable) and not isinstance(genes, str)
    selection = pd.Index(list(genes) if is_collection else [])
    if selection.inferred_type in ("boolean", "integer"):
        selection = X.columns[selection]
    require_true(
        len(selection) and selection.isin(X.columns).all(),
        f"`genes` should hold column names of `X`, such as {X.columns[0]}. For a Series of "
        "weights, the names are its `.index`.",
    )
    selection = selection.unique()
    require_true(len(selection) <= 100, f"That is {len(selection)} genes. Keep at most 100.")
    score = _compute_cv_score(model, X[selection], y_shuffled, folds)
    require_true(
        round(score, 2) >= 0.9,
        f"These genes score {score:.2f}. Fit the weights to the shuffled labels, and keep 50 to "
        "100 genes with the largest absolute weights.",
    )
    return f"The cross-validated score is {score:.2f}, although the labels are random."


@make_check(
    "If a gene is unrelated to the labels, what is the probability that its p-value is below 0.05?",
    "Multiply that probability by the number of tests. `p_values < 0.05` marks those that passed.",
)
def false_discoveries(
    expected_count: Any, significant_count: Any, p_values: np.ndarray, X: pd.DataFrame
) -> str:
    mistakes = {
        "That is 5% of the samples. There is one test for each gene.": 0.05 * len(X),
        "Even an unrelated gene can have a p-value below 0.05.": 0,
        "That is the probability for one gene. How many genes are there?": 0.05,
    }
    require_close("expected_hits", expected_count, 0.05 * len(p_values), mistakes)
    is_significant = p_values < 0.05
    mistakes = {
        "That is a proportion. Count them.": is_significant.mean(),
        "That is the number of genes above 0.05.": int((~is_significant).sum()),
    }
    require_close("hits", significant_count, is_significant.sum(), mistakes, exact=True)
    return "Genes are correlated, so one shuffle's count can be far from the average."


@make_check(
    "Every step of the pipeline is fitted again on the training rows of each fold.",
    "Put `SelectKBest(k=50)` first in `make_pipeline`, and give `score` the whole of `X`.",
)
def pipeline(
    model: Any, score: Any, X: pd.DataFrame, y_shuffled: Any, y: pd.Series, folds: Any
) -> str:
    classifier = make_pipeline(StandardScaler(), LogisticRegression())
    mistakes = {
        "a model that uses all genes. Add `SelectKBest` to the pipeline.": classifier,
        "a pipeline without a scaler. Add `StandardScaler()`.": make_pipeline(
            SelectKBest(k=50), LogisticRegression()
        ),
    }
    require_same_predictions(
        "honest",
        model,
        [make_pipeline(SelectKBest(k=50), classifier)],
        "`SelectKBest(f_classif, k=50)`, then `StandardScaler()` and `LogisticRegression()`.",
        mistakes,
        (X, y_shuffled),
    )
    X_selected = SelectKBest(k=50).fit_transform(X.to_numpy(), y_shuffled)
    mistakes = {
        "That is the score on genes that were selected with all the labels, which leaks. Give the "
        "pipeline the whole of `X`.": _compute_cv_score(model, X_selected, y_shuffled, folds),
        "That is the score on the true labels.": _compute_cv_score(model, X, y, folds),
    }
    require_close("honest_score", score, _compute_cv_score(model, X, y_shuffled, folds), mistakes)
    return "Each fold selects its own genes, without its test samples."


@make_check(
    "`StratifiedGroupKFold` is made like `StratifiedKFold`, and its `split` also takes `groups`.",
    "`list(splitter.split(X_twice, y_twice, groups=...))`, with the id that two replicates share.",
)
def grouped_folds(patient_folds: Any, patients: np.ndarray) -> str:
    require_true(
        not hasattr(patient_folds, "get_n_splits"), "That is a splitter. Call its `split`."
    )
    require_true(
        not isinstance(patient_folds, Iterator),
        "That is an iterator, which this check would exhaust. Store its folds with `list(...)`.",
    )
    require_true(
        [len(fold) if isinstance(fold, Sized) else 0 for fold in patient_folds] == [2] * 5,
        "`patient_folds` should be a list of five pairs: training rows and test rows.",
    )
    row_indices = np.arange(len(patients))
    patient_folds = [(row_indices[train], row_indices[test]) for train, test in patient_folds]
    require_true(
        sorted(row for _, test in patient_folds for row in test) == list(range(len(patients))),
        f"Each of the {len(patients)} rows of `X_twice` should be tested once.",
    )
    require_true(
        all(len({*train, *test}) == len(patients) for train, test in patient_folds),
        "Each fold should train on all the rows that it does not test.",
    )
    shared_patients = {
        patient
        for train, test in patient_folds
        for patient in set(patients[train]) & set(patients[test])
    }
    require_true(
        not shared_patients,
        f"{len(shared_patients)} patients are on both sides of a split. Use a group splitter, "
        "with `groups=patients`.",
    )
    return "No patient is on both sides of any split."
