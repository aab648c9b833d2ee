"""Measure the drift check of ``predict`` on real data: false alarms and detected corruptions.

Two thirds of each cohort's patients train a model. The others are predicted unchanged, and then
after each of four common corruptions.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from oncobench import Cohort, KFold, compare
from oncobench.data import load_cohorts
from oncobench.errors import UserError

CORRUPTIONS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "none": lambda X: X,
    "names off by one": lambda X: X.set_axis(np.roll(X.columns, 1), axis=1),
    "a fifth filled with 0": lambda X: X * (np.random.default_rng(0).random(X.shape[1]) > 0.2),
    "natural logarithm": lambda X: X * np.log(2),
    "decimal logarithm": lambda X: X * np.log10(2),
}


def evaluate_corruptions(cohort: Cohort) -> list[dict[str, Any]]:
    fold = KFold(3).split(cohort)[cohort.name][0]
    model = compare(cohort.X.iloc[fold.train], cohort.y, models=["auto"], folds=2).model
    X_test, y_test = cohort.X.iloc[fold.test], cohort.y.iloc[fold.test]
    rows = []
    for name, corrupt in CORRUPTIONS.items():
        y_predicted = model.predict(corrupt(X_test), force=True)["predicted"]
        try:
            blank_count = model.predict(corrupt(X_test))["predicted"].isna().sum()
        except UserError:
            blank_count = len(X_test)
        score = balanced_accuracy_score(y_test, y_predicted)
        rows.append(
            {"accident": name, "samples": len(X_test), "blank": blank_count, "score": score}
        )
    # A collapse is the loss of half of a margin over chance that exceeds 0.15.
    margin = rows[0]["score"] - 1 / y_test.nunique()
    return [
        row
        | {"cohort": cohort.name, "collapsed": rows[0]["score"] - row["score"] > margin / 2 > 0.075}
        for row in rows
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=["open/*"], help="patterns of names")
    records = []
    with warnings.catch_warnings(action="ignore"):
        for cohort in load_cohorts(parser.parse_args().cohorts):
            records += evaluate_corruptions(cohort)
    results = pd.DataFrame(records)
    results["stopped"] = results["blank"] > results["samples"] / 2
    results["collapsed and stopped"] = results["collapsed"] & results["stopped"]
    print(
        results.drop(columns=["cohort", "score"]).groupby("accident", sort=False).sum().to_string()
    )
    print(
        "Collapsed, and not stopped:",
        *results.query("collapsed and not stopped")["cohort"].unique(),
    )


if __name__ == "__main__":
    main()
