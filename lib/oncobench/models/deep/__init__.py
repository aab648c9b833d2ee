"""The 20 networks of Abbasi et al. and the plain dense network of the other papers."""

from typing import TYPE_CHECKING, Any

from oncobench.models.deep.estimators import DenseClassifier, NetworkClassifier

if TYPE_CHECKING:
    from oncobench.models.deep.architectures import ARCHITECTURES

__all__ = ["ARCHITECTURES", "DenseClassifier", "NetworkClassifier"]


def __getattr__(name: str) -> Any:
    """Import ``ARCHITECTURES`` on first use, because it imports PyTorch."""
    if name != "ARCHITECTURES":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from oncobench.models.deep.architectures import ARCHITECTURES

    return ARCHITECTURES
