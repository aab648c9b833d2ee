"""Power, coverage and interval width of ``compare`` on subsamples of real cohorts.

Each trial draws 40 or 80 patients from an open TCGA cohort that has a signal, and runs ``compare``
on them. The true score is the saved model's score on the cohort's other patients. For comparison,
the first repeat of the same fits is also judged by its interval alone.

With ``--noise``, the outcomes are permuted first, and a third of the trials have up to three
samples for each patient. "Beats chance" is then a false positive.

    python benchmarks/power.py classes|survival|continuous [--trials 120] [--design] [--noise]
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from joblib import Parallel, delayed

from oncobench import Cohort
from oncobench.data import catalogue, load_cohort
from oncobench.data.outcomes import load_tcga_cohorts
from oncobench.own.ablations import select_blocks
from oncobench.own.comparison import Comparison, run_comparison
from oncobench.own.config import ComparisonConfig
from oncobench.stats.permutation import compute_signal_p_value

SETTINGS = yaml.safe_load(Path(__file__).with_name("cohorts.yaml").read_text())
SAMPLE_SIZES = (40, 80)
MIN_PATIENTS = 200
MIN_STRATUM_FRACTION = 0.25
MAX_FEATURES = 1000
WEAK_MARGIN = 0.2  # A signal is weak if the true score is less than this above chance.
OPTIONS: dict[str, dict[str, Any]] = {
    "classes": {"target": "y"},
    "continuous": {"target": "y", "task": "continuous"},
    "survival": {"time": ["time"], "event": "event"},
}


def iter_source_cohorts(task: str) -> Iterator[Cohort]:
    """Yield one cohort for each matrix and, for classes, each pair of subtypes."""
    if task != "classes":
        outcome: Any = "survival" if task == "survival" else "purity"
        for cohort in load_tcga_cohorts(SETTINGS["cohorts"], outcome):
            for block in cohort.blocks:
                single = select_blocks(cohort, [block])
                yield single.select_subset(single.X.dropna(how="all").index)
        return
    for name in sorted(catalogue.match_names(SETTINGS["cohorts"])):
        cohort = load_cohort(name)
        for pair in combinations(cohort.classes, 2):
            is_selected = cohort.y.isin(pair) & ~cohort.groups.duplicated()
            yield cohort.select_subset(cohort.y.index[is_selected])


def list_source_cohorts(task: str, design: bool) -> list[Cohort]:
    """Return the cohorts that are large and balanced enough, and have a signal as a whole."""
    cohorts = []
    for cohort in iter_source_cohorts(task):
        is_design = cohort.source.cancer in SETTINGS["developed_on"]
        is_balanced = cohort.strata.value_counts(normalize=True).min() >= MIN_STRATUM_FRACTION
        if is_design != design or len(cohort.y) < MIN_PATIENTS or not is_balanced:
            continue
        cohort = cohort.select_subset(features=cohort.X.var().nlargest(MAX_FEATURES).index)
        responses = cohort.task.compute_null_residuals(cohort.targets)[0]
        if compute_signal_p_value([cohort.X.to_numpy()], responses, cohort.groups) <= 0.01:
            cohorts.append(cohort)
    return cohorts


def run_trial(cohort: Cohort, seed: int, models: list[str] | None, noise: bool) -> dict[str, Any]:
    rng = np.random.default_rng([2, seed])
    size = SAMPLE_SIZES[seed % 2]
    fractions = pd.Series(rng.random(len(cohort.y)), cohort.y.index).groupby(cohort.strata)
    rows = ((fractions.rank() - 0.5) / fractions.transform("size")).argsort().to_numpy()
    train, rest = rows[:size], rows[size:]
    X = cohort.X.set_axis([f"feature_{index}" for index in range(cohort.X.shape[1])], axis=1)
    X = X.set_axis([f"sample{index:04}x" for index in range(len(X))]).rename_axis("sample")
    targets = cohort.targets
    labels = pd.DataFrame(targets if targets.dtype.names else {"y": cohort.y.to_numpy()}, X.index)
    X_train, labels = X.iloc[train], labels.iloc[train]
    options = OPTIONS[cohort.task.name]
    if noise:
        labels = labels.iloc[rng.permutation(size)].set_axis(labels.index)
    if noise and seed % 3 == 0:
        replicates = np.repeat(np.arange(size), rng.integers(1, 4, size))
        ids = pd.Index([f"sample{index:04}x" for index in range(len(replicates))], name="sample")
        errors = rng.normal(size=(len(ids), X.shape[1])) * X.std().to_numpy() / 2
        X_train = X_train.iloc[replicates].set_axis(ids) + errors
        labels = labels.iloc[replicates].set_axis(ids).assign(patient=replicates)
        options = options | {"group": "patient"}

    with warnings.catch_warnings(action="ignore"):
        config = ComparisonConfig(models=models, jobs=1, values=["as-is"], **options)
        result = run_comparison(X_train, labels, config, minimal=True)
    first_repeats = [replace(run.test, other_repeats=()) for run in result.candidates]
    single_score = result.criterion.estimate_bias_corrected_score(first_repeats)
    row = {
        "patients": size,
        "p at most 0.025": result.p_value <= 0.025,
        "beats chance": result.beats_chance,
        "width": result.score.high - result.score.low,
        "beats chance, interval rule": result.criterion.is_better_than(single_score, result.chance),
        "width, one repeat": single_score.high - single_score.low,
    }
    if noise:
        return row
    truth = score_saved_model(result, cohort.select_subset(cohort.y.index[rest]), X.iloc[rest])
    return row | {
        "coverage": result.score.low <= truth <= result.score.high,
        "coverage, one repeat": single_score.low <= truth <= single_score.high,
        "true score": truth,
        "weak": truth - result.chance < WEAK_MARGIN,
    }


def score_saved_model(result: Comparison, cohort: Cohort, X: pd.DataFrame) -> float:
    """Return the score of the refitted winner on ``cohort``, whose features are ``X``."""
    task = cohort.bound_task
    predicted, proba = result.model.predict_array(X[result.model.features].to_numpy(), task)
    rows = np.arange(len(X))
    test = task.build_predictions(
        sample=rows,
        group=rows,
        fold=0 * rows,
        label=cohort.targets,
        predicted=predicted,
        proba=proba,
    )
    return test.score()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=OPTIONS)
    parser.add_argument("--trials", type=int, default=120)
    parser.add_argument("--design", action="store_true", help="use the design cancers")
    parser.add_argument("--noise", action="store_true", help="permute the outcomes")
    parser.add_argument("--default-models", action="store_true", help="and not auto alone")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, help="a CSV file for the trials")
    options = parser.parse_args()
    cohorts = list_source_cohorts(options.task, options.design)
    models = None if options.default_models else ["auto"]
    seeds = range(options.trials)
    sources = [cohorts[seed // len(SAMPLE_SIZES) % len(cohorts)] for seed in seeds]
    trials = Parallel(options.jobs)(
        delayed(run_trial)(cohort, seed, models, options.noise)
        for seed, cohort in zip(seeds, sources, strict=True)
    )
    table = pd.DataFrame(trials)
    if options.out:
        table.to_csv(options.out, index=False)
    summary = table.groupby("patients").mean().T.assign(all=table.mean())
    if not options.noise:
        summary["weak"] = table[table["weak"]].mean()
    print(f"{len(table)} trials on {len(cohorts)} cohorts\n{summary.round(3).to_string()}")


if __name__ == "__main__":
    main()
