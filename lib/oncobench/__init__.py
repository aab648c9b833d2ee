"""Reproducible, leak-free machine learning on cancer omics.

``public_api.yaml``, in this package, declares the public names.
"""

import gc
import importlib
import sys
from pathlib import Path
from typing import Any

from oncobench.numba_cache import prepare_numba_cache

prepare_numba_cache(Path(__file__).parent)


def speed_up_imports() -> None:
    """Configure a process that Oncobench starts. It is not applied to a user's own process."""
    # With Python's default threshold, garbage collection takes a fifth of the import time.
    gc.set_threshold(50_000)
    # JupyterLab installs this optional validator of IRIs, which nbformat then imports through
    # jsonschema. It compiles a grammar for almost a second, and no notebook has an IRI.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


# Loaded on first use, so that `oncobench --help` and the workers start quickly.
_EXPORTS = {
    "Cohort": "oncobench.data.cohort",
    "Estimate": "oncobench.stats.estimates",
    "Grid": "oncobench.evaluation.grid",
    "Holdout": "oncobench.evaluation.folds",
    "KFold": "oncobench.evaluation.folds",
    "Limits": "oncobench.evaluation.engine.workers",
    "Model": "oncobench.models.registry",
    "Results": "oncobench.evaluation.results",
    "compare": "oncobench.own.comparison",
    "evaluate": "oncobench.evaluation.evaluate",
    "load_model": "oncobench.own.trained",
    "predict": "oncobench.own.trained",
    "validate": "oncobench.own.validation",
    "winners": "oncobench.evaluation.winners",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'oncobench' has no attribute '{name}'")
    return getattr(importlib.import_module(_EXPORTS[name]), name)
