"""LogitBoost on one feature at a time, which fits SimpleLogistic and the nodes of LMT."""

import math

import numpy as np
from numba import njit
from scipy.special import softmax

from oncobench.models.weka.estimator import WekaClassifier
from oncobench.models.weka.sampling import make_stratified_folds

N_FOLDS = 5
# Early stopping: the number of rounds without a new minimum of the held-out error.
_PATIENCE = 50
_MAX_RESPONSE = 3.0


class SimpleLogistic(WekaClassifier):
    """Logistic regression fitted by LogitBoost, with the rounds chosen by five-fold error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    model_ : ndarray of shape (n_classes, n_features + 1)
        The coefficients of the centred features, with the intercepts in the last column.
    mean_ : ndarray of shape (n_features,)
        The feature means.
    n_iter_ : int
        The selected number of boosting rounds.

    References
    ----------
    Landwehr, Hall and Frank (2005), Logistic model trees. Machine Learning 59.
    Friedman, Hastie and Tibshirani (2000), Additive logistic regression. Annals of Statistics 28.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        booster = LogitBooster(X, y, w)
        rows = np.arange(len(y))
        self.n_iter_ = booster.select_n_rounds(booster.create_zero_model(), rows, 500)
        self.model_, _ = booster.boost_model(
            booster.create_zero_model(), rows, rows[:0], self.n_iter_
        )
        self.mean_ = booster.mean

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return softmax((X - self.mean_) @ self.model_[:, :-1].T + self.model_[:, -1], axis=1)


class LogitBooster:
    """Run LogitBoost on subsets of a training set.

    A model has shape (n_classes, n_features + 1): the coefficients of the centred features, then
    the intercepts.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, w: np.ndarray) -> None:
        self.y = y
        self.w = w
        self.mean = X.mean(axis=0)
        self.features = np.ascontiguousarray((X - self.mean).T)

    def create_zero_model(self) -> np.ndarray:
        """Return a model of zeros, which predicts equal probabilities."""
        return np.zeros((self.y.max() + 1, len(self.features) + 1))

    def boost_model(
        self, model: np.ndarray, rows: np.ndarray, held_out: np.ndarray, n_rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Boost a copy of ``model`` on ``rows`` for ``n_rounds``.

        Return it, and a mask of its misclassifications on ``rows`` followed by ``held_out``.
        """
        model, misclassified, _ = self._run_rounds(
            model, rows, held_out, np.zeros(n_rounds + 1), n_rounds
        )
        return model, misclassified

    def select_n_rounds(self, model: np.ndarray, rows: np.ndarray, max_rounds: int) -> int:
        """Return the number of further rounds with the lowest cross-validated error."""
        errors = np.zeros(max_rounds + 1)
        for training_rows, held_out in make_stratified_folds(rows, self.y, N_FOLDS):
            if len(held_out):
                # A fold that stops early also caps the folds after it.
                _, _, n_rounds = self._run_rounds(model, training_rows, held_out, errors, _PATIENCE)
                errors = errors[: n_rounds + 1]
        return int(errors.argmin())

    def _run_rounds(
        self,
        model: np.ndarray,
        rows: np.ndarray,
        held_out: np.ndarray,
        errors: np.ndarray,
        patience: int,
    ) -> tuple[np.ndarray, np.ndarray, int]:
        all_rows = np.concatenate([rows, held_out])
        features = self.features.take(all_rows, axis=1)
        y = self.y[all_rows]
        model = model.copy()
        scores = model[:, :-1] @ features + model[:, -1:]
        weight, weighted_response = np.empty((2, len(model), len(rows)))
        n_rounds = _boost_in_place(
            features,
            y,
            self.w[all_rows],
            model,
            scores,
            weight,
            weighted_response,
            errors,
            patience,
        )
        return model, scores.argmax(axis=0) != y, n_rounds


@njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _fit_simple_regression(
    features: np.ndarray, weight: np.ndarray, weighted_response: np.ndarray
) -> tuple[int, float, float]:
    """Return the feature, slope and intercept of the best weighted least-squares line.

    ``weighted_response`` is centred in place. The feature is -1 if all features are constant.
    """
    n = len(weight)
    total = mean_response = 0.0
    for i in range(n):
        total += weight[i]
        mean_response += weighted_response[i]
    mean_response /= total
    for i in range(n):
        weighted_response[i] -= mean_response * weight[i]
    best_gain, best_feature = -1.0, -1
    slope = feature_mean = 0.0
    for feature in range(len(features)):
        sum_x = sum_xx = sum_xy = 0.0
        for i in range(n):
            x = features[feature, i]
            sum_x += weight[i] * x
            sum_xx += weight[i] * x * x
            sum_xy += weighted_response[i] * x
        sum_of_squares = sum_xx - sum_x * sum_x / total
        if sum_of_squares > 1e-12 * sum_xx and sum_xy * sum_xy / sum_of_squares > best_gain * (
            1 + 1e-12
        ):
            best_gain, best_feature = sum_xy * sum_xy / sum_of_squares, feature
            slope, feature_mean = sum_xy / sum_of_squares, sum_x / total
    return best_feature, slope, mean_response - slope * feature_mean


@njit(cache=True, error_model="numpy")
def _boost_in_place(
    features: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    model: np.ndarray,
    scores: np.ndarray,
    weight: np.ndarray,
    weighted_response: np.ndarray,
    errors: np.ndarray,
    patience: int,
) -> int:
    """Update ``model`` and ``scores`` in place, and return the number of rounds.

    Rows from index ``weight.shape[1]`` on are held out. Their error rate before each round is added
    to ``errors``. Boosting stops after more than ``patience`` rounds without a new minimum of that
    sum.
    """
    n_classes, n = weight.shape
    min_error, n_stale = math.inf, 0
    for iteration in range(len(errors)):
        error_weight = held_out_weight = 0.0
        for i in range(n, len(y)):
            predicted = 0
            for label in range(n_classes):
                if scores[label, i] > scores[predicted, i]:
                    predicted = label
            held_out_weight += w[i]
            error_weight += w[i] if predicted != y[i] else 0.0
        errors[iteration] += error_weight / held_out_weight if held_out_weight else 0.0
        if n_stale > patience or iteration == len(errors) - 1:
            break
        if iteration and errors[iteration] < min_error:
            min_error, n_stale = errors[iteration], 0
        elif iteration:
            n_stale += 1

        for i in range(n):
            max_score = -math.inf
            total = 0.0
            for label in range(n_classes):
                max_score = scores[label, i] if scores[label, i] > max_score else max_score
            for label in range(n_classes):
                weight[label, i] = math.exp(scores[label, i] - max_score)
                total += weight[label, i]
            for label in range(n_classes):
                residual = (1.0 if label == y[i] else 0.0) - weight[label, i] / total
                abs_residual = residual if residual > 0 else -residual
                # The working response 1 / (1 - abs_residual) is capped, and the weight compensates.
                inverse_response = (
                    1 - abs_residual if 1 - abs_residual > 1 / _MAX_RESPONSE else 1 / _MAX_RESPONSE
                )
                weight[label, i] = w[i] * abs_residual * inverse_response
                weighted_response[label, i] = w[i] * residual

        # With two classes the two regressions differ only in sign, so only one is fitted.
        for target_label in range(n_classes if n_classes > 2 else 1):
            feature, slope, intercept = _fit_simple_regression(
                features, weight[target_label], weighted_response[target_label]
            )
            if feature < 0:
                return iteration
            for label in range(n_classes):
                factor = (1.0 if label == target_label else 0.0) - 1 / n_classes
                factor *= (n_classes - 1) / n_classes if n_classes > 2 else 1.0
                model[label, feature] += factor * slope
                model[label, -1] += factor * intercept
                for i in range(len(y)):
                    scores[label, i] += factor * (slope * features[feature, i] + intercept)
    return iteration
