"""The decision rule that weights every class equally."""

import numpy as np


def predict_with_priors(proba: np.ndarray, priors: np.ndarray, default: np.ndarray) -> np.ndarray:
    """Return the index of the class with the highest ratio of ``proba`` to ``priors``.

    A tie keeps ``default``, the model's own prediction, as for a model that predicts the priors.
    """
    lift = np.divide(proba, priors, out=np.zeros_like(proba), where=priors > 0)
    is_tied = np.isclose(lift[np.arange(len(lift)), default], lift.max(axis=1))
    return np.where(is_tied, default, lift.argmax(axis=1))
