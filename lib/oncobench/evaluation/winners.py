"""The best of many runs: as papers report it, and without the rows that score it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from oncobench.errors import UserError
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results, Run
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.estimates import Estimate

_WINNER_COLUMNS = ("classifier", "family", "modality", "configuration", "cohort")


def winners(
    results: Results,
    by: Sequence[str] = ("cohort",),
    metric: str | None = None,
    report: str | None = None,
) -> pd.DataFrame:
    """Find the best run among those that share the labels in ``by``. Baselines do not compete.

    As published, it is the best test score, which is optimistic. Leak-free, it is the test
    score of the run that did best on each fold's validation rows; ties go to the lower Brier
    score there. Cross-validation without validation rows is bias-corrected by bootstrap instead.

    Parameters
    ----------
    results : Results
        The candidates.
    by : sequence of str, default=("cohort",)
        The labels that define a group of candidates.
    metric : str, optional
        The metric that selects the winner; for classes, balanced accuracy by default.
    report : str, optional
        The metric to report, if it is not ``metric``.

    Returns
    -------
    DataFrame
        A row for each group and protocol, with the ``score``, the winner and the test sample count.
    """
    groups: dict[tuple[str, ...], list[Run]] = {}
    for run in results:
        if run.model.family != "baseline" and not run.failure:
            groups.setdefault(tuple(run.labels[label] for label in by), []).append(run)
    rows = []
    for _, runs in sorted(groups.items()):
        criterion = Criterion(metric or runs[0].cohort.task.predictions_class.metrics[0])
        reported = report or criterion.metric
        best = runs[np.argmax([criterion.get_signed_score(run.test) for run in runs])]
        selected, leak_free_score = _select_leak_free(runs, best, criterion, reported)
        for protocol, run, score in (
            (AS_PUBLISHED, best, best.test.estimate(reported)),
            (LEAK_FREE, selected, leak_free_score),
        ):
            rows.append(
                {label: run.labels[label] for label in (*by, *_WINNER_COLUMNS)}
                | {"protocol": protocol, "score": score, "candidates": len(runs)}
                | {"chance": run.test.chance, "tested": run.test.sample_count}
            )
    columns = [*by, "protocol", "score", "chance", *_WINNER_COLUMNS, "candidates", "tested"]
    return pd.DataFrame(rows, columns=list(dict.fromkeys(columns)))


def _select_leak_free(
    runs: list[Run], best: Run, criterion: Criterion, report: str
) -> tuple[Run, Estimate]:
    """Return the run that is selected most often, and the selection's unbiased ``report`` score."""
    if len(runs) == 1 and best.has_validation:
        return best, best.test.estimate(report)
    if not all(run.has_validation for run in runs):
        if len({run.cohort.name for run in runs}) > 1:
            raise UserError("Choosing across cohorts needs validation rows: KFold(validation=0.2).")
        return best, criterion.estimate_bias_corrected_score([run.test for run in runs], report)

    def score_validation(run: Run, fold: int) -> tuple[float, float]:
        rows = run.get_fold_predictions("validation", fold)
        tie_breaker = run.cohort.task.tie_breaker
        secondary_score = Criterion(tie_breaker).get_signed_score(rows) if tie_breaker else 0
        return round(criterion.get_signed_score(rows), 9), secondary_score

    fold_count = len(best.fit_results)
    selected = [max(runs, key=partial(score_validation, fold=fold)) for fold in range(fold_count)]
    tests = [run.get_fold_predictions("test", fold) for fold, run in enumerate(selected)]
    score = Estimate.from_average(test.estimate(report) for test in tests)
    return max(selected, key=selected.count), score
