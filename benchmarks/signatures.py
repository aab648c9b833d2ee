"""Time the random-set test against a plain loop: 1,000 sets on 1,000 samples x 20,000 genes.

Usage: python benchmarks/signatures.py [--sizes 20 70 200 1000] [--loop-sets 10]

The first principal component is found iteratively, so its time depends on the eigenvalue gap.
There are therefore two matrices: one with correlated genes, as in tumours, and pure noise, which is
the worst case. The loop scores ``--loop-sets`` sets, and its time is extrapolated to 1,000.
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from oncobench.biomarkers.signatures import SignatureScorer
from oncobench.io.signatures import Signature
from oncobench.stats.outcome_models import CoxModel
from oncobench.stats.survival import compute_martingale_residuals, make_survival_target

SAMPLE_COUNT = 1000
GENE_COUNT = 20_000
SET_COUNT = 1000
FACTOR_COUNT = 50


def simulate_matrix(factor_share: float, rng: np.random.Generator) -> pd.DataFrame:
    """Return genes with ``factor_share`` of their variance from factors whose k-th has 1 / k."""
    variances = 1 / np.arange(1, FACTOR_COUNT + 1)
    factors = rng.normal(size=(SAMPLE_COUNT, FACTOR_COUNT))
    factors *= np.sqrt(factor_share * variances / variances.sum())
    values = factors @ rng.normal(size=(FACTOR_COUNT, GENE_COUNT))
    values += rng.normal(0, np.sqrt(1 - factor_share), values.shape)
    return pd.DataFrame(values.astype(np.float32)).add_prefix("gene_")


def time_test(X: pd.DataFrame, y: np.ndarray, signature: Signature) -> tuple[float, float]:
    """Return the wall and CPU seconds of the whole test, including standardising and matching."""
    start, cpu_start = time.perf_counter(), time.process_time()
    scorer = SignatureScorer(X)
    scorer.run_random_set_test(scorer.match_signature(signature), CoxModel(y), set_count=SET_COUNT)
    return time.perf_counter() - start, time.process_time() - cpu_start


def time_loop(X: pd.DataFrame, y: np.ndarray, signature: Signature, set_count: int) -> float:
    """Return the CPU seconds of pandas and scikit-learn for the same statistic of all sets."""
    residuals = compute_martingale_residuals(y)
    start = time.process_time()
    for seed in range(set_count):
        values = scale(X.sample(len(signature.genes), axis=1, random_state=seed).to_numpy(float))
        if signature.weights is None:
            score = PCA(1).fit_transform(values)[:, 0]
        else:
            score = values @ signature.weights
        np.corrcoef(score, residuals)
    return (time.process_time() - start) * SET_COUNT / set_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 70, 200, 1000])
    parser.add_argument("--loop-sets", type=int, default=10)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    y = make_survival_target(rng.random(SAMPLE_COUNT) < 0.4, rng.exponential(size=SAMPLE_COUNT))
    print("| Matrix | Genes | Score | Wall, s | CPU, s | Plain loop, CPU s |")
    print("|---|---|---|---|---|---|")
    for matrix_name, factor_share in {"correlated": 0.5, "noise": 0.0}.items():
        X = simulate_matrix(factor_share, rng)
        for size in arguments.sizes:
            for method, weights in {"weights": tuple(rng.normal(size=size)), "PC1": None}.items():
                signature = Signature("benchmark", tuple(X.columns[:size]), weights)
                times = *time_test(X, y, signature), time_loop(X, y, signature, arguments.loop_sets)
                cells = " | ".join(f"{seconds:.1f}" for seconds in times)
                print(f"| {matrix_name} | {size} | {method} | {cells} |")


if __name__ == "__main__":
    main()
