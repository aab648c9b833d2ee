"""Check that coarse histograms cost the boosters no accuracy on the open cohorts.

Both sides get the open profile's split, filter and rounds. Nothing here uses the validation rows
to choose, so they are scored with the test rows. Exits non-zero if the mean loss passes 0.005.

    python benchmarks/bins.py [COHORT ...]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from oncobench import Estimate, Grid, Holdout, Results, evaluate
from oncobench.data import load_cohorts
from oncobench.models.registry import MODELS
from oncobench.models.steps import TopFeatures

TOLERANCE = 0.005


def tabulate_scores(results: Results) -> pd.DataFrame:
    rows = []
    for run in results:
        parts = run.validation, run.test
        score = balanced_accuracy_score(
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.predicted for part in parts]),
        )
        rows.append(run.labels | {"score": score, "seconds": run.fit_results[0].seconds})
    return pd.DataFrame(rows).set_index(["model", "cancer", "cohort"])[["score", "seconds"]]


def main() -> None:
    cohorts = load_cohorts(sys.argv[1:] or ["open/*"])
    boosters = [model for model in MODELS.values() if model.bins]
    grid = Grid(boosters, steps=[TopFeatures(500)], rounds=50, baselines=False)
    coarse, default = (
        tabulate_scores(evaluate(cohorts, variant, Holdout()))
        for variant in (grid, replace(grid, bins=None))
    )
    change = coarse["score"] - default["score"]
    summary = pd.DataFrame(
        {
            "default bins": default["score"].groupby("model").mean(),
            f"{grid.bins} bins": coarse["score"].groupby("model").mean(),
            "change": change.groupby("model").mean(),
            "change by cancer": change.groupby(["model", "cancer"])
            .mean()
            .groupby("model")
            .agg(lambda changes: f"{Estimate.from_cancers(changes):.4f}"),
            "speed-up": default["seconds"].groupby("model").sum()
            / coarse["seconds"].groupby("model").sum(),
        }
    )
    print(f"{len(cohorts)} cohorts\n{summary.round(4).to_string()}")
    if degraded := list(summary.index[summary["change"] < -TOLERANCE]):
        sys.exit(f"Lost more than {TOLERANCE}: {', '.join(degraded)}")


if __name__ == "__main__":
    main()
