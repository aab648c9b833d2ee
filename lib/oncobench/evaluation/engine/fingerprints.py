"""Digests of data, parameters and code, which are the cache's keys."""

import ast
import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import json
import pkgutil
import sys
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

# The distributions that may provide a package, where their names differ from its import name.
_DISTRIBUTIONS = {
    "imblearn": ["imbalanced-learn"],
    "sklearn": ["scikit-learn"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}


def compute_digest(*parts: Any) -> str:
    """Return a digest of ``parts`` that depends on their values, parameters and source code."""
    return hashlib.sha256(json.dumps(_serialize_value(parts)).encode()).hexdigest()[:32]


def _serialize_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_serialize_value(item) for item in value]
    if isinstance(value, dict):
        return [[str(key), _serialize_value(item)] for key, item in value.items()]
    if isinstance(value, np.ndarray) and value.dtype != object:
        # pandas holds matrices by column; hashing in that order avoids a copy.
        content = hashlib.sha256(np.ascontiguousarray(value.T).data).hexdigest()
        return [str(value.dtype), value.shape, content]
    if inspect.ismodule(value):
        return _compute_module_digest(value.__name__)
    if inspect.isclass(value) or inspect.isfunction(value):
        if value.__module__ == "__main__" or "<" in value.__qualname__:
            # Defined in a notebook or a function: only its pickle includes its closure and globals.
            return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
        return [value.__module__, value.__qualname__, _compute_module_digest(value.__module__)]
    if hasattr(value, "get_params"):
        return [_serialize_value(type(value)), _serialize_value(value.get_params(deep=False))]
    return [_serialize_value(type(value)), hashlib.sha256(cloudpickle.dumps(value)).hexdigest()]


@cache
def _compute_module_digest(module: str) -> str:
    """Digest the source of ``module`` and its transitive imports, using versions for libraries."""
    identifiers: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in identifiers:
            identifiers[name], imported = _inspect_module(name)
            pending += imported
    return hashlib.sha256(json.dumps(sorted(set(identifiers.values()))).encode()).hexdigest()


def get_library_version(package: str) -> str:
    """Return the version of a top-level package, without importing it if its metadata suffices."""
    versions = set()
    for distribution in _DISTRIBUTIONS.get(package, [package]):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions.add(metadata.version(distribution))
    if len(versions) == 1:
        return versions.pop()
    # The distribution's name is unknown, or one of two has overwritten the other's files.
    return str(getattr(importlib.import_module(package), "__version__", ""))


def _find_spec(module: str) -> ModuleSpec | None:
    """Locate a module. Unlike ``importlib.util.find_spec``, this imports no parent package."""
    if module in sys.modules:
        return getattr(sys.modules[module], "__spec__", None)
    parent = module.rpartition(".")[0]
    if not parent:
        return importlib.util.find_spec(module)
    for directory in getattr(_find_spec(parent), "submodule_search_locations", None) or []:
        finder = pkgutil.get_importer(directory)
        if finder and (spec := finder.find_spec(module)):
            return spec
    return None


def _find_package(module: str) -> ModuleSpec | None:
    """Locate a module's top-level package. Return None if it is Python's own or not installed."""
    package = module.partition(".")[0]
    return None if package in sys.stdlib_module_names else _find_spec(package)


def _has_source(module: str) -> bool:
    """Return whether ``module`` belongs to Oncobench or the user, not to an installed library."""
    if (package := _find_package(module)) is None:
        return False
    directories = set(Path(package.origin or "").parts)
    return package.name == "oncobench" or not {"site-packages", "dist-packages"} & directories


@cache
def _inspect_module(module: str) -> tuple[str, list[str]]:
    """Return the syntax tree or version that identifies ``module``, and the modules it imports."""
    if not _has_source(module):
        if (package := _find_package(module)) is None:
            return "", []
        return f"{package.name} {get_library_version(package.name)}", []
    spec = _find_spec(module)
    if spec is None or not (spec.origin or "").endswith(".py"):
        return "", []
    tree = ast.parse(Path(str(spec.origin)).read_bytes())
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            parent = importlib.util.resolve_name(relative, spec.parent)
            imported += [_resolve_import(parent, alias.name) for alias in node.names]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""  # Like comments, docstrings change no result.
    return ast.dump(tree), imported


def _resolve_import(parent: str, name: str) -> str:
    """Return the module that ``from parent import name`` reads: a submodule, or the parent."""
    if not _has_source(parent):
        return parent
    spec = _find_spec(parent)
    is_package = spec is not None and spec.submodule_search_locations is not None
    is_submodule = is_package and _find_spec(f"{parent}.{name}")
    return f"{parent}.{name}" if is_submodule else parent
