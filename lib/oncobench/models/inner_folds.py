"""The folds that a model or a step makes inside its own training rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from oncobench.errors import NotApplicableError, UserError

type Split = tuple[np.ndarray, np.ndarray]


def _encode_groups(y: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
    members = np.arange(len(y)) if groups is None else np.asarray(groups)
    if members.shape != y.shape:
        raise UserError(f"groups has {members.size} values for {len(y)} rows. Give one per row.")
    return pd.factorize(members)[0]


def assign_folds(
    y: np.ndarray, groups: ArrayLike | None, fold_count: int, random_state: Any
) -> np.ndarray:
    """Return each row's fold. Whole ``groups`` are assigned round-robin, the rarest class first."""
    codes = np.unique(y, return_inverse=True)[1]
    patients = _encode_groups(y, groups)
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    rarest = pd.Series(rarity).groupby(patients).min().to_numpy()
    order = np.lexsort([check_random_state(random_state).permutation(len(rarest)), rarest])
    return np.argsort(order)[patients] % fold_count


def make_inner_folds(
    cv: Any, y: np.ndarray, groups: ArrayLike | None, random_state: Any
) -> list[Split]:
    """Return training and test indices for each fold.

    Parameters
    ----------
    cv
        A number of folds, which is lowered so that each can test every class; or any
        splitter or list of splits that scikit-learn takes.
    """
    patients = _encode_groups(y, groups)
    if not isinstance(cv, int | np.integer):
        return list(check_cv(cv).split(y, y, groups))
    if cv < 2:
        raise UserError(f"cv is {cv}. Use at least 2 folds.")
    sizes = pd.Series(patients).groupby(y).nunique()
    if len(sizes) < 2:
        raise NotApplicableError("the training rows hold only one class")
    if sizes.min() < 2:
        raise NotApplicableError("inner folds need two patients (or groups) in every class")
    folds = assign_folds(y, patients, min(int(cv), sizes.min()), random_state)
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
