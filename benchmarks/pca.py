"""Time scaling and PCA on a simulated matrix of the size of Yang and Mirzaei's breast cohort.

The steps run as they do in a fold, missing-value imputation included. The peak counts the whole
process, with the matrix itself, and is read before scikit-learn's ``PCA`` runs for comparison.

    python benchmarks/pca.py [--samples N] [--features N] [--alone]
"""

import argparse
import resource
import sys
import time
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from oncobench.fast.pca import PrincipalComponents
from oncobench.models.steps import MedianImputer


def simulate_matrix(n_samples: int, n_features: int) -> np.ndarray:
    """Return 30 factors under much noise, so that hundreds of components are needed."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((n_samples, 30), np.float32) / np.arange(1, 31, dtype=np.float32)
    X = factors @ rng.standard_normal((30, n_features), np.float32)
    X += rng.standard_normal(X.shape, np.float32)
    return X


def time_pipeline(title: str, pca: Any, X: np.ndarray) -> tuple[np.ndarray, float]:
    start = time.process_time()
    scores = make_pipeline(MedianImputer(), StandardScaler(), pca).fit_transform(X)
    seconds = time.process_time() - start
    unit = 2**30 if sys.platform == "darwin" else 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(f"{title}: {scores.shape[1]} components, {seconds:.1f} CPU seconds, {peak:.2f} GiB")
    return scores, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=841)
    parser.add_argument("--features", type=int, default=54_000)
    parser.add_argument("--alone", action="store_true", help="leave out scikit-learn's PCA")
    options = parser.parse_args()
    X = simulate_matrix(options.samples, options.features)
    with threadpool_limits(1):
        scores, seconds = time_pipeline("PrincipalComponents", PrincipalComponents(0.95), X)
        if options.alone:
            return
        # In float32, scikit-learn cannot tell components of nearly equal variance apart.
        reference = PCA(0.95, svd_solver="full")
        reference_seconds = time_pipeline("PCA", reference, X)[1]
        expected = reference.fit_transform(StandardScaler().fit_transform(X).astype(np.float64))
    print(f"{reference_seconds / seconds:.1f} times as fast as PCA")
    print(f"Largest difference from PCA in float64: {abs(scores - expected).max():.1e}")
    print(f"Largest score: {abs(expected).max():.0f}")


if __name__ == "__main__":
    main()
