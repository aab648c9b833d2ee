"""Notebook 09's scores on each set of test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.report import Output, curves, figures
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.estimates import Estimate

REAL_HOLDOUT = "the real 30%"
RESPLIT_TEST = "the partly synthetic 10%"
OVERSAMPLED_TEST = "the 20% split after oversampling"
ALL_FEATURES = "all_features"
_METRIC_LABELS = {
    "accuracy": "Accuracy",
    "precision": "Precision (cases)",
    "recall": "Recall (cases)",
    "f1": "F1 (cases)",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
}


@dataclass(frozen=True)
class Comparison:
    """The mean ``metric`` of the models ``names``, minus that of the model ``reference``."""

    metric: str
    names: tuple[str, ...]
    reference: str


@dataclass(frozen=True, eq=False)
class EvaluationPredictions:
    """Predictions by test set and model. All test sets but ``leak-free`` are as published.

    Attributes
    ----------
    set_names
        The training sets' names, of which ``"none"`` is the unbalanced one.
    """

    predictions: dict[str, dict[str, ClassPredictions]]
    titles: dict[str, str]
    set_names: list[str]
    _scores: dict[tuple[str, str, str], Estimate] = field(default_factory=dict, init=False)

    @classmethod
    def from_results(
        cls,
        published: Results,
        held_out_ids: pd.Index,
        oversampled_first: Results,
        leak_free: Results,
        set_names: Sequence[str],
    ) -> EvaluationPredictions:
        """Collect the predictions, splitting those of ``published`` by ``held_out_ids``."""

        def collect_predictions(results: Results) -> dict[str, ClassPredictions]:
            return {run.model.name: run.test for run in results if not run.failure}

        published_predictions = collect_predictions(published)
        is_held_out = {
            name: pd.Index(test.sample).isin(held_out_ids)
            for name, test in published_predictions.items()
        }
        predictions = {
            REAL_HOLDOUT: {
                name: test.select_samples(is_held_out[name])
                for name, test in published_predictions.items()
            },
            RESPLIT_TEST: {
                name: test.select_samples(~is_held_out[name])
                for name, test in published_predictions.items()
            },
            OVERSAMPLED_TEST: collect_predictions(oversampled_first),
            LEAK_FREE: collect_predictions(leak_free),
        }
        completed = [
            name for name in set_names if all(name in by_model for by_model in predictions.values())
        ]
        return cls(
            predictions, {run.model.name: run.labels["classifier"] for run in leak_free}, completed
        )

    @property
    def oversampled(self) -> list[str]:
        return [name for name in self.set_names if name != "none"]

    def can_compare(self, comparison: Comparison) -> bool:
        """Return whether every network of ``comparison`` has predictions on every test set."""
        names = {*comparison.names, comparison.reference}
        return all(names <= by_model.keys() for by_model in self.predictions.values())

    def estimate_score(self, test: str, name: str, metric: str) -> Estimate:
        """Return a model's score on ``test``. Precision, recall and F1 are the larger class's."""
        if (key := (test, name, metric)) not in self._scores:
            real = self.predictions[LEAK_FREE][name]
            majority_class = real.classes[np.bincount(real.label).argmax()]
            self._scores[key] = self.predictions[test][name].estimate(metric, majority_class)
        return self._scores[key]

    def estimate_mean(self, test: str, names: Sequence[str], metric: str) -> Estimate:
        return Estimate.from_average(self.estimate_score(test, name, metric) for name in names)

    def estimate_gain(self, test: str, comparison: Comparison) -> Estimate:
        mean = self.estimate_mean(test, comparison.names, comparison.metric)
        return mean - self.estimate_score(test, comparison.reference, comparison.metric)


def show_scores(out: Output, evaluation: EvaluationPredictions) -> None:
    """Show Figs. 7 and 8."""
    scores = pd.DataFrame(
        {"test": test, "classifier": title, "variants": predictions.sample_count}
        | {metric: predictions.estimate(metric, "case") for metric in _METRIC_LABELS}
        for name, title in evaluation.titles.items()
        for test, by_model in evaluation.predictions.items()
        if (predictions := by_model.get(name))
    )
    caption = "Precision, recall and F1 are those of the cases (Fig. 7)."
    out.table("fig7_scores", scores.rename(columns=_METRIC_LABELS), f"All scores. {caption}")
    plotted = scores.query("classifier not in ['Majority class', 'Shuffled labels']")
    long = plotted.melt(["test", "classifier"], list(_METRIC_LABELS), "metric", "score")
    chance = {
        metric: evaluation.predictions[LEAK_FREE]["majority"].score(metric, "case")
        for metric in _METRIC_LABELS
    }
    figure = figures.intervals(
        long.assign(panel=long["metric"].map(_METRIC_LABELS), chance=long["metric"].map(chance)),
        "score",
        "classifier",
        hue="test",
        panel="panel",
        chance="chance",
        chance_label="always predicting the larger class",
        xlabel="Score",
        columns=2,
    )
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legends.clear()  # The test sets' names are too long for one row.
    figure.legend(handles, labels, loc="outside upper center", ncols=2)
    out.figure("fig7_scores", figure, f"Scores with 95% intervals. {caption}")
    figure, panels = plt.subplots(2, 2, figsize=(7.8, 9), sharey=True)
    for axes, (test, by_model) in zip(panels.flat, evaluation.predictions.items(), strict=True):
        curves.plot_roc(
            axes, {evaluation.titles[name]: by_model[name] for name in evaluation.set_names}, "case"
        )
        axes.set_title(test)
    out.figure("fig8_roc", figure, "ROC curves of the networks with selected features (Fig. 8).")


def show_inflation(out: Output, evaluation: EvaluationPredictions) -> None:
    """Show the differences in F1 and AUC between pairs of test sets."""
    predictions = evaluation.predictions
    table = pd.DataFrame(
        {"set": evaluation.titles[name], "comparison": f"{test} − {reference}"}
        | {
            _METRIC_LABELS[metric]: predictions[test][name].estimate(metric, "case")
            - predictions[reference][name].estimate(metric, "case")
            for metric in ("f1", "auc")
        }
        for test, reference in [
            (RESPLIT_TEST, REAL_HOLDOUT),
            (OVERSAMPLED_TEST, REAL_HOLDOUT),
            (REAL_HOLDOUT, LEAK_FREE),
        ]
        for name in evaluation.set_names
    )
    out.table("inflation", table, "Each network's score on one test set minus that on another.")


def show_calibration(out: Output, evaluation: EvaluationPredictions) -> None:
    """Show the networks' leak-free calibration and precision-recall curves."""
    predictions = {
        evaluation.titles[name]: evaluation.predictions[LEAK_FREE][name]
        for name in evaluation.set_names
    }
    baseline = evaluation.predictions[LEAK_FREE]["majority"]
    minority_class = baseline.classes[np.bincount(baseline.label).argmin()]
    figure, (left, right) = plt.subplots(1, 2, figsize=(7.8, 4.6))
    curves.plot_calibration(left, predictions, "case", bins=8)
    curves.plot_precision_recall(right, predictions, minority_class)
    left.set_title("Calibration of the probability of a case")
    right.set_title(f"Precision and recall of the {minority_class}s")
    caption = "Leak-free calibration and precision-recall. The bars assume independent variants."
    out.figure("calibration", figure, caption)
