"""Stable identifiers for the classes that a saved model names.

A file holds identifiers, and no import paths. To move or rename a class, change its value in
``TYPES`` and keep its key. Formats 1 and 2 hold import paths, whose last part is the identifier.
"""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

TYPES = {
    "Panel": "oncobench.biomarkers.panels.Panel",
    "AdaBoost": "oncobench.fast.boosting.AdaBoost",
    "GradientBoosting": "oncobench.fast.boosting.GradientBoosting",
    "DistinctColumns": "oncobench.fast.columns.DistinctColumns",
    "HistogramBoosting": "oncobench.fast.histogram_boosting.HistogramBoosting",
    "Auto": "oncobench.models.auto.classifier.Auto",
    "BestModality": "oncobench.models.auto.fusion.BestModality",
    "Concatenation": "oncobench.models.auto.fusion.Concatenation",
    "Vote": "oncobench.models.auto.fusion.Vote",
    "AutoCox": "oncobench.models.auto.numeric.AutoCox",
    "AutoRegressor": "oncobench.models.auto.numeric.AutoRegressor",
    "DenseClassifier": "oncobench.models.deep.estimators.DenseClassifier",
    "NetworkClassifier": "oncobench.models.deep.estimators.NetworkClassifier",
    "NamedColumns": "oncobench.models.named_columns.NamedColumns",
    "ShrunkQDA": "oncobench.models.qda.ShrunkQDA",
    "MedianImputer": "oncobench.models.steps.MedianImputer",
    "TopFeatures": "oncobench.models.steps.TopFeatures",
    "ElasticNetCox": "oncobench.models.survival.cox.ElasticNetCox",
    "RidgeCox": "oncobench.models.survival.cox.RidgeCox",
    "BoostedCox": "oncobench.models.survival.learners.BoostedCox",
    "CoxNetwork": "oncobench.models.survival.learners.CoxNetwork",
    "SupportVectorMachine": "oncobench.models.svm.SupportVectorMachine",
    "SupportVectorRegression": "oncobench.models.svm.SupportVectorRegression",
    "BayesNet": "oncobench.models.weka.bayes.BayesNet",
    "NaiveBayes": "oncobench.models.weka.bayes.NaiveBayes",
    "J48": "oncobench.models.weka.c45.J48",
    "PART": "oncobench.models.weka.c45.PART",
    "DecisionTable": "oncobench.models.weka.decision_table.DecisionTable",
    "REPTree": "oncobench.models.weka.forest.REPTree",
    "RandomForest": "oncobench.models.weka.forest.RandomForest",
    "RandomTree": "oncobench.models.weka.forest.RandomTree",
    "SGD": "oncobench.models.weka.hyperplanes.SGD",
    "SMO": "oncobench.models.weka.hyperplanes.SMO",
    "VotedPerceptron": "oncobench.models.weka.hyperplanes.VotedPerceptron",
    "LMT": "oncobench.models.weka.lmt.LMT",
    "Logistic": "oncobench.models.weka.logistic.Logistic",
    "SimpleLogistic": "oncobench.models.weka.logitboost.SimpleLogistic",
    "IBk": "oncobench.models.weka.neighbours.IBk",
    "DecisionStump": "oncobench.models.weka.one_feature.DecisionStump",
    "OneR": "oncobench.models.weka.one_feature.OneR",
    "JRip": "oncobench.models.weka.ripper.JRip",
}
#: Other libraries' types that a file may name, beside those that skops trusts by default.
EXTERNAL_TYPES = (
    "numpy.dtype",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
)
#: Subclasses that are stored as their base class, which has the same state and predictions.
BASE_TYPES = {
    "oncobench.fast.forest.ForestClassifier": "sklearn.ensemble._forest.RandomForestClassifier",
    "oncobench.fast.forest.ForestRegressor": "sklearn.ensemble._forest.RandomForestRegressor",
}
_NAMESPACE = "oncobench"
_SCHEMA = "schema.json"


def encode_types(content: bytes) -> bytes:
    """Replace the import paths of ``TYPES`` in a skops archive with their identifiers."""
    identifiers = {path: f"{_NAMESPACE}.{identifier}" for identifier, path in TYPES.items()}
    identifiers |= BASE_TYPES
    return _rename_types(content, lambda path: identifiers.get(path, path))


def decode_types(content: bytes) -> bytes:
    """Replace the identifiers in a skops archive with today's import paths.

    An unknown identifier stays as it is, and is then refused as untrusted.
    """

    def resolve_path(name: str) -> str:
        if name.partition(".")[0] != _NAMESPACE:
            return name
        return TYPES.get(name.rpartition(".")[2], name)

    return _rename_types(content, resolve_path)


def _rename_types(content: bytes, rename: Callable[[str], str]) -> bytes:
    """Return the archive ``content`` with ``rename`` applied to every type in its schema."""

    def rename_node(node: dict[str, Any]) -> dict[str, Any]:
        module, name = node.get("__module__"), node.get("__class__")
        if isinstance(module, str) and isinstance(name, str):
            node["__module__"], _, node["__class__"] = rename(f"{module}.{name}").rpartition(".")
        return node

    renamed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(renamed, "w") as target:
        for member in source.infolist():
            data = source.read(member)
            if member.filename == _SCHEMA:
                data = json.dumps(json.loads(data, object_hook=rename_node)).encode()
            target.writestr(member, data)
    return renamed.getvalue()
