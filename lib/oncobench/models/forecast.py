"""Hybrid-OmniSeq's first stage: one classifier's probabilities as the features of others."""

import time
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from oncobench.errors import UserError
from oncobench.models.inner_folds import make_inner_folds


class Forecast(TransformerMixin, BaseEstimator):
    """Replace the features with a classifier's class probabilities.

    A binary problem gives one column, for the second class. ``transform`` uses the classifier
    that was fitted on all training samples. ``fit_transform``, which a pipeline calls in
    training, returns out-of-fold probabilities, as scikit-learn's ``TargetEncoder`` does.

    Parameters
    ----------
    estimator : classifier
        It must have ``predict_proba``.
    cv : int, splitter or None, default=5
        The number of stratified folds, which do not split ``groups``; or a splitter. ``None``
        gives in-sample probabilities, so the next step is trained on optimistic inputs.
    passthrough : bool, default=False
        Whether to append the input features to the probabilities.
    random_state : int or None, default=0
        Seeds the assignment of samples to folds.

    Attributes
    ----------
    estimator_ : classifier
        The classifier fitted on all training samples.
    report_ : dict
        The classifier's ``report_``, with ``forecast_inputs`` and ``forecast_seconds``.

    References
    ----------
    Banupriya and Sethukarasi (2025), doi:10.1177/09287329241296438, Section 3.1.3.

    Wolpert (1992). Stacked generalization.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> Forecast(GaussianNB()).fit_transform(X, y).shape
    (150, 3)
    """

    def __init__(
        self, estimator: Any, cv: Any = 5, passthrough: bool = False, random_state: int | None = 0
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.passthrough = passthrough
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier on all rows."""
        start_time = time.process_time()
        if not hasattr(self.estimator, "predict_proba"):
            raise UserError(
                f"{self.estimator!r} has no predict_proba. Wrap it in CalibratedClassifierCV."
            )
        data, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.estimator_ = clone(self.estimator).fit(data, labels, **self._get_fit_params(groups))
        self.report_ = getattr(self.estimator_, "report_", {}) | {
            "forecast_inputs": data.shape[1],
            "forecast_seconds": time.process_time() - start_time,
        }
        return self

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit, and return the training rows' forecasts: out of fold, unless ``cv`` is None."""
        self.fit(X, y, groups)
        if self.cv is None:
            return self.transform(X)
        start_time = time.process_time()
        data, labels = validate_data(self, X, y, reset=False)
        folds = make_inner_folds(self.cv, labels, groups, self.random_state)
        proba = cross_val_predict(
            self.estimator,
            data,
            labels,
            cv=folds,
            method="predict_proba",
            params=self._get_fit_params(groups),
        )
        self.report_["forecast_seconds"] += time.process_time() - start_time
        return self._assemble_output(proba, data)

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        data = validate_data(self, X, reset=False)
        return self._assemble_output(self.estimator_.predict_proba(data), data)

    def _get_fit_params(self, groups: ArrayLike | None) -> dict[str, Any]:
        """Return ``groups`` for a classifier that accepts it, so its inner splits do not leak."""
        if groups is not None and has_fit_parameter(self.estimator, "groups"):
            return {"groups": np.asarray(groups)}
        return {}

    def _assemble_output(self, proba: np.ndarray, data: np.ndarray) -> np.ndarray:
        forecast = proba[:, 1:] if proba.shape[1] == 2 else proba
        return np.hstack([forecast, data]) if self.passthrough else forecast

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        inputs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        classes = self.estimator_.classes_
        if len(classes) == 2:
            classes = classes[1:]
        names = [f"forecast_{name}" for name in classes]
        return np.array([*names, *inputs] if self.passthrough else names, dtype=object)
