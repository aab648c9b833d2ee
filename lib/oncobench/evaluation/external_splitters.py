"""scikit-learn's splitters as a ``Splitter``, which refuses folds that split a patient."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.folds import Fold, Folds, KFold, Splitter
from oncobench.messages import format_list


@dataclass(frozen=True)
class ExternalSplitter(Splitter):
    """Calls ``splitter.split(X, strata, groups)``. Messages refer to it as ``argument``."""

    splitter: Any
    argument: str

    def _split_jointly(self, cohorts: Sequence[Cohort]) -> Folds:
        folds = {cohort.name: self._split_cohort(cohort) for cohort in cohorts}
        for members in zip(*folds.values(), strict=False):
            pairs = list(zip(cohorts, members, strict=True))
            train = pd.concat(cohort.groups.iloc[fold.train] for cohort, fold in pairs)
            test = pd.concat(cohort.groups.iloc[fold.test] for cohort, fold in pairs)
            if len(shared := test[test.isin(train)].unique()):
                remedy = "StratifiedGroupKFold" if len(cohorts) == 1 else "oncobench.KFold"
                raise UserError(
                    f"{self._describe()} puts samples of {len(shared):,} patients (or groups) in "
                    f"both the training and the test rows: {format_list(shared)}\n"
                    f"That inflates the scores. Give {remedy}, or a number of folds."
                )
        return folds

    def _describe(self) -> str:
        return f"{self.argument}={type(self.splitter).__name__}(...)"

    def _split_cohort(self, cohort: Cohort) -> list[Fold]:
        splitter = copy.deepcopy(self.splitter)
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = self.seed
        strata = pd.factorize(cohort.strata, sort=True)[0]
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                splits = list(splitter.split(cohort.X, strata, cohort.groups.to_numpy()))
        except ValueError as error:
            raise UserError(f"{self._describe()} cannot split {cohort.name}: {error}") from None
        row_count = len(cohort.y)
        if not splits or max(np.r_[train, test].max() for train, test in splits) >= row_count:
            raise UserError(
                f"{self._describe()} does not match the {row_count:,} samples of {cohort.name} "
                "that are left after reading. Remove the excluded samples before defining it."
            )
        folds = []
        repeats: list[set[int]] = [set()]  # The test rows of each.
        for train, test in splits:
            if not repeats[-1].isdisjoint(test):
                repeats.append(set())
            repeats[-1].update(test)
            folds.append(
                Fold(np.sort(train), np.empty(0, int), np.sort(test), repeat=len(repeats) - 1)
            )
        if any(rows != repeats[0] for rows in repeats):
            raise UserError(
                f"{self._describe()} tests some samples more often than others, so its predictions "
                "cannot be pooled. Give a k-fold splitter, such as RepeatedStratifiedKFold."
            )
        return folds


def convert_splitter(value: Any, argument: str, seed: int) -> Splitter:
    """Return a number of folds, or any splitter, as a ``Splitter``. ``seed`` is a default."""
    if isinstance(value, Splitter):
        return value
    if isinstance(value, int | np.integer):
        return KFold(int(value), seed=seed)
    if isinstance(value, str | type) or not hasattr(value, "split"):
        raise UserError(
            f"{argument} must be a number of folds or a splitter, such as StratifiedGroupKFold(5), "
            f"not {value!r:.60}."
        )
    return ExternalSplitter(value, argument, seed=seed)


def split_in_order(cohort: Cohort, splitter: Splitter, samples: pd.Index) -> list[Fold]:
    """Return folds that test every row of ``cohort``, made on its rows in the order ``samples``.

    A splitter that does not shuffle, or that has predefined folds, refers to the user's order.
    """
    if not splitter.grouped:
        raise UserError('folds has grouped=False, which leaks. For no groups, give group="none".')
    indices = cohort.X.index.get_indexer(samples)
    folds = splitter.split(cohort.select_subset(samples, []))[cohort.name]
    tested_count = sum(len(fold.test) for fold in folds if fold.repeat == 0)
    if tested_count < len(samples):
        raise UserError(
            f"folds tests only {tested_count:,} of the {len(samples):,} samples. Give a splitter "
            "that tests each one, such as StratifiedGroupKFold, or use evaluate."
        )
    is_survival = cohort.task.find_censored(cohort.y) is not None
    if is_survival and all(cohort.groups[samples[f.test]].nunique() < 2 for f in folds):
        raise UserError(
            "folds tests one patient at a time, but concordance compares patients within a fold. "
            "Give a k-fold splitter."
        )
    return [
        Fold(*(np.sort(indices[rows]) for rows in (f.train, f.validation, f.test)), repeat=f.repeat)
        for f in folds
    ]
