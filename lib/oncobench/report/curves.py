"""ROC, precision-recall and calibration curves of held-out predictions.

Each function draws on the given axes, with a curve for each name in ``predictions``. Without
``positive``, it draws every class against the rest. The legend gives each curve's score with its
95% interval. With ``refitted``, it is the wider interval of the model refitted on all samples.
Each returns the points that it drew, with the curve's name in the column ``curve``.
"""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import precision_recall_curve, roc_curve

from oncobench.report.theme import GREY, colours
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.comparisons import estimate_proportion
from oncobench.stats.cross_validation import estimate_cv_score

_REFERENCE_STYLE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1, "zorder": 1}


def _iter_curves(
    predictions: Mapping[str, ClassPredictions],
    positive: str | None,
    refitted: bool,
    metric: str,
    digits: int = 2,
) -> Iterator[tuple[np.ndarray, np.ndarray, dict[str, Any]]]:
    """Yield each curve's labels, probabilities and line style, skipping classes with no samples."""
    linestyles = cycle(["-", ":", "-.", "--"])
    for (name, held_out), linestyle in zip(predictions.items(), linestyles, strict=False):
        class_names = held_out.classes if positive is None else [positive]
        for class_name in class_names:
            binary = held_out.to_one_vs_rest(class_name)
            if len(np.unique(binary.label)) < 2:
                continue
            if positive is None:
                title = f"{name}: {class_name}" if len(predictions) > 1 else class_name
                style = {"color": colours(held_out.classes)[class_name], "linestyle": linestyle}
            else:
                title = name
                style = {"color": colours(predictions)[name]}
            if refitted:
                score = estimate_cv_score(binary, metric, positive=class_name)
            else:
                score = binary.estimate(metric, class_name)
            label = f"{title}  {score:.{digits}f}"
            yield binary.label, binary.proba[:, 1], {**style, "label": label, "linewidth": 1.3}


def _format_axes(axes: Axes, xlabel: str, ylabel: str, legend_title: str) -> None:
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=xlabel, ylabel=ylabel)
    if axes.get_legend_handles_labels()[0]:
        # Below the axes, since these curves can pass through any corner.
        position: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        axes.legend(title=legend_title, fontsize=7, title_fontsize=7, borderaxespad=4.5, **position)


def _tabulate_points(curves: list[tuple[dict[str, Any], dict[str, Any]]]) -> pd.DataFrame:
    """Concatenate the columns of ``curves``, each under the name in its style's label."""
    frames = [
        pd.DataFrame({"curve": style["label"].rpartition("  ")[0]} | columns)
        for style, columns in curves
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def plot_roc(
    axes: Axes,
    predictions: Mapping[str, ClassPredictions],
    positive: str | None = None,
    refitted: bool = False,
) -> pd.DataFrame:
    """Draw ROC curves. The diagonal is chance."""
    curves = []
    for y_true, proba, style in _iter_curves(predictions, positive, refitted, "auc"):
        fpr, tpr, _ = roc_curve(y_true, proba)
        axes.plot(fpr, tpr, **style)
        curves.append((style, {"false_positive_rate": fpr, "true_positive_rate": tpr}))
    axes.plot([0, 1], [0, 1], **_REFERENCE_STYLE)
    _format_axes(axes, "False positive rate", "True positive rate", "AUC")
    return _tabulate_points(curves)


def plot_precision_recall(
    axes: Axes,
    predictions: Mapping[str, ClassPredictions],
    positive: str | None = None,
    refitted: bool = False,
) -> pd.DataFrame:
    """Draw precision-recall curves. Each horizontal line is chance: the class's prevalence."""
    curves = []
    for y_true, proba, style in _iter_curves(predictions, positive, refitted, "pr_auc"):
        precision, recall, _ = precision_recall_curve(y_true, proba)
        precision[-1] = precision[-2]  # No threshold reaches the point that scikit-learn appends.
        # The area under these steps is the average precision. A sloping line would overstate it.
        axes.plot(recall, precision, drawstyle="steps-post", **style)
        curves.append((style, {"recall": recall, "precision": precision}))
        chance_style = dict(_REFERENCE_STYLE)
        if not positive:
            chance_style["color"] = style["color"]
        axes.axhline(y_true.mean(), **chance_style)
    _format_axes(axes, "Recall", "Precision", "Average precision")
    return _tabulate_points(curves)


def plot_calibration(
    axes: Axes,
    predictions: Mapping[str, ClassPredictions],
    positive: str | None = None,
    bins: int = 5,
    refitted: bool = False,
) -> pd.DataFrame:
    """Draw the observed frequency against the predicted probability, in ``bins`` equal-width bins.

    Bars are Wilson's 95% intervals. A calibrated model lies on the diagonal.
    """
    curves = []
    for y_true, proba, style in _iter_curves(predictions, positive, refitted, "brier", digits=3):
        bin_indices = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], proba)
        bin_masks = [bin_indices == index for index in np.unique(bin_indices)]
        predicted = [proba[mask].mean() for mask in bin_masks]
        rates = [estimate_proportion(y_true[mask].sum(), mask.sum()) for mask in bin_masks]
        observed, low, high = np.transpose([(rate.value, rate.low, rate.high) for rate in rates])
        axes.vlines(predicted, low, high, color=style["color"], linewidth=0.8, alpha=0.5)
        axes.plot(predicted, observed, marker="o", markersize=3, **style)
        interval = {"observed": observed, "observed_low": low, "observed_high": high}
        curves.append((style, {"predicted": predicted} | interval))
    axes.plot([0, 1], [0, 1], **_REFERENCE_STYLE)
    _format_axes(axes, "Predicted probability", "Observed frequency", "Brier score")
    return _tabulate_points(curves)
