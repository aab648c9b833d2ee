"""What each modality adds to a fused model, measured on held-out rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.biomarkers.importance import Importance, iter_fitted_folds
from oncobench.evaluation.results import Run


def summarize_modalities(run: Run, importance: Importance) -> pd.DataFrame:
    """Describe each modality of a run of ``auto`` on a joined cohort.

    ``share`` is its fraction of the held-out margin, over all classes. ``loss_without`` is the
    balanced accuracy that is lost when test samples lack it. The model is not fitted again, so it
    is the cost of not measuring a new sample, and more than that of never having had the modality.
    """
    cohort = run.cohort
    folds = list(iter_fitted_folds(run))
    block = np.repeat(list(cohort.blocks), list(cohort.blocks.values()))
    margins = importance.mean.sum().groupby(block).sum().clip(lower=0)
    # Pooled predictions are in the cohort's order.
    order = np.argsort(np.concatenate([fold.rows for fold in folds]), kind="stable")
    rows = []
    for name, features in cohort.blocks.items():
        in_block = block == name
        labels = [
            fold.classes[fold.model.predict(np.where(in_block, np.nan, fold.X))] for fold in folds
        ]
        predicted = np.searchsorted(cohort.classes, np.concatenate(labels))[order]
        ablated = replace(run.test, predicted=predicted)
        rows.append(
            {
                "modality": name,
                "samples": int(cohort.X.loc[:, in_block].notna().any(axis=1).sum()),
                "features": features,
                "share": margins[name] / (margins.sum() or np.nan),
                "loss_without": run.test.estimate() - ablated.estimate(),
            }
        )
    return pd.DataFrame(rows)
