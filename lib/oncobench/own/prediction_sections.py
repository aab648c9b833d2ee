"""The registry of report sections about predictions. ``Task.report_sections`` names its own."""

from collections.abc import Callable
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from oncobench.own.report_tables import show_table
from oncobench.report import Output, curves, outcomes
from oncobench.report.labels import truncate_name
from oncobench.report.samples import plot_confusion_matrix
from oncobench.report.theme import PALETTE
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import estimate_cv_score, get_variance_factor
from oncobench.stats.estimates import Estimate, draw_bootstrap_weights
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale
from oncobench.stats.regression_predictions import RegressionPredictions
from oncobench.stats.survival import compute_log_rank_p
from oncobench.stats.survival_predictions import SurvivalPredictions

# The function, the title and the explanation of each figure of curves, by file name.
_CLASS_CURVES: dict[str, tuple[Callable[..., pd.DataFrame], str, str]] = {
    "roc": (
        curves.plot_roc,
        "ROC",
        "The receiver operating characteristic (ROC) shows sensitivity against the false positive "
        "rate at every threshold, and AUC is the area under it. The dashed line is chance.",
    ),
    "precision_recall": (
        curves.plot_precision_recall,
        "Precision-recall",
        "Average precision is the area under the curve. A dashed line is chance: the prevalence.",
    ),
    "calibration": (
        curves.plot_calibration,
        "Calibration",
        "On the dashed line, predicted probabilities equal observed frequencies. The Brier score "
        "is their mean squared error.",
    ),
}


@dataclass(frozen=True, eq=False)
class SectionInput[T: HeldOut]:
    """What a section shows. ``sections.predictions`` documents the fields."""

    test: T
    model_title: str
    target: str
    high_risk: np.ndarray
    has_same_unit: bool
    positive: str | None = None
    time_unit: str = ""

    @property
    def time_label(self) -> str:
        return f"Time ({self.time_unit})" if self.time_unit else "Time"


def format_time(time: float, unit: str) -> str:
    """Return ``time`` to about four significant digits, followed by any ``unit``."""
    number = f"{time:,.0f}" if time >= 1000 else f"{time:.4g}"
    return f"{number} {unit}".strip()


def describe_horizon(test: HeldOut, time_unit: str) -> str:
    """Return a space and a sentence that states the horizon of ``test``, if it has one."""
    horizon = getattr(test, "horizon", None)
    return "" if horizon is None else f" The horizon is {format_time(horizon, time_unit)}."


def show_metrics(out: Output, data: SectionInput[HeldOut]) -> None:
    test: HeldOut = data.test
    metrics = [scale(name) for name in test.metrics]
    rows = [
        (metric.title, estimate_cv_score(test, metric.name), test.get_chance_level(metric.name))
        for metric in metrics
        if data.has_same_unit or not metric.needs_same_unit
    ]
    table = pd.DataFrame(rows, columns=["measure", "score", "chance"])
    caption = f"The scores of {data.model_title}, with 95% intervals."
    show_table(out, "measures", table, caption + describe_horizon(test, data.time_unit))


def show_predicted_against_observed(out: Output, data: SectionInput[RegressionPredictions]) -> None:
    figure = outcomes.plot_predicted_against_observed(data.test, data.target)
    caption = f"The predictions of {data.model_title}. On the dashed line, they are exact."
    out.figure("predicted", figure, caption)


def show_confusion_matrix(out: Output, data: SectionInput[ClassPredictions]) -> None:
    figure = plot_confusion_matrix(data.test.compute_confusion_matrix())
    caption = (
        f"The confusion matrix of {data.model_title}: numbers of samples, shaded by their fraction "
        "of the true class."
    )
    out.figure("confusion", figure, caption)


def _count_class_samples(test: ClassPredictions) -> pd.Series:
    class_sizes = test.compute_confusion_matrix().sum(axis=1)
    return class_sizes[class_sizes > 0].rename_axis("class")


def show_class_metrics(out: Output, data: SectionInput[ClassPredictions]) -> None:
    rows = [
        {"class": name, "samples": size}
        | {
            metric: estimate_cv_score(data.test, metric, positive=str(name))
            for metric in ("recall", "precision", "f1")
        }
        for name, size in _count_class_samples(data.test).items()
    ]
    caption = (
        "Recall is the fraction of a class that is found, precision the fraction of its "
        "predictions that are correct, and F1 their harmonic mean."
    )
    show_table(out, "per_class", pd.DataFrame(rows), caption, digits=2)


def _show_curves(
    out: Output, data: SectionInput[ClassPredictions], file_name: str, positive: str | None
) -> None:
    """Show the curve of ``positive``, or else that of each class, and save its points."""
    plot_curves, title, explanation = _CLASS_CURVES[file_name]
    legend_row_count = 1 if positive else len(_count_class_samples(data.test))
    figure, axes = plt.subplots(figsize=(4.4, 4.1 + 0.19 * legend_row_count))
    points = plot_curves(axes, {positive or "": data.test}, positive, refitted=True)
    if legend := axes.get_legend():
        legend_title = f"{legend.get_title().get_text()} (95% interval)"
        legend.remove()
        figure.legend(title=legend_title, loc="outside lower center")
    scope = f"for {positive}" if positive else "for each class against the rest"
    axes.set(title=f"{title} {scope}", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    out.figure(file_name, figure, f"{title} of {data.model_title}, {scope}. {explanation}")
    out.save_table(file_name, points.rename(columns={"curve": "class"}))


def show_class_curves(out: Output, data: SectionInput[ClassPredictions]) -> None:
    class_sizes = _count_class_samples(data.test)
    positive = data.positive if data.positive in class_sizes else None
    if positive is None and len(data.test.classes) == 2:
        positive = str(class_sizes.idxmin())
    for file_name in _CLASS_CURVES:
        _show_curves(out, data, file_name, positive)


def _show_survival_curves(
    out: Output, data: SectionInput[SurvivalPredictions], caption: str
) -> None:
    groups = data.test.label, data.high_risk
    out.figure("risk_groups", outcomes.risk_groups({"": groups}, data.time_label), caption)
    out.save_table("risk_groups", outcomes.tabulate_risk_groups(*groups))


def show_risk_groups(out: Output, data: SectionInput[SurvivalPredictions]) -> None:
    targets, high_risk = data.test.label, data.high_risk
    caption = (
        f"Kaplan–Meier curves of '{data.target}', with 95% bands. High risk means that "
        f"{data.model_title} predicts a risk above the median of its training samples."
    )
    # The log-rank test assumes independent groups, and cross-validated ones are not.
    if 0 < high_risk.mean() < 1 and get_variance_factor(data.test) == 1:
        caption += f" The log-rank test gives p = {compute_log_rank_p(targets, high_risk):.2g}."
    _show_survival_curves(out, data, caption)


def show_auc_over_time(out: Output, data: SectionInput[SurvivalPredictions]) -> None:
    test: SurvivalPredictions = data.test
    weights = np.c_[np.ones(test.sample_count), draw_bootstrap_weights(test.group)]
    rows = []
    for time in test.times[1::2]:
        auc, *draws = test.compute_auc_at(time, weights)
        widened_draws = (
            auc + get_variance_factor(test, is_bootstrap=True) ** 0.5 * (np.array(draws) - auc)
        ).clip(0, 1)
        if not np.isnan(auc):
            rows.append((time, Estimate.from_draws(auc, widened_draws)))
    table = pd.DataFrame(rows, columns=["time", "auc"])
    figure = outcomes.band(table, "time", "auc", data.time_label, "Time-dependent AUC", 0.5)
    caption = (
        "The time-dependent AUC (area under the ROC curve) is how often a patient who had the "
        "event by that time has a higher predicted risk than one who did not. The dashed line is "
        "chance."
    )
    out.figure("auc_over_time", figure, caption)
    out.save_table("auc_over_time", table)


def show_survival_calibration(out: Output, data: SectionInput[SurvivalPredictions]) -> None:
    if not data.has_same_unit:
        return
    bins = outcomes.tabulate_survival_calibration(data.test)
    horizon = format_time(data.test.horizon, data.time_unit)
    caption = (
        f"Calibration at {horizon}, in groups of patients with similar predictions. On the dashed "
        "line, the predicted probability equals the Kaplan–Meier estimate."
    )
    out.figure("calibration", outcomes.plot_survival_calibration(bins, horizon), caption)
    out.save_table("calibration", bins)


def show_score_halves(out: Output, data: SectionInput[SurvivalPredictions]) -> None:
    caption = (
        f"Kaplan–Meier curves of '{data.target}'. High risk means that {data.model_title} scores a "
        "sample above this cohort's median. The tests use the score itself, not these groups."
    )
    _show_survival_curves(out, data, caption)


def show_score_roc(out: Output, data: SectionInput[ClassPredictions]) -> None:
    _show_curves(out, data, "roc", data.positive)


def show_score_scatter(out: Output, data: SectionInput[RegressionPredictions]) -> None:
    figure, axes = plt.subplots(figsize=(4.6, 4.2))
    axes.scatter(data.test.predicted, data.test.label, 12, PALETTE[0], alpha=0.6, lw=0)
    axes.set(xlabel="Signature score", ylabel=truncate_name(data.target, 40))
    out.figure("score", figure, f"Each sample's outcome against its score by {data.model_title}.")


SECTIONS: dict[str, Callable[[Output, SectionInput], None]] = {
    "metrics": show_metrics,
    "predicted_against_observed": show_predicted_against_observed,
    "confusion_matrix": show_confusion_matrix,
    "class_metrics": show_class_metrics,
    "class_curves": show_class_curves,
    "risk_groups": show_risk_groups,
    "auc_over_time": show_auc_over_time,
    "survival_calibration": show_survival_calibration,
    "score_halves": show_score_halves,
    "score_roc": show_score_roc,
    "score_scatter": show_score_scatter,
}
