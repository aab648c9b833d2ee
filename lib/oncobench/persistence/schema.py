"""The keys of ``model.json`` in the current format. ``TrainedModel`` explains each."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from oncobench.checks.drift_measures import FeatureProfile
from oncobench.checks.drift_reference import DriftReference
from oncobench.checks.overlap import TrainingSketch
from oncobench.io.column_roles import SavedRoles

FORMAT = 3
#: Beside these, the file has ``format``, the other ``files``' checksums, and the ``check`` values.
KEYS = (
    "model",
    "resampler",
    "task",
    "target",
    "classes",
    "metric",
    "positive",
    "score",
    "beats_chance",
    "quotable",
    "class_priors",
    "fit_summary",
    "holds_training_rows",
    "versions",
    "features",
    "means",
    "deviations",
    "sensitivities",
    "missing_fractions",
    "sample_digests",
    "sketch",
    "roles",
    "outcome_range",
    "time_unit",
    "preprocessing",
    "references",
)


def encode_description(model: object, checksums: Mapping[str, str], check: list[Any]) -> bytes:
    """Return the content of ``model.json``, with one line for each key."""
    description = {"format": FORMAT, "files": checksums, "check": check}
    description |= {key: getattr(model, key) for key in KEYS}
    lines = [f' "{key}": {json.dumps(value, default=asdict)}' for key, value in description.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def decode_fields(description: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a ``TrainedModel`` from a ``description`` in the current format."""
    sketch = description["sketch"]
    references = [
        DriftReference(**stored | {"profile": FeatureProfile(**stored["profile"])})
        for stored in description["references"]
    ]
    return {key: description[key] for key in KEYS} | {
        "roles": SavedRoles(**description["roles"]),
        "sketch": None if sketch is None else TrainingSketch(**sketch),
        "references": references,
    }
