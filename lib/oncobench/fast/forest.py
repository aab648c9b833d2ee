"""Random forests that grow scikit-learn's trees without its Python overhead for each tree.

On a small cohort, cloning and validating a tree takes several times as long as growing it. Here
scikit-learn fits the first tree, which validates the input and resolves the parameters. Its
compiled builder then grows the others from the same seeds, so the forest is identical.
"""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.ensemble._forest import BaseForest
from sklearn.tree._classes import CRITERIA_CLF, CRITERIA_REG
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree
from sklearn.utils.validation import check_is_fitted

_MAX_INT32 = np.iinfo(np.int32).max
# With any other parameter changed from its default, scikit-learn fits the whole forest.
_SUPPORTED_PARAMETERS = {"n_estimators", "max_features", "max_samples", "random_state"}


class _DirectFit(BaseForest):
    """The ``fit`` that both forests share."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the forest on ``X`` and ``y``, with optional weights for the samples."""
        self._validate_params()
        if sample_weight is not None or not self._supports_input(X, y):
            return super().fit(X, y, sample_weight)
        first = copy.copy(self).set_params(n_estimators=1)
        super(_DirectFit, first).fit(X, y)
        self.__dict__.update(vars(first), n_estimators=self.n_estimators)
        targets = np.searchsorted(self.classes_, y) if is_classifier(self) else y
        X = np.asarray(X, np.float32)
        targets = np.ascontiguousarray(targets, np.float64)[:, None]
        rng = np.random.RandomState(self.random_state)
        seeds = [rng.randint(_MAX_INT32) for _ in range(self.n_estimators)]
        self.estimators_ += [self._grow_tree(X, targets, seed, rng) for seed in seeds[1:]]
        return self

    def _supports_input(self, X: Any, y: Any) -> bool:
        defaults = type(self)().get_params()
        changed = {name for name, value in self.get_params().items() if value != defaults[name]}
        return bool(
            changed <= _SUPPORTED_PARAMETERS
            and isinstance(self.random_state, int)
            and isinstance(X, np.ndarray)
            and X.dtype.kind == "f"
            and np.ndim(y) == 1
            and np.isfinite(X).all()
        )

    def _grow_tree(
        self, X: np.ndarray, y: np.ndarray, seed: int, rng: np.random.RandomState
    ) -> Any:
        """Return the tree of ``seed``. ``rng`` is reseeded, which is faster than creating one."""
        tree = copy.copy(self.estimators_[0])
        tree.random_state = seed
        rng.seed(seed)
        bootstrap_indices = rng.randint(0, len(X), self._n_samples_bootstrap)
        counts = np.bincount(bootstrap_indices, minlength=len(X)).astype(np.float64)
        class_counts = tree.tree_.n_classes
        if is_classifier(self):
            criterion = CRITERIA_CLF[self.criterion](1, class_counts)
        else:
            criterion = CRITERIA_REG[self.criterion](1, len(X))
        rng.seed(seed)
        splitter = BestSplitter(criterion, tree.max_features_, 1, 0.0, rng, None)
        builder = DepthFirstTreeBuilder(splitter, 2, 1, 0.0, _MAX_INT32, 0.0)
        tree.tree_ = Tree(X.shape[1], class_counts, 1)
        builder.build(tree.tree_, X, y, counts, None)
        return tree


class ForestClassifier(_DirectFit, RandomForestClassifier):
    """``RandomForestClassifier``, with the same parameters and results."""

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the trees' mean class probabilities for each row of ``X``."""
        check_is_fitted(self)
        if self.n_outputs_ > 1 or sparse.issparse(X):
            return super().predict_proba(X)
        rows = self._validate_X_predict(X)
        total = np.zeros((len(rows), self.n_classes_))
        for tree in self.estimators_:
            total += tree.tree_.predict(rows)
        return total / len(self.estimators_)


class ForestRegressor(_DirectFit, RandomForestRegressor):
    """``RandomForestRegressor``, with the same parameters and results."""
