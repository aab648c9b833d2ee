"""Support vector machines with a precomputed kernel and calibrated probabilities."""

import contextlib
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError
from oncobench.models.inner_folds import make_inner_folds

# Above this many rows the kernel matrix costs more memory than it saves time.
_MAX_GRAM_ROWS = 6000


def _expand_binary_margins(margins: np.ndarray) -> np.ndarray:
    return margins if margins.ndim == 2 else np.column_stack([-margins, margins])


def _subsample_rows(strata: np.ndarray, max_rows: int | None) -> np.ndarray | slice:
    """Return a stratified subsample of ``max_rows``; the first 20 of each stratum have priority."""
    if not max_rows or len(strata) <= max_rows:
        return slice(None)
    shuffled = pd.Series(strata).sample(frac=1, random_state=0)
    by_stratum = shuffled.groupby(shuffled)
    relative_rank = (by_stratum.cumcount() - 20).clip(lower=0) / by_stratum.transform("size")
    return np.sort(relative_rank.sort_values(kind="stable").index[:max_rows])


def _compute_svm_input(model: Any, data: np.ndarray) -> np.ndarray:
    if model.machine_.kernel != "precomputed":
        return data
    return pairwise_kernels(data, model.rows_, model.kernel, filter_params=True, gamma=model.gamma_)


def _prepare_prediction_input(model: Any, X: ArrayLike) -> np.ndarray:
    check_is_fitted(model)
    return _compute_svm_input(model, validate_data(model, X, dtype=np.float64, reset=False))


class SupportVectorMachine(ClassifierMixin, BaseEstimator):
    """``SVC()``'s predictions, from a kernel matrix that is computed once by BLAS.

    Probabilities are a softmax of the margins, whose temperature is fitted to cross-validated
    margins of the training rows. The fitted model holds those rows.

    Parameters
    ----------
    max_rows
        Train on a subsample of at most this size, since the training time is quadratic in it.
    kernel
        ``"rbf"`` or ``"linear"``.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural networks.
    """

    # The defaults for saved models that lack these attributes.
    max_rows: int | None = None
    kernel = "rbf"

    def __init__(self, C: float = 1.0, max_rows: int | None = None, kernel: str = "rbf") -> None:
        self.C = C
        self.max_rows = max_rows
        self.kernel = kernel

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: np.ndarray | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        data, labels = validate_data(self, X, y)
        indices = _subsample_rows(labels, self.max_rows)
        self.rows_ = data[indices].astype(np.float64)
        labels = labels[indices]
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)[indices]
        if groups is not None:
            groups = np.asarray(groups)[indices]
        self.gamma_ = 1 / (self.rows_.shape[1] * (self.rows_.var() or 1.0))
        kernel = "precomputed" if len(labels) <= _MAX_GRAM_ROWS else self.kernel
        self.machine_ = SVC(C=self.C, kernel=kernel, gamma=self.gamma_)
        inputs = _compute_svm_input(self, self.rows_)
        self.machine_.fit(inputs, labels, sample_weight=sample_weight)
        self.classes_, codes = np.unique(labels, return_inverse=True)

        self.inverse_temperature_ = 1.0
        # A class with a single group has no out-of-fold margins.
        with contextlib.suppress(NotApplicableError):
            folds = make_inner_folds(5, codes, groups, 0)
            for train, _ in folds:
                # libsvm drops samples of weight 0, and with them a class that has no others.
                included = train if sample_weight is None else train[sample_weight[train] > 0]
                if len(set(codes[included])) < len(self.classes_):
                    return self
            margins = cross_val_predict(
                self.machine_,
                inputs,
                labels,
                cv=folds,
                method="decision_function",
                params={} if sample_weight is None else {"sample_weight": sample_weight},
            )

            def compute_log_loss(inverse_temperature: float) -> float:
                log_p = log_softmax(inverse_temperature * _expand_binary_margins(margins), axis=1)
                return -np.average(log_p[np.arange(len(codes)), codes], weights=sample_weight)

            self.inverse_temperature_ = float(
                minimize_scalar(compute_log_loss, bounds=(0.01, 10)).x
            )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        inputs = _prepare_prediction_input(self, X)
        return self.machine_.predict(inputs)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        inputs = _prepare_prediction_input(self, X)
        return softmax(
            self.inverse_temperature_
            * _expand_binary_margins(self.machine_.decision_function(inputs)),
            1,
        )


class SupportVectorRegression(RegressorMixin, BaseEstimator):
    """``SVR()`` on the standardised outcome, so that ``epsilon`` and ``C`` suit any unit."""

    max_rows: int | None = None
    kernel = "rbf"

    def __init__(self, max_rows: int | None = None) -> None:
        self.max_rows = max_rows

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        data, values = validate_data(self, X, y, y_numeric=True)
        indices = _subsample_rows(np.zeros(len(values)), self.max_rows)
        self.rows_ = data[indices].astype(np.float64)
        values = values[indices]
        self.gamma_ = 1 / (self.rows_.shape[1] * (self.rows_.var() or 1.0))
        self.offset_ = values.mean()
        self.unit_ = values.std() or 1.0
        kernel = "precomputed" if len(values) <= _MAX_GRAM_ROWS else "rbf"
        self.machine_ = SVR(kernel=kernel, gamma=self.gamma_)
        self.machine_.fit(
            _compute_svm_input(self, self.rows_), (values - self.offset_) / self.unit_
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        inputs = _prepare_prediction_input(self, X)
        return self.machine_.predict(inputs) * self.unit_ + self.offset_
