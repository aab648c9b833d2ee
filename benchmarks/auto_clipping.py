"""Measure what auto loses by predicting without clipping, on six cancers.

None of them was used to choose the rule that detects a heavy-tailed matrix. Every variant is fitted
on the same five patient-grouped folds. The heavy-tailed matrices are miRNA and protein levels with
their logarithm undone.

    python benchmarks/auto_clipping.py
"""

from collections.abc import Iterator
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd

from oncobench import Estimate, KFold
from oncobench.data import load_cohort
from oncobench.data.cohort import Cohort
from oncobench.data.outcomes import load_tcga_cohorts
from oncobench.evaluation.fitting import Learner
from oncobench.evaluation.folds import to_fold_data
from oncobench.models.auto import modalities
from oncobench.models.registry import get_task_models
from oncobench.tasks import CLINICAL

CANCERS = ("BLCA", "KIRC", "LIHC", "LUSC", "STAD", "UCEC")
CONFIGURATIONS = ("mutation", "mirna_hiseq", "rppa", "cnv_continuous")
LOGARITHMIC = ("mirna_hiseq", "rppa")
# Each variant's rule for whether predictions clip a matrix.
VARIANTS = {
    "always": lambda values, z_scores: True,
    "auto": modalities._is_heavy_tailed,
    "never": lambda values, z_scores: False,
}


def load_cases() -> Iterator[tuple[str, Cohort]]:
    """Yield each kind of input with its cohort, for subtypes, survival and tumour purity."""
    for cancer in CANCERS:
        for configuration in CONFIGURATIONS:
            name = f"open/{cancer}/{configuration}"
            cohorts = [load_cohort(name)]
            cohorts += load_tcga_cohorts([name], "survival")
            cohorts += load_tcga_cohorts([name], "purity")
            for cohort in cohorts:
                yield "mutations" if configuration == "mutation" else "log scale", cohort
                if configuration in LOGARITHMIC:
                    X = cohort.X.copy()
                    omics = X.columns[~X.columns.str.startswith(f"{CLINICAL}:")]
                    X[omics] = np.exp2(X[omics])
                    yield "heavy-tailed", replace(cohort, X=X)


def cross_validate(cohort: Cohort) -> tuple[float, float]:
    """Return auto's pooled score, and the fraction of its fits that clip any feature."""
    rows = to_fold_data(cohort)
    target = cohort.bound_task
    learner = Learner(get_task_models(target.name)["auto"].create_estimator())
    fold_predictions, clipped = [], []
    for index, fold in enumerate(KFold(5).split(cohort)[cohort.name]):
        train, test = fold.train, fold.test
        training = replace(rows, X=rows.X[train], y=rows.y[train], groups=rows.groups[train])
        fitted = learner.fit(training, target)
        fold_predictions.append((test, np.full(len(test), index), *fitted.predict(rows.X[test])))
        clipped.append(np.isfinite(fitted.estimator.z_limits_).any())
    test_indices, fold_indices, predicted, proba = map(
        np.concatenate, zip(*fold_predictions, strict=True)
    )
    pooled = target.build_predictions(
        sample=test_indices,
        group=rows.groups[test_indices],
        fold=fold_indices,
        label=rows.y[test_indices],
        predicted=predicted,
        proba=proba,
    )
    return pooled.score(), float(np.mean(clipped))


def main() -> None:
    rows = []
    for input_type, cohort in load_cases():
        row = {"metric": cohort.task.predictions_class.metrics[0], "input": input_type}
        scores = {}
        for variant, rule in VARIANTS.items():
            with mock.patch.object(modalities, "_is_heavy_tailed", rule):
                scores[variant], scores[f"{variant}_clipped"] = cross_validate(cohort)
        rows.append(row | scores | {"cancer": cohort.source.cancer})
    for (metric, input_type), table in pd.DataFrame(rows).groupby(["metric", "input"]):
        print(f"{metric}, {input_type}: {len(table)} matrices")
        print(f"  always clipping scores {table['always'].mean():.3f}")
        print(f"  auto clips in {table['auto_clipped'].mean():.0%} of its fits")
        for variant in ("auto", "never"):
            change = table[variant] - table["always"]
            by_cancer = Estimate.from_cancers(change.groupby(table["cancer"]).mean())
            print(f"  {variant}: change by cancer {by_cancer:.3f}, worst {change.min():.3f}")


if __name__ == "__main__":
    main()
