"""A table with one row per fit, and the comparisons that notebooks 01 to 04 compute from it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from oncobench.data import Cohort
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Run
from oncobench.papers.abbasi.model_variants import parse_variant_name
from oncobench.report import Ledger
from oncobench.stats.comparisons import (
    average_by_cancer,
    compute_contrasts,
    estimate_contrast,
    estimate_lead_across_cancers,
)
from oncobench.stats.estimates import Estimate

MEAN_VARIANT = "the mean of the shared classifiers"
_COLUMN_TYPES: dict[str, Any] = {
    **dict.fromkeys(["cancer", "modality", "configuration", "cohort"], str),
    **dict.fromkeys(["family", "classifier", "model", "variant"], str),
    **dict.fromkeys(["label_selected", "defines_labels"], bool),
    **dict.fromkeys(["test", "gap", "validation", "brier", "seconds", "features"], float),
    "fold": int,
    "run": object,
}
# Its RNA-seq was scored before the rules were fixed, so it is in no confirmatory test.
_EXPLORED_CANCER_PREFIX = "open/ACC/"


def build_fit_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Return a row for each fit of ``runs``, excluding the baselines.

    ``test`` and ``validation`` are balanced accuracies, ``gap`` is the test rows' gap between macro
    precision and macro recall, and ``brier`` is the validation rows' Brier score. They are NaN
    for a run with a fit that is not ``ok``.
    """
    rows = []
    for run in runs:
        if run.model.family == "baseline":
            continue
        model, variant = parse_variant_name(run.model)
        labels: dict[str, Any] = {**run.labels, "model": model, "variant": variant, "run": run}
        labels["label_selected"] = run.cohort.source.label_selected
        labels["defines_labels"] = run.cohort.source.defines_labels
        for fold, fit in sorted(run.fit_results.items()):
            row = labels | {"fold": fold, "seconds": fit.seconds}
            if not run.failure:
                test = run.get_fold_predictions("test", fold)
                validation = run.get_fold_predictions("validation", fold)
                row["features"] = fit.report.get("features")
                row["test"] = round(test.score("balanced_accuracy"), 9)
                row["gap"] = test.score("precision_recall_gap")
                row["validation"] = round(validation.score("balanced_accuracy"), 9)
                row["brier"] = validation.score("brier")
            rows.append(row)
    return pd.DataFrame(rows, columns=list(_COLUMN_TYPES)).astype(_COLUMN_TYPES)


def list_cohorts(runs: Iterable[Run]) -> list[Cohort]:
    return list({run.cohort.name: run.cohort for run in runs}.values())


def exclude_label_selected(fits: pd.DataFrame) -> pd.DataFrame:
    """Exclude the matrices whose features were selected using the labels."""
    return fits[~fits["label_selected"]]


def select_confirmatory_fits(fits: pd.DataFrame, *configurations: str) -> pd.DataFrame:
    """Select the fits on the RNA-seq ``configurations``, except on the data that shaped a rule."""
    is_explored = fits["cohort"].str.startswith(_EXPLORED_CANCER_PREFIX)
    return fits[fits["configuration"].isin(configurations) & ~is_explored]


def keep_shared_fits(
    fits: pd.DataFrame,
    compared: str = "cohort",
    matched: Sequence[str] = ("model", "variant", "fold"),
    within: str = "cancer",
) -> pd.DataFrame:
    """Keep the ``matched`` combinations that ran on every value of ``compared``, per ``within``.

    By default, a classifier's fold is kept if it ran on each of a cancer's matrices. More
    candidates raise the best score by chance alone, so the compared sets must be equal.
    """
    counts = fits.groupby([within, *matched])[compared].transform("nunique")
    return fits[counts == fits.groupby(within)[compared].transform("nunique")]


def keep_shared_folds(fits: pd.DataFrame) -> pd.DataFrame:
    """Keep the folds of each matrix that all of its classifiers ran."""
    return keep_shared_fits(fits, "model", ["fold"], within="cohort")


def select_winners(fits: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Select the best fit of each cancer, fold and ``by`` group, under both protocols.

    As published, it has the best test score. Leak-free, it has the best validation score, and ties
    go to the lower Brier score.
    """
    scored = fits.dropna(subset="test")
    rankings = {
        AS_PUBLISHED: scored.sort_values("test", ascending=False, kind="stable"),
        LEAK_FREE: scored.sort_values(["validation", "brier"], ascending=[False, True]),
    }
    winners = (
        ranking.drop_duplicates(["cancer", "fold", *by]).assign(protocol=protocol)
        for protocol, ranking in rankings.items()
    )
    return pd.concat(winners, ignore_index=True)


def score_winners(fits: pd.DataFrame, column: str, value: str = "test") -> pd.DataFrame:
    """Average the winners' ``value`` over folds, by protocol and cancer (rows) and ``column``."""
    return average_by_cancer(select_winners(fits, column), column, value)


def average_fits(fits: pd.DataFrame, column: str, value: str = "test") -> pd.DataFrame:
    """Average ``value`` over folds, then within modalities, in the shape of ``score_winners``.

    Nothing is selected, so both protocols have the same scores.
    """
    means = fits.set_index(list(dict.fromkeys(["cancer", "modality", "cohort", "model", column])))
    scores = means[value]
    for levels in (means.index.names, ["cancer", "modality", column], ["cancer", column]):
        scores = scores.groupby(list(dict.fromkeys(levels))).mean()
    return pd.concat(dict.fromkeys([AS_PUBLISHED, LEAK_FREE], scores.unstack()), names=["protocol"])


def substitute_variants(fits: pd.DataFrame, variants: pd.DataFrame) -> pd.DataFrame:
    """Replace models with their ``variants``, on the matrices and folds that those ran on."""
    shared = fits.merge(variants[["cohort", "fold"]].drop_duplicates())
    unchanged = shared[~shared["model"].isin(variants["model"])]
    return pd.concat([unchanged, variants], ignore_index=True)


def estimate_mean_score(fits: pd.DataFrame) -> Estimate:
    """Return the mean test score of one cancer's ``fits``, with a bootstrap over its patients."""
    return Estimate.from_average(
        run.get_fold_predictions("test", fold).estimate()
        for run, fold in zip(fits["run"], fits["fold"], strict=True)
    )


def estimate_paired_differences(
    fits: pd.DataFrame, column: str, first: str, second: str
) -> pd.DataFrame:
    """Return each cancer's winner of ``first`` minus that of ``second``, values of ``column``.

    The interval is from a bootstrap that draws the same patients for both.
    """
    rows = []
    for (cancer, protocol), winners in select_winners(fits, column).groupby(["cancer", "protocol"]):
        scores = {name: estimate_mean_score(group) for name, group in winners.groupby(column)}
        if first in scores and second in scores:
            rows.append((cancer, protocol, scores[first] - scores[second]))
    return pd.DataFrame(rows, columns=["cancer", "protocol", "difference"])


def stack_readings(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the rows behind a claim, with a ``reading`` column if there are several readings."""
    rows = pd.concat(tables, names=["reading"]).round(5).reset_index()
    return rows if len(tables) > 1 else rows.drop(columns="reading")


def decide_contrast(
    ledger: Ledger,
    claim: str,
    readings: Mapping[str, pd.DataFrame],
    first: Sequence[str],
    second: Sequence[str] | None = None,
    *,
    variants: Mapping[str, pd.DataFrame],
    **context: Any,
) -> None:
    """Decide ``claim`` on the mean of the columns ``first`` minus that of ``second``.

    ``readings`` and ``variants`` hold tables in the shape of ``score_winners``, by their labels.
    ``second`` defaults to all other columns. ``context`` is passed to the ledger.
    """
    differences = {
        label: compute_contrasts(scores, first, second).dropna().to_frame("difference")
        for label, scores in readings.items()
    }
    ledger.decide_readings(
        claim,
        {label: estimate_contrast(scores, first, second) for label, scores in readings.items()},
        variants={
            label: estimate_contrast(scores, first, second) for label, scores in variants.items()
        },
        rows=stack_readings(differences),
        **context,
    )


def decide_lead(
    ledger: Ledger,
    claim: str,
    readings: Mapping[str, pd.DataFrame],
    leader: str,
    *,
    variants: Mapping[str, pd.DataFrame],
    **context: Any,
) -> None:
    """Decide ``claim`` as ``decide_contrast`` does, on ``leader`` minus its closest rival."""
    ledger.decide_readings(
        claim,
        {label: estimate_lead_across_cancers(scores, leader) for label, scores in readings.items()},
        variants={
            label: estimate_lead_across_cancers(scores, leader)
            for label, scores in variants.items()
        },
        rows=stack_readings(readings),
        **context,
    )
