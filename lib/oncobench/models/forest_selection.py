"""Feature selection by the importances of a tuned random forest, after oversampling."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError
from oncobench.models.inner_folds import Split, make_inner_folds

DEFAULT_PARAM_GRID: Mapping[str, Sequence[Any]] = {
    "max_depth": (6, None),
    "min_samples_leaf": (10, 1),
}


def _apply_sampler(sampler: Any, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if sampler is None:
        return X, y
    return clone(sampler).fit_resample(X, y)


class ForestSelector(SelectorMixin, BaseEstimator):
    """Select the ``k`` features with the highest impurity importance in a tuned random forest.

    Parameters
    ----------
    k : int, default=10
        The number of features to select.
    sampler : sampler, default=None
        An oversampler for the forest's training data. It runs inside each tuning fold, so that
        no synthetic sample is derived from a test sample.
    search : mapping of str to sequence, default=None
        The forest's parameter grid; by default ``DEFAULT_PARAM_GRID``. The first combination with
        the highest mean AUC is selected.
    trees : int, default=100
        The number of trees in the forest that ranks the features.
    search_trees : int, default=25
        The number of trees in each forest of the grid search.
    folds : int, default=3
        The number of tuning folds. They do not split the ``groups`` passed to ``fit``.
    random_state : int, default=None
        Seeds the forests and the folds.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        The impurity importances.
    selected_ : ndarray of shape (k,)
        The selected column indices, best first.
    report_ : dict
        ``importances``, ``selected``, ``forest`` (the best parameters) and ``tuning_auc``.

    References
    ----------
    Breiman (2001), Random forests. Machine Learning 45.

    Senthil Kumar et al. (2026), Enhancing breast cancer prediction using a customised neural
    network with oversampling and feature selection on Mizo population germline datasets.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> X[:, 3] += 4 * y
    >>> selector = ForestSelector(k=1, trees=10, search_trees=3, random_state=0)
    >>> selector.fit(X, y).selected_.tolist()
    [3]
    """

    def __init__(
        self,
        k: int = 10,
        sampler: Any = None,
        search: Mapping[str, Sequence[Any]] | None = None,
        trees: int = 100,
        search_trees: int = 25,
        folds: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.k = k
        self.sampler = sampler
        self.search = search
        self.trees = trees
        self.search_trees = search_trees
        self.folds = folds
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.k < 1:
            raise UserError(f"k is {self.k}. Keep at least 1 feature.")
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        param_grid = DEFAULT_PARAM_GRID if self.search is None else self.search
        candidates = list(ParameterGrid(dict(param_grid)))
        scores = []
        for train, test in self._make_tuning_folds(labels, groups):
            resampled = _apply_sampler(self.sampler, features[train], labels[train])
            forests = (
                self._make_forest(self.search_trees, params).fit(*resampled)
                for params in candidates
            )
            scores.append(
                [_compute_auc(forest, features[test], labels[test]) for forest in forests]
            )
        mean_aucs = np.mean(scores, axis=0)
        best_params = candidates[mean_aucs.argmax()]
        forest = self._make_forest(self.trees, best_params).fit(
            *_apply_sampler(self.sampler, features, labels)
        )
        self.feature_importances_ = forest.feature_importances_
        self.selected_ = np.argsort(-self.feature_importances_, kind="stable")[: self.k]
        self.report_ = {
            "importances": self.feature_importances_.tolist(),
            "selected": self.selected_.tolist(),
            "forest": best_params,
            "tuning_auc": float(mean_aucs.max()),
        }
        return self

    def _make_forest(self, trees: int, params: Mapping[str, Any]) -> RandomForestClassifier:
        return RandomForestClassifier(trees, random_state=self.random_state, **params)

    def _make_tuning_folds(self, y: np.ndarray, groups: Any) -> list[Split]:
        """Return the tuning folds that have every class in both the training and the test set."""
        splits = make_inner_folds(self.folds, y, groups, self.random_state)
        folds = [(train, test) for train, test in splits if set(y[train]) == set(y[test]) == set(y)]
        if not folds:
            raise NotApplicableError(
                "the forest cannot be tuned: every fold has one class missing from a side"
            )
        return folds

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


def _compute_auc(forest: RandomForestClassifier, X: np.ndarray, y: np.ndarray) -> float:
    return roc_auc_score(y[:, None] == forest.classes_, forest.predict_proba(X))


class SelectingClassifier(ClassifierMixin, BaseEstimator):
    """Oversample, select a forest's top features, standardise them, and classify.

    This is the order of Senthil Kumar et al. (2026). Unlike an imbalanced-learn pipeline of the
    same steps, it passes the original samples and their ``groups`` to the selector, which
    oversamples inside its tuning folds.

    Parameters
    ----------
    selector : ForestSelector
        Its ``sampler`` also resamples the classifier's training data.
    classifier : classifier
        The final estimator.

    Attributes
    ----------
    selector_, classifier_ : estimator
        The fitted clones of ``selector`` and ``classifier``.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    report_ : dict
        The reports of both, and ``rows``, the number of samples after oversampling.
    """

    def __init__(self, selector: ForestSelector, classifier: Any) -> None:
        self.selector = selector
        self.classifier = classifier

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, labels = validate_data(self, X, y)
        self.selector_ = clone(self.selector).fit(features, labels, groups)
        features, labels = _apply_sampler(self.selector.sampler, features, labels)
        self.scaler_ = StandardScaler().fit(self.selector_.transform(features))
        self.classifier_ = clone(self.classifier).fit(self._transform_features(features), labels)
        self.classes_ = self.classifier_.classes_
        self.report_ = self.selector_.report_ | getattr(self.classifier_, "report_", {})
        self.report_["rows"] = len(labels)
        return self

    def _transform_features(self, X: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(self.selector_.transform(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.classifier_.predict(
            self._transform_features(validate_data(self, X, reset=False))
        )

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.classifier_.predict_proba(
            self._transform_features(validate_data(self, X, reset=False))
        )
