"""Tests of the 2×2 contingency table of receptor status against vital status.

Each table has the rows ``Negative`` and ``Positive`` and the columns ``Living`` and ``Deceased``.

References
----------
Banupriya and Sethukarasi (2025), doi:10.1177/09287329241296438, Tables 3 and 4.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

from oncobench.errors import NotApplicableError, UserError
from oncobench.stats.estimates import Estimate

STATUSES = ["Negative", "Positive"]
OUTCOMES = ["Living", "Deceased"]


def encode_status(status: pd.Series) -> pd.Series:
    """Return 1 for a positive receptor, 0 for a negative one and NaN for an unknown one."""
    invalid = status[status.notna() & ~status.isin(STATUSES)]
    if len(invalid):
        raise UserError(
            f"The column {status.name} holds '{invalid.iloc[0]}'. "
            "Write Negative or Positive, and leave an unknown status empty."
        )
    return status.map({"Negative": 0.0, "Positive": 1.0}).astype(float)


def _build_contingency_table(living: np.ndarray, deceased: np.ndarray) -> pd.DataFrame:
    counts = np.column_stack([living, deceased]).astype(int)
    table = pd.DataFrame(counts, pd.Index(STATUSES, name="status"), OUTCOMES)
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        raise NotApplicableError("The tests need both statuses, and both living and deceased.")
    return table


def count_patients(status: pd.Series, died: pd.Series) -> pd.DataFrame:
    """Build the contingency table of patients whose ``status`` and ``died`` (0 or 1) are known."""
    positive = encode_status(status)
    counts = [[((positive == row) & (died == column)).sum() for row in (0, 1)] for column in (0, 1)]
    return _build_contingency_table(*np.array(counts))


def compute_counts_from_means(group_sizes: ArrayLike, means: ArrayLike) -> pd.DataFrame:
    """Recover the table from each group's size and proportion deceased, negative group first.

    Parameters
    ----------
    group_sizes : array-like of shape (2,)
        The number of patients in each group.
    means : array-like of shape (2,)
        The proportion deceased in each group.
    """
    sizes = np.asarray(group_sizes)
    deceased = np.rint(sizes * np.asarray(means))
    return _build_contingency_table(sizes - deceased, deceased)


def compute_frequencies(counts: pd.Series) -> pd.DataFrame:
    """Return each level's proportion, with the 95% score interval of Wilson (1927)."""
    low, high = proportion_confint(counts, counts.sum(), method="wilson")
    table = {"count": counts, "total": counts.sum(), "percent": 100 * counts / counts.sum()}
    return pd.DataFrame(table | {"share_low": low, "share_high": high}).rename_axis(index="level")


def compute_fisher_p_values(table: pd.DataFrame) -> dict[str, float]:
    """Return Fisher's exact p-values. The right tail is more deaths among the positive.

    Parameters
    ----------
    table : DataFrame of shape (2, 2)
        The counts of patients, by receptor status in rows and vital status in columns.
    """
    tails = {"left": "less", "right": "greater", "two_sided": "two-sided"}
    return {
        f"fisher_{name}": stats.fisher_exact(table, alternative).pvalue
        for name, alternative in tails.items()
    }


def estimate_odds_ratio(table: pd.DataFrame) -> Estimate:
    """Return the odds of being deceased, positive over negative, with the exact 95% interval.

    Parameters
    ----------
    table : DataFrame of shape (2, 2)
        The counts of patients, by receptor status in rows and vital status in columns.
    """
    result = stats.contingency.odds_ratio(table.to_numpy(), kind="conditional")
    low, high = result.confidence_interval()
    return Estimate(result.statistic, low, high)


def _expand_outcomes(table: pd.DataFrame) -> list[np.ndarray]:
    """Return each group's outcomes per patient, as 0 for living and 1 for deceased."""
    return [np.repeat([0.0, 1.0], counts) for counts in table.to_numpy()]


def compute_anova(table: pd.DataFrame) -> dict[str, float]:
    """Return the one-way analysis of variance, with deceased as 1.

    As in JMP, which the paper used, each group's standard error uses the pooled variance.

    Parameters
    ----------
    table : DataFrame of shape (2, 2)
        The counts of patients, by receptor status in rows and vital status in columns.
    """
    group_sizes = table.sum(axis=1).to_numpy()
    fit = OLS(np.concatenate(_expand_outcomes(table)), np.eye(2).repeat(group_sizes, axis=0)).fit()
    statistics = {
        "r_squared": fit.rsquared,
        "adjusted_r_squared": fit.rsquared_adj,
        "rmse": np.sqrt(fit.mse_resid),
        "observations": fit.nobs,
        "f_ratio": fit.fvalue,
        "f_p": fit.f_pvalue,
    }
    groups = np.column_stack([group_sizes, fit.params, fit.bse, fit.conf_int()])
    for status, values in zip(STATUSES, groups, strict=True):
        for name, value in zip(("number", "mean", "std_error", "low", "high"), values, strict=True):
            statistics[f"{status.lower()}_{name}"] = value
    return statistics


def compute_t_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Test the proportion deceased, positive minus negative, with pooled and Welch's t-tests."""
    negative, positive = _expand_outcomes(table)
    rows = {}
    for name, equal_var in (("Pooled", True), ("Welch", False)):
        test = stats.ttest_ind(positive, negative, equal_var=equal_var)
        difference = Estimate(positive.mean() - negative.mean(), *test.confidence_interval())
        rows[name] = {"difference": difference, "t": test.statistic, "df": test.df}
        rows[name] |= {
            "p_left": stats.t.cdf(test.statistic, test.df),
            "p_right": stats.t.sf(test.statistic, test.df),
            "p_two_sided": test.pvalue,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(index="test")
