"""Label-free standardisation of another platform's values to the training distribution."""

import numpy as np
import pandas as pd

from oncobench.biomarkers.transfer import standardize_columns
from oncobench.errors import UserError
from oncobench.rendering import Message, Option

MIN_SAMPLES = 20


def standardize_features(
    X: pd.DataFrame, is_measured: np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> tuple[pd.DataFrame, Message]:
    """Give the features that ``is_measured`` marks their training mean and deviation.

    Returns the new values, and a note that says what was done.
    """
    if len(X) < MIN_SAMPLES:
        raise UserError(
            t"{Option('standardise', True)} needs a cohort of {MIN_SAMPLES} samples or more, and "
            t"this has {len(X)}.\nMeasure single samples as the training samples were."
        )
    measured = X.loc[:, is_measured]
    means, deviations = means[is_measured], deviations[is_measured]
    # Counts and TPM must first be log-transformed, if the training values were.
    is_linear = measured.min(axis=None) >= 0 and measured.max(axis=None) > 1000
    needs_logarithm = is_linear and (means + deviations).max() < 40
    if needs_logarithm:
        measured = np.log2(measured + 1)
    values = X.to_numpy(copy=True)
    values[:, is_measured] = standardize_columns(measured) * deviations + means
    action = "Took log2 of the values, and gave" if needs_logarithm else "Gave"
    note = (
        t"{action} each feature its training mean and standard deviation. That uses no label, and "
        t"assumes that this cohort has a similar mix of patients."
    )
    return pd.DataFrame(values, X.index, X.columns), note
