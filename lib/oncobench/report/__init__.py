"""Tables, figures, claims and pages."""

from pkgutil import resolve_name
from typing import Any

# Loaded on first use, so that writing a table does not import Matplotlib.
_EXPORTS = {"Ledger": "ledger", "Output": "output"}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return resolve_name(f"{__name__}.{_EXPORTS[name]}:{name}")
