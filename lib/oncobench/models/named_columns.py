"""An adapter that gives a user's estimator DataFrames, since the grid passes arrays."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from oncobench.errors import NotApplicableError


def _make_method_check(name: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), name)


class NamedColumns(BaseEstimator):
    """Fit and apply ``estimator`` on DataFrames with the column names ``columns``."""

    def __init__(self, estimator: Any, columns: Sequence[str]) -> None:
        self.estimator = estimator
        self.columns = columns

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    def _to_frame(self, X: np.ndarray) -> pd.DataFrame:
        # Other fits share X, so an estimator that modifies its input must get a copy.
        return pd.DataFrame(X, columns=list(self.columns), copy=True)

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> Self:
        estimator = clone(self.estimator)
        params = {"groups": groups} if has_fit_parameter(estimator, "groups") else {}
        if sample_weight is not None:
            if not has_fit_parameter(estimator, "sample_weight"):
                raise NotApplicableError("the model takes no sample weights")
            params["sample_weight"] = sample_weight
        estimator.fit(self._to_frame(X), y, **params)
        self.estimator_ = estimator
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict(self._to_frame(X))

    @available_if(_make_method_check("predict_proba"))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(self._to_frame(X))

    @available_if(_make_method_check("predict_survival_function"))
    def predict_survival_function(self, X: np.ndarray) -> Any:
        return self.estimator_.predict_survival_function(self._to_frame(X))

    @property
    def class_weight(self) -> Any:
        """The final step's class weights, from which the decision rule computes its priors."""
        final_step = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
        return getattr(final_step, "class_weight", None)

    @property
    def report_(self) -> dict[str, Any]:
        return getattr(self.estimator_, "report_", {})
