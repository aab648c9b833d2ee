"""Per-fold scores, which regenerate a benchmark without its data and hold no patient records."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncobench.data import Cohort, Cohorts, source
from oncobench.errors import UserError
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.results import LEAK_FREE, Part, Results, Run
from oncobench.models.registry import Model
from oncobench.papers.abbasi.model_variants import PAPER_ESTIMATORS, get_form, parse_variant_name
from oncobench.paths import get_output_directory
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.estimates import Estimate

ALL_FOLDS = "all"
METRICS = ClassPredictions.metrics
_FOLD_METRICS = ("balanced_accuracy", "precision_recall_gap")
# These select the winners, so they keep enough decimals to break the same ties.
_SELECTION_COLUMNS = ("balanced_accuracy", "validation_balanced_accuracy", "validation_brier")
_REPORT_KEYS = ("features", "converged", "why_not", "epochs")
_TABLES_PATH = Path("01_configuration_choice", "tables")


def _compute_scores(test: ClassPredictions, is_complete: bool = True) -> dict[str, float]:
    """Return the scores that verdicts use and, if ``is_complete``, the others and an interval."""
    row = {metric: test.score(metric) for metric in _FOLD_METRICS}
    if is_complete:
        estimate = test.estimate(METRICS[0])
        row |= {f"{METRICS[0]}_low": estimate.low, f"{METRICS[0]}_high": estimate.high}
        row |= {metric: test.score(metric) for metric in METRICS[1:]}
        row |= {"tested": test.sample_count, "chance": test.chance}
    return row


def build_fold_score_table(results: Results) -> pd.DataFrame:
    """Return a row for each fit, and a pooled row for each run with several folds.

    The first fold and the pooled row have every metric. ``form`` distinguishes the textbook
    networks and plain QDA from the registered models of the same names.
    """
    rows = []
    for run in results:
        labels = {key: run.labels[key] for key in ("cohort", "model", "classifier", "family")}
        labels["form"] = get_form(run.model)
        for fold, fit_result in sorted(run.fit_results.items()):
            row: dict[str, Any] = labels | {"fold": fold, "status": fit_result.status}
            row |= {"reason": fit_result.reason, "seconds": round(fit_result.seconds, 3)}
            row |= {key: fit_result.report.get(key) for key in _REPORT_KEYS}
            if fit_result.status == "ok":
                # The first fold is also the 80/20 test, so it has intervals even if others failed.
                single_fold_run = replace(run, folds=[run.folds[fold]], fit_results={0: fit_result})
                row |= _compute_scores(single_fold_run.test, is_complete=fold == 0)
                validation = single_fold_run.validation
                row |= {
                    f"validation_{metric}": validation.score(metric)
                    for metric in (METRICS[0], "brier")
                }
            rows.append(row)
        if len(run.fit_results) > 1 and not run.failure:
            rows.append(labels | {"fold": ALL_FOLDS} | _compute_scores(run.test))
    table = pd.DataFrame(rows)
    table = table.round({name: 7 if name in _SELECTION_COLUMNS else 4 for name in table.columns})
    counts = table.columns.intersection(["features", "epochs", "tested"])
    return table.astype(dict.fromkeys(counts, "Int64"))


@dataclass(frozen=True)
class _SavedScores:
    """Stored scores with the interface of ``ClassPredictions``.

    There are no patients to resample, so a difference between them has no interval.
    """

    row: dict[str, Any]
    prefix: str = ""

    @property
    def sample_count(self) -> int:
        return int(self.row["tested"])

    @property
    def chance(self) -> float:
        return self.row["chance"]

    def score(self, metric: str = METRICS[0], positive: str | None = None) -> float:
        if self.prefix + metric not in self.row:
            raise UserError(f"The saved scores have no {self.prefix}{metric}. Set saved = None.")
        return self.row[self.prefix + metric]

    def estimate(self, metric: str = METRICS[0], positive: str | None = None) -> Estimate:
        low, high = (self.row.get(f"{metric}_{bound}", np.nan) for bound in ("low", "high"))
        return Estimate(self.score(metric), low, high, np.array([np.nan]))


@dataclass(frozen=True, eq=False)
class _SavedRun(Run):
    rows: dict[str, dict[str, Any]]

    def _pool_folds(self, part: Part) -> Any:
        return self.get_fold_predictions(part, ALL_FOLDS if len(self.fit_results) > 1 else 0)

    def get_fold_predictions(self, part: Part, fold: int | str) -> Any:
        return _SavedScores(self.rows[str(fold)], "" if part == "test" else "validation_")


class _SavedCohorts(Cohorts):
    """Cohorts with a source and a stored summary, but no samples."""

    def __init__(self, summary: pd.DataFrame) -> None:
        X = pd.DataFrame()
        y = pd.Series(index=X.index, dtype=str)
        super().__init__(Cohort(name, X, y, y, source(name)) for name in summary["cohort"])
        self._summary = summary

    def summary(self) -> pd.DataFrame:
        return self._summary.copy()


def read_saved_scores(results_directory: str | Path) -> tuple[str, Cohorts, Results]:
    """Read the profile name, cohorts and scores from a directory such as ``outputs/open``."""
    tables_directory = get_output_directory().parent / results_directory / _TABLES_PATH
    if not (tables_directory / "fold_scores.csv").is_file():
        raise UserError(
            f"{results_directory} has no {_TABLES_PATH / 'fold_scores.csv'}.\n"
            "Name a profile's results directory, such as outputs/open."
        )
    summary = pd.read_csv(tables_directory / "cohorts.csv")
    cohorts = _SavedCohorts(summary.drop(columns="profile"))
    cohorts_by_name = {cohort.name: cohort for cohort in cohorts}
    files = sorted(tables_directory.parents[1].glob("0[1-4]_*/tables/fold_scores.csv"))
    table = pd.concat(pd.read_csv(file, dtype={"fold": str}) for file in files)
    table["reason"] = table["reason"].astype("str").fillna("")
    rows_by_run: dict[tuple[str, ...], dict[str, dict[str, Any]]] = {}
    for row in table.to_dict("records"):
        key = row["cohort"], row["model"], row["classifier"], row["family"]
        rows_by_run.setdefault(key, {})[row["fold"]] = row
    runs = []
    for (cohort, name, title, family), rows in rows_by_run.items():
        fit_results = {
            int(fold): FitResult(
                record["status"],
                record["reason"],
                record["seconds"],
                {report_key: record[report_key] for report_key in _REPORT_KEYS},
            )
            for fold, record in rows.items()
            if fold != ALL_FOLDS
        }
        # The first format has no `form`, and its base models are the registered ones.
        model = Model(name, None, title, family)
        form = rows["0"].get("form", parse_variant_name(model)[1])
        model = replace(model, estimator=PAPER_ESTIMATORS.get(form))
        runs.append(
            _SavedRun(LEAK_FREE, cohorts_by_name[cohort], "none", model, [], fit_results, rows)
        )
    return summary["profile"].iloc[0], cohorts, Results(runs)
