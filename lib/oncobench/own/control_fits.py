"""Cross-validation of small linear models: the negative controls, and the clinical model."""

import contextlib
import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.evaluation.evaluate import evaluate
from oncobench.evaluation.folds import Fold, KFold
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Results
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.held_out import HeldOut
from oncobench.tasks import CLINICAL


def split_patients(cohort: Cohort, fold_count: int, seed: int) -> list[Fold]:
    """Return ``fold_count`` folds, or fewer if the patients or the events are too few."""
    is_censored = cohort.task.find_censored(cohort.y)
    if is_censored is None:
        max_count = cohort.groups.groupby(cohort.strata).nunique().max()
    else:
        max_count = cohort.groups[~is_censored].nunique() // 2
    return KFold(min(fold_count, max(2, int(max_count))), seed=seed).split(cohort)[cohort.name]


def evaluate_silently(*arguments: Any) -> Results:
    """Call ``evaluate`` with one worker and no progress bar, for fits that take milliseconds."""
    with contextlib.redirect_stderr(io.StringIO()):
        return evaluate(*arguments, jobs=1)


def cross_validate_controls(
    inputs: Mapping[str, pd.DataFrame],
    cohort: Cohort,
    evaluate: Callable[..., Results],
    fold_count: int = 5,
    seed: int = 0,
    criterion: Criterion | None = None,
) -> dict[str, HeldOut]:
    """Return a linear model's held-out predictions of the labels of ``cohort`` from each input.

    The folds ignore sites, since a site that is absent from training has no coefficient. A
    classifier's threshold suits ``criterion``, or by default the balanced accuracy.
    """
    folds = split_patients(cohort, fold_count, seed)
    cohorts = [replace(cohort, name=title, X=X, blocks={}) for title, X in inputs.items()]
    grid = Grid([CLINICAL], seed=seed, balanced=True, task=cohort.task.name, baselines=False)
    if criterion:
        grid = replace(grid, metric=criterion.metric, positive=criterion.positive)
    runs = evaluate(cohorts, grid, dict.fromkeys(inputs, folds))
    return {run.cohort.name: run.test for run in runs if not run.failure}
