"""The result of one fit: a model and resampler on one fold of a cohort."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

type Status = Literal["ok", "not_applicable", "timeout", "out_of_memory", "failed"]


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fit's status, and its predictions for the validation rows followed by the test rows.

    Attributes
    ----------
    seconds
        CPU time to fit and predict, without the fold's shared preparation.
    report
        Diagnostics that the steps and the model recorded, such as learning curves.
    fitted
        The model's fitted arrays, if the model is ``recorded``.
    device
        ``"cpu"`` or ``"cuda"`` for a network, as its worker reports it. Empty for other models.
    """

    status: Status
    reason: str = ""
    seconds: float = float("nan")
    report: dict[str, Any] = field(default_factory=dict)
    predicted: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    proba: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    fitted: dict[str, np.ndarray] = field(default_factory=dict)
    device: str = ""
