"""The coefficient table of a linear model, and the formula that turns it into predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from oncobench.biomarkers.panels import Panel
from oncobench.io.preprocessing import PreprocessingSpec
from oncobench.models.auto import Auto, Concatenation
from oncobench.models.auto.modalities import MultimodalEstimator
from oncobench.models.auto.numeric import AutoCox, AutoRegressor
from oncobench.models.steps import MedianImputer, TopFeatures
from oncobench.models.survival.cox import ElasticNetCox, RidgeCox
from oncobench.own.explanations import get_selected_indices
from oncobench.tasks.registry import get_task

# The values of the column ``transform``.
UNTRANSFORMED = "none"
INDICATOR = "indicator"
LOG_INTENSITY = "log2"
LOG_CPM = "log2(CPM + 1)"
CENTRED_LOG_CPM = "centred log2(CPM + 1)"

# Having ``coef_`` is not sufficient: a linear SVM's probabilities are no link of its margins.
_SKLEARN_CLASSIFIERS = (
    linear_model.LogisticRegression,
    linear_model.LogisticRegressionCV,
    LinearDiscriminantAnalysis,
)
_SKLEARN_REGRESSORS = (
    linear_model.LinearRegression,
    linear_model.Ridge,
    linear_model.RidgeCV,
    linear_model.Lasso,
    linear_model.LassoCV,
    linear_model.ElasticNet,
    linear_model.ElasticNetCV,
)


class FittedModel(Protocol):
    """The attributes of ``TrainedModel`` that determine its formula."""

    @property
    def task(self) -> str: ...
    @property
    def classes(self) -> list[str]: ...
    @property
    def positive(self) -> str | None: ...
    @property
    def features(self) -> list[str]: ...
    @property
    def means(self) -> list[float]: ...
    @property
    def preprocessing(self) -> list[PreprocessingSpec]: ...
    @property
    def steps(self) -> list[Any]: ...
    @property
    def classifier(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class _LinearForm:
    """An estimator's scores, with one row of ``weights`` for each class, or one row in all.

    Attributes
    ----------
    absent_offsets
        Shaped as ``weights``: what a score gains if the feature's whole matrix is missing.
    """

    weights: np.ndarray
    constants: np.ndarray
    absent_offsets: np.ndarray | None = None


def get_coefficients(model: FittedModel) -> pd.DataFrame:
    """Return the table that reproduces ``model``'s predictions, or an empty one if none does.

    A score is ``constant + sum(coefficient * (value - centre) / scale)``. ``describe_formula``
    states the rest for a given model.

    Returns
    -------
    One row for each feature, by descending absolute coefficient, with these columns:

    ``feature``, ``centre``, ``scale``, ``coefficient``, ``constant``
        The formula's terms. ``constant`` is the same in every row. For classes, ``coefficient``,
        ``constant`` and ``absent_offset`` have the suffix ``_<class>``.
    ``link``
        ``identity``, ``logit`` or ``softmax``.
    ``transform``, ``missing_value``
        How a measurement becomes a value, and the value that replaces a missing one.
    ``matrix``
        Only if feature names have their matrix as a prefix.
    ``reference_cpm``
        Only for a panel of counts: the feature's mean CPM in training.
    ``lower``, ``upper``
        Only if the model clips values: their bounds.
    ``absent_offset``
        Only if scores gain a term for each matrix that a sample lacks entirely.
    """
    form = _extract_linear_form(model.classifier)
    if form is None or not _has_linear_steps(model.steps):
        return pd.DataFrame()
    if _find_step(model, MedianImputer):  # After imputation, no matrix is absent.
        form = replace(form, absent_offsets=None)
    inputs = _describe_inputs(model)
    for columns in _get_count_groups(model):
        inputs, form = _absorb_centring(model, inputs, form, columns)
    link = "softmax" if model.classes else "identity"
    suffixes = [f"_{name}" for name in model.classes] or [""]
    if len(model.classes) == 2:
        positive = model.positive or model.classes[1]
        form = _convert_to_log_odds(form, model.classes.index(positive))
        link = "logit"
        suffixes = [f"_{positive}"]

    outputs: dict[str, Any] = {}
    terms = {
        "coefficient": form.weights,
        "constant": form.constants,
        "absent_offset": form.absent_offsets,
    }
    for term, rows in terms.items():
        if rows is not None:
            for suffix, row in zip(suffixes, rows, strict=True):
                outputs[term + suffix] = row.astype(float)
    outputs["link"] = link
    leading = ["feature", "centre", "scale"]
    parts = [inputs[leading], pd.DataFrame(outputs), inputs.drop(columns=leading)]
    order = np.argsort(-abs(form.weights).max(axis=0), kind="stable")
    return pd.concat(parts, axis=1).iloc[order].reset_index(drop=True)


def _extract_linear_form(estimator: Any) -> _LinearForm | None:
    """Return the form of a known linear estimator. A subclass may predict otherwise."""
    estimator_type = type(estimator)
    if estimator_type in (Auto, Concatenation):
        return _extract_auto_form(estimator)
    if estimator_type is AutoCox:
        return _LinearForm(estimator.coef_[None], np.zeros(1))
    if estimator_type is AutoRegressor:
        return _LinearForm(estimator.coef_[None], np.array([estimator.offset_]))
    if estimator_type in (RidgeCox, ElasticNetCox):
        return _LinearForm(estimator.coef_[None], np.array([-estimator.offset_]))
    if estimator_type in _SKLEARN_REGRESSORS:
        return _LinearForm(np.atleast_2d(estimator.coef_), np.atleast_1d(estimator.intercept_))
    if estimator_type in _SKLEARN_CLASSIFIERS:
        weights, constants = estimator.coef_, estimator.intercept_
        if len(weights) == 1:  # The single row is the log odds of the second class.
            weights = np.vstack([np.zeros_like(weights), weights])
            constants = np.r_[0, constants]
        return _LinearForm(weights, constants)
    # Matched by name, because importing the package loads Numba.
    match f"{estimator_type.__module__}.{estimator_type.__name__}":
        case "oncobench.models.weka.logistic.Logistic":  # The last class is the reference.
            weights = np.vstack([estimator.coef_, np.zeros(estimator.n_features_in_)])
            return _LinearForm(weights, np.r_[estimator.intercept_, 0])
        case "oncobench.models.weka.logitboost.SimpleLogistic":
            weights = estimator.model_[:, :-1]
            return _LinearForm(weights, estimator.model_[:, -1] - weights @ estimator.mean_)
    return None


def _extract_auto_form(estimator: Auto) -> _LinearForm:
    intercepts = estimator.weights_[:, None] * estimator.intercepts_
    constants = intercepts.sum(axis=0) + estimator.offsets_ + np.log(estimator.prior_)
    absent_offsets = None
    if len(estimator.modalities_) > 1:
        absent_offsets = np.repeat(-intercepts.T, np.diff(estimator.edges_), axis=1)
    return _LinearForm(estimator.compute_effects(), constants, absent_offsets)


def _convert_to_log_odds(form: _LinearForm, positive_index: int) -> _LinearForm:
    """Reduce two classes' scores to the log odds of the class at ``positive_index``."""

    def subtract_rows(rows: np.ndarray) -> np.ndarray:
        return rows[[positive_index]] - rows[[1 - positive_index]]

    offsets = None if form.absent_offsets is None else subtract_rows(form.absent_offsets)
    return _LinearForm(subtract_rows(form.weights), subtract_rows(form.constants), offsets)


def _has_linear_steps(steps: list[Any]) -> bool:
    """Return whether ``steps`` impute, select and standardise, each at most once and in order."""
    remaining = list(steps)
    for allowed_types in ((MedianImputer,), (Panel, TopFeatures), (StandardScaler,)):
        if remaining and type(remaining[0]) in allowed_types:
            step = remaining.pop(0)
            if isinstance(step, Panel) and step.rescale and step.get_count_groups():
                return False
    return not remaining


def _find_step(model: FittedModel, step_type: type) -> Any:
    return next((step for step in model.steps if isinstance(step, step_type)), None)


def _get_count_groups(model: FittedModel) -> list[np.ndarray]:
    panel = _find_step(model, Panel)
    return panel.get_count_groups() if panel else []


def _describe_inputs(model: FittedModel) -> pd.DataFrame:
    """Return the table's columns that do not depend on the class, in the estimator's order."""
    indices = get_selected_indices(model.steps, len(model.features))
    names = [model.features[index] for index in indices]
    table = pd.DataFrame({"feature": names, "centre": 0.0, "scale": 1.0})
    limits: np.ndarray | float = np.inf
    if isinstance(model.classifier, MultimodalEstimator):
        table["centre"] = model.classifier.centre_.astype(float)
        table["scale"] = model.classifier.scale_.astype(float)
        limits = model.classifier.z_limits_
    if scaler := _find_step(model, StandardScaler):
        table["centre"] = scaler.mean_ + scaler.scale_ * table["centre"]
        table["scale"] = scaler.scale_ * table["scale"]

    transforms = _get_transforms(model.preprocessing)
    table["transform"] = [transforms.get(name, UNTRANSFORMED) for name in names]
    imputer = _find_step(model, MedianImputer)
    table["missing_value"] = imputer.medians_[indices] if imputer else table["centre"]
    if any(spec["prefix"] for spec in model.preprocessing):
        table["matrix"] = [name.partition(":")[0] for name in names]
    if _get_count_groups(model):
        read_fractions = {
            spec["prefix"] + name: fraction
            for spec in model.preprocessing
            for name, fraction in spec["counts"].items()
        }
        table["reference_cpm"] = 1e6 * table["feature"].map(read_fractions)
    if np.isfinite(limits).any():
        table["lower"] = table["centre"] - limits * table["scale"]
        table["upper"] = table["centre"] + limits * table["scale"]
    return table


def _get_transforms(specs: list[PreprocessingSpec]) -> dict[str, str]:
    """Map the name of each transformed feature to its ``transform``."""
    transforms: dict[str, str] = {}
    for spec in specs:
        prefix = spec["prefix"]
        transforms |= {prefix + name: LOG_CPM for name in spec["counts"]}
        transforms |= {prefix + name: LOG_INTENSITY for name in spec.get("intensities", [])}
        for column, levels in spec["categories"].items():
            transforms |= {f"{prefix}{column}={level}": INDICATOR for level in levels}
    return transforms


def _absorb_centring(
    model: FittedModel, inputs: pd.DataFrame, form: _LinearForm, columns: np.ndarray
) -> tuple[pd.DataFrame, _LinearForm]:
    """Restate the formula for the values before ``Panel`` centres ``columns`` in each sample."""
    inputs = inputs.copy()
    group = inputs.loc[columns]
    if "upper" in group and np.isfinite(group["upper"]).any():
        # Clipping follows the centring, so the centring cannot move into the coefficients.
        inputs.loc[columns, "transform"] = CENTRED_LOG_CPM
        return inputs, form
    scales = group["scale"].to_numpy()
    means = pd.Series(model.means, model.features)[group["feature"]].to_numpy()
    weights = form.weights.astype(float)
    gradients = weights[:, columns] / scales
    centred_gradients = gradients - gradients.mean(axis=1, keepdims=True)
    weights[:, columns] = centred_gradients * scales
    constants = form.constants + centred_gradients @ means - gradients @ group["centre"].to_numpy()
    inputs.loc[columns, "centre"] = means
    return inputs, replace(form, weights=weights, constants=constants)


def describe_formula(model: FittedModel) -> str:
    """Explain how to compute a linear model's predictions from its ``coefficients``.

    Parameters
    ----------
    model : TrainedModel

    Returns
    -------
    str
        A paragraph, which is empty if the model has no exact linear formula.
    """
    table = get_coefficients(model)
    if table.empty:
        return ""
    sentences = [
        "Score = constant + the sum over all rows of coefficient × (value − centre) / scale.",
        _describe_link(model, table),
        *_describe_values(model, table),
        *_describe_adjustments(model, table),
    ]
    return " ".join(sentences)


def _describe_link(model: FittedModel, table: pd.DataFrame) -> str:
    link = table["link"].iloc[0]
    if link == "softmax":
        return (
            "Each class has its own score, and its probability is exp(score) divided by the sum "
            "of exp(score) over the classes."
        )
    if link == "logit":
        return f"The probability of {model.positive or model.classes[1]} is 1 / (1 + exp(−score))."
    return get_task(model.task).linear_score_description


def _describe_values(model: FittedModel, table: pd.DataFrame) -> Iterator[str]:
    transforms = set(table["transform"])
    scope = " of the same matrix" if "matrix" in table else ""
    if "reference_cpm" in table:
        yield (
            "For counts, value = log2(CPM + 1), where CPM = count × sum(reference_cpm) / "
            f"sum(count), and both sums are over the panel's measured genes{scope}. CPM from the "
            "whole library gives only an approximation."
        )
    elif LOG_CPM in transforms:
        yield (
            "For counts, value = log2(CPM + 1), where CPM is per million reads of all genes of "
            "the training matrix. If a sample lacks some of those genes, multiply its CPM by the "
            "sum of the measured genes' read shares, which model.json lists under counts."
        )
    if LOG_INTENSITY in transforms:
        yield "For intensities, value = log2(intensity), and an intensity of 0 is missing."
    if INDICATOR in transforms:
        yield "A feature named column=level is 1 for that level and 0 for any other."
    yield "A missing value takes missing_value."
    if CENTRED_LOG_CPM in transforms:
        yield (
            f"Then, from each value whose transform is {CENTRED_LOG_CPM}, subtract the sample's "
            f"mean of those values{scope}."
        )


def _describe_adjustments(model: FittedModel, table: pd.DataFrame) -> Iterator[str]:
    if "upper" in table:
        yield "Clip each value to the range from lower to upper before computing the score."
    if table.columns.str.startswith("absent_offset").any():
        yield "For each matrix in which a sample has no value, add its absent_offset once."
    elif isinstance(model.classifier, Auto) and not _find_step(model, MedianImputer):
        yield "The formula does not apply to a sample whose values are all missing."
