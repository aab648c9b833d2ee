"""Score inflation due to resampling before the split, and its components."""

import numpy as np

from oncobench.papers.yang.metrics import estimate_score
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.estimates import Estimate


def compute_inflation(
    published: ClassPredictions,
    leak_free: ClassPredictions,
    metric: str,
    positive: str | None = None,
) -> dict[str, Estimate]:
    """Decompose the ``published`` score minus the ``leak_free`` one, paired by patient.

    Resampling before the split changes both the training set and the test set.

    Returns
    -------
    The ``total``; the difference on the ``same samples``, the real ones that both protocols tested;
    and the remainder, due to the ``changed test set``, with its synthetic or removed samples.
    """
    shared_samples = set(published.sample) & set(leak_free.sample)

    def estimate_on_shared_samples(predictions: ClassPredictions) -> Estimate:
        mask = np.array([sample in shared_samples for sample in predictions.sample])
        if mask.all():
            return estimate_score(predictions, metric, positive)
        return predictions.select_samples(mask).estimate(metric, positive)

    published_score = estimate_score(published, metric, positive)
    total = published_score - estimate_score(leak_free, metric, positive)
    shared = estimate_on_shared_samples(published) - estimate_on_shared_samples(leak_free)
    return {"total": total, "same samples": shared, "changed test set": total - shared}
