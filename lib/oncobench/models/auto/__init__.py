"""``auto``, the recommended classifier, and the baseline fusion methods it is compared with."""

from oncobench.models.auto.classifier import Auto
from oncobench.models.auto.fusion import BestModality, Concatenation, Vote

__all__ = ["Auto", "BestModality", "Concatenation", "Vote"]
