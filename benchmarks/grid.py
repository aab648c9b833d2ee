"""Time the 15 classical classifiers beside a plain scikit-learn loop, and beside LazyPredict.

Every side is a fresh process with the same folds and every core, and its time includes starting
and reading. Oncobench's cache is empty. The stock side has each library's defaults, with two
exceptions without which it cannot run: our QDA, and CatBoost's low-memory mode on wide matrices.

    python benchmarks/grid.py [COHORT ...] [--folds 4] [--rounds N] [--sides SIDE ...]
"""

import argparse
import json
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from resource_usage import measure_command
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from oncobench import Cohort, Grid, KFold, evaluate
from oncobench.data import load_cohort
from oncobench.evaluation.folds import Fold
from oncobench.paths import get_cache_directory

# LazyPredict leaves out three of the 15, and its QDA fails on more features than samples.
SHARED_MODELS = ["gnb", "bnb", "dt", "rf", "xgb", "ada", "lgbm", "catboost", "knn", "svm", "lr"]
SIDES = {
    "stock": "stock",
    "python": "stock",
    "command": "stock",
    "notebook": "stock",
    "lazypredict": "lazypredict",
    "python, shared": "lazypredict",
}
"""Each side, and the one that it is compared with."""


def make_stock_estimator(name: str, rounds: int | None) -> Any:
    grid = Grid([name], rounds=rounds, fast=False)
    return SVC() if name == "svm" else grid.build_estimator(grid.get_models()[0])


def predict_with_pipeline(
    name: str, scaled: bool, rounds: int | None, X: np.ndarray, y: np.ndarray, fold: Fold
) -> dict[str, np.ndarray]:
    steps = [SimpleImputer(strategy="median")]
    if scaled:
        steps.append(StandardScaler())
    steps.append(make_stock_estimator(name, rounds))
    with warnings.catch_warnings(action="ignore"):
        return {name: make_pipeline(*steps).fit(X[fold.train], y[fold.train]).predict(X[fold.test])}


def predict_with_lazypredict(
    name: str, rounds: int | None, X: np.ndarray, y: np.ndarray, fold: Fold
) -> dict[str, np.ndarray]:
    from lazypredict.Supervised import LazyClassifier

    def build_estimator(**_: Any) -> Any:
        return clone(make_stock_estimator(name, rounds))

    build_estimator.__name__ = name
    lazy_classifier = LazyClassifier(classifiers=[build_estimator], predictions=True)
    _, predictions = lazy_classifier.fit(X[fold.train], X[fold.test], y[fold.train], y[fold.test])
    return {name: predictions[name].to_numpy()}


def run_side(side: str, directory: Path, n_folds: int, rounds: int | None) -> dict[str, float]:
    """Return each model's balanced accuracy."""
    table = pd.read_parquet(directory / "cohort.parquet")
    cohort = Cohort.from_frames(table.drop(columns="label"), table["label"])
    if side.startswith("python"):
        grid = Grid(
            SHARED_MODELS if side.endswith("shared") else ["ml"], rounds=rounds, baselines=False
        )
        results = evaluate(cohort, grid, KFold(n_folds))
        seconds = results.cells.groupby("model")["seconds"].sum()
        print(f"{side}: CatBoost took {seconds['catboost']:.1f} of {seconds.sum():.1f} CPU seconds")
        return {run.model.name: run.test.score() for run in results if not run.failure}
    folds = KFold(n_folds).split(cohort)[cohort.name]
    X, y = cohort.X.to_numpy(), cohort.y.factorize(sort=True)[0]
    models = Grid(["ml"], baselines=False).get_models()
    models = [model for model in models if not (model.nonnegative and np.nanmin(X) < 0)]
    if side == "stock":
        jobs = [
            delayed(predict_with_pipeline)(m.name, m.scaled, rounds, X, y, f)
            for m in models
            for f in folds
        ]
    else:
        jobs = [
            delayed(predict_with_lazypredict)(name, rounds, X, y, fold)
            for name in SHARED_MODELS
            for fold in folds
        ]
    predictions: dict[str, list[np.ndarray]] = {}
    for fold_predictions in Parallel(-1, batch_size=1)(jobs):
        for name, predicted in fold_predictions.items():
            predictions.setdefault(name, []).append(predicted.ravel())
    y_true = np.concatenate([y[fold.test] for fold in folds])
    return {
        name: balanced_accuracy_score(y_true, np.concatenate(parts))
        for name, parts in predictions.items()
    }


def compare_sides(name: str, directory: Path, options: argparse.Namespace) -> None:
    cohort = load_cohort(name)
    rows = {}
    notes = []
    cohort.X.assign(label=cohort.y).to_parquet(directory / "cohort.parquet")
    common_options = ["--folds", options.folds]
    if options.rounds:
        common_options += ["--rounds", options.rounds]
    for side in options.sides:
        if side in ("command", "notebook"):
            if options.rounds:
                continue  # The command has no such option.
            output_directory = directory / f"{side} results"
            command = [sys.executable, "-m", "oncobench", "compare", directory / "cohort.parquet"]
            command += [
                "--target",
                "label",
                "--models",
                "ml",
                "--out",
                output_directory,
                *common_options,
            ]
            if side == "command":
                command.append("--no-report")
            seconds, _, memory, _ = measure_command(command, directory / side)
            leaderboard = pd.read_csv(output_directory / "leaderboard.csv", index_col="model")
            scores = leaderboard["balanced_accuracy"].drop(
                ["majority", "shuffled"], errors="ignore"
            )
        else:
            command = [sys.executable, __file__, directory, "--run", side, *common_options]
            seconds, _, memory, stdout = measure_command(command, directory / side)
            *messages, result = stdout.splitlines()
            notes += [message for message in messages if message.startswith(f"{side}:")]
            scores = pd.Series(json.loads(result))
        rows[side] = {"seconds": seconds, "peak GiB": memory, "mean score": scores.mean()}
    table = pd.DataFrame(rows).T
    table["speed-up"] = table.index.map(SIDES).map(table["seconds"]) / table["seconds"]
    shape = " × ".join(map(str, cohort.X.shape))
    print(f"\n{name}: {shape}, {options.folds} folds, {options.rounds or 'default'} rounds")
    print(table.round(3).to_string(), *notes, sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cohorts", nargs="*", default=["starter/BRCA/mirna"])
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--run", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.run:
        print(
            json.dumps(
                run_side(
                    arguments.run, Path(arguments.cohorts[0]), arguments.folds, arguments.rounds
                )
            )
        )
    else:
        for cohort_name in arguments.cohorts:
            with tempfile.TemporaryDirectory(dir=get_cache_directory()) as temporary_directory:
                compare_sides(cohort_name, Path(temporary_directory), arguments)
