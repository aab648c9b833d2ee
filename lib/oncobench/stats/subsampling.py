"""Deterministic subsets of rows or features."""

import numpy as np


def select_evenly_spaced(count: int, max_count: int = 2000) -> np.ndarray:
    """Return up to ``max_count`` evenly spaced indices below ``count``."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(int)
