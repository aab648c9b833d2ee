"""Tests of association between two categorical variables."""

import numpy as np
import pandas as pd
from scipy import stats


def compute_cramers_v(table: np.ndarray) -> tuple[float, float]:
    """Return a contingency table's Cramér's V, corrected for bias, and a permutation p-value.

    References
    ----------
    Bergsma (2013). A bias-correction for Cramér's V and Tschuprow's T.
    """
    n = table.sum()
    row_count, column_count = table.shape
    expected = stats.contingency.expected_freq(table)
    null = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0).rvs(999)
    chi2 = ((np.concatenate([table[None], null]) - expected) ** 2 / expected).sum(axis=(1, 2))
    excess = max(0, chi2[0] / n - (row_count - 1) * (column_count - 1) / (n - 1))
    maximum = min(size - (size - 1) ** 2 / (n - 1) - 1 for size in table.shape)
    v = np.sqrt(min(1, excess / maximum)) if maximum > 0 else 0
    return float(v), float(np.mean(chi2 >= chi2[0] - 1e-9))


def is_loss_unequal(is_lost: pd.Series, strata: pd.Series) -> bool:
    """Return whether the fraction of lost samples differs between ``strata``.

    It must differ by 15 percentage points between one stratum and the rest, at p < 0.01.
    """
    names = strata.unique()
    for name in names:
        inside, outside = is_lost[strata == name], is_lost[strata != name]
        if abs(inside.mean() - outside.mean()) >= 0.15:
            table = [[part.sum(), (~part).sum()] for part in (inside, outside)]
            if stats.fisher_exact(table).pvalue < 0.01 / max(len(names) - 1, 1):
                return True
    return False
