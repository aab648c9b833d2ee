"""The effect of a score on an outcome, per standard deviation and adjusted for covariates."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from oncobench.diagnostics import NoteLog, NotesMixin
from oncobench.errors import NotApplicableError
from oncobench.messages import format_list
from oncobench.stats.estimates import Estimate
from oncobench.stats.outcome_models import ModelFit, OutcomeModel

LIKELIHOOD_RATIO = "likelihood ratio"
ROBUST_WALD = "robust Wald"
# A variable is collinear if the others leave less than this share of its standard deviation.
# Cohorts are stored as float32, whose rounding error is smaller.
COLLINEARITY_TOLERANCE = 1e-4

_MIN_SAMPLES_PER_COEFFICIENT = 5
_MIN_GROUP_COUNT = 30
# Per standard deviation on the log scale. A diverging coefficient's is over 1,000 at convergence.
_MAX_STANDARD_ERROR = 100
_UNDEFINED = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Association(NotesMixin):
    """The association of a score with an outcome.

    Attributes
    ----------
    effect_name : str or None
        ``"hazard ratio"``, ``"odds ratio"`` or ``"slope"``. None for a multinomial model.
    effect : Estimate
        The effect per standard deviation of the score, with its 95% Wald interval. It is NaN for
        a multinomial model, and where ``notes`` says that it has no estimate.
    p_value : float
        Two-sided, against no effect. NaN where ``notes`` says that there is no test.
    test : str
        ``"likelihood ratio"``, or ``"robust Wald"`` if patients repeat.
    statistic : float
        The test's statistic, on the chi-squared scale.
    sample_count : int
        The number of samples with a score and every covariate.
    covariates : tuple of str
        The covariates that were adjusted for, without constant or collinear ones.
    note_log : NoteLog
        What was left out or could not be estimated. ``notes`` has the sentences.
    sign : int
        The sign of the score's coefficient, even if that diverges. 0 for a multinomial model, and
        where there is no test.
    """

    effect_name: str | None
    effect: Estimate
    p_value: float
    test: str
    statistic: float
    sample_count: int
    covariates: tuple[str, ...] = ()
    note_log: NoteLog = field(default_factory=NoteLog, repr=False, compare=False)
    sign: int = 0


@dataclass(frozen=True)
class Adjustment:
    """The covariates of the complete rows, as orthogonal columns of mean 0 and variance 1."""

    is_complete: np.ndarray
    basis: np.ndarray
    names: tuple[str, ...]
    notes: NoteLog

    def compute_residuals(self, values: np.ndarray) -> np.ndarray:
        """Return ``values``, one row for each complete row, minus their least-squares fit."""
        centered = values - values.mean(axis=0)
        return centered - self.basis @ (self.basis.T @ centered) / len(values)


def build_adjustment(covariates: pd.DataFrame | None, is_included: np.ndarray) -> Adjustment:
    """Encode ``covariates`` on the rows of ``is_included`` that have all of them."""
    if covariates is None:
        covariates = pd.DataFrame(index=range(len(is_included)))
    if len(covariates) != len(is_included):
        raise ValueError(f"covariates has {len(covariates)} rows for {len(is_included)} samples.")
    notes = NoteLog()
    covariates = covariates.replace([np.inf, -np.inf], np.nan)
    # A constant covariate is dropped first, so that its missing values cost no rows.
    is_constant = covariates[is_included].nunique().to_numpy() < 2
    unused = list(covariates.columns[is_constant])
    covariates = covariates.loc[:, ~is_constant]
    is_complete = is_included & covariates.notna().all(axis=1).to_numpy(bool)
    if incomplete_count := is_included.sum() - is_complete.sum():
        incomplete = covariates.columns[covariates[is_included].isna().any()]
        notes.add(
            "covariates.incomplete_samples",
            t"Left out {incomplete_count:,} of {is_included.sum():,} samples that have no value "
            t"for {format_list(incomplete, 8)}.",
        )
    if not is_complete.any():
        raise NotApplicableError("no sample has a score and every covariate")

    basis = np.empty((is_complete.sum(), 0))
    names = []
    for name, column in covariates[is_complete].items():
        is_numeric = pd.api.types.is_numeric_dtype(column)
        encoded = column.to_frame() if is_numeric else pd.get_dummies(column)
        previous_rank = basis.shape[1]
        for values in encoded.to_numpy(float).T:
            centered = values - values.mean()
            residuals = centered - basis @ (basis.T @ centered) / len(basis)
            if np.ptp(values) > 0 and residuals.std() > COLLINEARITY_TOLERANCE * values.std():
                basis = np.c_[basis, residuals / residuals.std()]
        if basis.shape[1] > previous_rank:
            names.append(str(name))
        else:
            unused.append(name)
    if unused:
        notes.add(
            "covariates.unused",
            t"Left out covariates that are empty, constant or collinear with earlier ones: "
            t"{format_list(unused, 8)}.",
        )
    return Adjustment(is_complete, basis, tuple(names), notes)


def check_estimable(model: OutcomeModel, adjustment: Adjustment) -> None:
    """Raise ``NotApplicableError`` unless ``model``, on the complete rows, can test a score."""
    sample_count, column_count = adjustment.basis.shape
    if model.count_informative_samples() == 0:
        raise NotApplicableError(f"the outcome does not vary in the {sample_count:,} samples")
    if sample_count <= column_count + 2:
        raise NotApplicableError(
            f"{sample_count:,} samples are too few for {column_count + 2:,} coefficients"
        )


def estimate_association(
    model: OutcomeModel,
    score: ArrayLike,
    covariates: pd.DataFrame | None = None,
    groups: ArrayLike | None = None,
) -> Association:
    """Estimate and test the effect of ``score`` on an outcome, per standard deviation.

    All arguments are aligned by position. Data that allow no estimate give NaN and a note.

    Parameters
    ----------
    model : OutcomeModel
        The outcome, from ``Task.build_outcome_model``.
    score : array-like of shape (n_samples,)
        Samples where it is NaN are left out. Its standard deviation is that of all the others, so
        the adjusted and the unadjusted effect have the same unit.
    covariates : DataFrame, optional
        Numeric columns enter linearly, and others as categories. Samples that lack a covariate
        are left out.
    groups : array-like of shape (n_samples,), optional
        The patient of each sample. If a patient repeats, the likelihood is not that of independent
        samples, so the interval and the test use the cluster-robust (sandwich) variance.

    Returns
    -------
    Association

    Examples
    --------
    >>> from oncobench.tasks.regression import Regression
    >>> model = Regression().build_outcome_model(np.array([1.0, 2, 4, 3, 6, 5]))
    >>> print(f"{estimate_association(model, [1, 2, 3, 4, 5, 6]).effect:.2f}")
    1.66 (0.45 to 2.86)
    """
    values = np.asarray(score, float)
    patients = np.arange(len(values)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if values.shape != model.y.shape or patients.shape != model.y.shape:
        raise ValueError(f"score and groups need one value for each of {len(model.y)} targets.")
    if (patients < 0).any():
        raise ValueError("groups has missing values.")
    has_score = np.isfinite(values)
    result = Association(model.effect_name, _UNDEFINED, np.nan, LIKELIHOOD_RATIO, np.nan, 0)
    notes = NoteLog()
    if not has_score.all():
        notes.add(
            "association.unscored_samples",
            t"Left out {(~has_score).sum():,} samples that have no score.",
        )
    try:
        adjustment = build_adjustment(covariates, has_score)
        notes.extend(adjustment.notes)
        rows = adjustment.is_complete
        result = replace(result, sample_count=int(rows.sum()), covariates=adjustment.names)
        if np.ptp(values[rows]) == 0:
            raise NotApplicableError("the score is constant")
        standardized = values[rows] / values[has_score].std(ddof=1)
        model = model.select_rows(rows)
        result = _test_score(result, model, standardized, adjustment, patients[rows])
    except NotApplicableError as error:
        notes.add("association.not_estimable", t"The effect has no estimate and no test: {error}.")
    return replace(result, note_log=NoteLog(notes, result.note_log))


def _test_score(
    result: Association,
    model: OutcomeModel,
    score: np.ndarray,
    adjustment: Adjustment,
    patients: np.ndarray,
) -> Association:
    """Return ``result`` with the effect and the test of ``score``, and the notes on both."""
    check_estimable(model, adjustment)
    # Orthogonalising leaves the score's coefficient unchanged, and conditions the fit.
    residuals = adjustment.compute_residuals(score)
    scale = residuals.std()
    if scale <= COLLINEARITY_TOLERANCE * score.std():
        raise NotApplicableError("the score is collinear with the covariates")
    reduced = model.fit(adjustment.basis)
    if model.is_explained_by(reduced):
        raise NotApplicableError("the covariates alone predict the outcome perfectly")
    full = model.fit(np.c_[adjustment.basis, residuals / scale])
    tested = slice(-full.output_count, None)
    covariance = full.inverse_information[tested, tested]
    is_finite = full.has_converged
    if model.is_ratio and covariance.diagonal().max() > _MAX_STANDARD_ERROR**2:
        is_finite = False

    notes = NoteLog()
    informative_count = model.count_informative_samples()
    coef_count = adjustment.basis.shape[1] + 1
    if informative_count < _MIN_SAMPLES_PER_COEFFICIENT * coef_count:
        notes.add(
            "association.few_samples",
            t"With {informative_count:,} informative samples (events, or the rarest class) for "
            t"{coef_count:,} coefficients, the interval and the p-value are unreliable.",
        )
    group_count = len(np.unique(patients))
    if group_count == len(patients):
        residual_df = full.residual_df
        statistic, p_value = _run_likelihood_ratio_test(reduced, full)
    else:
        if not is_finite:
            raise NotApplicableError("the score separates the outcomes, and patients repeat")
        if group_count <= len(full.coef):
            raise NotApplicableError(
                f"{group_count} patients are too few for {len(full.coef)} coefficients"
            )
        if group_count < _MIN_GROUP_COUNT:
            notes.add(
                "association.few_patients",
                t"With only {group_count} patients, the robust interval is too narrow.",
            )
        result = replace(result, test=ROBUST_WALD)
        residual_df = group_count - 1
        covariance = _estimate_robust_covariance(full, patients)[tested, tested]
        statistic = float(full.coef[tested] @ np.linalg.solve(covariance, full.coef[tested]))
        p_value = special.fdtrc(full.output_count, residual_df, statistic / full.output_count)

    effect = _UNDEFINED
    if not is_finite:
        notes.add(
            "association.separation",
            "The score separates the outcomes, alone or with the covariates, so its effect has "
            "no finite estimate and the p-value is approximate.",
        )
    elif model.effect_name:
        margin = special.stdtrit(residual_df, 0.975) * np.sqrt(covariance[0, 0])
        limits = (full.coef[-1] + np.array([0, -margin, margin])) / scale
        with np.errstate(over="ignore"):
            effect = Estimate(*(np.exp(limits) if model.is_ratio else limits).tolist())
    result = replace(result, sign=int(np.sign(full.coef[-1])) if model.effect_name else 0)
    return replace(
        result, effect=effect, p_value=float(p_value), statistic=statistic, note_log=notes
    )


def _run_likelihood_ratio_test(reduced: ModelFit, full: ModelFit) -> tuple[float, float]:
    """Return the statistic and the p-value. A linear model's has an exact F distribution."""
    statistic = max(2 * float(full.log_likelihood - reduced.log_likelihood), 0.0)
    if np.isinf(full.residual_df):
        return statistic, special.chdtrc(full.output_count, statistic)
    f_statistic = np.expm1(statistic / len(full.residuals)) * full.residual_df
    return statistic, special.fdtrc(1, full.residual_df, f_statistic)


def _estimate_robust_covariance(fit: ModelFit, patients: np.ndarray) -> np.ndarray:
    """Return the sandwich covariance over ``patients``, times G / (G - 1) for G patients."""
    totals = pd.DataFrame(fit.score_residuals).groupby(patients).sum().to_numpy()
    influence = totals @ fit.inverse_information
    return influence.T @ influence * len(totals) / (len(totals) - 1)
