"""The tables that derive from a comparison's stored predictions. None needs a further fit."""

import contextlib
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.biomarkers.importance import Importance
from oncobench.column_names import find_column
from oncobench.errors import UserError
from oncobench.own.result import ModelSelection
from oncobench.own.sites import compute_permutation_p_value
from oncobench.stats.estimates import Estimate
from oncobench.stats.held_out import HeldOut
from oncobench.stats.permutation import SIGNIFICANCE_LEVEL
from oncobench.tasks import CLINICAL

MIN_PATTERN_PATIENTS = 10


def build_leaderboard(selection: ModelSelection) -> pd.DataFrame:
    """Return every model, best first, then those that did not finish, and then the baselines."""
    criterion = selection.criterion
    runs = selection.results + selection.shuffles
    scores = runs.scores(selection.metrics, (), criterion.positive)
    scores["title"] = [selection.title(run) for run in runs]
    score_columns = []
    for metric in selection.metrics:
        score_columns.append(metric)
        if metric in (criterion.metric, selection.test.metrics[0]):
            metric_criterion = replace(criterion, metric=metric)
            estimates = [
                None if run.failure else metric_criterion.estimate(run.test) for run in runs
            ]
            for bound in ("low", "high"):
                column = f"{metric}_{bound}"
                scores[column] = [getattr(estimate, bound, np.nan) for estimate in estimates]
                score_columns.append(column)
    scores["signed_score"] = [
        np.nan if run.failure else criterion.get_signed_score(run.test) for run in runs
    ]

    # The runs on shuffled labels become one row, their mean.
    scores.loc[len(selection.results) :, "model"] = "shuffled"
    aggregations = dict.fromkeys(scores, "first")
    aggregations |= dict.fromkeys([*score_columns, "signed_score"], "mean") | {"seconds": "sum"}
    scores = scores.groupby(["model", "resampler"], sort=False).agg(aggregations)
    scores = scores.sort_values("signed_score", ascending=False, kind="stable")
    scores = scores.sort_values("family", key=lambda family: family == "baseline", kind="stable")
    columns = ["model", "resampler", "status", "reason", *score_columns, "seconds"]
    return scores[[*columns, "title", "family"]].reset_index(drop=True)


def collect_predictions(selection: ModelSelection) -> pd.DataFrame:
    """Return each sample's held-out prediction by each finished model, in the first repeat."""
    return _collect_repeat(selection, 0)


def collect_repeated_predictions(selection: ModelSelection) -> pd.DataFrame:
    """Return the held-out predictions of every repeat. Empty if there is only one."""
    if selection.repeat_count == 1:
        return pd.DataFrame()
    frames = {
        repeat: _collect_repeat(selection, repeat) for repeat in range(selection.repeat_count)
    }
    return pd.concat(frames, names=["repeat"]).reset_index("repeat").reset_index(drop=True)


def _collect_repeat(selection: ModelSelection, repeat: int) -> pd.DataFrame:
    frames = []
    for run in selection.results:
        if not run.failure:
            frame = run.test.repeats[repeat].to_frame()
            frame.insert(2, "model", run.model.name)
            frame.insert(3, "resampler", run.resampler)
            frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def compare_with_winner(selection: ModelSelection) -> pd.DataFrame:
    """Test the winner's paired difference from each other candidate, best first."""
    criterion = selection.criterion
    others = [run for run in selection.candidates if run is not selection.winner]
    others.sort(key=lambda run: -criterion.get_signed_score(run.test))
    return criterion.compare_with_alternatives(
        selection.test, {selection.title(run): run.test for run in others}
    )


def find_always_misclassified(selection: ModelSelection) -> pd.DataFrame:
    """Return the samples that every candidate always misclassified, least probable label first.

    Without a signal, errors carry no information about a label, and no sample is listed.
    """
    if not selection.cohort.classes:
        return pd.DataFrame()
    tests = [repeat for run in selection.candidates for repeat in run.test.repeats]
    rows = pd.concat(test.to_frame() for test in tests)
    rows["is_correct"] = rows["label"] == rows["predicted"]
    rows["label_probability"] = np.concatenate(
        [test.proba[range(len(test.label)), test.label] for test in tests]
    )
    rows = rows[~rows.groupby("sample")["is_correct"].transform("any")]
    table = rows.groupby(["sample", "label"], as_index=False).agg(
        usual_call=("predicted", lambda predicted: predicted.mode().iloc[0]),
        probability_of_label=("label_probability", "mean"),
    )
    table = table.sort_values("probability_of_label", kind="stable", ignore_index=True)
    return table if selection.has_signal and selection.interval_excludes_chance else table[:0]


def mark_high_risk(selection: ModelSelection) -> np.ndarray:
    """Mark the samples whose risk is above the median of their fold's training samples."""
    fits = selection.winner.fit_results
    thresholds = np.array([fits[fold].report.get("median_risk", np.inf) for fold in sorted(fits)])
    return selection.test.predicted > thresholds[selection.test.fold]


def score_sites(selection: ModelSelection) -> pd.DataFrame:
    """Return the winner's score at each held-out site. Empty unless the sites were the folds."""
    if not selection.config.site:
        return pd.DataFrame()
    annotations, winner = selection.reading.annotations, selection.winner
    site_names = annotations[find_column(selection.config.site, annotations)]
    rows = []
    for index, fold in enumerate(winner.folds):
        test = winner.get_fold_predictions("test", index)
        has_score = winner.cohort.task.can_score(test)
        score = selection.criterion.estimate(test, sites=False) if has_score else None
        rows.append((site_names.iloc[fold.test[0]], test.sample_count, score))
    return pd.DataFrame(rows, columns=["site", "samples", "score"])


def score_modality_patterns(selection: ModelSelection) -> pd.DataFrame:
    """Return the winner's score for each combination of available matrices, largest first.

    The table is empty if every sample has the same matrices.
    """
    cohort, criterion = selection.winner.cohort, selection.criterion
    if len(cohort.blocks) < 2:
        return pd.DataFrame()
    names = np.array(list(cohort.blocks))
    masks = [~np.isnan(np.fmax.reduce(values, axis=1)) for _, values in cohort.iter_modalities()]
    has_matrix = np.column_stack(masks)[cohort.X.index.get_indexer(selection.test.sample)]
    patterns, codes = np.unique(has_matrix, axis=0, return_inverse=True)
    if len(patterns) == 1:
        return pd.DataFrame()
    rows = []
    for code, pattern in enumerate(patterns):
        test = selection.test.select_samples(codes == code)
        score = _score_subset(selection, test)
        chance = np.nan if score is None else criterion.get_chance_score(test)
        available, missing = ", ".join(names[pattern]), ", ".join(names[~pattern]) or "nothing"
        rows.append((available, missing, test.sample_count, score, chance))
    table = pd.DataFrame(rows, columns=["available", "missing", "samples", "score", "chance"])
    return table.sort_values("samples", ascending=False, kind="stable", ignore_index=True)


def _score_subset(selection: ModelSelection, test: HeldOut) -> Estimate | None:
    """Return the score of ``test``, or None if it has too few patients or outcomes."""
    criterion = selection.criterion
    if len(set(test.group)) < MIN_PATTERN_PATIENTS or not selection.cohort.task.can_score(test):
        return None
    if criterion.positive and criterion.positive not in set(selection.cohort.y[test.sample]):
        return None
    if not np.isfinite(criterion.get_signed_score(test)):
        return None
    return criterion.estimate(test, sites=False)


def _has_panel_signal(selection: ModelSelection) -> bool:
    """Return whether there is a signal, and not only in the clinical variables."""
    if not selection.has_signal or CLINICAL not in selection.cohort.blocks:
        return selection.has_signal
    p_value = compute_permutation_p_value(selection.reading, selection.config, [CLINICAL])
    return p_value <= SIGNIFICANCE_LEVEL


def tabulate_panel(selection: ModelSelection, model_features: list[str]) -> pd.DataFrame:
    """Return how many folds selected each of ``model_features``.

    The table is empty without a panel, and without evidence of a signal: selection returns a panel
    from noise too.
    """
    if not (selection.has_panel and _has_panel_signal(selection)):
        return pd.DataFrame()
    winner = selection.winner
    counter = Counter(index for fit in winner.fit_results.values() for index in fit.report["panel"])
    fold_counts = pd.Series(counter.values(), winner.cohort.X.columns[list(counter)])
    names = [name for name in model_features if not name.startswith(f"{CLINICAL}:")]
    fold_counts = fold_counts.reindex(names, fill_value=0).rename_axis("feature")
    table = fold_counts.sort_values(ascending=False, kind="stable").reset_index(name="folds_chosen")
    if selection.cohort.blocks:
        table[["matrix", "feature"]] = table["feature"].str.split(":", n=1, expand=True)
    return table.assign(folds=len(winner.folds))


def measure_importance(selection: ModelSelection) -> Importance | None:
    """Return the importance in ``auto`` without a resampler, if its interval excludes chance."""
    runs = (run for run in selection.candidates if run.model.recorded and run.resampler == "none")
    run = next(runs, None)
    # The features of a model that learned noise or a batch effect are not biomarkers.
    if run is None or not selection.has_signal:
        return None
    if selection.criterion.is_better_than(selection.criterion.estimate(run.test), selection.chance):
        with contextlib.suppress(UserError):  # Raised if no fold tests two classes.
            return Importance.of(run)
    return None
