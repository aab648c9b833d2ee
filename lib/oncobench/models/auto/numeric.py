"""``auto`` for a continuous outcome, and for the time to an event.

The clinical block is fitted first, with little shrinkage. Each other modality then gives
several ridge regressions of the residuals (the experts), which are stacked on out-of-fold scores.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from oncobench.models.auto.modalities import VALIDATION_OPTIONS, MultimodalEstimator
from oncobench.models.inner_folds import assign_folds
from oncobench.models.survival.cox import (
    check_training_target,
    compute_survival,
    fit_ridge_cox,
)
from oncobench.stats.partial_likelihood import PartialLikelihood
from oncobench.stats.survival import (
    compute_expected_events,
    compute_martingale_residuals,
    estimate_cumulative_hazard,
)
from oncobench.tasks import CLINICAL

# Each expert's number of top-ranked features (None for all), and its relative ridge penalty.
_EXPERTS = ((None, 2.0), (None, 0.1), (8, 0.2), (32, 0.5), (128, 0.5))
# The normal prior of the weight of the first expert, whose mean is divided among the modalities.
_PRIOR_MEAN, _PRIOR_DEVIATION = 1.5, 0.3
# The L1 penalty on the other experts' weights, in standard errors of the gradient under noise.
_L1_PENALTY = 2.0

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def _fit_experts(
    Z: np.ndarray, residual: np.ndarray, weight: np.ndarray, folds: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each expert's coefficients, averaged over ``folds``, and its out-of-fold scores."""
    root_weight = np.sqrt(weight).astype(Z.dtype)
    A, b = Z * root_weight[:, None], (residual / root_weight).astype(Z.dtype)
    gram = A @ A.T if A.shape[1] > len(A) else None
    train_masks = [folds != fold for fold in np.unique(folds)]
    squares = A**2
    rankings = [
        np.argsort(-(((b * train) @ A) ** 2) / (train @ squares + weight @ train / 10))
        for train in train_masks
    ]
    for size, penalty in _EXPERTS:
        coef, scores = np.zeros(A.shape[1]), np.zeros(len(A))
        for train, ranking in zip(train_masks, rankings, strict=True):
            columns = slice(None) if size is None else ranking[:size]
            design = A[:, columns]
            ridge = penalty * max(train @ squares[:, columns].sum(axis=1) / (weight @ train), 1e-6)
            if size is None and gram is not None:
                dual = np.zeros(len(A), A.dtype)
                dual[train] = _solve_ridge(gram[np.ix_(train, train)], ridge, b[train])
                fold_coef = dual @ design
            else:
                covariance = design[train].T @ design[train]
                fold_coef = _solve_ridge(covariance, ridge, b[train] @ design[train])
            coef[columns] += fold_coef / len(train_masks)
            scores[~train] = Z[~train][:, columns] @ fold_coef
        yield coef, scores


def _solve_ridge(gram: np.ndarray, ridge: float, right: np.ndarray) -> np.ndarray:
    return linalg.solve(gram + ridge * np.eye(len(gram)), right, assume_a="pos").astype(right.dtype)


class LinearAuto(MultimodalEstimator, ABC):
    """The base class of ``AutoRegressor`` and ``AutoCox``.

    Attributes
    ----------
    coef_
        The coefficient of each standardised feature.
    """

    @abstractmethod
    def _fit_clinical(
        self, X_clinical: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fit the clinical columns. Return their coefficients, the residuals and their variance."""

    @abstractmethod
    def _make_loss(self, y: np.ndarray, scores: np.ndarray) -> Loss:
        """Return the negative log likelihood and its gradient, given weights for the scores."""

    def _fit_stack(
        self,
        data: np.ndarray,
        y: np.ndarray,
        strata: np.ndarray,
        groups: ArrayLike | None,
        blocks: Mapping[str, int] | None,
    ) -> np.ndarray:
        """Set ``coef_``, and return the out-of-fold scores."""
        Z = self._fit_standardise(data, blocks)
        is_clinical = np.repeat(self.modalities_ == CLINICAL, np.diff(self.edges_))
        clinical_coef, residual, weight = self._fit_clinical(Z[:, is_clinical].astype(float), y)
        folds = assign_folds(strata, groups, 5, self.random_state)
        experts, columns = [], [Z[:, is_clinical]]
        modalities = zip(
            self.modalities_,
            self._get_block_slices(),
            self._compute_presence_mask(data).T,
            strict=True,
        )
        for name, block, rows in modalities:
            if name == CLINICAL or len(set(folds[rows])) < 2:
                continue
            fits = _fit_experts(Z[rows, block], residual[rows], weight[rows], folds[rows])
            for coef, expert_scores in fits:
                experts.append((block, coef))
                columns.append(np.zeros(len(y)))
                columns[-1][rows] = expert_scores
        scores = np.column_stack(columns).astype(float)
        stack_weights = self._stack_experts(scores, y, clinical_coef, weight)
        self.coef_ = np.zeros(data.shape[1])
        self.coef_[is_clinical] = stack_weights[: len(clinical_coef)]
        expert_weights = stack_weights[len(clinical_coef) :]
        for (block, coef), expert_weight in zip(experts, expert_weights, strict=True):
            self.coef_[block] += expert_weight * coef
        return scores @ stack_weights

    def _stack_experts(
        self, scores: np.ndarray, y: np.ndarray, clinical_coef: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        """Return weights for the columns of ``scores``: the clinical ones, then the experts."""
        n_clinical = len(clinical_coef)
        n_experts = scores.shape[1] - n_clinical
        is_first = np.arange(n_experts) % len(_EXPERTS) == 0
        prior_mean = np.r_[np.zeros(n_clinical), is_first * _PRIOR_MEAN / max(is_first.sum(), 1)]
        prior_precision = np.r_[np.ones(n_clinical), np.where(is_first, _PRIOR_DEVIATION**-2, 1)]
        standard_errors = np.sqrt(weight @ scores[:, n_clinical:] ** 2)
        l1_penalty = np.r_[np.zeros(n_clinical), ~is_first * _L1_PENALTY * standard_errors]
        loss = self._make_loss(y, scores)

        def compute_objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = loss(weights)
            deviation = weights - prior_mean
            return (
                value + prior_precision @ deviation**2 / 2 + l1_penalty @ weights,
                gradient + prior_precision * deviation + l1_penalty,
            )

        bounds = [(None, None)] * n_clinical + [(0, None)] * n_experts
        initial = np.r_[clinical_coef, prior_mean[n_clinical:]]
        return optimize.minimize(
            compute_objective, initial, jac=True, method="L-BFGS-B", bounds=bounds
        ).x

    def compute_contributions(self, X: ArrayLike) -> np.ndarray:
        """Return each feature's term in each prediction for ``X``; 0 for a missing value."""
        return self._standardise_features(self._validate_prediction_input(X)) * self.coef_


class AutoRegressor(RegressorMixin, LinearAuto):
    """A self-tuning linear model of a continuous outcome, for one or several omics matrices."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> Self:
        data, values = validate_data(
            self, X, y, y_numeric=True, ensure_min_samples=2, **VALIDATION_OPTIONS
        )
        self.offset_ = values.mean()
        spread = values.std() or 1
        z_values = (values - self.offset_) / spread
        self._fit_stack(data, z_values, z_values > 0, groups, blocks)
        self.coef_ *= spread
        return self

    def _fit_clinical(
        self, X_clinical: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        coef = np.linalg.solve(
            X_clinical.T @ X_clinical + np.eye(X_clinical.shape[1]), y @ X_clinical
        )
        return coef, y - X_clinical @ coef, np.ones(len(y))

    def _make_loss(self, y: np.ndarray, scores: np.ndarray) -> Loss:
        def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            error = scores @ weights - y
            squares = error @ error + 1e-3  # The noise's variance is estimated as well.
            return len(y) / 2 * np.log(squares), len(y) / squares * error @ scores

        return compute_loss

    def predict(self, X: ArrayLike) -> np.ndarray:
        return (
            self._standardise_features(self._validate_prediction_input(X)) @ self.coef_
            + self.offset_
        )


class AutoCox(LinearAuto):
    """A self-tuning Cox model. ``predict`` gives the log relative hazard: higher is worse."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> Self:
        data = validate_data(self, X, **VALIDATION_OPTIONS)
        records = check_training_target(data, y)
        out_of_fold_risk = self._fit_stack(data, records, records["event"], groups, blocks)
        self.baseline_ = estimate_cumulative_hazard(records, out_of_fold_risk)
        return self

    def _fit_clinical(
        self, X_clinical: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        coef = fit_ridge_cox(X_clinical, y, 1.0)
        expected = compute_expected_events(y, X_clinical @ coef)
        return coef, y["event"] - expected, np.maximum(expected, 0.02)

    def _make_loss(self, y: np.ndarray, scores: np.ndarray) -> Loss:
        likelihood = PartialLikelihood(y)

        def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            risk = scores @ weights
            return -likelihood(risk), -compute_martingale_residuals(y, risk) @ scores

        return compute_loss

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._standardise_features(self._validate_prediction_input(X)) @ self.coef_

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Return each sample's probability of being event-free at each of ``times``."""
        return compute_survival(self.predict(X), self.baseline_, times)
