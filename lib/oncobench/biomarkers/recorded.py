"""``auto``'s weights in each fold, which are stored with each fit."""

from typing import Any

from oncobench.evaluation.fit_result import FitResult
from oncobench.models.registry import MODELS

RECORDED_AUTO = MODELS["auto"]


def restore_fitted_arrays(fit: FitResult, model: Any) -> Any:
    """Set the fitted arrays of ``fit`` on the unfitted ``model``, and return it."""
    for name, array in fit.fitted.items():
        setattr(model, name, array[()])
    return model
