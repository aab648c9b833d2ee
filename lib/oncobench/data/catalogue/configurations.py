"""Configurations that are derived from another configuration, without using the labels."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from oncobench.stats.ranks import rank_rows

# Log2 ratios: GISTIC2's default for a gain or loss, and twice or half the copies for a deep one.
SHALLOW_THRESHOLD = 0.1
DEEP_THRESHOLD = 1.0


def compute_percentiles(X: pd.DataFrame) -> pd.DataFrame:
    """Rank the genes within each sample, from 0 to 100. Ties share the lowest rank."""
    values = X.to_numpy()
    percentiles = np.empty(X.shape, np.float32, order="F")
    for batch in gen_batches(max(len(X), 1), 16):
        is_missing = np.isnan(values[batch])
        ranks = rank_rows(values[batch], "min") - 1
        ranks[is_missing] = np.nan
        with np.errstate(invalid="ignore"):
            percentiles[batch] = 100 * ranks / ((~is_missing).sum(axis=1, keepdims=True) - 1)
    return pd.DataFrame(percentiles, X.index, X.columns, copy=False)


def center_genes(X: pd.DataFrame) -> pd.DataFrame:
    """Subtract each gene's mean over all samples, as the publisher does before any split."""
    return X - X.mean()


def discretize_copy_ratios(X: pd.DataFrame) -> pd.DataFrame:
    """Discretize log2 copy ratios to -2 (deep loss), -1, 0, 1 or 2 (amplification)."""
    magnitude = X.abs().to_numpy()
    level = np.add(magnitude > SHALLOW_THRESHOLD, magnitude > DEEP_THRESHOLD, dtype=np.float32)
    return np.sign(X) * level + 0  # Adding 0 turns -0.0 into 0.0.


DERIVED: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "percentile": compute_percentiles,
    "centred": center_genes,
    "thresholded": discretize_copy_ratios,
}
