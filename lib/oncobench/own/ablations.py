"""Further fits on a comparison's folds: added value, modalities, panel cost and learning curve.

Each function returns an empty table, or None, where its analysis does not apply.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.biomarkers.importance import Importance
from oncobench.data.cohort import Cohort
from oncobench.evaluation.folds import subsample_training_folds
from oncobench.own.evaluation_context import EvaluationContext
from oncobench.own.result import ModelSelection
from oncobench.stats.estimates import Estimate
from oncobench.tasks import CLINICAL

TRAINING_FRACTIONS = (0.25, 0.5, 0.75, 1)


def select_blocks(cohort: Cohort, blocks: Collection[str]) -> Cohort:
    """Return ``cohort`` with only the features of the modalities named in ``blocks``."""
    mask = np.repeat([name in blocks for name in cohort.blocks], list(cohort.blocks.values()))
    return cohort if mask.all() else cohort.select_subset(features=cohort.X.columns[mask])


def evaluate_added_value(selection: ModelSelection, context: EvaluationContext) -> pd.DataFrame:
    """Compare the clinical model with ``auto`` on the other features, and on all features."""
    clinical_runs = selection.results.where(model=CLINICAL).runs
    if not clinical_runs:
        return pd.DataFrame()
    cohort, features, criterion = selection.cohort, selection.reading.features, context.criterion
    if selection.has_omics:
        added_name = "omics"
        added_features = features.index[features["is_omics"]]
    else:
        added_name = "other_columns"
        added_features = features.index.difference(clinical_runs[0].cohort.X.columns)
    added_cohort = cohort
    if len(added_features) < cohort.X.shape[1]:
        added_cohort = cohort.select_subset(features=added_features)

    runs = {"clinical": clinical_runs[0], added_name: context.evaluate_auto(added_cohort)}
    if CLINICAL in cohort.blocks:
        runs["combined"] = context.evaluate_auto(cohort)
    tests = {name: run.test for name, run in runs.items() if not run.failure}
    scores = {name: criterion.estimate(test) for name, test in tests.items()}
    table = pd.DataFrame({"score": scores})
    for reference in ("clinical", added_name):
        gains = {
            name: criterion.compute_paired_difference(test, tests[reference])[0]
            for name, test in tests.items()
            if reference in tests and name != reference
        }
        table[f"gain_over_{reference}"] = pd.Series(gains, dtype=object)
    return table.rename_axis("model").reset_index()


def evaluate_panel_cost(selection: ModelSelection, context: EvaluationContext) -> Estimate | None:
    """Return the paired difference between ``auto`` on all features and the winner on its panel."""
    full_run, criterion = context.evaluate_auto(selection.cohort), context.criterion
    if full_run.failure:
        return None
    difference = criterion.compute_paired_difference(full_run.test, selection.test)[0]
    uncorrected_score = selection.test.score(criterion.metric, criterion.positive)
    bias = abs(uncorrected_score - selection.score.value)
    return Estimate(difference.value + bias, difference.low + bias, difference.high + bias)


def evaluate_modalities(
    selection: ModelSelection, context: EvaluationContext, importance: Importance | None
) -> pd.DataFrame:
    """Evaluate ``auto`` on each modality alone, for the samples that have it, and without it."""
    cohort, criterion = selection.cohort, context.criterion
    if len(cohort.blocks) < 2 or selection.config.panel:
        return pd.DataFrame()
    full_run = context.evaluate_auto(cohort)
    rows = []
    for name, values in cohort.iter_modalities():
        single_run = context.evaluate_auto(select_blocks(cohort, {name}))
        ablated_run = context.evaluate_auto(select_blocks(cohort, set(cohort.blocks) - {name}))
        is_measured = ~np.isnan(values).all(axis=1)
        row = {"modality": name, "samples": is_measured.sum(), "features": values.shape[1]}
        if not (full_run.failure or single_run.failure or ablated_run.failure):
            row["alone"] = criterion.estimate(single_run.test.select_samples(is_measured))
            row["loss_without"] = criterion.compute_paired_difference(
                full_run.test, ablated_run.test
            )[0]
        rows.append(row)
    table = pd.DataFrame(rows)
    if importance is not None:
        feature_blocks = np.repeat(list(cohort.blocks), list(cohort.blocks.values()))
        margins = importance.mean.sum().groupby(feature_blocks).sum().clip(lower=0)
        table["share"] = table["modality"].map(margins / (margins.sum() or np.nan))
    return table


def evaluate_learning_curve(selection: ModelSelection, context: EvaluationContext) -> pd.DataFrame:
    """Evaluate the winner with each of ``TRAINING_FRACTIONS`` of its training patients."""
    if not selection.has_signal:
        return pd.DataFrame()
    winner, criterion = selection.winner, context.criterion
    cohort = winner.cohort
    grid = selection.grids[winner.model.name]
    resamplers = [item for item in grid.get_resamplers() if item.name == winner.resampler]
    grid = replace(grid, models=[winner.model], resamplers=resamplers, baselines=False)
    rows = []
    for fraction in TRAINING_FRACTIONS:
        folds = subsample_training_folds({cohort.name: context.folds}, [cohort], fraction)[
            cohort.name
        ]
        run = winner if fraction == 1 else context.evaluate_grid(cohort, grid, folds).runs[0]
        if run.failure:
            continue
        patient_counts = [cohort.groups.iloc[fold.train].nunique() for fold in folds]
        gain = (
            criterion.compute_paired_difference(winner.test, run.test)[0] if fraction < 1 else None
        )
        rows.append((fraction, round(np.mean(patient_counts)), criterion.estimate(run.test), gain))
    return pd.DataFrame(rows, columns=["share", "training_patients", "score", "gain_from_the_rest"])
