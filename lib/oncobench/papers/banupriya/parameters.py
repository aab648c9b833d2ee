"""The checks of notebook 07's parameters that their annotations cannot express."""

from collections.abc import Mapping
from typing import Any

from oncobench.errors import UserError

# Fewer patients leave too few of the smaller class for the selection's inner folds.
_MIN_PATIENT_COUNT = 100


def validate_hybrid_parameters(values: Mapping[str, Any], patient_count: int) -> None:
    """Raise ``UserError`` if one of ``values`` is out of range for ``patient_count`` patients."""
    for name in ("targets", "inputs"):
        if not values[name]:
            raise UserError(f"{name} is empty. Give at least one value.")
    for name in ("folds", "forecast_folds"):
        if values[name] < 2:
            raise UserError(f"{name} is {values[name]}. Use at least 2.")
    if values["variance"] >= 1:
        raise UserError(f"variance is {values['variance']}. Use a fraction below 1, such as 0.75.")
    patients = values["patients"]
    if patients is not None and not _MIN_PATIENT_COUNT <= patients <= patient_count:
        raise UserError(
            f"patients is {patients}. Use {_MIN_PATIENT_COUNT} to {patient_count}, or None for all."
        )
