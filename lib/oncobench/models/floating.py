"""Sequential forward floating selection."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import cross_val_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast import discriminant
from oncobench.models.inner_folds import Split, make_inner_folds

type Subset = tuple[int, ...]
# Takes a subset and feature indices, and scores the subset with each feature added or removed.
type Criterion = Callable[[Subset, np.ndarray], np.ndarray]


def _toggle_feature(subset: Subset, feature: int) -> Subset:
    return tuple(sorted(set(subset) ^ {int(feature)}))


def _search_subsets(
    criterion: Criterion, candidates: np.ndarray, max_size: int
) -> tuple[dict[int, tuple[Subset, float]], int]:
    """Return the best subset and score for each size, and the number of backward steps."""

    def find_best_change(subset: Subset, changes: np.ndarray) -> tuple[int, float]:
        # Equal scores must tie whatever order their sums were taken in, hence the rounding.
        scores = criterion(subset, changes).round(12)
        return int(changes[scores.argmax()]), float(scores.max())

    best_by_size: dict[int, tuple[Subset, float]] = {}
    current: Subset = ()
    backward_step_count = 0
    while len(current) < max_size:
        added, score = find_best_change(current, np.setdiff1d(candidates, current))
        current = _toggle_feature(current, added)
        if len(current) not in best_by_size or score > best_by_size[len(current)][1]:
            best_by_size[len(current)] = current, score
        while len(current) > 2:
            # Reversed, so that a tie keeps the lower index, as in a forward step.
            removed, reduced_score = find_best_change(current, np.setdiff1d(current, [added])[::-1])
            # Each removal must improve on its size's best score, so the search terminates.
            if reduced_score <= max(score, best_by_size[len(current) - 1][1]):
                break
            current = _toggle_feature(current, removed)
            score = reduced_score
            backward_step_count += 1
            best_by_size[len(current)] = current, score
    return best_by_size, backward_step_count


class FloatingSelection(SelectorMixin, BaseEstimator):
    """Sequential forward floating selection.

    Each step adds the best feature, and then removes earlier ones while that raises the score.
    It follows mlxtend's ``SequentialFeatureSelector(floating=True)``, except that a constant
    feature is never a candidate, and a tie always goes to the lower index.

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier whose cross-validated score ranks the subsets. By default, linear
        discriminant analysis.
    min_features, max_features : int, default=1 and 20
        The search runs to ``max_features``, and selects the best subset between the two sizes.
        Each is capped at the number of candidates.
    scoring : str or callable, default="neg_brier_score"
        A scikit-learn scorer. Unlike accuracy, the default distinguishes subsets that all
        predict the majority class.
    cv : int, splitter or list of splits, default=5
        A number gives stratified folds, which do not split the ``groups`` passed to ``fit``.
    fast : bool, default=True
        Whether to score unshrunk linear discriminant analysis from each fold's means and
        covariances, under ``"neg_brier_score"``, ``"accuracy"`` or ``"balanced_accuracy"``. Any
        other estimator or scorer is fitted once for each subset and fold.
    random_state : int or None, default=0
        Seeds the assignment of samples to folds.

    Attributes
    ----------
    subsets_ : dict
        Maps each size to the best subset's column indices and its score. The scores are
        optimistic, because the search maximised them.
    selected_ : tuple of int
        The selected column indices.
    score_ : float
        The score of ``selected_``.
    report_ : dict
        ``selected``, ``backward_steps`` and ``selection_seconds``.

    References
    ----------
    Pudil, Novovičová and Kittler (1994). Floating search methods in feature selection.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> X[:, 3] += 4 * y
    >>> FloatingSelection(max_features=1).fit(X, y).selected_
    (3,)
    """

    def __init__(
        self,
        estimator: Any = None,
        min_features: int = 1,
        max_features: int = 20,
        scoring: Any = "neg_brier_score",
        cv: Any = 5,
        fast: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.min_features = min_features
        self.max_features = max_features
        self.scoring = scoring
        self.cv = cv
        self.fast = fast
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        start_time = time.process_time()
        if not 1 <= self.min_features <= self.max_features:
            raise UserError(
                f"min_features is {self.min_features} and max_features is {self.max_features}. "
                "Use 1 <= min_features <= max_features."
            )
        data, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        codes = np.unique(labels, return_inverse=True)[1]
        folds = make_inner_folds(self.cv, codes, groups, self.random_state)
        candidates = np.flatnonzero(np.ptp(data, axis=0))
        if len(candidates) == 0:
            raise NotApplicableError("every feature is constant")

        max_size = min(self.max_features, len(candidates))
        criterion = self._make_criterion(data, codes, folds)
        self.subsets_, backward_step_count = _search_subsets(criterion, candidates, max_size)
        sizes = range(min(self.min_features, max_size), max_size + 1)
        self.selected_, self.score_ = max(
            (self.subsets_[n] for n in sizes), key=lambda entry: entry[1]
        )
        self.report_ = {
            "selected": list(self.selected_),
            "backward_steps": backward_step_count,
            "selection_seconds": time.process_time() - start_time,
        }
        return self

    def _make_criterion(self, X: np.ndarray, y: np.ndarray, folds: list[Split]) -> Criterion:
        model = self.estimator
        if model is None:
            model = LinearDiscriminantAnalysis(solver="lsqr")
        fold_statistics = []
        if self.fast and discriminant.supports_estimator(model, self.scoring):
            centred = X - X.mean(axis=0)
            fold_statistics = [
                discriminant.DiscriminantFold(centred, y, *fold, self.scoring) for fold in folds
            ]

        @cache  # Backward steps return to subsets that were scored before.
        def cross_validate_subset(subset: Subset) -> float:
            score = cross_val_score(
                model, X[:, subset], y, cv=folds, scoring=self.scoring, error_score="raise"
            ).mean()
            if np.isnan(score):
                raise NotApplicableError(f"{self.scoring} is undefined in one of the inner folds")
            return score

        def score_changes(subset: Subset, changes: np.ndarray) -> np.ndarray:
            scores = np.full(len(changes), np.nan)
            if fold_statistics:
                scores = np.mean(
                    [fold.score_changes(subset, changes) for fold in fold_statistics], axis=0
                )
            for index in np.flatnonzero(np.isnan(scores)):
                scores[index] = cross_validate_subset(_toggle_feature(subset, changes[index]))
            return scores

        return score_changes

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
