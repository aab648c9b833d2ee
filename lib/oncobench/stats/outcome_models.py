"""Unpenalised regression models of an outcome, for inference on a few variables.

A design matrix has centred columns and no intercept, since each model adds its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import special

from oncobench.stats.partial_likelihood import PartialLikelihood
from oncobench.stats.survival import compute_martingale_residuals

_MAX_ITERATIONS = 100
_MAX_STEP_HALVINGS = 30
_LIKELIHOOD_TOLERANCE = 1e-10
# It keeps the information matrix invertible where a coefficient diverges.
_JITTER = 1e-11


@dataclass(frozen=True)
class ModelFit:
    """A maximum-likelihood fit.

    Attributes
    ----------
    coef
        One coefficient for each column of the design and each output, column by column. The
        intercepts come first, so the last ``output_count`` belong to the last column.
    inverse_information
        The model-based covariance of ``coef``.
    score_residuals
        Each row's contribution to the gradient, of shape (n_samples, len(coef)).
    residuals
        Observed minus expected outcome, of shape (n_samples, n_responses).
    log_likelihood
        The maximum, or the supremum if a coefficient diverges.
    output_count
        The number of linear predictors.
    has_converged
        Whether ``log_likelihood`` stopped increasing.
    residual_df
        For a linear model, the degrees of freedom of its exact tests. Otherwise infinite.
    """

    coef: np.ndarray
    inverse_information: np.ndarray
    score_residuals: np.ndarray
    residuals: np.ndarray
    log_likelihood: float
    output_count: int = 1
    has_converged: bool = True
    residual_df: float = np.inf


@dataclass(frozen=True, eq=False)
class OutcomeModel(ABC):
    """The regression model of the targets ``y``. ``Task.build_outcome_model`` selects one.

    Attributes
    ----------
    effect_name
        The name of a variable's effect, or None if it has no single effect and no direction.
    is_ratio
        Whether the effect is the exponential of the coefficient.
    """

    y: np.ndarray

    effect_name: ClassVar[str | None]
    is_ratio: ClassVar[bool] = True

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the model of ``rows``, which is a Boolean mask or an array of indices."""
        return replace(self, y=self.y[rows])

    def is_explained_by(self, fit: ModelFit) -> bool:
        """Return whether ``fit`` predicts the targets perfectly, or diverged towards doing so."""
        unit = 1.0 if self.is_ratio else self.y.std()
        return not fit.has_converged or bool(abs(fit.residuals).max() < 1e-6 * unit)

    @abstractmethod
    def count_informative_samples(self) -> int:
        """Return the count that limits the model's size: events, the rarest class, or samples."""

    @abstractmethod
    def fit(self, design: np.ndarray) -> ModelFit:
        """Fit the model to ``design``, which may have no columns."""


class LinearModel(OutcomeModel):
    """Least squares."""

    effect_name = "slope"
    is_ratio = False

    def count_informative_samples(self) -> int:
        return len(self.y) if len(np.unique(self.y)) > 1 else 0

    def fit(self, design: np.ndarray) -> ModelFit:
        sample_count = len(design)
        design = np.c_[np.ones(sample_count), design]
        inverse_gram = np.linalg.inv(design.T @ design)
        coef = inverse_gram @ (design.T @ self.y)
        residuals = self.y - design @ coef
        # The floor is rounding error, so that an exact fit has a finite likelihood.
        residual_sum = max(residuals @ residuals, 1e-24 * (self.y @ self.y))
        residual_df = sample_count - len(coef)
        variance = residual_sum / residual_df
        return ModelFit(
            coef,
            inverse_gram * variance,
            design * residuals[:, None] / variance,
            residuals[:, None],
            -sample_count / 2 * (np.log(2 * np.pi * residual_sum / sample_count) + 1),
            residual_df=residual_df,
        )


class MultinomialModel(OutcomeModel):
    """Multinomial logistic regression, with the first class as the reference."""

    effect_name: ClassVar[str | None] = None

    def count_informative_samples(self) -> int:
        counts = np.unique(self.y, return_counts=True)[1]
        return int(counts.min()) if len(counts) > 1 else 0

    def fit(self, design: np.ndarray) -> ModelFit:
        indicators = self.y[:, None] == np.unique(self.y)
        output_count = indicators.shape[1] - 1
        design = np.c_[np.ones(len(design)), design]
        coef_count = design.shape[1] * output_count

        def compute_log_probabilities(coef: np.ndarray) -> np.ndarray:
            logits = design @ coef.reshape(-1, output_count)
            return special.log_softmax(np.c_[np.zeros(len(design)), logits], axis=1)

        def multiply_by_design(values: np.ndarray) -> np.ndarray:
            return (design[:, :, None] * values[:, None, 1:]).reshape(-1, coef_count)

        def compute_derivatives(coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            proba = np.exp(compute_log_probabilities(coef))
            weighted = multiply_by_design(proba)
            information = -weighted.T @ weighted
            for output in range(output_count):
                block = slice(output, None, output_count)
                information[block, block] += design.T @ weighted[:, block]
            return multiply_by_design(indicators - proba).sum(axis=0), information

        def compute_likelihood(coef: np.ndarray) -> float:
            return float(compute_log_probabilities(coef)[indicators].sum())

        coef, inverse_information, has_converged = _maximize_likelihood(
            compute_likelihood, compute_derivatives, coef_count
        )
        residuals = indicators - np.exp(compute_log_probabilities(coef))
        return ModelFit(
            coef,
            inverse_information,
            multiply_by_design(residuals),
            residuals[:, 1:],
            compute_likelihood(coef),
            output_count,
            has_converged,
        )


class LogisticModel(MultinomialModel):
    """Logistic regression of targets that are 0 or 1."""

    effect_name = "odds ratio"


class CoxModel(OutcomeModel):
    """Proportional hazards, with Breslow's rule for ties."""

    effect_name = "hazard ratio"

    def count_informative_samples(self) -> int:
        return int(self.y["event"].sum())

    def fit(self, design: np.ndarray) -> ModelFit:
        likelihood = PartialLikelihood(self.y)
        coef, inverse_information, has_converged = _maximize_likelihood(
            lambda coef: likelihood(design @ coef),
            lambda coef: likelihood.compute_derivatives(design, design @ coef),
            design.shape[1],
        )
        risk = design @ coef
        return ModelFit(
            coef,
            inverse_information,
            likelihood.compute_score_residuals(design, risk),
            compute_martingale_residuals(self.y, risk)[:, None],
            likelihood(risk),
            has_converged=has_converged,
        )


def _maximize_likelihood(
    compute_likelihood: Callable[[np.ndarray], float],
    compute_derivatives: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    coef_count: int,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return Newton's solution, the inverse information there, and whether it converged."""
    coef = np.zeros(coef_count)
    for _ in range(_MAX_ITERATIONS):
        gradient, information = compute_derivatives(coef)
        eigenvalues, eigenvectors = np.linalg.eigh(information)
        inverse_information = eigenvectors / np.maximum(eigenvalues, _JITTER) @ eigenvectors.T
        newton_step = inverse_information @ gradient
        if newton_step @ gradient < _LIKELIHOOD_TOLERANCE:
            return coef, inverse_information, True
        min_likelihood = compute_likelihood(coef) - _LIKELIHOOD_TOLERANCE
        for _ in range(_MAX_STEP_HALVINGS):
            if compute_likelihood(coef + newton_step) >= min_likelihood:
                break
            newton_step /= 2
        else:
            break
        coef = coef + newton_step
    return coef, inverse_information, False
