"""Linear proportional hazards models, fitted by Cox's partial likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.linear_model import enet_path
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from oncobench.errors import NotApplicableError
from oncobench.models.inner_folds import assign_folds
from oncobench.stats.partial_likelihood import PartialLikelihood
from oncobench.stats.survival import (
    check_survival_target,
    compute_expected_events,
    compute_martingale_residuals,
    estimate_cumulative_hazard,
    evaluate_step_function,
)
from oncobench.tasks import CLINICAL

_MAX_COMPONENTS = 200
_MAX_ELASTIC_NET_FEATURES = 500


def fit_ridge_cox(
    X: np.ndarray, y: np.ndarray, penalty: ArrayLike, initial_coef: np.ndarray | None = None
) -> np.ndarray:
    """Return the coefficients that maximise the log likelihood minus ``penalty @ coef**2 / 2``."""
    likelihood = PartialLikelihood(y)
    ridge = np.broadcast_to(penalty, X.shape[1])

    def compute_objective(coef: np.ndarray) -> float:
        return likelihood(X @ coef) - ridge @ coef**2 / 2

    coef = np.zeros(X.shape[1]) if initial_coef is None else initial_coef
    for _ in range(50):
        gradient, information = likelihood.compute_derivatives(X, X @ coef)
        gradient -= ridge * coef
        newton_step = np.linalg.solve(information + np.diag(ridge + 1e-9), gradient)
        objective = compute_objective(coef)
        while not compute_objective(coef + newton_step) >= objective - 1e-9:  # It can overshoot.
            newton_step /= 2
        coef = coef + newton_step
        if newton_step @ gradient < 1e-5:
            break
    return coef


def compute_held_out_likelihood(y: np.ndarray, train: np.ndarray, risk: np.ndarray) -> float:
    """Return the contribution of the rows outside ``train`` (Verweij and van Houwelingen, 1993)."""
    return PartialLikelihood(y)(risk) - PartialLikelihood(y[train])(risk[train])


def check_training_target(X: np.ndarray, y: ArrayLike) -> np.ndarray:
    """Return ``y`` as survival records, if it has one for each row of ``X`` and two events."""
    records = check_survival_target(y)
    check_consistent_length(X, records)
    if records["event"].sum() < 2:
        raise NotApplicableError("the training rows hold fewer than two events")
    return records


class HazardModel(BaseEstimator, ABC):
    """A proportional hazards model. ``predict`` gives the log relative hazard: higher is worse.

    Attributes
    ----------
    baseline_
        The event times of the training rows, and the cumulative baseline hazard at each.
    """

    coef_: np.ndarray

    @abstractmethod
    def _fit_risk(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, is_clinical: np.ndarray
    ) -> None: ...

    def _predict_risk(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> Self:
        """Fit. Inner folds keep ``groups`` whole, and the block ``clinical`` is barely shrunk."""
        data = validate_data(self, X, dtype=(np.float32, np.float64))
        records = check_training_target(data, y)
        blocks = blocks or {"all": data.shape[1]}
        is_clinical = np.repeat([name == CLINICAL for name in blocks], list(blocks.values()))
        self._fit_risk(data, records, assign_folds(records["event"], groups, 5, 0), is_clinical)
        risk = self._predict_risk(data).astype(float)
        self.offset_ = risk.mean()
        self.baseline_ = estimate_cumulative_hazard(records, risk - self.offset_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._predict_risk(validate_data(self, X, reset=False)) - self.offset_

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Return each sample's probability of being event-free at each of ``times``."""
        return compute_survival(self.predict(X), self.baseline_, times)


def compute_survival(risk: np.ndarray, baseline: np.ndarray, times: ArrayLike) -> np.ndarray:
    """Return the survival for the log relative hazards ``risk``, of shape (n_samples, n_times)."""
    baseline_hazard = evaluate_step_function(baseline, times, 0)
    return np.exp(-np.outer(np.exp(np.clip(risk, -30, 30)), baseline_hazard))


class RidgeCox(HazardModel):
    """Cox regression on standardised inputs, with a ridge penalty.

    Parameters
    ----------
    penalty
        None selects it in inner folds, on the first 200 principal components.
    """

    def __init__(self, penalty: float | None = None) -> None:
        self.penalty = penalty

    def _fit_risk(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, is_clinical: np.ndarray
    ) -> None:
        if self.penalty is not None:
            self.coef_ = fit_ridge_cox(X.astype(float), y, self.penalty)
            return
        omics = X[:, ~is_clinical]
        axes = _compute_principal_axes(omics)
        design = np.c_[X[:, is_clinical], omics @ axes]
        is_component = np.arange(design.shape[1]) >= is_clinical.sum()
        strengths = omics.shape[1] * np.logspace(3, -1, 9)
        penalties = [np.where(is_component, strength, 1) for strength in strengths]
        likelihoods = np.zeros(len(penalties))
        for fold in np.unique(folds):
            train, coef = folds != fold, None
            for index, penalty in enumerate(penalties):
                coef = fit_ridge_cox(design[train], y[train], penalty, coef)
                likelihoods[index] += compute_held_out_likelihood(y, train, design @ coef)
        coef = fit_ridge_cox(design, y, penalties[likelihoods.argmax()])
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[is_clinical] = coef[~is_component]
        self.coef_[~is_clinical] = axes @ coef[is_component]


def _compute_principal_axes(X: np.ndarray) -> np.ndarray:
    """Return the leading right singular vectors of ``X``, from the smaller Gram matrix."""
    is_wide = X.shape[1] > len(X)
    values, vectors = linalg.eigh((X @ X.T if is_wide else X.T @ X).astype(float))
    leading = np.flatnonzero(values > 1e-6 * values.max(initial=0))[-_MAX_COMPONENTS:]
    if is_wide:
        return X.T @ (vectors[:, leading] / np.sqrt(values[leading]))
    return vectors[:, leading]


def fit_elastic_net_path(
    X: np.ndarray, y: np.ndarray, alphas: ArrayLike, l1_ratio: float, n_iter: int = 4
) -> np.ndarray:
    """Return coefficients for each of ``alphas``, by reweighted least squares as in glmnet."""
    coef = np.zeros(X.shape[1])
    path = []
    for alpha in np.asarray(alphas):
        for _ in range(n_iter):
            risk = X @ coef
            expected = compute_expected_events(y, risk)
            root_weight = np.sqrt(np.maximum(expected, 1e-3))
            weight = root_weight**2
            # The likelihood is invariant to a common shift, so both sides are centred.
            X_centered = X - weight @ X / weight.sum()
            risk_centered = risk - weight @ risk / weight.sum()
            response = root_weight * risk_centered + (y["event"] - expected) / root_weight
            _, coefs, _ = enet_path(
                np.asfortranarray(X_centered * root_weight[:, None]),
                response,
                l1_ratio=l1_ratio,
                alphas=[alpha],
                tol=0.01 / n_iter**2,
                coef_init=coef,
                check_input=False,
                precompute=False,
            )
            coef = coefs[:, 0].copy()
        path.append(coef.copy())
    return np.array(path)


class ElasticNetCox(HazardModel):
    """Cox regression on standardised inputs with an elastic net, tuned in inner folds.

    Each fit uses the 500 features with the largest score statistics in its training rows.
    """

    def __init__(self, l1_ratio: float = 0.5) -> None:
        self.l1_ratio = l1_ratio

    def _fit_risk(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, is_clinical: np.ndarray
    ) -> None:
        # Scaling a column up lowers the penalty on its effect.
        column_scales = np.where(is_clinical, 20, 1)

        def compute_null_gradient(rows: np.ndarray) -> np.ndarray:
            residuals = np.zeros(len(y))
            residuals[rows] = compute_martingale_residuals(y[rows])
            # Unlike a matrix product, einsum does not copy X into double precision.
            return abs(np.einsum("i,ij->j", residuals, X)) / rows.sum()

        def fit_path(rows: np.ndarray, alphas: np.ndarray) -> np.ndarray:
            priority = np.where(is_clinical, np.inf, compute_null_gradient(rows))
            columns = np.argsort(-priority, kind="stable")[:_MAX_ELASTIC_NET_FEATURES]
            design = (X[np.ix_(rows, columns)] * column_scales[columns]).astype(float)
            coefs = np.zeros((len(alphas), X.shape[1]))
            coefs[:, columns] = fit_elastic_net_path(design, y[rows], alphas, self.l1_ratio, 2)
            return coefs * column_scales

        every_row = np.ones(len(y), bool)
        max_alpha = compute_null_gradient(every_row)[~is_clinical].max(initial=1e-3) / self.l1_ratio
        min_ratio = 0.2 if X.shape[1] > y["event"].sum() else 0.02
        alphas = max_alpha * np.geomspace(0.95, min_ratio, 10)
        likelihoods = np.zeros(len(alphas))
        for fold in np.unique(folds):
            train = folds != fold
            coefs = fit_path(train, alphas)
            is_active = coefs.any(axis=0)
            risks = coefs[:, is_active] @ X[:, is_active].T
            likelihoods += [compute_held_out_likelihood(y, train, risk) for risk in risks]
        self.coef_ = fit_path(every_row, alphas[: likelihoods.argmax() + 1])[-1]
