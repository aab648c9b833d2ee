"""Survival by receptor status: Kaplan–Meier curves, and hazard ratios by period of follow-up.

A table of patients has ``months``, the time to the event or to the last follow-up, and an event
column in which 1 is the event and 0 is censoring.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

from oncobench.errors import NotApplicableError, UserError
from oncobench.papers.banupriya.receptors import encode_status
from oncobench.stats.estimates import Estimate
from oncobench.stats.survival import estimate_survival_band

_Z_95 = stats.norm.ppf(0.975)


def fit_kaplan_meier(months: pd.Series, event: pd.Series) -> pd.DataFrame:
    """Return ``survival`` from each month on, with its 95% interval."""
    return estimate_survival_band(months.to_numpy(), event.to_numpy()).rename_axis(index="months")


def get_survival_at(curve: pd.DataFrame, months: float) -> Estimate:
    """Return the estimate of ``curve`` at ``months``, or NaN after the last follow-up."""
    if months > curve.index[-1]:
        return Estimate(math.nan, math.nan, math.nan)
    return Estimate(*curve.loc[:months].iloc[-1])


def select_period(
    patients: pd.DataFrame, event: str, start: float = 0, stop: float = math.inf
) -> pd.DataFrame:
    """Keep the follow-up after ``start`` and up to ``stop``, with time counted from ``start``.

    Patients enter only if they are still followed at the landmark ``start``, and are censored at
    ``stop``. Every event and every month therefore falls in exactly one of two adjacent periods.

    References
    ----------
    Anderson, Cain and Gelber (1983). Analysis of survival by tumor response.
    """
    complete_cases = patients.dropna(subset=["months", event])
    if not complete_cases[event].isin([0, 1]).all() or (complete_cases["months"] < 0).any():
        raise UserError(f"{event} must be 0 or 1, and months must not be negative.")
    # An event on the day of diagnosis belongs to the first period.
    at_risk = complete_cases[complete_cases["months"] > start] if start else complete_cases
    months = at_risk["months"]
    observed = at_risk[event].where(months <= stop, 0)
    return at_risk.assign(months=months.clip(upper=stop) - start, **{event: observed})


def fit_cox_model(
    patients: pd.DataFrame, receptor: str, event: str, covariates: Sequence[str] = ()
) -> dict[str, Estimate | float]:
    """Fit Cox's model, and return the hazard ratio of positive over negative patients.

    Ties follow Efron, and the interval and p-value are Wald's. Patients with an unknown value
    are excluded, so the result includes the counts of ``patients`` and ``events`` used.

    References
    ----------
    Cox (1972). Regression models and life-tables.
    """
    excluded_columns = ["months", *patients.filter(like="died"), receptor]
    numeric_columns = patients.select_dtypes("number").columns.difference(
        excluded_columns, sort=False
    )
    invalid = [name for name in covariates if name not in numeric_columns]
    if invalid:
        raise UserError(
            f"covariates has '{invalid[0]}', which is the outcome or is not a numeric column.\n"
            f"Use: {', '.join(numeric_columns)}."
        )
    rows = patients[["months", event, *covariates]].assign(
        positive=encode_status(patients[receptor])
    )
    rows = rows.dropna()
    if rows.loc[rows[event] == 1, "positive"].nunique() < 2:
        raise NotApplicableError(f"A hazard ratio needs events at both statuses of {receptor}.")
    design_matrix = rows[["positive", *covariates]].to_numpy(float)
    if np.linalg.matrix_rank(design_matrix - design_matrix.mean(axis=0)) < design_matrix.shape[1]:
        raise UserError(
            f"covariates is {list(covariates)}, of which one is repeated, constant or a linear "
            "combination of the others. Remove it."
        )
    fit = PHReg(
        rows["months"].to_numpy(), design_matrix, rows[event].to_numpy(), ties="efron"
    ).fit()
    return {
        "patients": len(rows),
        "events": int(rows[event].sum()),
        "hazard_ratio": Estimate(*np.exp([fit.params[0], *fit.conf_int()[0]])),
        "p": fit.pvalues[0],
    }


def compare_periods(early: Estimate, late: Estimate) -> dict[str, float]:
    """Test the Cox hazard ratios of two periods that do not overlap, and so are independent.

    Returns
    -------
    Wald's p-values: ``p_association`` against both ratios being 1, and ``p_change`` against their
    being equal, which is what one model for the whole follow-up assumes.
    """
    log_ratios = np.log([early.value, late.value])
    standard_errors = np.log([early.high / early.low, late.high / late.low]) / (2 * _Z_95)
    return {
        "p_association": stats.chi2.sf(np.sum((log_ratios / standard_errors) ** 2), 2),
        "p_change": stats.chi2.sf(
            (log_ratios[0] - log_ratios[1]) ** 2 / np.sum(standard_errors**2), 1
        ),
    }
