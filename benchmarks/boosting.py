"""Time the compiled boosters beside scikit-learn's, and see how closely they agree.

Each is fitted under several seeds to 80% of a cohort. Speed is a ratio of CPU times, after
compilation. A gap is the mean absolute difference between held-out probabilities: ``gap`` from
ours to scikit-learn's, and ``stock_gap`` between scikit-learn's own seeds. ``same`` and
``stock_same`` are the fractions of equal predictions.

    python benchmarks/boosting.py [COHORT ...] [--rounds N] [--seeds N]

The cohort ``wide`` is simulated, 320 training rows by 20,000 features, and is for timing only.
"""

import argparse
import time
from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split

from oncobench.data import load_cohort
from oncobench.fast.boosting import AdaBoost, GradientBoosting

MODELS = {
    "gb": (GradientBoosting(), GradientBoostingClassifier()),
    "ada": (AdaBoost(), AdaBoostClassifier()),
}
type Split = tuple[np.ndarray, np.ndarray, np.ndarray]


def split_cohort(name: str) -> Split:
    """Return the training rows, their labels and the held-out rows."""
    if name == "wide":
        X, y = np.random.default_rng(0).normal(size=(400, 20_000)), np.arange(400) % 5
    else:
        cohort = load_cohort(name)
        X, y = cohort.X.to_numpy(), cohort.y.to_numpy(dtype=str)
    train, test, labels, _ = train_test_split(
        X.astype(np.float32), y, test_size=0.2, random_state=0
    )
    imputer = SimpleImputer(strategy="median").fit(train)
    return imputer.transform(train), labels, imputer.transform(test)


def time_model(model: BaseEstimator, data: Split, n_seeds: int) -> tuple[float, list[np.ndarray]]:
    """Return the CPU seconds of one fit and prediction, and each seed's probabilities."""
    train, labels, test = data
    start = time.process_time()
    fits = (
        clone(model).set_params(random_state=seed).fit(train, labels) for seed in range(n_seeds)
    )
    probabilities = [fit.predict_proba(test) for fit in fits]
    return (time.process_time() - start) / n_seeds, probabilities


def measure_agreement(
    pairs: Iterable[tuple[np.ndarray, np.ndarray]], prefix: str
) -> dict[str, float]:
    """Return the mean absolute difference of ``pairs``, and the fraction of equal predictions."""
    first, second = np.stack(list(pairs), axis=1)
    return {
        f"{prefix}gap": np.abs(first - second).mean(),
        f"{prefix}same": (first.argmax(axis=-1) == second.argmax(axis=-1)).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cohorts", nargs="*", default=["starter/BRCA/mirna", "starter/SRBCT/array", "wide"]
    )
    parser.add_argument("--rounds", type=int, help="default: the model's own; 3 for gb if wide")
    parser.add_argument("--seeds", type=int, default=2, choices=range(2, 11))
    options = parser.parse_args()
    rows = []
    for name in options.cohorts:
        data = train, labels, _ = split_cohort(name)
        for model, pair in MODELS.items():
            # Few rounds understate the ratio, since the one sort is spread over fewer trees.
            is_expensive = model == "gb" and train.shape[1] > 10_000
            rounds = options.rounds or (3 if is_expensive else pair[1].n_estimators)
            fast, reference = (
                clone(estimator).set_params(n_estimators=rounds) for estimator in pair
            )
            clone(fast).set_params(n_estimators=1).fit(train, labels)
            seconds, probabilities = time_model(fast, data, options.seeds)
            reference_seconds, reference_probabilities = time_model(reference, data, options.seeds)
            rows.append(
                {
                    "cohort": name,
                    "shape": "{} x {}".format(*train.shape),
                    "classes": len(set(labels)),
                    "model": model,
                    "rounds": rounds,
                    "stock_seconds": reference_seconds,
                    "speedup": reference_seconds / seconds,
                    **measure_agreement(product(probabilities, reference_probabilities), ""),
                    **measure_agreement(combinations(reference_probabilities, 2), "stock_"),
                }
            )
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
