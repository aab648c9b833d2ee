"""The paper's reported scores, compared with our replication on the same clinical table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, Results
from oncobench.papers.banupriya.scores import (
    CLASSIFIERS,
    RECEPTOR_CODES,
    estimate_scores,
    read_reported_scores,
)
from oncobench.report import Ledger, Output
from oncobench.report.output import DataSources
from oncobench.stats.comparisons import estimate_proportion
from oncobench.stats.estimates import Estimate

_BASELINE_TABLE = 10


def show_test_size_consistency(out: Output, n_patients: int) -> None:
    """Report how many reported accuracies are possible on a quarter of ``n_patients``."""
    n_test = n_patients // 4
    reported = read_reported_scores().query("metric == 'accuracy'")["printed"]
    is_consistent = ((reported * n_test).round() / n_test - reported).abs() < 1e-4
    out.say(
        f"{n_patients:,} patients have no missing value, and a quarter of them is {n_test}. Of the "
        f"{len(reported)} printed accuracies, {is_consistent.sum()} equal a whole number of "
        f"patients out of {n_test}, to the last digit. By chance, about "
        f"{len(reported) * 2e-4 * n_test:.1f} would."
    )


def _widen_to_holdout_interval(score: Estimate) -> Estimate:
    """Widen the interval of ``score`` for comparison with a score on a 25% holdout.

    The holdout score has four times the variance of ``score``, so their difference has five times.
    """
    draws = score.value + 5**0.5 * (np.asarray(score.draws) - score.value)
    return Estimate.from_draws(score.value, draws.clip(0, 1))


def compare_with_reported(replications: Mapping[tuple[str, str], Results]) -> pd.DataFrame:
    """Return each reported score with ours, and whether our interval contains it.

    Each key of ``replications`` is a description of the inputs, and ``"hybrid"`` or
    ``"no forecast"``. The first inputs decide the verdicts, and the others are variants.
    """
    parts = [
        estimate_scores(results.where(model=CLASSIFIERS), metric, rows["label"].unique(), variant)
        .dropna(subset="printed")
        .assign(table=table_number, metric=metric, inputs=inputs)
        for (inputs, variant), results in replications.items()
        for (table_number, reported_variant, metric), rows in read_reported_scores().groupby(
            ["table", "variant", "metric"]
        )
        if reported_variant == variant
    ]
    table = pd.concat(parts, ignore_index=True)
    unwidened = table["score"]
    table["score"] = unwidened.map(_widen_to_holdout_interval)
    for name, scores in {"inside": table["score"], "inside before widening": unwidened}.items():
        table[name] = [
            score.low <= reported <= score.high
            for score, reported in zip(scores, table["printed"], strict=True)
        ]
    return table


def _describe_coverage(scores: pd.DataFrame) -> str:
    """Say how many of the printed ``scores`` lie in our intervals, for each set of inputs."""
    counts = scores.groupby("inputs", sort=False)["inside"].agg(["sum", "size"])
    clauses = (f"{count} of {total} with {inputs}" for inputs, count, total in counts.itertuples())
    return f"Printed scores of Tables 5 to 9 that lie in our intervals: {'; '.join(clauses)}."


def _describe_differences(accuracies: pd.DataFrame, subject: str) -> str:
    """Say how often, and by how much, our ``accuracies`` exceed the printed ones."""
    differences = accuracies["score"].map(float) - accuracies["printed"]
    return (
        f"{subject}, our accuracy is higher than the printed one in {(differences > 0).sum()} of "
        f"{len(differences)} cases, and ours minus the paper's averages {differences.mean():+.3f}."
    )


def _describe_baseline(table: pd.DataFrame) -> str:
    """Say which side of Table 10 our first inputs disagree with: the hybrid, or its baseline."""
    inputs = table["inputs"].iloc[0]
    accuracies = table[(table["inputs"] == inputs) & (table["metric"] == "accuracy")]
    is_baseline = accuracies["table"] == _BASELINE_TABLE
    sides = {"without": accuracies[is_baseline], "with": accuracies[~is_baseline]}
    distances = {
        side: abs((rows["score"].map(float) - rows["printed"]).mean())
        for side, rows in sides.items()
    }
    sentences = [
        _describe_differences(rows, f"{side.capitalize()} the forecast")
        for side, rows in sides.items()
    ]
    subject = "baseline" if distances["without"] > distances["with"] else "hybrid"
    return f"With {inputs}, we differ most from the paper on its {subject}. {' '.join(sentences)}"


def show_comparison(out: Output, table: pd.DataFrame, data: DataSources) -> None:
    """Show how many printed scores lie in our intervals, and how the accuracies differ."""
    out.say(_describe_coverage(table[table["table"] != _BASELINE_TABLE]))
    out.say(_describe_baseline(table))
    grouped = table.groupby(["inputs", "table"], sort=False)
    counts = grouped[["inside", "inside before widening"]].sum().assign(printed=grouped.size())
    caption = "The number of each table's printed scores that lie inside our 95% intervals."
    out.table("printed_inside", counts, caption, data=data)
    out.save_table("printed_scores", table, data=data)

    accuracies = table[(table["table"] == 9) & (table["model"] == "lr")]
    by_inputs = accuracies.pivot(index="inputs", columns="target", values="score")
    by_inputs = by_inputs.loc[accuracies["inputs"].unique()]
    by_inputs.loc["the paper's (Table 9)"] = accuracies.groupby("target")["printed"].first()
    caption = "Accuracy of the hybrid with logistic regression, with the widened intervals."
    out.table("printed_accuracy", by_inputs, caption, data=data)


def _decide_as_published(
    ledger: Ledger,
    claim: str,
    estimates: Mapping[str, Estimate],
    rows: pd.DataFrame,
    data: DataSources,
    note: str = "",
) -> None:
    """Decide ``claim`` on the first of ``estimates``, by inputs. The others are variants."""
    primary_inputs, *variant_inputs = estimates
    ledger.decide(
        claim,
        {AS_PUBLISHED: estimates[primary_inputs]},
        variants={f"with {inputs}": {AS_PUBLISHED: estimates[inputs]} for inputs in variant_inputs},
        rows=rows,
        data=data,
        note=note,
        reconstructed=True,
    )


def decide(ledger: Ledger, table: pd.DataFrame, data: DataSources) -> None:
    """Record the verdicts on Tables 5 to 9 together, on their main scores, and on Table 10."""
    is_baseline = table["table"] == _BASELINE_TABLE
    for claim, rows, note in [
        ("printed_scores", table[~is_baseline], _describe_coverage(table[~is_baseline])),
        ("table10", table[is_baseline], _describe_baseline(table)),
    ]:
        shares = {
            inputs: estimate_proportion(is_inside.sum(), len(is_inside))
            for inputs, is_inside in rows.groupby("inputs", sort=False)["inside"]
        }
        _decide_as_published(ledger, claim, shares, rows, data, note)
    main_scores = table.query("table in (8, 9) and model in ('lr', 'rf')")
    for (table_number, model, target), rows in main_scores.groupby(["table", "model", "target"]):
        metric = "auc" if table_number == 8 else "accuracy"
        scores = dict(zip(rows["inputs"], rows["score"], strict=True))
        _decide_as_published(
            ledger, f"{metric}_{model}_{RECEPTOR_CODES[target]}", scores, rows, data
        )
