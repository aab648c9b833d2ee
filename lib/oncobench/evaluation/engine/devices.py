"""The type of device, ``cpu`` or ``cuda``, on which a model's networks are fitted.

The types have different random generators and rounding, so their results differ. Only a worker
can resolve ``device="auto"``, and only a worker calls the functions here that import PyTorch.
"""

from typing import Any

from oncobench.evaluation.engine.estimators import iter_estimators
from oncobench.evaluation.fit_result import FitResult

DEVICE_TYPES = ("cpu", "cuda")


def _find_networks(estimator: Any) -> list[Any]:
    return [nested for nested in iter_estimators(estimator) if hasattr(nested, "get_device_type")]


def _find_auto_networks(estimator: Any) -> list[Any]:
    networks = _find_networks(estimator)
    return [network for network in networks if getattr(network, "device", None) == "auto"]


def uses_auto_device(estimator: Any) -> bool:
    """Return whether ``estimator`` is or contains a network with ``device="auto"``."""
    return bool(_find_auto_networks(estimator))


def get_device_type(estimator: Any) -> str:
    """Return the device type of the networks in ``estimator``, or ``""`` if it has none.

    Networks with ``device="auto"`` take precedence, since the parameters identify the others'.
    """
    networks = _find_auto_networks(estimator) or _find_networks(estimator)
    return "+".join(sorted({network.get_device_type() for network in networks}))


def probe_device() -> FitResult:
    """Return a result whose ``device`` is the type that ``"auto"`` selects in this process."""
    # Imported here, because the command starts its workers before it imports scikit-learn.
    from oncobench.models.deep.fitting import resolve_device

    return FitResult("ok", device=resolve_device("auto").type)


def release_gpu_memory() -> None:
    """Return PyTorch's cached GPU memory to the driver, for the workers that share the GPU."""
    import torch

    torch.cuda.empty_cache()
