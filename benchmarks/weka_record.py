"""Record real WEKA's predictions on simulated rows, so that the tests need no Java.

python benchmarks/weka_record.py [weka.jar]
"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from weka_oracle import Fold, run_weka

RECORD = Path(__file__).parents[1] / "tests" / "models" / "weka_recorded.npz"
N_TEST_SAMPLES = 40


def simulate_fold(
    n_samples: int,
    n_features: int,
    class_priors: list[float],
    resolution: float,
    last_class_weight: float,
) -> Fold:
    """Return a fold whose values are rounded to multiples of ``resolution``."""
    X, y = make_classification(
        n_samples + N_TEST_SAMPLES,
        n_features,
        n_informative=5,
        n_redundant=0,
        n_classes=len(class_priors),
        weights=class_priors,
        flip_y=0.05,
        class_sep=1.3,
        random_state=0,
    )
    X = (np.round(X / resolution) * resolution).astype(np.float32)
    weights = np.where(y[:n_samples] == y.max(), last_class_weight, 1.0)
    return Fold(X[:n_samples], y[:n_samples], weights, X[n_samples:], y[n_samples:])


def main() -> None:
    """Write each case's rows, and each classifier's seed and probabilities."""
    cases = {
        "two_classes": simulate_fold(250, 8, [0.5, 0.5], 2**-10, 1),
        "four_classes": simulate_fold(250, 8, [0.4, 0.3, 0.2, 0.1], 2**-10, 1),
        "tied_values": simulate_fold(250, 8, [0.4, 0.3, 0.3], 0.5, 1),
        "weighted": simulate_fold(250, 8, [0.8, 0.2], 2**-10, 2),
        "separable": simulate_fold(50, 60, [0.6, 0.4], 2**-10, 1),
    }
    jar = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    arrays: dict[str, Any] = {}
    for case, weka_results in zip(cases, run_weka(list(cases.values()), jar), strict=True):
        arrays |= {f"{case}.{key}": value for key, value in asdict(cases[case]).items()}
        arrays[f"{case}.names"] = list(weka_results)
        arrays[f"{case}.seeds"] = [weka_result.seed for weka_result in weka_results.values()]
        arrays[f"{case}.proba"] = np.array(
            [weka_result.proba for weka_result in weka_results.values()], "f4"
        )
    np.savez_compressed(RECORD, **arrays)


if __name__ == "__main__":
    main()
