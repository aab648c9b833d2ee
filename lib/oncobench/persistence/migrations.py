"""Migrate a saved model from an earlier format to the current one, one version at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from oncobench.biomarkers.panels import Panel
from oncobench.io.column_roles import LABEL, Role
from oncobench.io.covariates import COVARIATES
from oncobench.io.preprocessing import describe_features
from oncobench.models.auto.fusion import BestModality
from oncobench.models.auto.modalities import Z_LIMIT, MultimodalEstimator
from oncobench.models.svm import SupportVectorMachine
from oncobench.persistence.schema import FORMAT

# The top-level keys that format 3 renames.
_DESCRIPTION_KEYS = {
    "shares": "class_priors",
    "sway": "sensitivities",
    "seen": "sample_digests",
    "recipes": "preprocessing",
    "facts": "fit_summary",
}
# The keys of each drift reference that format 3 renames.
_REFERENCE_KEYS = {
    "used": "feature_indices",
    "missing": "missing_fraction",
    "optional": "is_optional",
    "binary": "is_binary",
    "whole": "is_integer",
    "seen": "training_ranges",
    "single": "sample_limits",
    "median": "median_limits",
}
_PROFILE_KEYS = {
    "reach": "max_deviation",
    "never_zero": "nonzero_indices",
}
_MEASURE_KEYS = {"together": "cohort_agreement"}
# The fitted attributes that format 3 renames.
_ESTIMATOR_ATTRIBUTES = {
    BestModality: {"merits_": "modality_scores_"},
    SupportVectorMachine: {"sharpness_": "inverse_temperature_"},
}


def migrate_model(description: dict[str, Any], estimators: Sequence[Any]) -> dict[str, Any]:
    """Return ``description`` in the current format, and update ``estimators`` in place."""
    estimators = list(_walk_estimators(estimators))
    for version in range(description["format"], FORMAT):
        description = _MIGRATIONS[version](description, estimators)
    return description


def _walk_estimators(value: Any) -> Iterator[BaseEstimator]:
    """Yield every estimator in ``value``, with those inside a user's pipeline or ensemble."""
    if isinstance(value, BaseEstimator):
        yield value
        yield from _walk_estimators(list(vars(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _walk_estimators(item)


def _migrate_from_1(description: dict[str, Any], estimators: Sequence[Any]) -> dict[str, Any]:
    """Format 1 has no class priors, and only the drift measures ``size`` and ``shift``."""
    for reference in description["references"]:
        reference["profile"] = {
            name: reference.pop(name) for name in ("mean", "deviation", "reach")
        }
        reference["seen"] = {name: reference.pop(name) for name in ("size", "shift")}
        reference["single"] = {
            name: [low - 1, high + 1] for name, (low, high) in reference["seen"].items()
        }
    return description | {
        "task": "classes",
        "metric": "balanced_accuracy",
        "quotable": True,
        "facts": {},
        "shares": None,
        "positive": None,
        "means": (),
        "deviations": (),
        "sway": (),
        "seen": (),
    }


def _migrate_from_2(description: dict[str, Any], estimators: Sequence[Any]) -> dict[str, Any]:
    """Format 2 has no sketch, other names for some keys, and only some column roles."""
    for estimator in estimators:
        new_names = _ESTIMATOR_ATTRIBUTES.get(type(estimator), {})
        estimator.__dict__ = _rename_keys(vars(estimator), new_names)
        if isinstance(estimator, MultimodalEstimator) and hasattr(estimator, "scale_"):
            estimator.z_limits_ = np.full(len(estimator.scale_), Z_LIMIT)  # It clips every feature.
        elif isinstance(estimator, Panel):
            estimator.rescale = True
            estimator.reference_cpm_ = None
    columns = [["", description["target"], Role.OUTCOME, LABEL]]
    features = describe_features(description["recipes"], description["features"])
    for name in features["column"][features["matrix"] == COVARIATES].unique():
        columns.append(["", name, Role.COVARIATE, ""])
    last_time = description["facts"].get("last_time")
    return _rename_keys(description, _DESCRIPTION_KEYS) | {
        "references": list(map(_migrate_reference, description["references"])),
        "sketch": None,
        "missing_fractions": [],
        "roles": {"columns": columns},
        "outcome_range": [0, last_time] if last_time else [],
        "time_unit": "",
    }


def _migrate_reference(reference: dict[str, Any]) -> dict[str, Any]:
    """Return a drift reference of format 2 with the keys of format 3."""
    reference = _rename_keys(reference, _REFERENCE_KEYS)
    reference["profile"] = _rename_keys(reference["profile"], _PROFILE_KEYS)
    reference["median_limits"] = _rename_keys(reference.get("median_limits", {}), _MEASURE_KEYS)
    return reference


def _rename_keys(mapping: dict[str, Any], new_keys: dict[str, str]) -> dict[str, Any]:
    return {new_keys.get(key, key): value for key, value in mapping.items()}


_MIGRATIONS = {1: _migrate_from_1, 2: _migrate_from_2}
