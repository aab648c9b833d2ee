"""The germline paper's two splits: hold out real rows, oversample the rest, and split that again.

References
----------
Senthil Kumar et al. (2026), Enhancing breast cancer prediction using a customised neural network
with oversampling and feature selection on Mizo population germline datasets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from oncobench.data.cohort import Cohort
from oncobench.data.variants import Variants
from oncobench.errors import NotApplicableError, UserError
from oncobench.evaluation.before_split import SYNTHETIC
from oncobench.evaluation.fitting import FoldData, apply_steps
from oncobench.evaluation.folds import Fold, to_fold_data
from oncobench.evaluation.grid import Grid


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """An oversampled set, followed by the real rows that were held out before it was made.

    Attributes
    ----------
    holdout_fold
        Trains on all of the oversampled set, and tests on the real rows.
    resplit_fold
        Trains on 70% of it and validates on 20%. It tests on the other 10%, and on the real rows.
    """

    cohort: Cohort
    holdout_fold: Fold
    resplit_fold: Fold

    @property
    def held_out(self) -> pd.Index:
        """The ids of the real rows."""
        return self.cohort.X.index[self.holdout_fold.test]


def limit_imbalance(variants: Variants, imbalance: float, seed: int = 0) -> Variants:
    """Subsample the larger class to at most ``imbalance`` times the size of the smaller one.

    Variants are sampled individually. Dropping whole genes from one class would leave genes that
    have only the other class, and so make the gene predict the label.
    """
    if imbalance < 1:
        raise UserError(
            f"imbalance is {imbalance}. It is the larger class's size divided by the smaller's, "
            "so give 1 or more, or None to keep every variant."
        )
    cohort = variants.cohort
    counts = cohort.y.value_counts()
    excess_count = counts.max() - round(imbalance * counts.min())
    if excess_count <= 0:
        return variants
    excess = cohort.y[cohort.y == counts.idxmax()].sample(excess_count, random_state=seed)
    kept = cohort.y.index.drop(excess.index)
    dropped = cohort.dropped | {"variants of the larger class beyond imbalance": int(excess_count)}
    cohort = replace(cohort.select_subset(kept), dropped=dropped)
    return replace(variants, cohort=cohort, loci=variants.loci.loc[kept])


def _split_stratified(
    y: pd.Series, rows: np.ndarray, test_size: float, seed: int
) -> list[np.ndarray]:
    parts = train_test_split(rows, test_size=test_size, stratify=y.iloc[rows], random_state=seed)
    return [np.sort(part) for part in parts]


def build_training_sets(
    cohort: Cohort, resamplers: Sequence[str], seed: int = 0
) -> tuple[dict[str, TrainingSet], dict[str, str]]:
    """Split 70/30 by row, then impute, oversample and standardise the 70%, and split it again.

    Returns
    -------
    The training set of each applicable resampler, and the failure reason of each other one.
    """
    train, held_out = _split_stratified(cohort.y, np.arange(len(cohort.y)), 0.3, seed)
    rows = to_fold_data(cohort)
    initial = FoldData(
        rows.X[train], rows.y[train], rows.groups[train], train, rows.X[held_out], held_out[:0]
    )
    grid = Grid([], resamplers, seed=seed)
    sets = {}
    failure_reasons = {}
    for resampler in grid.get_resamplers():
        if hasattr(resampler.estimator, "sample_weight"):
            raise UserError(
                f"'{resampler.name}' weights rows and creates no training set. Remove it from "
                "resamplers."
            )
        try:
            prepared = initial
            with threadpool_limits(1):  # Neighbours must not depend on the thread count.
                for stage in grid.build_shared_stages(resampler):
                    prepared = stage.apply(prepared)
            prepared = apply_steps(prepared, [StandardScaler()])
            sets[resampler.name] = _build_training_set(
                cohort, prepared, held_out, resampler.name, seed
            )
        except NotApplicableError as error:
            failure_reasons[resampler.name] = str(error)
    return sets, failure_reasons


def _build_training_set(
    cohort: Cohort, prepared: FoldData, held_out: np.ndarray, name: str, seed: int
) -> TrainingSet:
    if np.bincount(prepared.y).min() < 10:
        raise NotApplicableError("a class has too few rows for a 70/20/10 split")
    origin = np.concatenate([prepared.source_index, held_out])
    synthetic_ids = [f"{SYNTHETIC}{number}" for number in range(len(origin))]
    index = pd.Index(np.where(origin >= 0, cohort.X.index.to_numpy()[origin], synthetic_ids))
    X = pd.DataFrame(np.vstack([prepared.X, prepared.X_held_out]), index, cohort.X.columns)
    y = pd.Series([*np.array(cohort.classes)[prepared.y].tolist(), *cohort.y.iloc[held_out]], index)
    groups = cohort.groups.reindex(index).fillna(index.to_series())

    resampled_rows, held_out_rows = np.split(np.arange(len(y)), [len(prepared.y)])
    train, remaining = _split_stratified(y, resampled_rows, 0.3, seed)
    validation, test = _split_stratified(y, remaining, 1 / 3, seed)
    return TrainingSet(
        replace(cohort, name=name, X=X, y=y, groups=groups),
        holdout_fold=Fold(resampled_rows, resampled_rows[:0], held_out_rows),
        resplit_fold=Fold(train, validation, np.concatenate([test, held_out_rows])),
    )
