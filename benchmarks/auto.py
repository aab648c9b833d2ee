"""Score auto beside the 15 classical classifiers, on the cancers that played no part in its design.

It takes every second cancer in alphabetical order, and five patient-grouped folds that all models
share. The classifiers keep their default rounds and see every feature, but for one case: above
1,100 features, the four histogram boosters get the 500 best by ANOVA, chosen inside the fold.
Each model uses its own decision rule, unless ``--balanced`` gives all of them auto's.

    python benchmarks/auto.py [--balanced] [--time]
"""

import argparse
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncobench import Estimate, Grid, KFold, evaluate
from oncobench.data import load_cohorts
from oncobench.models.auto import Auto
from oncobench.models.registry import resolve_models
from oncobench.models.steps import TopFeatures

# Notebook 10 covers the matrices with all 20,531 genes.
CONFIGURATIONS = (
    "cnv_continuous",
    "expression_panel",
    "methylation",
    "mirna_*",
    "mutation",
    "rppa",
)
METRICS = ["balanced_accuracy", "macro_f1"]


def compute_scores(balanced: bool) -> pd.DataFrame:
    data = load_cohorts([f"open/*/{configuration}" for configuration in CONFIGURATIONS])
    held_out_cancers = sorted({cohort.source.cancer for cohort in data})[1::2]
    cohorts = [cohort for cohort in data if cohort.source.cancer in held_out_cancers]
    folds = KFold(5).split(cohorts)
    narrow = [cohort.name for cohort in cohorts if cohort.X.shape[1] <= 1100]
    boosters = [model.name for model in resolve_models(["ml"]) if model.bins]
    unfiltered = Grid(
        ["auto", "ml"], only=dict.fromkeys(boosters, narrow), baselines=False, balanced=balanced
    )
    filtered = Grid(boosters, steps=[TopFeatures(500, "anova")], baselines=False, balanced=balanced)
    wide = [cohort for cohort in cohorts if cohort.name not in narrow]
    results = evaluate(cohorts, unfiltered, folds) + evaluate(wide, filtered, folds)
    print(results.statuses().to_string())
    return results.scores(METRICS, intervals=[]).set_index(["cancer", "modality", "cohort"])


def print_report(table: pd.DataFrame) -> None:
    auto = table.query("model == 'auto'")[METRICS]
    baselines = table.query("model != 'auto'")
    # A classifier that is not applicable to every matrix counts only in the per-matrix best.
    means = baselines.groupby("model")[METRICS].mean(skipna=False).sort_values(METRICS[0])
    print(f"{len(auto)} matrices\n{means.round(3)}\nauto\n{auto.mean().round(3).to_string()}")
    best_model = means[METRICS[0]].idxmax()
    ranked = baselines.sort_values(METRICS[0], ascending=False)
    for name, baseline in {
        f"the best single classifier, {best_model}": baselines[baselines["model"] == best_model],
        "each matrix's best in hindsight": ranked[~ranked.index.duplicated()],
    }.items():
        difference = auto - baseline[METRICS]
        print(f"\nAgainst {name}:\n{baseline[METRICS].mean().round(3).to_string()}")
        for metric in METRICS:
            by_cancer = Estimate.from_cancers(difference[metric].groupby("cancer").mean())
            print(f"lead in {metric}: {difference[metric].mean():.3f}; by cancer {by_cancer}")
        print(difference.groupby("modality").mean().round(3))


def time_one_fit() -> None:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 20_000), dtype=np.float32)
    y = np.arange(500) % 5
    with threadpool_limits(1):
        start_time = time.process_time()
        Auto().fit(X, y)
    print(f"500 × 20,000, simulated: {time.process_time() - start_time:.1f} s on one core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--time", action="store_true", help="only time one fit")
    parser.add_argument("--balanced", action="store_true", help="give all models one decision rule")
    arguments = parser.parse_args()
    if not arguments.time:
        print_report(compute_scores(arguments.balanced))
    time_one_fit()
