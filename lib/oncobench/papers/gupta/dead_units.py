"""A dense network that reports the fraction of dead ReLU units in its first layer."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score

from oncobench.models.deep import DenseClassifier

# Below 1, because a unit that a few outlying samples still activate does not prevent a collapse.
COLLAPSE_FRACTION = 0.99


class ProbedDenseClassifier(DenseClassifier):
    """A ``DenseClassifier`` with ``dead_units``, ``train_accuracy`` and ``one_class`` reported.

    A ReLU unit is dead if no training row activates it. It then gets no gradient, and a network
    whose first layer is all dead predicts the same class for every sample. ``one_class`` says
    whether one class is predicted for at least ``COLLAPSE_FRACTION`` of the training rows. All
    three use the final weights.

    References
    ----------
    Lu, Shin, Su and Karniadakis (2020). Dying ReLU and initialization: theory and numerical
    examples.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        super().fit(X, y, sample_weight, X_val, y_val, groups)
        pre_activations = (
            np.asarray(X, np.float32) @ self.weights_["0.weight"].T + self.weights_["0.bias"]
        )
        self.report_["dead_units"] = float(np.mean(~(pre_activations > 0).any(axis=0)))
        predicted = self.predict(X)
        self.report_["train_accuracy"] = float(accuracy_score(y, predicted))
        _, class_counts = np.unique(predicted, return_counts=True)
        self.report_["one_class"] = bool(class_counts.max() >= COLLAPSE_FRACTION * len(predicted))
        return self
