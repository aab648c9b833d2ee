"""Training on one cohort and testing on another, which another platform may have measured."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.folds import Fold, Folds
from oncobench.messages import format_list


def standardize_columns(X: pd.DataFrame) -> pd.DataFrame:
    """Standardise each feature within a cohort, without its labels.

    This removes a platform's offset and gain for each gene. It also removes real differences
    between cohorts, so it suits only those with a similar mix of classes, and never one sample.
    """
    X = X.astype(float)
    X = (X - X.mean()) / X.std(ddof=0).where(X.max() > X.min(), 1)
    return X.astype(np.float32)


def z_scores(cohort: Cohort) -> Cohort:
    """Standardise each feature within a cohort, without its labels.

    Parameters
    ----------
    cohort : Cohort
        A whole cohort, with a mix of classes like that of the cohort it will be compared with.

    Returns
    -------
    Cohort
        A copy whose features have mean 0 and standard deviation 1.
    """
    return replace(cohort, X=standardize_columns(cohort.X))


def train_and_test(training: Cohort, external: Cohort, name: str) -> tuple[Cohort, Folds]:
    """Stack two cohorts on the features that they share, with one fold from the first to the other.

    The external cohort may have classes that training lacks. They are predicted like the rest.

    Parameters
    ----------
    training : Cohort
        The cohort to fit on.
    external : Cohort
        The cohort to test on, which must share no patient with ``training``.
    name : str
        The name of the stacked cohort.

    Returns
    -------
    cohort : Cohort
        The rows of both.
    folds : dict
        The split for ``evaluate``.
    """
    shared = training.X.columns.intersection(external.X.columns, sort=False)
    if shared.empty:
        raise UserError(
            f"{training.name} and {external.name} share no feature.\n"
            f"  {training.name} has: {format_list(training.X.columns)}\n"
            f"  {external.name} has: {format_list(external.X.columns)}\n"
            "Name the features alike in both."
        )
    overlap = {*training.groups, *training.X.index} & {*external.groups, *external.X.index}
    if overlap:
        raise UserError(
            f"{training.name} and {external.name} both hold {format_list(sorted(overlap))}.\n"
            "Leave these patients out of one cohort, or rename them if they are different people."
        )
    if len({*training.classes} & {*external.classes}) < 2:
        raise UserError(
            f"{training.name} and {external.name} share fewer than two classes.\n"
            f"  {training.name} has: {format_list(training.classes)}\n"
            f"  {external.name} has: {format_list(external.classes)}\n"
            "Spell the labels alike in both."
        )
    pair = [training.select_subset(features=shared), external.select_subset(features=shared)]
    X = pd.concat(cohort.X for cohort in pair)
    y = pd.concat(cohort.y for cohort in pair)
    groups = pd.concat(cohort.groups for cohort in pair)
    train, test = np.split(np.arange(len(y)), [len(training.y)])
    stacked = Cohort(name, X, y, groups, external.source, blocks=pair[0].blocks)
    return stacked, {name: [Fold(train, np.empty(0, int), test)]}
