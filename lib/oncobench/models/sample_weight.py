"""Validation of the ``sample_weight`` argument of ``fit``."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oncobench.errors import UserError


def validate_sample_weight(sample_weight: ArrayLike | None, n_samples: int) -> NDArray[np.float64]:
    """Return ``sample_weight`` as an array of length ``n_samples``, or ones if it is ``None``."""
    if sample_weight is None:
        return np.ones(n_samples)
    weight = np.asarray(sample_weight, dtype=float)
    if weight.shape != (n_samples,) or not (np.isfinite(weight) & (weight >= 0)).all():
        raise UserError(
            f"sample_weight must hold {n_samples} finite numbers, none of them negative."
        )
    if not weight.any():
        raise UserError("Every weight is zero. sample_weight must include positive numbers.")
    return weight
