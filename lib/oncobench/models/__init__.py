"""Estimators, preprocessing steps and resamplers."""

from oncobench.models.registry import MODELS, Model

__all__ = ["MODELS", "Model"]
