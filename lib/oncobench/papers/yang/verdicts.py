"""Notebook 05's verdicts on the resamplers and the classifiers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oncobench.data import Cohort
from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.papers.yang.cohorts import CANCER_TITLES
from oncobench.papers.yang.gains import estimate_gains, estimate_scores
from oncobench.papers.yang.metrics import PAPER_METRICS, count_top_scores
from oncobench.report import Ledger
from oncobench.stats.comparisons import estimate_paired_lead
from oncobench.stats.estimates import Estimate

_TUMOUR = "Tumour"
_SGD = "weka_sgd"
_COMPARATORS = ["under", "nearmiss", "tomek", "cost"]
# The metric and the resampler of each claim about the classifiers' mean gain.
_MEAN_GAIN_CLAIMS = {
    "smote_raises_auc": ("auc", "smote"),
    "under_lowers_accuracy": ("accuracy", "under"),
    "nearmiss_lowers_accuracy": ("accuracy", "nearmiss"),
    "tomek_changes_little": ("auc", "tomek"),
}
_ROW_KEYS = ["protocol", "cohort", "classifier"]
# Each maps the output of `_stack_draws` to one value for each column.
_STATISTICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "highest score": lambda scores: scores.max(axis=0),
    "mean score": lambda scores: scores.mean(axis=0),
    "classifiers above 0.95": lambda scores: (scores > 0.95).sum(axis=0),
}


def _stack_draws(scores: Iterable[Estimate]) -> np.ndarray:
    """Return a row for each of ``scores``: its value, followed by its bootstrap draws.

    A perfect score is 1 in every resample. Its ``draws`` come from a posterior, and would break
    ties with the other scores.
    """
    stacked = np.array([np.append(score.value, np.asarray(score.draws)) for score in scores])
    stacked[stacked[:, 0] == 1] = 1
    return stacked


def _to_estimate(values: np.ndarray) -> Estimate:
    return Estimate.from_draws(values[0], values[1:].astype(float))


def _select_rows(table: pd.DataFrame, **values: str) -> pd.DataFrame:
    return table[table[list(values)].eq(pd.Series(values)).all(axis=1)]


def _select_cohorts(table: pd.DataFrame, cohorts: Sequence[Cohort]) -> pd.DataFrame:
    return table[table["cohort"].isin([cohort.name for cohort in cohorts])]


def _describe_cohorts(cohorts: Sequence[Cohort]) -> str:
    note = f"Cohorts: {', '.join(cohort.name for cohort in cohorts)}."
    if _TUMOUR not in cohorts[0].classes:
        note += f" The task, {' against '.join(cohorts[0].classes)}, is not the paper's."
    return note


def _decide_mean(
    ledger: Ledger, claim: str, rows: pd.DataFrame, column: str, cohorts: Sequence[Cohort]
) -> None:
    """Decide ``claim`` by the mean of ``column`` in ``cohorts``, if each has a value."""
    rows = _select_cohorts(rows, cohorts).dropna(subset=column)
    if rows["cohort"].nunique() == len(cohorts):
        means = rows.groupby("protocol")[column].agg(Estimate.from_average).to_dict()
        note = _describe_cohorts(cohorts)
        ledger.decide(claim, means, rows=rows[[*_ROW_KEYS, column]], data=cohorts, note=note)


def decide(ledger: Ledger, results: Results, cohorts: Sequence[Cohort]) -> None:
    """Record the verdicts. Those that name a cancer or a classifier need normal tissue."""
    label_free = [cohort for cohort in cohorts if not cohort.source.label_selected]
    if not label_free:
        return
    # One modality is too unlike the paper's three to say which classifier suits them.
    tissue = {
        cohort.source.cancer: cohort
        for cohort in label_free
        if _TUMOUR in cohort.classes and len(cohort.blocks) > 1
        if cohort.source.cancer in CANCER_TITLES
    }
    table = estimate_gains(results)
    # The paper compares the resamplers in liver cancer, and verifies that in breast cancer.
    compared = [tissue[cancer] for cancer in ("LIHC", "BRCA") if cancer in tissue] or label_free
    for claim, (metric, resampler) in _MEAN_GAIN_CLAIMS.items():
        rows = _select_rows(table, metric=metric, resampler=resampler)
        _decide_mean(ledger, claim, rows, "gain", compared)
    for metric in ("accuracy", "auc"):
        rows = _select_rows(table, metric=metric)
        statistics = ["highest score", "mean score"]
        if "LIHC" in tissue or not tissue:
            _decide_smote_lead(ledger, f"smote_best_{metric}", rows, statistics, compared[:1])
        if "BRCA" in tissue and metric == "accuracy":
            _decide_smote_lead(ledger, "smote_best_accuracy_brca", rows, statistics, compared[-1:])
        statistics = ["classifiers above 0.95"]
        _decide_smote_lead(ledger, f"smote_most_over_{metric}", rows, statistics, compared)
    smote = _select_rows(table, resampler="smote")
    if "LIHC" in tissue:
        _decide_liver_gains(ledger, smote, tissue["LIHC"])
    for cancer, cohort in tissue.items():
        _decide_sgd_scores(ledger, smote, cancer.lower(), cohort)
    if len(tissue) == len(CANCER_TITLES):
        _decide_mean_accuracies(ledger, smote, list(tissue.values()))
        _decide_best_classifier(ledger, results, list(tissue.values()))


def _decide_smote_lead(
    ledger: Ledger,
    claim: str,
    table: pd.DataFrame,
    statistics: Sequence[str],
    cohorts: Sequence[Cohort],
) -> None:
    """Decide by SMOTE's lead over its closest comparator in the first of ``statistics``.

    The other statistics are variants. Only classifiers that ran after all five resamplers count.
    """
    scores = _select_cohorts(table, cohorts).pivot(
        index=_ROW_KEYS, columns="resampler", values="score"
    )
    scores = scores.reindex(columns=["smote", *_COMPARATORS]).dropna()
    if scores.empty:
        return
    rows = pd.DataFrame(
        {"statistic": statistic, "protocol": protocol, "cohort": cohort}
        | {
            resampler: _to_estimate(_STATISTICS[statistic](_stack_draws(column)))
            for resampler, column in cohort_scores.items()
        }
        for statistic in statistics
        for (protocol, cohort), cohort_scores in scores.groupby(["protocol", "cohort"])
    )
    leads: dict[str, dict[str, Estimate]] = {statistic: {} for statistic in statistics}
    for (statistic, protocol), group in rows.groupby(["statistic", "protocol"]):
        smote, *comparators = (Estimate.from_average(group[name]) for name in scores.columns)
        leads[str(statistic)][str(protocol)] = estimate_paired_lead(smote, comparators)
    note = _describe_cohorts(cohorts)
    is_best = (rows["statistic"] == "highest score") & (rows["protocol"] == LEAK_FREE)
    error_rates = 1 - rows.loc[is_best, _COMPARATORS].to_numpy(float)
    if statistics[0] == "highest score" and (error_rates < ledger.claims[claim].margin).any():
        note += " Another resampler scores almost perfectly, which leaves SMOTE no room to lead."
    ledger.decide(
        claim,
        leads[statistics[0]],
        variants={f"By the classifiers' {name}": leads[name] for name in statistics[1:]},
        rows=rows,
        data=cohorts,
        note=note,
    )


def _decide_liver_gains(ledger: Ledger, smote: pd.DataFrame, liver: Cohort) -> None:
    logistic = _select_rows(smote, metric="accuracy", model="weka_logistic")
    _decide_mean(ledger, "smote_helps_logistic_lihc", logistic, "gain", [liver])
    rows = _select_rows(smote, metric="auc", cohort=liver.name).dropna(subset="gain")
    counts = {}
    for protocol, group in rows.groupby("protocol"):
        gains = _stack_draws(group["score"]) - _stack_draws(group["without_resampling"])
        counts[str(protocol)] = _to_estimate((gains > 1e-12).sum(axis=0))
    rows = rows[[*_ROW_KEYS, "without_resampling", "score", "gain"]]
    ledger.decide("smote_raises_auc_lihc", counts, rows=rows, data=liver)


def _decide_sgd_scores(ledger: Ledger, smote: pd.DataFrame, suffix: str, cohort: Cohort) -> None:
    """Decide the claims about SGD in ``cohort``, whose ids end with ``suffix``."""
    for prefix, metric in [
        ("sgd_high_accuracy", "accuracy"),
        ("sgd_accuracy", "accuracy"),
        ("sgd_auc", "auc"),
    ]:
        rows = _select_rows(smote, metric=metric, model=_SGD)
        _decide_mean(ledger, f"{prefix}_{suffix}", rows, "score", [cohort])
    rows = _select_rows(smote, metric="accuracy", cohort=cohort.name)
    leads = {}
    for protocol, group in rows.groupby("protocol"):
        scores = group.set_index("model")["score"]
        comparators = scores.drop([_SGD, "weka_smo"], errors="ignore")
        if _SGD in scores and len(comparators):
            leads[str(protocol)] = estimate_paired_lead(scores[_SGD], list(comparators))
    ledger.decide(f"sgd_best_{suffix}", leads, rows=rows[[*_ROW_KEYS, "score"]], data=cohort)


def _decide_mean_accuracies(ledger: Ledger, smote: pd.DataFrame, cohorts: Sequence[Cohort]) -> None:
    accuracy = _select_rows(smote, metric="accuracy")
    for claim in ("sgd_high_accuracy", "sgd_over_99"):
        _decide_mean(ledger, claim, _select_rows(accuracy, model=_SGD), "score", cohorts)
    keys = ["protocol", "cohort"]
    means = accuracy.groupby(keys)["score"].agg(Estimate.from_average).rename("mean")
    accuracy = accuracy.join(means, on=keys)
    accuracy["difference"] = accuracy["score"] - accuracy["mean"]
    for claim, model in {"perceptron_poor": "weka_votedperceptron", "ibk_poor": "weka_ibk"}.items():
        _decide_mean(ledger, claim, _select_rows(accuracy, model=model), "difference", cohorts)


def _decide_best_classifier(ledger: Ledger, results: Results, cohorts: Sequence[Cohort]) -> None:
    """Count the cancers in which SGD is the best classifier by the paper's rule, ties included."""
    runs = results.where(resampler="smote", cohort=[cohort.name for cohort in cohorts])
    table = estimate_scores(runs, PAPER_METRICS, _TUMOUR)
    rows: list[dict[str, Any]] = []
    by_paper_rule: dict[str, list[np.ndarray]] = {}
    by_accuracy: dict[str, list[np.ndarray]] = {}
    for (protocol, cohort), group in table.groupby(["protocol", "cohort"]):
        scores = group.pivot(index="classifier", columns="metric", values="score")
        if "SGD" not in scores.index:
            return
        sgd_index = scores.index.get_loc("SGD")
        draws = np.stack([_stack_draws(scores[metric]) for metric in PAPER_METRICS], axis=1)
        counts = count_top_scores(draws)
        is_best = counts == counts.max(axis=0)
        by_paper_rule.setdefault(str(protocol), []).append(is_best[sgd_index])
        by_accuracy.setdefault(str(protocol), []).append(count_top_scores(draws[:, :1])[sgd_index])
        rows.append(
            {"protocol": protocol, "cohort": cohort, "best": ", ".join(scores.index[is_best[:, 0]])}
            | {"top_scores_of_best": counts[:, 0].max(), "top_scores_of_sgd": counts[sgd_index, 0]}
            | {"share_of_resamples_with_sgd_best": is_best[sgd_index, 1:].mean()}
        )
    evidence, variant = (
        {protocol: _to_estimate(np.sum(values, axis=0)) for protocol, values in wins.items()}
        for wins in (by_paper_rule, by_accuracy)
    )
    variants = {"By accuracy alone": variant}
    ledger.decide("sgd_best", evidence, variants=variants, rows=pd.DataFrame(rows), data=cohorts)
