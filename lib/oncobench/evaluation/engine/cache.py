"""The on-disk cache of fit results: one atomically written file per key."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from oncobench.evaluation.fit_result import FitResult
from oncobench.paths import get_cache_directory
from oncobench.temporary import write_atomically


class FitCache:
    """Sets of named arrays, stored by key. Concurrent runs may share the directory."""

    def __init__(self) -> None:
        self.directory = get_cache_directory("cells")

    def _get_path(self, key: str) -> Path:
        return self.directory / key[:2] / f"{key}.npz"

    def read_arrays(self, key: str) -> dict[str, np.ndarray] | None:
        """Return the arrays stored under ``key``, or None if the file is missing or corrupt."""
        try:
            with self._get_path(key).open("rb") as file:
                return dict(np.load(file))
        except Exception:  # zipfile and NumPy raise many types of error for a corrupt file.
            return None

    def write_arrays(self, key: str, **arrays: Any) -> None:
        path = self._get_path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as partial_path:
            np.savez(partial_path, **arrays)

    def load_result(self, key: str) -> FitResult | None:
        stored = self.read_arrays(key)
        if stored is None or not stored.keys() >= {"notes", "predicted", "proba"}:
            return None
        status, reason, seconds, report = json.loads(stored.pop("notes").item())
        predicted = stored.pop("predicted")
        proba = stored.pop("proba")
        device = str(stored.pop("device", ""))
        return FitResult(status, reason, seconds, report, predicted, proba, stored, device)

    def store_result(self, key: str, result: FitResult) -> None:
        """Store a deterministic ``result``. Crashes and exceeded limits are not cached."""
        if result.status in ("ok", "not_applicable"):
            metadata = [result.status, result.reason, result.seconds, result.report]
            text = json.dumps(metadata, default=lambda array: array.tolist()).encode()
            arrays = {"predicted": result.predicted, "proba": result.proba, **result.fitted}
            self.write_arrays(key, notes=text, device=result.device, **arrays)
