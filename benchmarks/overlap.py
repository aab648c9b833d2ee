"""Sensitivity and false matches of ``TrainingSketch`` on real cohorts.

    python benchmarks/overlap.py [PATTERN ...] [--panels 2 7 20] [--out FILE]

Half of a cohort's patients are sketched, one sample each. Sensitivity is the fraction of them that
is found after each change to the file. The other half is independent, and is searched both alone
and in one file with the training half. All ids are replaced, so that no barcode is evidence.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncobench.checks.overlap import TrainingSketch
from oncobench.data import load_cohorts
from oncobench.stats.subsampling import select_evenly_spaced


def round_significant(X: pd.DataFrame, digits: int) -> pd.DataFrame:
    scales = 10 ** (digits - 1 - np.floor(np.log10(X.abs().where(X != 0, 1).astype(float))))
    return (X * scales).round() / scales


def drop_columns(X: pd.DataFrame, count: int) -> pd.DataFrame:
    values = X.to_numpy(copy=True)
    values[:, np.random.default_rng(1).choice(X.shape[1], count, replace=False)] = np.nan
    return pd.DataFrame(values)


CHANGES: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "none": lambda X: X,
    "1 decimal": lambda X: X.round(1),
    "2 digits": lambda X: round_significant(X, 2),
    "factor": lambda X: X * 3.7,
    "exp2": lambda X: np.exp2(X.clip(upper=100)),
    "z-score": lambda X: (X - X.mean()) / X.std(),
    "1 lost": lambda X: drop_columns(X, 1),
    "1/4 lost": lambda X: drop_columns(X, max(X.shape[1] // 4, 1)),
}


def set_ids(X: pd.DataFrame, prefix: str) -> tuple[pd.DataFrame, pd.Series]:
    ids = pd.Index([f"{prefix}{row:04}" for row in range(len(X))])
    return pd.DataFrame(X.to_numpy(np.float32), ids), ids.to_series()


def measure_matrix(X: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield the match counts for each change, each composition of the new file, and its ids."""
    count = len(X) // 2
    sketch = TrainingSketch.fit(*set_ids(X[:count], "S"))
    compositions = {
        "same": np.arange(count),
        "subset": np.arange(min(30, count // 2)),
        "superset": np.arange(len(X)),
        "independent": np.arange(count, len(X)),
    }
    for composition, rows in compositions.items():
        for change, apply_change in CHANGES.items():
            changed = apply_change(X.iloc[rows])
            for ids, prefix in (("same", "S"), ("new", "N")):
                is_match = sketch.find_matches(*set_ids(changed, prefix))
                yield {
                    "composition": composition,
                    "change": change,
                    "ids": ids,
                    "training": (rows < count).sum(),
                    "found": is_match[rows < count].sum(),
                    "independent": (rows >= count).sum(),
                    "false": is_match[rows >= count].sum(),
                }


def measure_cohorts(patterns: list[str], panel_sizes: list[int]) -> pd.DataFrame:
    records = []
    for cohort in load_cohorts(patterns):
        rng = np.random.default_rng(0)
        _, rows = np.unique(np.asarray(cohort.groups), return_index=True)
        columns = select_evenly_spaced(cohort.X.shape[1], 25_000)
        X = pd.DataFrame(cohort.X.to_numpy()[np.ix_(rng.permutation(rows), columns)])
        modality = cohort.name.rpartition("/")[2]
        kind = modality if modality.startswith(("cnv", "mutation")) else "continuous"
        matrices = {kind: X}
        # A panel is drawn from the features that vary most, as a selected one tends to be.
        variable_columns = X.std().nlargest(100).index
        for size in panel_sizes:
            panel_kind = "panel" if kind == "continuous" else f"{kind[:3]} panel"
            matrices[f"{panel_kind} {size:2}"] = X[rng.choice(variable_columns, size, False)]
        for name, matrix in matrices.items():
            records += [
                {"cohort": cohort.name, "kind": name, **record} for record in measure_matrix(matrix)
            ]
    return pd.DataFrame(records)


def print_summary(results: pd.DataFrame) -> None:
    for (ids, composition), part in results.groupby(["ids", "composition"]):
        if composition != "independent":
            totals = part.groupby(["kind", "change"])[["found", "training"]].sum()
            table = (totals["found"] / totals["training"]).unstack()[list(CHANGES)]
            print(f"\nSensitivity: {composition} cohort, {ids} ids\n{table.round(3).to_string()}")
    part = results[results["independent"] > 0]
    totals = part.groupby(["kind", "composition", "ids"])[["false", "independent"]].sum()
    table = (100 * totals["false"] / totals["independent"]).unstack(["composition", "ids"])
    print(f"\nFalse matches, % of independent samples, over all changes\n{table.round(3)}")


def print_cost() -> None:
    rng = np.random.default_rng(0)
    training = set_ids(pd.DataFrame(rng.standard_normal((1000, 20_000), np.float32)), "S")
    start = time.process_time()
    sketch = TrainingSketch.fit(*training)
    middle = time.process_time()
    sketch.find_matches(*training)
    print(
        f"\n1,000 x 20,000: fit {middle - start:.2f} s, search {time.process_time() - middle:.2f} s"
        f" of CPU, {len(json.dumps(asdict(sketch))) / 1000:.0f} kB of JSON"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("patterns", nargs="*", default=["starter/*"])
    parser.add_argument("--panels", nargs="*", type=int, default=[2, 7, 20])
    parser.add_argument("--out", type=Path, help="a CSV file for each cohort's counts")
    arguments = parser.parse_args()
    results = measure_cohorts(arguments.patterns, arguments.panels)
    if arguments.out:
        results.to_csv(arguments.out, index=False)
    print_summary(results)
    print_cost()


if __name__ == "__main__":
    main()
