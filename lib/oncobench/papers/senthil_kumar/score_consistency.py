"""Consistency checks of the paper's reported scores against possible test set sizes."""

import numpy as np
import pandas as pd

from oncobench.data import Source
from oncobench.report import Ledger, Output
from oncobench.report.claims import rounds_to
from oncobench.stats.comparisons import estimate_proportion

_PAPER_SOURCE = Source(data="the paper's printed scores", substitute=False)
_FIG7_SCORES = {
    "Unbalanced": (0.9898, 0.9879, 0.9959, "0.9919"),
    "ADASYN": (0.9854, 0.9958, 0.9754, "0.9855"),
    "SMOTE-ENN": (0.9868, 0.9932, 0.9797, "0.9864"),
    "Borderline-SMOTE": (0.9835, 0.9918, 0.9759, "0.9838"),
}
_CASE_COUNT, _VARIANT_COUNT = 1213, 1968
# 30% of the variants; or 10% of a set, which has under 2,500 rows even if all were balanced.
_STATED_TEST_SIZES = {590, 591, *range(1, 251)}
# The 30%, together with 10% of the other 70%, which has under 1,800 rows after balancing.
_POOLED_TEST_SIZES = range(591, 591 + 181)


def find_confusion_matrices(
    accuracy: float, precision: float, recall: float, *, digits: int, max_rows: int
) -> pd.DataFrame:
    """List every confusion matrix of up to ``max_rows`` rows whose scores round to these.

    Returns
    -------
    ``tp``, ``fn``, ``fp``, ``tn`` and their sum ``rows``, the smallest test set first.

    References
    ----------
    The idea is that of mlscorecheck, by Kovács and Fazekas (2023), arXiv:2310.12527.
    """
    denominators = np.arange(1, max_rows + 1)

    def find_fractions(score: float, numerator_name: str, denominator_name: str) -> pd.DataFrame:
        numerators = np.arange(max_rows + 1)[:, None]
        rounds_to_score = abs(numerators / denominators - score) <= 0.5 * 10.0**-digits * (1 + 1e-9)
        numerator_indices, denominator_indices = np.nonzero(
            rounds_to_score & (numerators <= denominators)
        )
        return pd.DataFrame(
            {numerator_name: numerator_indices, denominator_name: denominators[denominator_indices]}
        )

    table = find_fractions(recall, "tp", "actual").merge(
        find_fractions(precision, "tp", "predicted")
    )
    table = table.assign(fn=table["actual"] - table["tp"], fp=table["predicted"] - table["tp"])
    accuracy_fractions = find_fractions(accuracy, "correct", "rows")
    table = table.assign(errors=table["fn"] + table["fp"]).merge(
        accuracy_fractions.assign(errors=accuracy_fractions["rows"] - accuracy_fractions["correct"])
    )
    table = table.assign(tn=table["correct"] - table["tp"]).query("tn >= 0")
    return table[["tp", "fn", "fp", "tn", "rows"]].sort_values(["rows", "tp"], ignore_index=True)


def recover_confusion_matrices() -> pd.DataFrame:
    """Return every confusion matrix that gives a network's scores in Fig. 7, with its ``set``."""
    matrices = {
        title: find_confusion_matrices(*scores[:3], digits=4, max_rows=_POOLED_TEST_SIZES[-1])
        for title, scores in _FIG7_SCORES.items()
    }
    table = pd.concat(matrices, names=["set", "row"]).reset_index("set").reset_index(drop=True)
    cases, controls = table["tp"] + table["fn"], table["tn"] + table["fp"]
    balanced_accuracy = (table["tp"] / cases + table["tn"] / controls) / 2
    return table.assign(cases=cases, controls=controls, balanced_accuracy=balanced_accuracy)


def _has_real_class_ratio(case_count: int, row_count: int) -> bool:
    """Return whether a random sample of the paper's variants could have ``case_count`` cases."""
    share = estimate_proportion(case_count, row_count)
    return share.low <= _CASE_COUNT / _VARIANT_COUNT <= share.high


def check_reported_scores() -> pd.DataFrame:
    """Return the scores of Fig. 7, and what they imply about each network's test set."""
    rows = {}
    for title, matrices in recover_confusion_matrices().groupby("set", sort=False):
        accuracy, precision, recall, f1 = _FIG7_SCORES[str(title)]
        single = matrices[matrices["rows"] <= max(_STATED_TEST_SIZES)]
        has_real_ratio = map(
            _has_real_class_ratio, matrices["cases"], matrices["rows"], strict=True
        )
        rows[title] = {
            "accuracy": accuracy,
            "precision": precision,
            "recall": recall,
            "F1": f1,
            "F1 follows": rounds_to(2 * precision * recall / (precision + recall), f1),
            "fits a stated test set": single["rows"].isin(_STATED_TEST_SIZES).any(),
            "fits both pooled": matrices["rows"].isin(_POOLED_TEST_SIZES).any(),
            "fewest test rows": single["rows"].min(),
            "most test rows": single["rows"].max(),
            "share of cases": (single["cases"] / single["rows"]).mean(),
            "fits the data's class ratio": any(has_real_ratio),
            "lowest balanced accuracy": single["balanced_accuracy"].min(),
            "highest balanced accuracy": single["balanced_accuracy"].max(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def show_reported_scores(out: Output) -> None:
    """Show the scores of Fig. 7, and the confusion matrices that can give them."""
    table = check_reported_scores()
    caption = "The printed scores (Fig. 7), and whether a stated test set can give them."
    out.table("fig7_printed_scores", table.iloc[:, :7], caption, data=_PAPER_SOURCE, digits=4)
    out.say(
        f"Of the {len(table)} networks, {table['fits a stated test set'].sum()} have scores that "
        f"fit a stated test set, and {table['fits both pooled'].sum()} fit the two pooled. The "
        "next table gives the smallest sizes that fit. For comparison, 20% of all "
        f"{_VARIANT_COUNT:,} variants is {np.ceil(0.2 * _VARIANT_COUNT):.0f} rows, and 20% of "
        f"those variants after balancing is {np.ceil(0.2 * 2 * _CASE_COUNT):.0f}."
    )
    caption = f"The test sets of up to {max(_STATED_TEST_SIZES)} rows that give the printed scores."
    out.table("fig7_test_sets", table.iloc[:, 7:], caption, data=_PAPER_SOURCE)
    out.save_table("fig7_confusion_matrices", recover_confusion_matrices(), data=_PAPER_SOURCE)
    shares = table["share of cases"]
    out.say(
        f"Cases are {_CASE_COUNT / _VARIANT_COUNT:.0%} of the paper's variants, and "
        f"{shares['Unbalanced']:.0%} of the unbalanced network's test set. They are "
        f"{shares.drop('Unbalanced').min():.0%} to {shares.drop('Unbalanced').max():.0%} of the "
        "oversampled networks' test sets, which suggests that those include synthetic rows."
    )


def decide(ledger: Ledger) -> None:
    """Record the verdicts that follow from Fig. 7's scores alone."""
    table = check_reported_scores()
    oversampled = table.drop("Unbalanced")
    precision = table["precision"]
    # Of the possible confusion matrices, these are the most favourable to oversampling.
    gain = (
        oversampled["highest balanced accuracy"].max()
        - table["lowest balanced accuracy"]["Unbalanced"]
    )
    evidence = {
        "printed_f1": table["F1 follows"].sum(),
        "printed_real_test_rows": oversampled["fits the data's class ratio"].sum(),
        "printed_best_precision": precision["SMOTE-ENN"] - precision.drop("SMOTE-ENN").max(),
        "printed_oversampling_gain": gain,
    }
    for claim, value in evidence.items():
        ledger.decide(claim, float(value), rows=table, data=_PAPER_SOURCE)
    readings = {
        "On the 30% or the 10%": float(table["fits a stated test set"].sum()),
        "On the two pooled": float(table["fits both pooled"].sum()),
    }
    ledger.decide_readings("printed_test_sets", readings, rows=table, data=_PAPER_SOURCE)
