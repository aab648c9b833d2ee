"""Serialisation of fitted estimators, in formats that hold data and no code."""

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oncobench.errors import UserError
from oncobench.persistence.type_registry import EXTERNAL_TYPES, TYPES, decode_types, encode_types
from oncobench.temporary import create_temporary_directory

ESTIMATORS_FILE = "estimators.skops"
BOOSTER_FILES = {"xgboost": "xgboost.ubj", "lightgbm": "lightgbm.txt", "catboost": "catboost.cbm"}

#: The types that a file may name, beside the arrays, containers and estimators that skops trusts.
TRUSTED = frozenset([*TYPES.values(), *EXTERNAL_TYPES])


@dataclass(frozen=True)
class Booster:
    """A booster in its library's own format, which later releases of that library still read."""

    library: str
    content: bytes

    def _load_xgboost(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.content))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        if self.library == "xgboost":
            proba = self._load_xgboost().inplace_predict(X)
        elif self.library == "lightgbm":
            import lightgbm

            proba = lightgbm.Booster(model_str=self.content.decode()).predict(X)
        else:
            import catboost

            proba = catboost.CatBoostClassifier().load_model(blob=self.content).predict_proba(X)
        return proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])

    def predict(self, X: np.ndarray) -> np.ndarray:
        if self.library == "xgboost" and '"reg:squarederror"' in self._load_xgboost().save_config():
            return self._load_xgboost().inplace_predict(X)
        return self.predict_proba(X).argmax(axis=1)


def _convert_booster(estimator: Any) -> Any:
    """Return a booster as a ``Booster``, and any other estimator as it is."""
    match type(estimator).__module__:
        case "xgboost.sklearn":
            return Booster("xgboost", bytes(estimator.get_booster().save_raw("ubj")))
        case "lightgbm.sklearn":
            return Booster("lightgbm", estimator.booster_.model_to_string().encode())
        case "oncobench.models.catboost":
            with create_temporary_directory() as directory:
                estimator.booster_.save_model(str(directory / "model"))
                return Booster("catboost", (directory / "model").read_bytes())
    return estimator


def _import_skops() -> Any:
    """Import skops on first use, with scikit-learn's adapters for PyTorch and Dask blocked.

    skops imports every module of scikit-learn, and those adapters would load both libraries.
    """
    adapters = {f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")}
    blocked_modules: dict[str, Any] = dict.fromkeys(adapters - sys.modules.keys())
    sys.modules.update(blocked_modules)
    try:
        return importlib.import_module("skops.io")
    finally:
        for name in blocked_modules:
            del sys.modules[name]


def _format_untrusted_types(content: bytes) -> str:
    return ", ".join(sorted(set(_import_skops().get_untrusted_types(data=content)) - TRUSTED))


def serialize_estimators(steps: list[Any], estimator: Any) -> dict[str, bytes]:
    """Return the files that hold fitted steps and a fitted classifier, by name."""
    files = {}
    estimator = _convert_booster(estimator)
    if isinstance(estimator, Booster):
        files[BOOSTER_FILES[estimator.library]] = estimator.content
        estimator = None
    content = encode_types(_import_skops().dumps({"steps": steps, "classifier": estimator}))
    if names := _format_untrusted_types(decode_types(content)):
        raise UserError(
            f"This model cannot be saved, because loading it would need to trust {names}.\n"
            "Use it from Python, and save the comparison with model=False."
        )
    return files | {ESTIMATORS_FILE: content}


def deserialize_estimators(files: dict[str, bytes], directory: Path) -> tuple[list[Any], Any]:
    """Return the steps and the classifier. A type that is not trusted is never imported."""
    content = decode_types(files[ESTIMATORS_FILE])
    if names := _format_untrusted_types(content):
        raise UserError(
            f"{directory / ESTIMATORS_FILE} holds types that Oncobench does not trust: {names}.\n"
            "It was not loaded. Use a model that `oncobench compare` wrote."
        )
    stored = _import_skops().loads(content, trusted=list(TRUSTED))
    boosters = [
        Booster(library, files[name]) for library, name in BOOSTER_FILES.items() if name in files
    ]
    return stored["steps"], boosters[0] if boosters else stored["classifier"]
