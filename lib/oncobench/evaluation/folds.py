"""Stratified splits that keep each patient on one side, in every matrix of a cancer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.fitting import FoldData
from oncobench.fast.group_folds import assign_group_folds
from oncobench.messages import format_list

MAX_SITES = 60


@dataclass(frozen=True, eq=False)
class Fold:
    """Row indices in a cohort. Validation rows select models and stop networks early.

    The folds with the same ``repeat`` are one partition of the cohort.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    repeat: int = field(default=0, kw_only=True)


type Folds = dict[str, list[Fold]]
"""Each cohort's folds, by its name."""


def _assign_parts(rows: pd.DataFrame, part_count: int, seed: int) -> np.ndarray:
    """Return each row's part, keeping each ``group`` whole and spreading each ``stratum``."""
    largest = rows.groupby("stratum")["group"].nunique().max()
    if largest < part_count:
        raise UserError(
            f"Cannot split into {part_count} parts: the largest class has only {largest} patients "
            "(or groups). Use fewer folds, or a finer grouping."
        )
    return assign_group_folds(
        rows["stratum"].to_numpy(), rows["group"].to_numpy(), part_count, seed
    )


def _mark_held_out(rows: pd.DataFrame, size: float, seed: int) -> np.ndarray:
    """Return a mask of about the fraction ``size`` of ``rows``."""
    if size == 0:
        return np.zeros(len(rows), dtype=bool)
    fraction = Fraction(size).limit_denominator(20)
    if not 0 < fraction < 1:
        raise UserError(f"A held-out fraction must lie between 0.05 and 0.95, not {size}.")
    return _assign_parts(rows, fraction.denominator, seed) < fraction.numerator


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """The base class of ``Holdout`` and ``KFold``."""

    validation: float = 0.0
    grouped: bool = True
    seed: int = 0

    def _make_test_masks(self, rows: pd.DataFrame) -> list[np.ndarray]:
        raise NotImplementedError

    def split(self, cohorts: Cohort | Iterable[Cohort]) -> Folds:
        """Split cohorts, those of one cancer together.

        A patient in the test rows of one matrix is then in no training or validation rows of
        another, so a model can be selected across matrices without the rows that score it.

        Parameters
        ----------
        cohorts : Cohort or iterable of Cohort
            The cohorts, with distinct names.

        Returns
        -------
        dict
            Each cohort's folds, by its name.
        """
        cancers: dict[str, list[Cohort]] = {}
        for cohort in sorted(list_cohorts(cohorts), key=lambda cohort: cohort.name):
            cancers.setdefault(cohort.source.cancer or cohort.name, []).append(cohort)
        folds: Folds = {}
        for members in cancers.values():
            folds |= self._split_jointly(members)
        return folds

    def _split_jointly(self, cohorts: Sequence[Cohort]) -> Folds:
        rows = pd.concat(
            pd.DataFrame({"cohort": cohort.name, "label": cohort.strata, "group": cohort.groups})
            for cohort in cohorts
        )
        rows["group"] = pd.factorize(rows["group"] if self.grouped else rows.index, sort=True)[0]
        rows["stratum"] = rows.groupby(["cohort", "label"]).ngroup().to_numpy()
        masks = {cohort.name: (rows["cohort"] == cohort.name).to_numpy() for cohort in cohorts}
        folds: Folds = {name: [] for name in masks}
        for test in self._make_test_masks(rows):
            validation = np.zeros(len(rows), dtype=bool)
            validation[~test] = _mark_held_out(rows[~test], self.validation, self.seed)
            parts = (~test & ~validation, validation, test)
            for name, mask in masks.items():
                folds[name].append(Fold(*(np.flatnonzero(part[mask]) for part in parts)))
        return folds


@dataclass(frozen=True)
class Holdout(Splitter):
    """A single stratified test set. The defaults are those of Abbasi et al.

    Parameters
    ----------
    test : float, default=0.2
        The fraction of the patients in the test set.
    validation : float, default=0.2
        The fraction of the other patients that is set aside for validation.
    grouped : bool, default=True
        False splits samples and ignores patients. That leaks, and exists to follow a paper.
    seed : int, default=0
        The seed of the split.
    """

    test: float = 0.2
    validation: float = field(default=0.2, kw_only=True)

    def _make_test_masks(self, rows: pd.DataFrame) -> list[np.ndarray]:
        return [_mark_held_out(rows, self.test, self.seed)]


@dataclass(frozen=True)
class KFold(Splitter):
    """Stratified cross-validation over patients, in which every sample is tested once.

    Parameters
    ----------
    folds : int, default=5
        The number of folds.
    validation : float, default=0.0
        The fraction of each fold's training patients that is set aside for validation.
    grouped : bool, default=True
        False splits samples and ignores patients. That leaks, and exists to follow a paper.
    seed : int, default=0
        The seed of the split.

    Examples
    --------
    >>> from oncobench.data import load_cohort
    >>> cohort = load_cohort("starter/SRBCT/array")
    >>> folds = KFold(3).split(cohort)[cohort.name]
    >>> sum(len(fold.test) for fold in folds) == len(cohort.y)
    True
    """

    folds: int = 5

    def _make_test_masks(self, rows: pd.DataFrame) -> list[np.ndarray]:
        if self.folds < 2:
            raise UserError(f"Cross-validation needs at least 2 folds, not {self.folds}.")
        parts = _assign_parts(rows, self.folds, self.seed)
        return [parts == part for part in range(self.folds)]


def split_by_site(cohort: Cohort, sites: pd.Series) -> list[Fold]:
    """Hold out each of ``sites`` in turn, with all samples of the patients who were seen there."""
    missing = sites.index[sites.isna()]
    if len(missing) or not 2 <= sites.nunique() <= MAX_SITES:
        cause = (
            f"no site for {format_list(missing)}" if len(missing) else f"{sites.nunique()} sites"
        )
        raise UserError(
            f"The column '{sites.name}' has {cause}.\n"
            f"Give every sample a site. There must be 2 to {MAX_SITES} sites; merge small ones if "
            "there are more."
        )
    folds = []
    for site in sorted(sites.unique()):
        is_test = (sites == site).to_numpy()
        is_train = ~cohort.groups.isin(cohort.groups[is_test]).to_numpy()
        folds.append(Fold(np.flatnonzero(is_train), np.empty(0, int), np.flatnonzero(is_test)))
    return folds


def to_fold_data(cohort: Cohort) -> FoldData:
    """Return all of ``cohort`` as training data, with no held-out rows."""
    X, y = cohort.X.to_numpy(), cohort.targets
    groups = pd.factorize(cohort.groups, sort=True)[0]
    return FoldData(X, y, groups, np.arange(len(y)), X[:0], y[:0], cohort.blocks)


def subsample_training_folds(
    folds: Folds, cohorts: Iterable[Cohort], fraction: float, seed: int = 0
) -> Folds:
    """Keep ``fraction`` of each stratum's training patients, for a learning curve.

    The test rows are unchanged. With one ``seed``, a smaller fraction's patients are a subset of a
    larger one's.
    """
    if not 0 < fraction <= 1:
        raise UserError(
            f"The fraction of training patients must be above 0 and at most 1, not {fraction}."
        )
    subsampled: Folds = {}
    for cohort in cohorts:
        strata = cohort.strata.groupby(cohort.groups).first().sample(frac=1, random_state=seed)
        subsampled[cohort.name] = []
        for fold in folds[cohort.name]:
            patients = cohort.groups.iloc[fold.train]
            training_strata = strata[strata.index.isin(patients)]
            by_stratum = training_strata.groupby(training_strata)
            is_kept = by_stratum.cumcount() < fraction * by_stratum.transform("size")
            train = fold.train[patients.isin(training_strata.index[is_kept])]
            subsampled[cohort.name].append(replace(fold, train=train))
    return subsampled


def list_cohorts(cohorts: Any) -> list[Cohort]:
    """Return ``cohorts`` as a list. Results are keyed by name, so the names must differ."""
    is_single = hasattr(cohorts, "shape") or not isinstance(cohorts, Iterable)
    cohorts = [cohorts] if is_single else list(cohorts)
    if others := [type(item).__name__ for item in cohorts if not isinstance(item, Cohort)]:
        raise UserError(
            f"cohorts takes Cohort objects, not {others[0]}. Make one with "
            "oncobench.data.own_cohort.read_cohort(matrix, labels).cohort."
        )
    if len({cohort.name for cohort in cohorts}) < len(cohorts):
        raise UserError("Two cohorts have the same name. Rename one with dataclasses.replace.")
    return cohorts
