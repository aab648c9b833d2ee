"""The coverage and error rates of ``compare``, on simulated cohorts with a known true score.

Half of the cohorts are noise. In the others ten features correlate with each class, or with the
outcome. The true score is the saved model's score on 600 new samples of each class.

    python benchmarks/conclusions.py [--task classes|survival|continuous] [--cohorts 400]
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score, r2_score
from sksurv.metrics import concordance_index_censored

from oncobench.own.comparison import run_comparison
from oncobench.own.config import ComparisonConfig

TASKS: dict[str, dict[str, Any]] = {
    "classes": {"target": "y"},
    "continuous": {"target": "y", "task": "continuous"},
    "survival": {"time": ["y"], "event": "event"},
}


def compute_true_score(task: str, y_true: pd.DataFrame, predictions: pd.DataFrame) -> float:
    if task == "survival":
        return concordance_index_censored(y_true["event"], y_true["y"], predictions["risk"])[0]
    score = r2_score if task == "continuous" else balanced_accuracy_score
    return score(y_true["y"], predictions["predicted"])


def run_trial(seed: int, task: str, models: str | None) -> dict[str, Any]:
    rng = np.random.default_rng([1, seed])
    samples = np.exp(rng.uniform(np.log(20), np.log(300)))
    classes = rng.choice([2, 2, 3])
    sizes = np.maximum(3, (rng.dirichlet([2] * classes) * samples).round().astype(int))
    features = rng.choice([30, 200])
    effect = 0 if seed % 2 else rng.choice([0.4, 0.7, 1.0])

    def draw_cohort(counts: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        y = np.repeat(range(classes), counts)
        labels: dict[str, Any]
        if task == "classes":
            shift = np.arange(features) // 10 == y[:, None]
            labels = {"y": [f"class{k}" for k in y]}
        else:
            extra_count = 20 if task == "survival" else 0  # Makes up for the censored patients.
            y = rng.normal(size=len(y) + extra_count)
            shift = np.outer(y, np.arange(features) < 10)
            labels = {"y": y + rng.normal(size=len(y))}
        if task == "survival":
            death, censoring = rng.exponential(np.exp(-y)), rng.exponential(2, len(y))
            labels = {"y": np.minimum(death, censoring), "event": death < censoring}
        X = rng.normal(size=(len(y), features)) + effect * shift
        ids = pd.Index([f"S{seed}x{row:04}" for row in range(len(y))], name="sample")
        return pd.DataFrame(X, ids).add_prefix("g"), pd.DataFrame(labels, ids)

    X, y = draw_cohort(sizes)
    X_new, y_new = draw_cohort(600)
    with warnings.catch_warnings(action="ignore"):
        config = ComparisonConfig(models=models, jobs=1, **TASKS[task])
        result = run_comparison(X, y, config, minimal=True)
        true_score = result.chance
        if effect or task == "continuous":  # On noise, a model's R² is below that of the mean.
            true_score = compute_true_score(task, y_new, result.model.predict(X_new, force=True))
    return {
        "effect": effect,
        "samples": len(y),
        "covered": result.score.low <= true_score <= result.score.high,
        "beats chance": result.beats_chance,
        "clearly worse": result.rivals["distinct"].any(),
        "width": result.score.high - result.score.low,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=400)
    parser.add_argument("--task", choices=TASKS, default="classes")
    parser.add_argument("--models", help="a list with commas, in place of the default models")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    trials = Parallel(options.jobs)(
        delayed(run_trial)(seed, options.task, options.models) for seed in range(options.cohorts)
    )
    table = pd.DataFrame(trials)
    table["size"] = pd.cut(table.pop("samples"), [0, 50, 120, 400])
    table["data"] = np.where(table["effect"] > 0, "signal", "noise")
    for rows, by in (
        (table, ["data"]),
        (table.query("effect > 0"), ["effect", "size"]),
    ):
        groups = rows.groupby(by)[["covered", "beats chance", "clearly worse", "width"]]
        print(groups.mean().assign(cohorts=groups.size()).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
