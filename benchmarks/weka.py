"""Compare the 18 classifiers with real WEKA on the same ten folds of real cohorts.

    python benchmarks/weka.py [COHORT[:CLASS] ...] [--weighted] [--jar weka.jar]

``COHORT:CLASS`` sets one class against the rest. Each fold is imputed, standardised and reduced
to the principal components that hold 95% of the variance. ``--weighted`` makes the rarest class
count double. Needs a JDK; without ``--jar``, pip fetches WEKA. WEKA's results and times are cached.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from weka_oracle import CLASSES, Fold, WekaResult, run_weka

from oncobench.data import load_cohort
from oncobench.models import weka

COHORTS = [
    # The classifiers were debugged on these three, and only scored on the others.
    "starter/BRCA/mirna",
    "starter/BRCA/mirna:Her2",
    "starter/SRBCT/array",
    "open/HNSC/rppa",
    "open/KIRC/rppa",
    "open/UCEC/rppa",
    "open/LIHC/mirna_hiseq",
    "open-normal/LIHC/mirna",
]
# IBk as WEKA runs it, where a test row's prediction depends on the test rows before it.
RUNNING_IBK = "IBk(running_ranges=True)"


def make_folds(spec: str, weighted: bool) -> list[Fold]:
    """Return a cohort's ten prepared folds."""
    name, _, positive_class = spec.partition(":")
    cohort = load_cohort(name)
    X = cohort.X.to_numpy(np.float64)
    _, y = np.unique(
        cohort.y != positive_class if positive_class else cohort.y, return_inverse=True
    )
    cost = np.where(weighted & (y == np.bincount(y).argmin()), 2.0, 1.0)
    folds = []
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(X, y):
        pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), PCA(0.95))
        # Single precision is what the notebooks pass, and hides rounding from the cache's key.
        X_train = pipeline.fit_transform(X[train]).astype(np.float32)
        X_test = pipeline.transform(X[test]).astype(np.float32)
        folds.append(Fold(X_train, y[train], cost[train] / cost[train].mean(), X_test, y[test]))
    return folds


def fit_and_predict(name: str, fold: Fold, seed: int) -> np.ndarray:
    """Fit our classifier, on WEKA's random stream, and return its test probabilities."""
    model = weka.IBk(running_ranges=True) if name == RUNNING_IBK else getattr(weka, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    return model.fit(fold.X, fold.y, fold.weights).predict_proba(fold.X_test)


def compare_with_weka(
    name: str, folds: list[Fold], weka_results: list[WekaResult]
) -> dict[str, float]:
    """Score one classifier's pooled held-out predictions beside WEKA's."""
    fit_and_predict(name, folds[0], 1)  # Excludes JIT compilation from the timing.
    start = time.process_time()
    proba = [
        fit_and_predict(name, fold, weka_result.seed)
        for fold, weka_result in zip(folds, weka_results, strict=True)
    ]
    seconds = time.process_time() - start
    y_true = np.concatenate([fold.y_test for fold in folds])
    predicted = np.vstack(proba).argmax(axis=1)
    weka_predicted = np.vstack([weka_result.proba for weka_result in weka_results]).argmax(axis=1)
    return {
        "ours": balanced_accuracy_score(y_true, predicted),
        "weka": balanced_accuracy_score(y_true, weka_predicted),
        # Kappa is undefined when both always predict the same class.
        "kappa": 1.0
        if (predicted == weka_predicted).all()
        else cohen_kappa_score(predicted, weka_predicted),
        "seconds": seconds,
        "weka_seconds": sum(weka_result.seconds for weka_result in weka_results),
    }


def main() -> None:
    """Print agreement and time by classifier, and time by cohort."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=COHORTS)
    parser.add_argument("--weighted", action="store_true")
    parser.add_argument("--jar", type=Path)
    args = parser.parse_args()

    folds = {spec: make_folds(spec, args.weighted) for spec in args.cohorts}
    weka_results = iter(
        run_weka([fold for cohort_folds in folds.values() for fold in cohort_folds], args.jar)
    )
    rows = []
    for spec, cohort_folds in folds.items():
        cohort_results = [next(weka_results) for _ in cohort_folds]
        y = np.concatenate([fold.y_test for fold in cohort_folds])
        print(
            f"{spec}: classes of {np.bincount(y).tolist()}, {cohort_folds[0].X.shape[1]} components"
        )
        for name in [*CLASSES, RUNNING_IBK]:
            classifier_results = [
                weka_result[name.partition("(")[0]] for weka_result in cohort_results
            ]
            rows.append(
                {
                    "cohort": spec,
                    "classifier": name,
                    **compare_with_weka(name, cohort_folds, classifier_results),
                }
            )
    results = pd.DataFrame(rows)
    by_classifier = results.groupby("classifier", sort=False).agg(
        ours=("ours", "mean"),
        weka=("weka", "mean"),
        mean_kappa=("kappa", "mean"),
        least_kappa=("kappa", "min"),
        seconds=("seconds", "sum"),
        weka_seconds=("weka_seconds", "sum"),
    )
    defaults = results[results["classifier"] != RUNNING_IBK]
    by_cohort = defaults.groupby("cohort", sort=False)[["seconds", "weka_seconds"]].sum()
    for table in (by_classifier, by_cohort):
        table["time_ratio"] = table["seconds"] / table["weka_seconds"]
        print(f"\n{table.round(3).to_string()}")
    disagreements = results[results["kappa"] < 0.95].drop(columns=["seconds", "weka_seconds"])
    print(f"\nKappa under 0.95:\n{disagreements.round(3).to_string(index=False)}")


if __name__ == "__main__":
    main()
