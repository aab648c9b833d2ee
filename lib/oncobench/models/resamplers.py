"""The registry of class-imbalance methods. Adding one is one entry in ``RESAMPLERS``."""

from dataclasses import dataclass
from typing import Any

from oncobench.models.imbalance import MinorityCost, Oversampler, Undersampler


@dataclass(frozen=True)
class Resampler:
    """A method for class imbalance, applied to the training samples.

    Attributes
    ----------
    name, title
        The key in ``RESAMPLERS``, and the display name.
    estimator
        Has ``fit_resample(X, y)``, or ``sample_weight(y)`` if it weights the samples instead.
        ``None`` leaves them unchanged.
    """

    name: str
    title: str
    estimator: Any = None


RESAMPLERS = {
    resampler.name: resampler
    for resampler in [
        Resampler("none", "No resampling"),
        # Yang and Mirzaei's five. Their SMOTE doubles the minority, and does not balance it.
        Resampler("smote", "SMOTE", Oversampler("smote", growth=2)),
        Resampler("under", "Random under-sampling", Undersampler("random")),
        Resampler("nearmiss", "NearMiss-1", Undersampler("nearmiss")),
        Resampler("tomek", "Tomek links", Undersampler("tomek")),
        Resampler("cost", "Cost-sensitive", MinorityCost(2.0)),
        # These three over-sample until the classes balance.
        Resampler("adasyn", "ADASYN", Oversampler("adasyn")),
        Resampler("smote_enn", "SMOTE-ENN", Oversampler("smote", clean=True)),
        Resampler("borderline_smote", "Borderline-SMOTE", Oversampler("borderline")),
    ]
}
