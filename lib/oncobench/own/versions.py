"""The versions of the libraries that a comparison used."""

from importlib.metadata import version

from oncobench.evaluation.engine.fingerprints import get_library_version
from oncobench.evaluation.results import Run

_LIBRARIES = {"xgb": "xgboost", "lgbm": "lightgbm", "catboost": "catboost", "dl": "torch"}


def get_versions(runs: list[Run]) -> dict[str, str]:
    """Return the versions of the libraries that ``runs`` used."""
    versions = {name: version(name) for name in ("oncobench", "scikit-learn", "numpy")}
    for run in runs:
        if library := _LIBRARIES.get(run.model.name, _LIBRARIES.get(run.model.family)):
            versions[library] = get_library_version(library)
        if run.resampler != "none":
            versions["imbalanced-learn"] = version("imbalanced-learn")
    return versions
