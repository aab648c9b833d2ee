"""Stacking of out-of-fold scores into a calibrated log-likelihood."""

import numpy as np
from scipy import optimize, special


def fit_stacking_weights(
    scores: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    prior_weights: np.ndarray,
    prior_strength: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the model weights and class offsets that minimise the class-balanced log loss.

    Without the offsets a rare class is seldom predicted, since its mean is the noisiest.

    Parameters
    ----------
    scores : ndarray of shape (n_models, n_samples, n_classes)
        Out-of-fold scores.
    y, weight : ndarray of shape (n_samples,)
        Class codes and sample weights.
    prior_weights, prior_strength
        The mean and the precision of a Gaussian prior on the model weights.

    Returns
    -------
    A non-negative weight for each model, and an offset for each class.

    References
    ----------
    Breiman (1996). Stacked regressions.
    """
    n_models, _, n_classes = scores.shape
    class_totals = np.bincount(y, weight)
    balanced_weight = weight / (class_totals[y] * np.count_nonzero(class_totals))
    # The prior is scaled by the inverse of the effective sample size, which a rare class lowers.
    inverse_sample_size = balanced_weight @ balanced_weight
    precision = (
        np.r_[np.full(n_models, prior_strength), np.full(n_classes, 0.1)] * inverse_sample_size
    )
    prior_mean = np.r_[prior_weights, np.zeros(n_classes)]
    flat_scores = scores.reshape(n_models, -1)
    one_hot = np.eye(n_classes)[y]

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (parameters[:n_models] @ flat_scores).reshape(one_hot.shape) + parameters[
            n_models:
        ]
        log_p = special.log_softmax(logits, axis=1)
        residual = (np.exp(log_p) - one_hot) * balanced_weight[:, None]
        deviation = parameters - prior_mean
        value = precision @ deviation**2 / 2 - balanced_weight @ (log_p * one_hot).sum(axis=1)
        gradient = np.r_[flat_scores @ residual.ravel(), residual.sum(axis=0)]
        return value, gradient + precision * deviation

    bounds = optimize.Bounds(np.r_[np.zeros(n_models), np.full(n_classes, -np.inf)], np.inf)
    solution = optimize.minimize(
        compute_loss, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return solution[:n_models], solution[n_models:]
