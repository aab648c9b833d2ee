"""Choosing the decision threshold without the rows that score it.

The predicted classes change and the probabilities do not, so the AUC, the average precision and the
Brier score stay the same.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from oncobench.errors import UserError
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.decision_rule import predict_with_priors
from oncobench.stats.metrics import scale

_MAX_CANDIDATE_THRESHOLDS = 512


def by_prevalence(test: ClassPredictions, prevalence: np.ndarray) -> ClassPredictions:
    """Predict the class with the highest ratio of its probability to its training prevalence.

    With two classes, this moves the threshold from one half to the prevalence. It needs no
    validation rows, and maximises balanced accuracy if the probabilities are calibrated. It is
    meant for a model that was trained without resampling or weights.

    Parameters
    ----------
    test : ClassPredictions
        The held-out predictions.
    prevalence : ndarray of shape (n_folds, n_classes)
        Each class's fraction of each fold's training rows, as in ``Run.prevalence``.

    Returns
    -------
    ClassPredictions
        ``test`` with other predicted classes.

    References
    ----------
    Elkan (2001). The foundations of cost-sensitive learning.
    """
    return test.map_repeats(lambda repeat: _apply_priors(repeat, prevalence[repeat.fold]))


def _apply_priors(predictions: ClassPredictions, priors: np.ndarray) -> ClassPredictions:
    predicted = predict_with_priors(predictions.proba, priors, predictions.predicted)
    return replace(predictions, predicted=predicted)


def tune_class_priors(
    inner: ClassPredictions, priors: np.ndarray, metric: str, positive: str | None
) -> np.ndarray:
    """Return the divisors of the probabilities that give the best ``metric`` on ``inner``.

    One parameter is tuned: the threshold of ``positive`` (of two classes, by default the rarer),
    or else the exponent of ``priors``. Scores of neighbouring candidates are averaged, since the
    maximum of many noisy scores overfits.
    """
    if positive is None and len(priors) > 2:
        candidates = priors ** np.linspace(0, 1.25, 11)[:, None]
    else:
        index = inner.get_class_index(positive) if positive else int(priors.argmin())
        lift = (inner.proba + 1e-12) / np.maximum(priors, 1e-12)
        log_ratios = np.unique(np.log(lift[:, index] / np.delete(lift, index, axis=1).max(axis=1)))
        midpoints = (log_ratios[1:] + log_ratios[:-1]) / 2
        offsets = np.quantile(np.r_[0, midpoints], np.linspace(0, 1, 101))
        candidates = priors * np.exp(np.outer(offsets, np.arange(len(priors)) == index))
    decisions = [_apply_priors(inner, candidate) for candidate in candidates]
    if (specificity := scale(metric).specificity) is not None:
        specificities = [
            decision.to_one_vs_rest(str(positive)).score("recall", f"not {positive}")
            for decision in decisions
        ]
        best = min(np.searchsorted(specificities, specificity), len(candidates) - 1)
    else:
        scores = [scale(metric).sign * decision.score(metric, positive) for decision in decisions]
        best = ndimage.uniform_filter1d(scores, 3).argmax()
    return candidates[best] / candidates[best].sum()


def apply_threshold(
    test: ClassPredictions, positive: str, threshold: float | np.ndarray
) -> ClassPredictions:
    """Predict ``positive`` at a probability of ``threshold`` or more, and else the likeliest other.

    ``threshold`` is one number that was fixed in advance, or one for each fold.
    """
    index = test.get_class_index(positive)
    thresholds = np.asarray(threshold)
    is_positive_class = np.arange(len(test.classes)) == index

    def predict_classes(repeat: ClassPredictions) -> ClassPredictions:
        cutoffs = thresholds[repeat.fold] if thresholds.ndim else thresholds
        others = np.where(is_positive_class, -1, repeat.proba).argmax(axis=1)
        return replace(repeat, predicted=np.where(repeat.proba[:, index] >= cutoffs, index, others))

    return test.map_repeats(predict_classes)


def select_thresholds(
    validation: ClassPredictions, positive: str, metric: str = "balanced_accuracy"
) -> np.ndarray:
    """Return, for each fold, the threshold with the best ``metric`` on its ``validation`` rows.

    Thresholds lie midway between two probabilities, and a tie goes to the one nearest one half.
    A fold whose validation rows lack ``positive``, or hold nothing else, keeps one half.
    """
    if not len(validation.fold):
        raise UserError("Choosing a threshold needs validation rows: KFold(validation=0.2).")
    fold_count = validation.fold.max() + 1
    folds = (validation.select_samples(validation.fold == fold) for fold in range(fold_count))
    return np.array([_select_threshold(rows, positive, metric) for rows in folds])


def _select_threshold(rows: ClassPredictions, positive: str, metric: str) -> float:
    index = rows.get_class_index(positive)
    if len(np.unique(rows.label == index)) < 2:
        return 0.5
    levels = np.unique(rows.proba[:, index])
    midpoints = (levels[1:] + levels[:-1]) / 2
    candidates = np.append(midpoints[:: 1 + len(midpoints) // _MAX_CANDIDATE_THRESHOLDS], 0.5)
    candidates = candidates[np.argsort(abs(candidates - 0.5), kind="stable")]
    scores = [
        apply_threshold(rows, positive, threshold).score(metric, positive)
        for threshold in candidates
    ]
    return float(candidates[np.argmax(scale(metric).sign * np.round(scores, 12))])


def by_validation(
    test: ClassPredictions,
    validation: ClassPredictions,
    positive: str,
    metric: str = "balanced_accuracy",
) -> ClassPredictions:
    """Apply to each fold's test rows the threshold that was best on its validation rows.

    Parameters
    ----------
    test, validation : ClassPredictions
        A run's ``test`` and ``validation`` predictions, which must share no row within a fold.
    positive : str
        The class whose threshold is moved.
    metric : str, default="balanced_accuracy"
        The metric that chooses the threshold.

    Returns
    -------
    ClassPredictions
        ``test`` with other predicted classes.
    """
    validation_rows = set(zip(validation.fold, validation.sample, strict=True))
    if not validation_rows.isdisjoint(zip(test.fold, test.sample, strict=True)):
        raise UserError(
            "A threshold cannot be chosen on the rows that score it. Pass run.validation, from a "
            "split such as KFold(validation=0.2)."
        )
    return apply_threshold(test, positive, select_thresholds(validation, positive, metric))
