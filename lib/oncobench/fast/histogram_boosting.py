"""Histogram boosting that grows scikit-learn's trees, optimised for hundreds of rows."""

import heapq
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast.histograms import BLOCK_SIZE, bin_columns, find_best_split

# Above this many rows scikit-learn uses early stopping, and its stored histograms are faster.
MAX_ROWS = 10_000
_FLOAT_DTYPES = (np.float32, np.float64)


class HistogramBoosting(ClassifierMixin, BaseEstimator):
    """Equivalent of scikit-learn's ``HistGradientBoostingClassifier``, with its parameters.

    It takes no missing values. Above 10,000 rows it fits that estimator itself, as ``stock_``.

    Attributes
    ----------
    baseline_
        The score before the first round, for each tree of a round: one tree for two classes,
        and otherwise one per class.
    features_, thresholds_, children_, values_
        Shape (max_iter, n_trees, n_nodes). A node sends a row to ``children_``, or to the next
        node if the row is above the threshold. A leaf is its own child, with threshold ``inf``.

    References
    ----------
    Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree.
    """

    def __init__(
        self,
        max_iter: int = 100,
        learning_rate: float = 0.1,
        max_leaf_nodes: int = 31,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_bins: int = 255,
        random_state: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_bins = max_bins
        self.random_state = random_state

    def _validate_parameters(self) -> None:
        for name, number_type, minimum, maximum in [
            ("max_iter", Integral, 1, np.inf),
            ("learning_rate", Real, 1e-12, np.inf),
            ("max_leaf_nodes", Integral, 2, np.inf),
            ("min_samples_leaf", Integral, 1, np.inf),
            ("l2_regularization", Real, 0, np.inf),
            ("max_bins", Integral, 2, 255),
        ]:
            value = getattr(self, name)
            if not (isinstance(value, number_type) and minimum <= value <= maximum):  # type: ignore[operator]
                description = "an integer" if number_type is Integral else "a number"
                raise UserError(
                    f"{name} is {value!r}; it must be {description} from {minimum} to {maximum}."
                )

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_parameters()
        data, labels = validate_data(self, X, y, dtype=_FLOAT_DTYPES)
        check_classification_targets(labels)
        self.classes_, y_encoded = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise NotApplicableError("Boosting needs two classes; these rows have 1 class.")
        self.stock_ = None
        if len(data) > MAX_ROWS:
            estimator = HistGradientBoostingClassifier(**self.get_params())
            self.stock_ = estimator.fit(data, labels, sample_weight)
            self.n_iter_ = self.stock_.n_iter_
            return self
        weights = np.ones(len(data))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, order="C")
            if weights.shape != y_encoded.shape or weights.min() < 0 or not weights.any():
                raise UserError(
                    f"sample_weight must hold one weight for each of the {len(data)} rows, "
                    "with none negative and not all zero."
                )
        self._fit_rounds(data, y_encoded, weights)
        self.n_iter_ = self.max_iter
        return self

    def _fit_rounds(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        prior = np.clip(np.bincount(y, weights) / weights.sum(), 1e-15, 1 - 1e-15)
        binary = len(prior) == 2
        self.baseline_ = logit(prior[1:]) if binary else np.log(prior) - np.log(prior).mean()
        n_leaves = max(1, min(self.max_leaf_nodes, len(y) // self.min_samples_leaf))
        shape = (self.max_iter, len(self.baseline_), 2 * n_leaves - 1)
        self.features_ = np.zeros(shape, np.intp)
        self.thresholds_ = np.full(shape, np.inf)
        self.children_ = np.indices(shape)[2]
        self.values_ = np.zeros(shape)

        edges, codes = bin_columns(X, weights, self.max_bins)
        n_bins = codes.max(axis=(1, 2)).astype(np.intp) + 1
        y_onehot = y == np.arange(len(prior))[-shape[1] :, None]
        raw_scores = np.tile(self.baseline_[:, None], len(y))
        for iteration in range(self.max_iter):
            p = expit(raw_scores) if binary else softmax(raw_scores, axis=0)
            q = expit(-raw_scores) if binary else 1 - p
            terms = np.zeros((*raw_scores.shape, 4))
            # scikit-learn rounds these to single precision, so their sums hardly depend on order.
            terms[..., 0] = (np.where(y_onehot, -q, p) * weights).astype(np.float32)
            terms[..., 1] = (p * q * weights).astype(np.float32)
            terms[..., 2] = 1
            for k in range(len(raw_scores)):
                nodes = self._grow_tree((iteration, k), edges, codes, n_bins, terms[k])
                raw_scores[k] += self.values_[iteration, k, nodes]

    def _grow_tree(
        self,
        tree_index: tuple[int, int],
        edges: np.ndarray,
        codes: np.ndarray,
        n_bins: np.ndarray,
        terms: np.ndarray,
    ) -> np.ndarray:
        """Grow the tree at ``tree_index`` best first, and return each row's leaf."""
        values = self.values_[tree_index]
        nodes = np.zeros(len(terms), dtype=np.intp)
        min_rows = int(self.min_samples_leaf)
        l2 = float(self.l2_regularization)
        split_heap: list[tuple] = []
        new_leaves = [(0, np.arange(len(terms)))]
        for child in range(1, len(values), 2):
            for node, rows in new_leaves:
                if len(rows) >= 2 * min_rows:
                    gain, *split = find_best_split(
                        codes, n_bins, terms, rows, values[node], min_rows, l2
                    )
                    if gain > 0:
                        heapq.heappush(split_heap, (-gain, node, rows, *split))
            if not split_heap:
                break
            _, node, rows, feature, code, values[child], values[child + 1] = heapq.heappop(
                split_heap
            )
            self.features_[tree_index][node] = feature
            self.children_[tree_index][node] = child
            self.thresholds_[tree_index][node] = edges[feature, code]
            above = codes[feature // BLOCK_SIZE, rows, feature % BLOCK_SIZE] > code
            nodes[rows] = child + above
            new_leaves = [(child, rows[~above]), (child + 1, rows[above])]
        values *= self.learning_rate
        return nodes

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        data = validate_data(self, X, dtype=_FLOAT_DTYPES, reset=False)
        if self.stock_ is not None:
            return self.stock_.predict_proba(data)
        raw_scores = np.tile(self.baseline_[:, None], len(data))
        trees, rows = np.ogrid[: len(raw_scores), : len(data)]
        for features, thresholds, children, values in zip(
            self.features_, self.thresholds_, self.children_, self.values_, strict=True
        ):
            nodes = np.zeros(raw_scores.shape, dtype=np.intp)
            while np.isfinite(cuts := thresholds[trees, nodes]).any():
                nodes = children[trees, nodes] + (data[rows, features[trees, nodes]] > cuts)
            raw_scores += values[trees, nodes]
        if len(raw_scores) == 1:
            raw_scores = np.vstack([np.zeros_like(raw_scores), raw_scores])
        return softmax(raw_scores, axis=0).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]
